"""Turn a plan into the entries that pi's `turn_end` hook appends to a running session.

A `context_edit` entry gives an earlier message other content, or takes it out. Nothing can put a new message between
two old ones, so the text of a divider is sent inside a neighbouring message, its *host*. That is never a reply, as a
model takes its own replies as examples.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from inspector import tools
from inspector.formats import edit_notes
from inspector.formats.agents.pi.entries import blocks_of, body_of, edited
from inspector.formats.agents.pi.lines import DIVIDERS, POLICY_RUN, PiNode
from inspector.formats.agents.pi.policy_runs import NotedDivider, NotedRow, RunNotes, is_noted_divider, runs_among
from inspector.formats.agents.pi.store import Entries
from inspector.formats.compaction_hook import CompactionHook, FileBehindError, StepAsideError
from inspector.formats.writing.plan import new_cuts
from inspector.model.draft import Draft
from inspector.model.message import Kind, State

_USERS_ROLES = ("user", "custom")
_KNOWN_ROLES = (*_USERS_ROLES, "assistant", "toolResult", "bashExecution", "system", "hookMessage")


class _Hosted(NamedTuple):
    """A `_Hosted` is a run of dividers with nothing else sent between them."""

    rows: list[int]
    host: str | None
    comes_first: bool
    """If true, the dividers go before the host's own content."""
    unsent: list[int]
    """These rows around the dividers are not sent."""


