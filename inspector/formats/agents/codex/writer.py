"""This module saves a Codex session by copying its rollout under a new id and appending a checkpoint.

Codex takes the history in the newest checkpoint for the whole context.
"""

import re
import uuid
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

import msgspec

from inspector.files import records
from inspector.formats import edit_notes
from inspector.formats.agents.codex import items
from inspector.formats.agents.codex.checkpoint_notes import CheckpointNotes, NewRow
from inspector.formats.agents.codex.folders import resume_command
from inspector.formats.agents.codex.lines import CHECKPOINT, EARLIER_EDIT, EDIT_NOTES, HEADER, ITEM, CodexRecord
from inspector.formats.agents.codex.redaction import has_own_line, kept_lines
from inspector.formats.agents.codex.rows import CodexRef
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.plan import CopyPlan
from inspector.model.draft import Draft
from inspector.model.message import Kind, State
from inspector.tools import arguments_text

_INHERITANCE = ("history_base", "forked_from_ordinal_exclusive")
_USAGE = ("input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens", "total_tokens")
_ORDINAL = re.compile(rb'(\{"timestamp": ?"[^"]*", ?"ordinal": ?)\d+')
_SURROGATE = re.compile("[\ud800-\udfff]")


def write(draft: Draft) -> Output:
    writer, started = _CodexWriter(draft), datetime.now()
    resume = partial(resume_command, draft.session.project, writer.id, started)
    return Output(f"rollout-{started:%Y-%m-%dT%H-%M-%S}-{writer.id}.jsonl", lines_writer(writer.lines), resume)


