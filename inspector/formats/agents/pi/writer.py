"""Write the tree again as version 3, linked so that the path to its last entry is the edited context.

What an edit removed hangs beside that path. This needs no `context_edit`, which older versions ignore.
"""

import re
import secrets
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from inspector.files import records
from inspector.files.json_values import mapping
from inspector.formats import edit_notes
from inspector.formats.agents.pi.entries import Entry, custom_message, edited, without_details
from inspector.formats.agents.pi.layout import BOUNDARIES
from inspector.formats.agents.pi.lines import DIVIDERS, EDIT_NOTES, POLICY_RUN, PiNode
from inspector.formats.agents.pi.policy_runs import is_noted_divider
from inspector.formats.agents.pi.store import Entries
from inspector.formats.writing.mending import with_call_ids
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.plan import CopyPlan, PlannedRecord
from inspector.formats.writing.resuming import Resume, in_project
from inspector.model.draft import Draft
from inspector.model.message import Kind, State
from inspector.model.session import Call, Session

_SETTINGS = ("model_change", "thinking_level_change")
_OPENCLAW_REMARK = "OpenClaw itself no longer resumes from JSONL files."
_Item = PlannedRecord[PiNode]


def write(draft: Draft) -> Output:
    writer = _PiWriter(draft)
    name = f"{re.sub('[:.]', '-', writer.time)}_{writer.id}.jsonl"
    return Output(name, lines_writer(writer.lines), partial(_command, draft.session))


def resume(session: Session) -> Resume | None:
    path = session.address.path
    return _command(session, path.absolute()) if path.suffix == ".jsonl" else None


def _command(session: Session, path: Path) -> Resume:
    assert isinstance(session.store, Entries)
    command = in_project(session.project, "pi", "--session", str(path))
    return command.remarking(_OPENCLAW_REMARK) if session.store.from_openclaw else command


