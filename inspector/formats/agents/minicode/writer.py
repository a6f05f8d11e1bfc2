"""This module saves a MiniCode session by copying its log under a new id and appending the edits.

A snip is written as MiniCode's own `snip_boundary`. Any other edit that removes rows is written as a restatement: a
`compact_boundary` followed by everything that is to be sent. A `context_collapse` is not used, because it would not
last: on each turn MiniCode measures and snips the history beneath its collapses.
"""

import re
import time
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from inspector import tools
from inspector.files import records
from inspector.formats import edit_notes
from inspector.formats.agents.minicode.history import history_of, without_restatements
from inspector.formats.agents.minicode.lines import (
    OUR_DIVIDER,
    MiniCodeEntry,
    MiniCodeLog,
    field,
    original_body,
    parse_line,
)
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.plan import CopyPlan, tokens_freed
from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project
from inspector.model.draft import Draft
from inspector.model.message import State
from inspector.model.session import Action, Cut, Session

_NAMING_THEIR_ROWS = ("snip_boundary", "context_collapse", OUR_DIVIDER)
"""These record types list the rows that they replace.

MiniCode does not send such a record at its place in the file, nor at all once those rows are gone.
"""


def write(draft: Draft) -> Output:
    writer = _MiniCodeWriter(draft)
    return Output(f"{writer.id}.jsonl", lines_writer(writer.lines), partial(_command, draft.session.project, writer.id))


def resume(session: Session) -> Resume | None:
    path = session.address.path.absolute()
    return _command(session.project, session.id, path) if path.suffix == ".jsonl" else None


def _command(project: str, identifier: str, path: Path) -> Resume:
    command = in_project(project, "minicode", "--resume", identifier)
    slug = re.sub(r"[/\\:]+", "-", project).lstrip("-")
    if path.parent.parts[-2:] == ("projects", slug) or not slug.strip(".") or not slug.isprintable():
        return command
    return after_copying(path, AgentFolder("MINI_CODE_HOME", ".mini-code", f"projects/{slug}"), command)