class _CodexWriter:
    def __init__(self, draft: Draft) -> None:
        assert isinstance(draft.session.store, Rollout)
        self.draft, self.rollout = draft, draft.session.store
        self.id = str(uuid.uuid4())
        self.plan = CopyPlan(draft, lambda _: f"edit-{uuid.uuid4()}")
        unsent = (message for row, message in enumerate(draft.messages) if not draft.is_sent(row))
        self.without_reasoning = {message.response for message in unsent if message.kind is Kind.THINKING} - {""}
        self.stubbed = {draft.messages[row].tool_id for row in draft.sent if draft.states[row] is State.CLEARED} - {""}
        renamed = ((draft.messages[row].ref, call_id) for row, call_id in draft.call_ids.items())
        self.call_ids = {ref.place: call_id for ref, call_id in renamed if ref.position is None}

    def lines(self) -> Iterator[bytes]:
        lines = self._unnumbered()
        if self.rollout.header.get("history_mode") != "paginated":
            return lines
        return map(_numbered, lines, count())

    def _unnumbered(self) -> Iterator[bytes]:
        draft, lines = self.draft, self.rollout.lines
        header = next((line for line in lines if line.type == HEADER), None)
        yield self._header(header)
        if draft.keep_removed:
            skipped = (EDIT_NOTES,) if draft.session.saved else (EDIT_NOTES, EARLIER_EDIT)
            yield from (self._copy(line) for line in lines if line is not header and line.type not in skipped)
        else:
            yield from kept_lines(draft, self.rollout, self._copy, self._item)
        yield _record(CHECKPOINT, self._checkpoint())
        yield from map(self._copy, _settings(self._up_to_newest_sent(lines)))
        yield _record(EDIT_NOTES, self.plan.notes(draft.kept))
        yield _record("event_msg", self._token_count())

    def _up_to_newest_sent(self, lines: list[CodexRecord]) -> list[CodexRecord]:
        """Return the lines from which to take the settings that follow the checkpoint.

        These end at the newest sent row if a rewind removed injected context. Otherwise Codex would believe that the
        model still has that context, and not inject it again.
        """
        draft = self.draft
        if not any(draft.messages[row].standing and draft.states[row] is State.SNIPPED for row in draft.order):
            return lines
        sent = {ref.place for row in draft.sent if isinstance(ref := draft.messages[row].ref, CodexRef)}
        return lines[: max((at + 1 for at, line in enumerate(lines) if line.place in sent), default=0)]

    def _header(self, line: CodexRecord | None) -> bytes:
        """Return the copy's header line, with the new id and any fields that Codex now needs but old rollouts lack."""
        header = {key: value for key, value in self.rollout.header.items() if key not in _INHERITANCE}
        needed = {"timestamp": now(), "cwd": "/", "originator": "codex_cli_rs", "cli_version": "0.0.0"}
        payload = self._renamed({**header, **{key: header.get(key) or value for key, value in needed.items()}})
        if line and "payload" in records.parse(data := self.rollout.line(line.place)):
            return records.patch(data, {"payload": payload, **edit_notes.COPY_STAMP})
        return records.patch(_record(HEADER, payload), edit_notes.COPY_STAMP)

    def _renamed(self, header: dict[str, Any]) -> dict[str, Any]:
        return {**header, "id": self.id, **({"session_id": self.id} if "session_id" in header else {})}

    def _copy(self, line: CodexRecord) -> bytes:
        data = self.rollout.line(line.place)
        if line.place in self.call_ids:
            payload = {**self.rollout.payload(line.place), "call_id": self.call_ids[line.place]}
            return records.patch(data if line.time else _record(ITEM, None), {"payload": payload})
        if line.type == ITEM and not line.time and "payload" not in records.parse(data):
            return records.patch(_record(ITEM, None), {"payload": data})
        if line.type == CHECKPOINT and edit_notes.KEY in (payload := self.rollout.payload(line.place)):
            if self.draft.session.saved and payload[edit_notes.KEY]:
                return records.patch(data, {"type": EARLIER_EDIT, "payload": _only_new_items(payload)})
            # Unusable notes are removed. Their checkpoint was read as plain history, and the new notes build on that
            # reading.
            return records.patch(data, {"payload": {**payload, edit_notes.KEY: None}})
        if line.type == HEADER and (later := self.rollout.payload(line.place)).get("id") == self.draft.session.id:
            return records.patch(data, {"payload": self._renamed(later)})
        return data

    def _item(self, row: int) -> items.Item:
        message = self.draft.messages[row]
        item = items.well_formed(self.rollout.item(message.ref)) if isinstance(message.ref, CodexRef) else None
        if item and row in self.draft.call_ids:
            item = {**item, "call_id": self.draft.call_ids[row]}
        if self.draft.states[row] is State.CLEARED:
            return items.cleared(item or items.message(""), self.draft.stubs[row])
        if item is None:
            return items.message(message.ref)
        item = items.unpaired(item) if message.response in self.without_reasoning else item
        return items.as_function(item) if message.tool_id in self.stubbed else item

    def _checkpoint(self) -> bytes:
        draft = self.draft
        # A summary whose text the file never stored has no item to send.
        stored = [row for row in draft.sent if draft.messages[row].ref != ""]
        absent = [message.id for row, message in enumerate(draft.session.messages) if draft.states[row] is State.ABSENT]
        sent, new = [self.plan.id_of(row) for row in draft.sent], list(self._new_rows(stored))
        gone = absent if draft.keep_removed else []
        notes = CheckpointNotes(edit_notes.VERSION, len(draft.kept) - len(new) + len(gone), sent, new, gone)
        payload = {
            "message": "Edited with Transcript Inspector.",
            "replacement_history": [self._item(row) for row in stored],
            edit_notes.KEY: msgspec.to_builtins(notes),
        }
        # Lone surrogates are replaced, or Codex would skip the checkpoint and send the unedited history.
        return _SURROGATE.sub("\ufffd", arguments_text(payload)).encode()

    def _new_rows(self, stored: list[int]) -> Iterator[NewRow]:
        draft, previous = self.draft, None
        positions = {row: at for at, row in enumerate(stored)}
        for row in draft.kept:
            message = draft.messages[row]
            if not draft.is_new(row) and (draft.keep_removed or has_own_line(draft, row)):
                previous = message.id
            elif row in positions:
                yield NewRow(self.plan.id_of(row), message.kind.key, previous, positions[row])
            else:
                yield NewRow(self.plan.id_of(row), message.kind.key, previous, text=message.ref)

    def _token_count(self) -> dict[str, Any]:
        """Return a `token_count` event that states the copy's size.

        Codex trusts the newest such event, and would compact at once if that still showed the old size.
        """
        reports = (line for line in reversed(self.rollout.lines) if line.facts and line.facts.info)
        info: dict[str, Any] = next((self.rollout.payload(line.place)["info"] for line in reports), {})
        nothing = dict.fromkeys(_USAGE, 0)
        usage = {**nothing, "total_tokens": self.draft.total}
        return {"type": "token_count", "info": {"total_token_usage": nothing, **info, "last_token_usage": usage}}


def _only_new_items(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return one of our earlier checkpoints with only the items that no other line holds.

    If earlier checkpoints were kept whole, each save would add the entire context to the file again.
    """
    notes, history = msgspec.convert(checkpoint[edit_notes.KEY], CheckpointNotes), []
    for new in notes.new:
        if new.position is not None:
            history.append(checkpoint["replacement_history"][new.position])
            new.position = len(history) - 1
    return {"replacement_history": history, edit_notes.KEY: msgspec.to_builtins(notes)}


def _settings(lines: list[CodexRecord]) -> list[CodexRecord]:
    """Return the newest `world_state` and `turn_context` lines, from which Codex built its injected context.

    Unless these follow a checkpoint, Codex injects all of that context again.
    """
    states = [line for line in lines if line.type == "world_state"]
    baseline = max((at for at, line in enumerate(states) if line.facts and line.facts.full), default=0)
    return [*states[baseline:], *[line for line in lines if line.type == "turn_context"][-1:]]


def _record(kind: str, payload: Any) -> bytes:
    return records.patch(b"{}", {"timestamp": now(), "type": kind, "payload": payload})


def _numbered(line: bytes, ordinal: int) -> bytes:
    match = _ORDINAL.match(line)
    if match:
        return b"%s%d%s" % (match[1], ordinal, line[match.end() :])
    return records.patch(line, {"ordinal": ordinal})