class _PiContext:
    def __init__(self, now: Draft, request: Mapping[str, Any]) -> None:
        assert isinstance(now.session.store, Entries)
        self._now, self._store = now, now.session.store
        self._path = self._store.tree.path
        if not self._path or self._path[-1].id != request.get("leaf"):
            raise FileBehindError("pi is at another place in the session than its file.")
        for node in self._path:
            if node.type == "message" and node.name not in _KNOWN_ROLES:
                raise StepAsideError(
                    f"Line {node.place.line} of the session is a message of a kind that we do not know."
                )
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row in now.order:
            self._rows[now.messages[row].id].append(row)
        on_path = {node.id: node for node in self._path}
        order = [node for node in self._store.order if node.id in on_path]
        summary = max((at for at, node in enumerate(order) if node.type == "compaction"), default=-1)
        self._roles = {node.id: role for node in order[summary + 1 :] if (role := _editable_role(on_path[node.id]))}
        """This maps the id of each message that a `context_edit` can change to its role."""
        self._noted_dividers = {node.id for node in self._path if is_noted_divider(node)}

    def essential(self) -> set[int]:
        """Return the rows that no `context_edit` can change, and the newest copy of each skill's body."""
        now, editable = self._now, self._roles.keys() | self._noted_dividers
        skills = {now.content(row).text: row for row in now.sent if self._holds_skill(row)}
        return {*skills.values(), *(row for row in now.sent if now.messages[row].id not in editable)}

    def in_the_way(self, planned: Draft) -> set[int]:
        homeless = (row for hosted in self._hosted(planned) if hosted.host is None for row in hosted.unsent)
        return {row for row in homeless if not planned.is_new(row) and self._now.is_sent(row)}

    def answer(self, planned: Draft) -> dict[str, Any]:
        edits = list(self._context_edits(planned))
        cuts = new_cuts(planned)
        replaced = {row for cut in cuts.values() for row in cut.rows}
        changed = sorted(row for row in planned.changed if not planned.is_new(row) and row not in replaced)
        cleared = [(self._key(row), planned.stubs[row]) for row in changed if planned.is_sent(row)]
        dropped = [self._key(row) for row in changed if not planned.is_sent(row)]
        notes: list[tuple[str, object]] = [(POLICY_RUN, RunNotes(edit_notes.VERSION, len(edits), cleared, dropped))]
        previous = ""
        for row in planned.order:
            if row in cuts:
                keys = list(map(self._key, cuts[row].rows))
                divider = NotedDivider(edit_notes.VERSION, planned.content(row).text, previous, keys)
                notes.append((DIVIDERS[planned.messages[row].kind], divider))
            elif not planned.is_new(row):
                previous = planned.messages[row].id
        custom = [{"type": "custom", "customType": name, "data": msgspec.to_builtins(data)} for name, data in notes]
        return {"entries": [*edits, *custom]}

    def _context_edits(self, planned: Draft) -> Iterator[dict[str, Any]]:
        """Yield an edit for each message that is to be sent otherwise than now. An old divider may get a new host."""
        hosted: dict[tuple[str, bool], list[Any]] = defaultdict(list)
        for each in self._hosted(planned):
            if each.host is None:
                raise StepAsideError("pi has no place for one of the markers.")
            hosted[each.host, each.comes_first] += [
                {"type": "text", "text": planned.content(r).text} for r in each.rows
            ]
        edits = [self._store.of_node(node) if node.type == "context_edit" else {} for node in self._path]
        in_force = {edit["targetId"]: edit.get("replacement") for edit in edits if "targetId" in edit}
        runs = runs_among(self._store, self._path, 0)
        targets = {edit.get("targetId") for at, notes in runs for edit in edits[max(at - notes.edits, 0) : at]}
        targets |= {*(planned.messages[row].id for row in planned.changed), *(host for host, _ in hosted)}
        for target in filter(targets.__contains__, self._roles):
            content = [*hosted[target, True], *self._own_content(planned, target), *hosted[target, False]]
            replacement = {"content": content} if content else None
            if in_force.get(target, "no edit") != replacement:
                yield {"type": "context_edit", "targetId": target, "replacement": replacement}

    def _own_content(self, planned: Draft, target: str) -> list[Any]:
        rows = list(filter(planned.is_sent, self._rows[target]))
        if not rows:
            return []
        entry = self._store.entry(planned.messages[rows[0]].ref)
        stubs = {planned.messages[r].ref.block: planned.stubs[r] for r in rows if planned.states[r] is State.CLEARED}
        kept = {planned.messages[row].ref.block: None for row in rows} | stubs
        return blocks_of(body_of(entry if kept == {None: None} else edited(entry, kept)))

    def _hosted(self, planned: Draft) -> Iterator[_Hosted]:
        """Yield each run of the dividers that have no message of their own, with the best host for it."""
        before, dividers, unsent = "", list[int](), list[int]()
        for row in (*planned.order, None):
            record = "" if row is None else planned.messages[row].id
            if row is not None and not planned.is_sent(row):
                unsent.append(row)
            elif row is not None and (planned.is_new(row) or record in self._noted_dividers):
                dividers.append(row)
            else:
                if dividers:
                    yield _Hosted(dividers, *self._host(planned, before, dividers, unsent, record), unsent)
                before, dividers, unsent = record, [], []

    def _host(
        self, planned: Draft, before: str, dividers: list[int], unsent: list[int], after: str
    ) -> tuple[str | None, bool]:
        """Return the id of the host, and whether the dividers come first in it.

        A removed message of the user's is best, as the dividers then stand alone, just as they do in a saved copy.
        """
        for record in (*(planned.messages[row].id for row in unsent), before, after):
            if self._roles.get(record) in _USERS_ROLES:
                return record, record == after
        # A summary quotes the user's requests, which a model would not trust inside a tool's output.
        are_markers = all(planned.messages[row].kind is Kind.SNIP_MARKER for row in dividers)
        return before if are_markers and self._roles.get(before) == "toolResult" else None, False

    def _holds_skill(self, row: int) -> bool:
        """Return whether a row is a skill's body, which pi puts in a request, or a tool call that reads one."""
        now, message = self._now, self._now.messages[row]
        if message.kind is Kind.TOOL_CALL and tools.purpose(message.tool) is tools.Purpose.READ:
            return any(path.endswith("SKILL.md") for path in tools.files_named(now.content(row).text))
        return message.kind is Kind.USER and now.content(row).text.startswith("<skill ")

    def _key(self, row: int) -> NotedRow:
        record = self._now.messages[row].id
        return record, self._rows[record].index(row)


def _editable_role(node: PiNode) -> str:
    role = "custom" if node.type == "custom_message" else node.name if node.type == "message" else ""
    is_sent = bool(node.rows) and not node.rows[0].abandoned
    return role if is_sent and role in (*_USERS_ROLES, "assistant", "toolResult") else ""


HOOK = CompactionHook(_PiContext, (1, 10), (2,))