class _PiWriter:
    def __init__(self, draft: Draft) -> None:
        assert isinstance(draft.session.store, Entries)
        self.draft, self.store = draft, draft.session.store
        self.id, self.time = str(uuid.uuid4()), now()
        self.taken = set(self.store.tree.by_id)
        self.plan = CopyPlan(draft, lambda _: self._unused_id())
        self.items = list(filter(self._is_written, self.plan.items({node.id: node for node in self.store.order})))
        sent = [item for item in self.items if self._is_sent(item)]
        self.doubted = {draft.messages[call.row].id: call for call in draft.session.calls if call.doubted}
        self.first = sent[0] if sent else None
        self.last_reply = next(
            (item for item in reversed(sent) if item.node and item.node.name == "assistant" and item.node.usage), None
        )

    def lines(self) -> Iterator[bytes]:
        draft = self.draft
        yield self._header()
        if draft.keep_removed:
            # pi takes the last line for the leaf, so these unlinked records must not be last.
            yield from (self.store.source.line_at(node.place) for node in self.store.tree.unlinked if not node.rows)
        leaf = None
        for item, parent, on_path in self._linked():
            yield self._line(item, parent)
            leaf = item.id if on_path else leaf
        written = [row for item in self.items for row in item.rows if draft.keep_removed or draft.is_sent(row)]
        branches = [item.id for item in self.items if item.id in self.store.branches]
        data = {**self.plan.notes(written), "branches": branches}
        closing: list[dict[str, Any]] = [
            {"type": "custom", "customType": EDIT_NOTES, "data": data},
            {"type": "session_info", "name": copy_title(draft)},
        ]
        for entry in closing:
            parent, leaf = leaf, self._unused_id()
            yield records.dump({**entry, "id": leaf, "parentId": parent, "timestamp": self.time})

    def _unused_id(self) -> str:
        while (identifier := secrets.token_hex(4)) in self.taken:
            pass
        self.taken.add(identifier)
        return identifier

    def _header(self) -> bytes:
        header = self.store.of_node(self.store.tree.header)
        fresh = {"type": "session", "version": 3, "id": self.id, "timestamp": self.time}
        version = header.get("version")
        newer = {"version": version} if isinstance(version, int) and version > 3 else {}
        return records.dump({**fresh, "cwd": "/", **header, **fresh, **newer, **edit_notes.COPY_STAMP})

    def _is_sent(self, item: _Item) -> bool:
        return any(map(self.draft.is_sent, item.rows))

    def _is_written(self, item: _Item) -> bool:
        node = item.node
        if node is None or node.rows:
            return bool(item.rows) if self.draft.keep_removed else self._is_sent(item)
        if self.draft.keep_removed:
            return node.type != "custom" or node.name not in (EDIT_NOTES, POLICY_RUN)
        # Labels and extensions' data can quote the messages around them.
        return item.id not in self.store.branches and (node.type in _SETTINGS or node.name == "system")

    def _linked(self) -> Iterator[tuple[_Item, str | None, bool]]:
        """Yield each item to write, with its new parent and whether it is on the path that pi will send."""
        written = {item.id for item in self.items}
        # What stands before pi's own summary is not sent, so it can stay where extensions look for it.
        summarised = bool(self.first and self.first.node and self._is_compaction(self.first.node))
        leaf = previous = None
        for item in self.items:
            summarised = summarised and item is not self.first
            if item.node and item.id in self.store.branches:
                yield item, item.node.parent if item.node.parent in written else previous, False
                continue
            on_path = self._is_sent(item) or _is_silent(item) or (summarised and self._was_summarised(item))
            yield item, leaf if on_path else previous, on_path
            leaf, previous = item.id if on_path else leaf, item.id

    def _was_summarised(self, item: _Item) -> bool:
        return any(self.draft.states[row] is State.COMPRESSED for row in item.rows)

    def _line(self, item: _Item, parent: str | None) -> bytes:
        node, link = item.node, {"id": item.id, "parentId": parent}
        if node is None:
            return records.dump({**self._divider(item.rows[0]), **link, "timestamp": self.time})
        if is_noted_divider(node):
            # In the copy it is a message of its own, as its host gets its original content back.
            divider = custom_message(node.name, self.draft.session.content(item.rows[0]).text)
            return records.dump({**divider, **link, "timestamp": self.draft.messages[item.rows[0]].time})
        line = self.store.line(node)
        if self.store.tree.is_flat or node.parent != parent or node.original_rows is not None:
            line = records.patch(line, link)
        if self.store.tree.has_leaves:
            # pi knows neither `leaf` entries nor side entries, so the links alone must say what they did.
            line = records.patch(line, link, without=["appendMode"])
        messages, call_ids = self.draft.messages, self.draft.call_ids
        if ids := {messages[row].ref.block: call_ids[row] for row in item.rows if row in call_ids}:
            line = records.patch(line, {"message": with_call_ids(records.parse(line)["message"], ids)})
        if node.name == "hookMessage":
            line = records.patch(line, {"message": {**records.parse(line)["message"], "role": "custom"}})
        is_compaction = self._is_compaction(node) and item.id not in self.store.branches
        if is_compaction:
            # The compaction now stands ahead of what it kept. By naming itself, it keeps nothing that is before it.
            line = records.patch(line, {"firstKeptEntryId": item.id}, without=["firstKeptEntryIndex"])
        if self._is_sent(item) and any(self.draft.states[row] is not State.LIVE for row in item.rows):
            line = self._edited(line, item)
        elif is_compaction and self._is_sent(item) and item is not self.first:
            # pi would send a `compaction` entry first, ahead of the older messages that were brought back.
            summary = custom_message(DIVIDERS[Kind.SUMMARY], self.draft.original(item.rows[0]).text)
            line = self._in_place_of(line, {**summary, **link, "timestamp": records.parse(line).get("timestamp")})
        elif not self.draft.keep_removed and node.rows and node.name not in DIVIDERS.values():
            # Details are dropped, as an edit's diff, for one, quotes lines of the file that no kept row shows.
            line = records.dump(without_details(records.parse(line)))
        line = self._with_sound_usage(line, self.doubted[item.id]) if item.id in self.doubted else line
        return self._with_usage(line, item) if item is self.last_reply else line

    def _divider(self, row: int) -> dict[str, Any]:
        draft, cut = self.draft, self.plan.new_cuts[row]
        entry = custom_message(DIVIDERS[draft.messages[row].kind], draft.original(row).text)
        return {**entry, "details": self.plan.divider_details(cut)}

    def _edited(self, line: bytes, item: _Item) -> bytes:
        draft = self.draft
        kept = {
            draft.messages[row].ref.block: draft.stubs[row] if draft.states[row] is State.CLEARED else None
            for row in item.rows
            if draft.is_sent(row)
        }
        return self._in_place_of(line, edited(records.parse(line), kept))

    def _in_place_of(self, line: bytes, entry: Entry) -> bytes:
        changed = records.dump(entry)
        ours = records.patch(b"{}", {"version": edit_notes.VERSION, "original": line})
        return records.patch(changed, {edit_notes.KEY: ours}) if self.draft.keep_removed else changed

    def _is_compaction(self, node: PiNode) -> bool:
        """Return whether an entry is pi's own summary, or was before we changed it."""
        if node.original_rows and node.rows[0].kind is Kind.SUMMARY:
            return self.store.entry(node.rows[0].ref).get("type") == "compaction"
        return node.type == "compaction"

    def _with_sound_usage(self, line: bytes, call: Call) -> bytes:
        """Return a reply's line with its doubtful usage replaced by the corrected size of the call.

        Otherwise pi would take usage that exceeds the window for an overflow, and compact.
        """
        message = records.parse(line)["message"]
        size = call.input or 0
        read = min(call.cache_read, size)
        parts = {"input": size - read, "cacheRead": read, "cacheWrite": 0, "totalTokens": size and size + call.output}
        return records.patch(line, {"message": {**message, "usage": {**mapping(message.get("usage")), **parts}}})

    def _with_usage(self, line: bytes, item: _Item) -> bytes:
        """Return the newest reply's line with `totalTokens` set to the size of the edited context up to that reply.

        pi trusts the newest total, and would compact a session that it still took to be full. The parts that it adds up
        for the cost stay as they were reported.
        """
        draft, message = self.draft, records.parse(line)["message"]
        end = draft.sent.index(max(filter(draft.is_sent, item.rows))) + 1
        total = max(1, draft.total - sum(draft.tokens[row] for row in draft.sent[end:]))
        usage = {**mapping(message["usage"]), "totalTokens": total}
        return records.patch(line, {"message": {**message, "usage": usage}})


def _is_silent(item: _Item) -> bool:
    """Return whether an item adds nothing to the context and changes nothing in it."""
    node = item.node
    if node is None or node.rows or node.type in (*BOUNDARIES, "context_edit"):
        return False
    return node.type != "message" or node.name != "assistant"