class _MiniCodeWriter:
    def __init__(self, draft: Draft) -> None:
        assert isinstance(draft.session.store, MiniCodeLog)
        self.draft, self.log = draft, draft.session.store
        self.id = str(uuid.uuid4())
        self.plan = CopyPlan(draft, lambda cut: f"{cut.action.value}-{uuid.uuid4()}")
        self.cuts = {cut.divider: cut for cut in draft.cuts if cut.divider is not None}
        self.rows = {message.id: row for row, message in enumerate(draft.session.messages)}
        changed = [row for row in draft.changed if not draft.is_new(row)]
        self.first_change = min(changed, default=len(draft.messages))

    def lines(self) -> Iterator[bytes]:
        draft = self.draft
        yield from self._whole_log() if draft.keep_removed else self._sent()
        notes = self.plan.notes(draft.kept)
        yield self._record("rename", str(uuid.uuid4()), {"title": copy_title(draft), edit_notes.KEY: notes})

    def _whole_log(self) -> Iterator[bytes]:
        """Yield the original log's lines, followed by the new snips or else by a restatement.

        An earlier restatement is left out, or each save would add the whole context to the file again.
        """
        entries = [entry for entry in without_restatements(self.log.entries) if not self._is_restored(entry)]
        snips = [self._snip(row, cut) for row, cut in self.plan.new_cuts.items() if cut.action is Action.SNIP]
        for entry in entries:
            yield self._copy(entry, stale=entry.id in self.rows and self.rows[entry.id] >= self.first_change)
        if self._loads_as_previewed(entries, snips):
            yield from snips
        else:
            yield from (self._divider(row, cut) for row, cut in self.plan.new_cuts.items())
            yield self._boundary()
            yield from self._sent()

    def _is_restored(self, entry: MiniCodeEntry) -> bool:
        row = self.rows.get(entry.id) if entry.message else None
        return row is not None and self.draft.states[row] is State.ABSENT

    def _loads_as_previewed(self, entries: list[MiniCodeEntry], snips: list[bytes]) -> bool:
        """Return whether these entries and snips alone give MiniCode the previewed context, with no collapse."""
        line = self.log.entries[-1].place.line + 1
        appended = [parse_line(snip, line + at, 0) for at, snip in enumerate(snips)]
        history = history_of([entry for entry in (*entries, *appended) if entry.type != OUR_DIVIDER])
        loaded = sorted(history.live, key=history.live.__getitem__)
        collapsed = any(history.shown[identifier].type == "context_collapse" for identifier in loaded)
        return not collapsed and loaded == [self.plan.id_of(row) for row in self.draft.sent]

    def _sent(self) -> Iterator[bytes]:
        """Yield a line for each sent row, as a type of record that MiniCode sends at its place in the file."""
        newest = {entry.id: entry for entry in self.log.entries if entry.message}
        for row in self.draft.sent:
            entry = newest.get(self.plan.id_of(row))
            if row in self.cuts and (not entry or entry.type in _NAMING_THEIR_ROWS or not self.draft.keep_removed):
                yield self._summary(row, self.cuts[row], as_user=entry is not None and entry.type == "user")
            elif entry:
                yield self._copy(entry, stale=self.draft.keep_removed or row >= self.first_change)

    def _copy(self, entry: MiniCodeEntry, stale: bool) -> bytes:
        line = self.log.source.line_at(entry.place)
        record, draft = records.parse(line), self.draft
        row = self.rows.get(entry.id) if entry.message else None
        changes: dict[str, Any] = {"sessionId": self.id}
        # Older edit notes are dropped, as only the newest count and the others may name rows that are gone.
        without = [edit_notes.KEY] if entry.type == "rename" else []
        if row is not None and entry.type not in _NAMING_THEIR_ROWS:
            body = original = original_body(record)
            if "original" in field(record, edit_notes.KEY):
                without = [edit_notes.KEY]
            if draft.states[row] is State.CLEARED:
                stub = draft.stubs[row]
                body = {
                    **body,
                    **({"input": tools.arguments(stub)} if entry.type == "tool_call" else {"content": stub}),
                }
                if draft.keep_removed:
                    changes[edit_notes.KEY], without = {"version": edit_notes.VERSION, "original": original}, []
            if "providerUsage" in body and (stale or record["message"].get("usageStale")):
                body = {**body, "usageStale": True}
            if body != record["message"]:
                changes["message"] = body
        return records.patch(line, changes, without)

    def _snip(self, row: int, cut: Cut) -> bytes:
        removed = list(map(self.plan.id_of, cut.rows))
        counts = {"removedMessageIds": removed, "removedCount": len(removed), "tokensFreed": tokens_freed(cut)}
        text = self.draft.original(row).text
        body = {
            "id": self.plan.id_of(row),
            "role": "snip_boundary",
            "content": text,
            **counts,
            "timestamp": _epoch_ms(),
        }
        metadata = {"type": "snip_boundary", **counts, "timestamp": now(), "createdAt": now()}
        fields = {"subtype": "snip_boundary", "message": body, "snipMetadata": metadata}
        return self._record("snip_boundary", self.plan.id_of(row), fields)

    def _divider(self, row: int, cut: Cut) -> bytes:
        """Return a record of a new divider that only we read.

        It survives when a later save drops the restatement, and it preserves a divider that a later cut covers.
        """
        details = {**self.plan.divider_details(cut), "text": self.draft.original(row).text}
        return self._record(OUR_DIVIDER, self.plan.id_of(row), {edit_notes.KEY: details})

    def _boundary(self) -> bytes:
        freed = sum(map(tokens_freed, self.plan.new_cuts.values()))
        sizes = {"trigger": "manual", "preTokens": self.draft.total + freed, "postTokens": self.draft.total}
        fields = {"subtype": "compact_boundary", "compactMetadata": sizes, **edit_notes.COPY_STAMP}
        return self._record("compact_boundary", str(uuid.uuid4()), fields)

    def _summary(self, row: int, cut: Cut, as_user: bool) -> bytes:
        """Return the record that makes MiniCode send a divider's text.

        A snip marker is written as a summary too, since MiniCode sizes and protects the two alike. With `as_user` the
        record is a user message, as MiniCode's own summary is.
        """
        body: dict[str, Any] = {"id": self.plan.id_of(row), "role": "user", "content": self.draft.content(row).text}
        if not as_user:
            body |= {"role": "context_summary", "compressedCount": cut.count, "timestamp": _epoch_ms()}
        fields = {"message": body, edit_notes.KEY: self.plan.divider_details(cut)}
        return self._record("user" if as_user else "summary", self.plan.id_of(row), fields)

    def _record(self, kind: str, identifier: str, fields: dict[str, Any]) -> bytes:
        envelope = {"uuid": identifier, "timestamp": now(), "sessionId": self.id, "cwd": self.draft.session.project}
        return records.dump({"type": kind, **fields, **envelope, "parentUuid": None})


def _epoch_ms() -> int:
    return int(time.time() * 1000)
