"""This module puts a Claude Code session's records in reading order, with each summary after what it replaced."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from inspector.formats.agents.claude_code.lines import ClaudeNode
from inspector.formats.agents.claude_code.policy_runs import PolicyRun, policy_run
from inspector.formats.agents.claude_code.thread import Stretch
from inspector.formats.reading.tree import side_branches
from inspector.model.message import Kind, Message


class ClaudeCompaction(NamedTuple):
    stretch: Stretch
    replaced: list[ClaudeNode]


@dataclass
class ClaudeLayout:
    nodes: list[ClaudeNode] = field(default_factory=list)
    """These are all the records in reading order: the conversation, with the abandoned branches among it."""
    live: list[ClaudeNode] = field(default_factory=list)
    """These are the records that no compaction has replaced, in the order sent."""
    compactions: list[ClaudeCompaction] = field(default_factory=list)
    abandoned: set[str] = field(default_factory=set)
    policy_runs: list[PolicyRun] = field(default_factory=list)
    stands_for: dict[str, str] = field(default_factory=dict)
    """This maps the id of each record that the CLI wrote again after a run of our policy to the id of its original."""
    left_behind: set[str] = field(default_factory=set)
    """These are the ids of the records in `live` that a run of our policy took out."""

    @property
    def thread(self) -> list[ClaudeNode]:
        """Return the records of `live` and those that the compactions replaced, in reading order."""
        return [node for node in self.nodes if node.id not in self.abandoned]


def lay_out(
    stretches: list[Stretch],
    written: Mapping[str, ClaudeNode],
    originals: list[ClaudeNode],
    queued: Mapping[str, list[ClaudeNode]],
    text_of: Callable[[Message], str],
) -> ClaudeLayout:
    """Return the session's records in reading order.

    `originals` are the records that our earlier edits wrapped, and `queued` is the result of `only_in_queue`.
    """
    layout = ClaudeLayout()
    changed = {node.id: node for node in originals if node.id in written}
    removed: dict[str | None, list[ClaudeNode]] = defaultdict(list)
    for node in {node.id: node for node in originals if node.id not in written}.values():
        removed[node.parent].append(node)
    for stretch in stretches:
        nodes = [] if layout.nodes else removed.pop(None, [])
        for node in stretch.nodes:
            nodes.append(changed.get(node.id, node))
            if node.id in removed:
                nodes += removed.pop(node.id)
        stretch.nodes = nodes
        run = None
        if stretch.boundary and layout.live and not stretch.kept:
            held = [node for node in layout.live if node.id in written and node.id not in layout.left_behind]
            run = policy_run(
                [node for node in nodes if node is not stretch.boundary],
                stretch.boundary,
                held,
                layout.stands_for,
                text_of,
            )
        if run:
            _add_policy_run(layout, run, nodes)
        else:
            _add(layout, stretch, written)
    _add_abandoned(layout, [*written.values(), *(node for nodes in removed.values() for node in nodes)])
    if queued:
        _add_queued(layout, queued)
    return layout


def _add_queued(layout: ClaudeLayout, queued: Mapping[str, list[ClaudeNode]]) -> None:
    """Put each message from the queue before the reply to it, with which it is also compacted or abandoned."""
    for nodes in (layout.nodes, layout.live, *(compaction.replaced for compaction in layout.compactions)):
        nodes[:] = [each for node in nodes for each in (*queued.get(node.id, ()), node)]
    layout.abandoned.update([node.id for reply in layout.abandoned & queued.keys() for node in queued[reply]])


def _add_policy_run(layout: ClaudeLayout, run: PolicyRun, nodes: list[ClaudeNode]) -> None:
    """Put the run's dividers among the earlier records, and then add the records that followed the run."""
    dividers: dict[str, list[ClaudeNode]] = defaultdict(list)
    for divider in run.dividers:
        dividers[divider.follows].append(divider.node)
    placed = {run.boundary.id, *run.stands_for, *(node.id for node in (*run.opening, *(d.node for d in run.dividers)))}
    start = next(at for at, node in enumerate(layout.nodes) if node is layout.live[0])
    for shown, first in ((layout.nodes, start), (layout.live, 0)):
        shown[first:first] = run.opening
        shown[:] = [each for node in shown for each in (node, *dividers.get(node.id, ()))]
        shown += [node for node in nodes if node.id not in placed]
    layout.policy_runs.append(run)
    layout.stands_for |= run.stands_for
    layout.left_behind.update(node.id for node in run.missing)


def _add(layout: ClaudeLayout, stretch: Stretch, written: Container[str]) -> None:
    wanted = {layout.stands_for.get(node.id, node.id) for node in stretch.kept}
    # What one of our dividers replaced stays with it, so that it can still be restored.
    follows_divider = False
    for node in reversed(layout.live if wanted else ()):
        if follows_divider and (node.id not in written or node.id in layout.left_behind):
            wanted.add(node.id)
        elif node.rows and not node.standing:
            follows_divider = node.id in wanted and node.rows[0].kind in (Kind.SNIP_MARKER, Kind.SUMMARY)
    kept = [node for node in layout.live if node.id in wanted]
    if stretch.boundary is not None:
        layout.compactions.append(ClaudeCompaction(stretch, [node for node in layout.live if node.id not in wanted]))
    split = next((at + 1 for at, node in enumerate(stretch.nodes) if node.id == stretch.anchor), len(stretch.nodes))
    if kept:
        at = len(layout.nodes) - 1
        while layout.nodes[at] is not kept[0]:
            at -= 1
        layout.nodes[at:at] = stretch.nodes[:split]
    layout.nodes += stretch.nodes[split:] if kept else stretch.nodes
    layout.live = [*stretch.nodes[:split], *kept, *stretch.nodes[split:]]


def _add_abandoned(layout: ClaudeLayout, everything: list[ClaudeNode]) -> None:
    """Put each abandoned record after the thread's record that was written just before it."""
    on_thread = {node.id for node in layout.nodes}
    shown = [node for node in everything if node.place and (node.rows or node.id in on_thread)]
    shown = [node for node in shown if node.id not in layout.stands_for]
    following = side_branches(sorted(shown, key=attrgetter("line")), on_thread)
    layout.abandoned = {node.id for nodes in following.values() for node in nodes}
    if following:
        thread, layout.nodes = layout.nodes, following[None]
        for node in thread:
            layout.nodes += [node, *following.get(node.id, ())]
