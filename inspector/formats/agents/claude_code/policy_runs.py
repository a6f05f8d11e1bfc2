"""Read a compaction that our policy made inside Claude Code as cuts of the earlier records.

After such a compaction the CLI writes a boundary and then the whole conversation again: a copy of each record that
stayed, and the dividers and stubs that we built. Each copy and stub is taken to stand for its original here, so that
every message is shown once, and what was cut can be restored as in a saved copy.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from inspector.formats.agents.claude_code.lines import ClaudeNode
from inspector.formats.compaction_hook import BY_POLICY
from inspector.formats.reading.builder import DIVIDER_ACTIONS, SessionBuilder
from inspector.model.message import Kind, Message
from inspector.model.session import Action, Author
from inspector.text import for_models


@dataclass
class PolicyRun:
    """A `PolicyRun` is one compaction by our policy."""

    boundary: ClaudeNode
    stands_for: dict[str, str] = field(default_factory=dict)
    """This maps the id of each copy or stub to the id of its original."""
    stubs: dict[str, str] = field(default_factory=dict)
    """This maps the id of each cleared result's original to its stub."""
    dividers: list["_RunDivider"] = field(default_factory=list)
    opening: list[ClaudeNode] = field(default_factory=list)
    """The CLI put these attachments ahead of the whole conversation, as it had none of their kinds yet."""
    missing: list[ClaudeNode] = field(default_factory=list)
    """These earlier records were not written again."""

    def add_cuts(self, builder: SessionBuilder) -> None:
        when, adds = self.boundary.line, [node.id for node in self.opening]
        cleared = {row: stub for record, stub in self.stubs.items() for row in builder.rows_of([record])}
        builder.add_cut_of_rows(
            Action.CLEAR, cleared, when, stubs=tuple(cleared.values()), adds=builder.rows_of(adds), **BY_POLICY
        )
        for divider in self.dividers:
            action, replaced = DIVIDER_ACTIONS[divider.node.rows[0].kind], (node.id for node in divider.replaced)
            builder.add_cut(action, replaced, when, divider=divider.node.id, adds=adds, **BY_POLICY)
        # A row that a divider took is passed over by these later cuts.
        thinking = {node.id for node in self.missing if _is_thinking(node)}
        builder.add_cut(
            Action.DROP, (node.id for node in self.missing if node.id in thinking), when, adds=adds, author=Author.USER
        )
        builder.add_cut(Action.DROP, (node.id for node in self.missing if node.id not in thinking), when)


@dataclass
class _RunDivider:
    node: ClaudeNode
    follows: str
    """The divider is shown after the earlier record with this id."""
    replaced: list[ClaudeNode] = field(default_factory=list)


def policy_run(
    after_boundary: Sequence[ClaudeNode],
    boundary: ClaudeNode,
    held: Sequence[ClaudeNode],
    stands_for: Mapping[str, str],
    text_of: Callable[[Message], str],
) -> PolicyRun | None:
    """Return the compaction at `boundary`, or None unless it made only such changes as our policy makes.

    `held` lists the records that the CLI held until then, and `stands_for` is that of all the earlier runs.
    """
    rewritten = list(takewhile(lambda node: node.copy_of or not node.response, after_boundary))
    while rewritten and not (rewritten[-1].copy_of or rewritten[-1].is_built):
        rewritten.pop()
    # The CLI adds attachments of its own. Any other new record, such as its summary, shows that we did not compact.
    written = [node for node in rewritten if node.copy_of or node.type != "attachment"]
    if not written or not all(node.copy_of or node.is_built for node in written):
        return None
    places = {name: at for at, node in enumerate(held) for name in (node.copy_of, node.id) if name}
    results = {row.tool_id: at for at, node in enumerate(held) for row in node.rows if row.kind is Kind.TOOL_RESULT}
    run = PolicyRun(boundary, opening=list(takewhile(lambda node: node is not written[0], rewritten)))
    kept, gaps = [-1], []
    for node in written:
        row = node.rows[0] if len(node.rows) == 1 else None
        if node.copy_of:
            place = places.get(stands_for.get(node.copy_of, node.copy_of))
        elif row and row.kind in DIVIDER_ACTIONS:
            gaps.append((node, len(kept)))
            continue
        elif row and (place := results.get(row.tool_id)) is not None and _is_stub(stub := text_of(row)):
            run.stubs[held[place].id] = stub
        else:
            return None
        if place is None and node.rows:
            return None
        if place is not None:
            run.stands_for[node.id] = held[place].id
            kept += [place] if node.rows else []
    stayed = set(run.stands_for.values())
    run.missing = [node for node in held if node.id not in stayed]
    start = 0
    for node, next_kept in gaps:
        end = max(start, kept[next_kept] if next_kept < len(kept) else len(held))
        if not (replaced := _replaced(held[start:end], stayed)):
            return None
        follows = max(places[replaced[-1].id], kept[next_kept - 1])
        run.dividers.append(_RunDivider(node, held[follows].id, replaced))
        start = end
    return run


def _replaced(nodes: Sequence[ClaudeNode], stayed: set[str]) -> list[ClaudeNode]:
    """Return the records among `nodes` for which the divider after them stands.

    Thinking belongs to the divider only if its whole response left, and injected context only if what it followed did.
    """
    going_on = {node.response for node in nodes if node.id in stayed}
    gone = {node.response for node in nodes if node.id not in stayed and not _is_thinking(node)} - going_on
    replaced, follows_replaced = [], False
    for node in (node for node in nodes if node.rows and not node.standing):
        if _is_thinking(node):
            is_replaced = node.response in gone
        elif node.type == "attachment" and node.rows[0].kind is Kind.SYSTEM:
            is_replaced = follows_replaced and node.id not in stayed
        else:
            is_replaced = follows_replaced = node.id not in stayed
        replaced += [node] if is_replaced else []
    return replaced


def _is_thinking(node: ClaudeNode) -> bool:
    return bool(node.rows) and all(row.kind is Kind.THINKING for row in node.rows)


def _is_stub(text: str) -> bool:
    return any(mark in text for mark in (*for_models.STUB_MARKS, for_models.GAP_MARK))
