"""Copy the log under a new id, and append each edit as one of MiniCode's own records."""

import re
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inspector.formats import marks, records
from inspector.formats.dividers import divider_details, new_cuts, tokens_freed
from inspector.formats.format import Output, lines_writer, now
from inspector.formats.minicode.lines import Entry, Log, field, original_body
from inspector.formats.resuming import AgentFolder, Resume, after_copying, in_project
from inspector.formats.titles import copy_title
from inspector.model import tools
from inspector.model.draft import Draft
from inspector.model.message import State
from inspector.model.session import Action, Cut


def write(draft: Draft) -> Output:
    writer, project = _Writer(draft), draft.session.project

    def resume(path: Path) -> Resume:
        command = in_project(project, "minicode", "--resume", writer.id)
        slug = re.sub(r"[/\\:]+", "-", project).lstrip("-")
        if path.parent.parts[-2:] == ("projects", slug) or not slug.strip(".") or not slug.isprintable():
            return command
        return after_copying(path, AgentFolder("MINI_CODE_HOME", ".mini-code", f"projects/{slug}"), command)

    return Output(f"{writer.id}.jsonl", lines_writer(writer.lines), resume)


class _Writer:
    def __init__(self, draft: Draft) -> None:
        assert isinstance(draft.session.store, Log)
        self.draft, self.log = draft, draft.session.store
        self.id = str(uuid.uuid4())
        self.new = new_cuts(draft)
        self.new_ids = {row: f"{cut.action.value}-{uuid.uuid4()}" for row, cut in self.new.items()}
        self.cuts = {cut.divider: cut for cut in draft.cuts if cut.divider is not None}
        self.takers = {row: cut for cut in reversed(draft.cuts) for row in cut.rows}
        self.rows = {message.id: row for row, message in enumerate(draft.session.messages)}
        self.collapses = {self.rows.get(entry.id) for entry in self.log.entries if entry.type == "context_collapse"}
        self.collapses |= {row for row, cut in self.new.items() if cut.action is Action.COMPRESS}
        self.markers = {self.rows.get(entry.id) for entry in self.log.entries if entry.type == "snip_boundary"}
        self.markers |= self.new.keys() - self.collapses
        changed = [row for row in draft.changed if not draft.is_new(row)]
        self.first_change = min(changed, default=len(draft.messages))

    def lines(self) -> Iterator[bytes]:
        draft = self.draft
        yield from self._whole_log() if draft.keep_removed else self._only_what_is_sent()
        written = draft.order if draft.keep_removed else draft.sent
        notes = marks.dump_marks(draft, written, self.new_ids)
        yield self._record("rename", str(uuid.uuid4()), {"title": copy_title(draft), marks.KEY: notes})

    def _whole_log(self) -> Iterator[bytes]:
        for entry in self.log.entries:
            row = self.rows.get(entry.id) if entry.message else None
            if row is None or self.draft.states[row] is not State.ABSENT:
                yield self._copy(entry, row)
        for row, cut in self.new.items():
            yield self._snip(row, cut) if cut.action is Action.SNIP else self._collapse(row, cut)

    def _only_what_is_sent(self) -> Iterator[bytes]:
        """MiniCode drops a marker or collapse whose messages are gone, so each becomes a plain message."""
        draft = self.draft
        newest = {entry.id: entry for entry in self.log.entries if entry.message}
        for row in draft.sent:
            if row in self.cuts:
                identifier, cut = self._id(row), self.cuts[row]
                body = {"role": "user", "content": draft.content(row).text, "id": identifier}
                details = divider_details(cut, [self._id(removed) for removed in cut.rows])
                yield self._record("user", identifier, {"message": body, marks.KEY: details})
            else:
                yield self._copy(newest[draft.messages[row].id], row)

    def _copy(self, entry: Entry, row: int | None) -> bytes:
        line = self.log.source.line_at(entry.place)
        record, draft = records.parse(line), self.draft
        changes: dict[str, Any] = {"sessionId": self.id}
        # Only the newest notes count, and older ones would name rows that may be gone.
        without = [marks.KEY] if entry.type == "rename" else []
        if row is not None and entry.type == "context_collapse" and row in self.cuts:
            span = field(record, "contextCollapseSpan")
            changes["contextCollapseSpan"] = {**span, "status": self._status(row)}
        elif row in self.markers and row in self.cuts:
            named = field(record, "message").get("removedMessageIds") or entry.details.get("removedMessageIds")
            if (listed := [] if self._under_a_snip(row) else named) != entry.details.get("removedMessageIds"):
                changes["message"] = {**record["message"], "removedMessageIds": named}
                changes["snipMetadata"] = {**field(record, "snipMetadata"), "removedMessageIds": listed}
        elif row is not None and "message" in record:
            body = original = original_body(record)
            if "original" in field(record, marks.KEY):
                without = [marks.KEY]
            if draft.states[row] is State.CLEARED:
                stub = draft.stubs[row]
                body = {
                    **body,
                    **({"input": tools.arguments(stub)} if entry.type == "tool_call" else {"content": stub}),
                }
                if draft.keep_removed:
                    changes[marks.KEY], without = {"version": marks.VERSION, "original": original}, []
            if "providerUsage" in body and (row >= self.first_change or record["message"].get("usageStale")):
                body = {**body, "usageStale": True}
            if body != record["message"]:
                changes["message"] = body
        return records.patch(line, changes, without)

    def _status(self, row: int) -> str:
        """A collapse inside a later cut is set aside, or it could win over that cut."""
        taker = self.takers.get(row)
        covered = taker is not None and (taker.action is Action.SNIP or taker.divider in self.collapses)
        return "staged" if covered else "committed"

    def _under_a_snip(self, row: int) -> bool:
        """MiniCode cannot remove a marker, so one that a snip covers is made to match nothing, which drops it."""
        taker = self.takers.get(row)
        if taker is None or taker.divider is None:
            return False
        return taker.action is Action.SNIP or (taker.divider in self.collapses and self._under_a_snip(taker.divider))

    def _snip(self, row: int, cut: Cut) -> bytes:
        removed = [self._id(found) for found in self._unfolded(cut, self.collapses | self.markers)]
        counts = {"removedMessageIds": removed, "removedCount": len(removed), "tokensFreed": tokens_freed(cut)}
        text = self.draft.original(row).text
        body = {"id": self._id(row), "role": "snip_boundary", "content": text, **counts, "timestamp": _epoch_ms()}
        metadata = {"type": "snip_boundary", **counts, "timestamp": now(), "createdAt": now()}
        if self._under_a_snip(row):
            metadata["removedMessageIds"] = []
        fields = {"subtype": "snip_boundary", "message": body, "snipMetadata": metadata}
        return self._record("snip_boundary", self._id(row), fields)

    def _collapse(self, row: int, cut: Cut) -> bytes:
        listed = [self._id(found) for found in self._unfolded(cut, self.collapses)]
        span = {
            "id": self._id(row),
            "startMessageId": listed[0],
            "endMessageId": listed[-1],
            "messageIds": listed,
            "summary": self.draft.original(row).text,
            "tokensBefore": tokens_freed(cut) + self.draft.tokens[row],
            "tokensAfter": self.draft.tokens[row],
            "status": self._status(row),
            "createdAt": _epoch_ms(),
            "reason": "manual",
        }
        return self._record(
            "context_collapse", self._id(row), {"subtype": "context_collapse", "contextCollapseSpan": span}
        )

    def _unfolded(self, cut: Cut, dividers: set[int | None]) -> list[int]:
        """The cut's rows as MiniCode lists them, in the order sent. These dividers give way to what they replaced."""
        rows: list[int] = []
        for row in sorted(cut.rows, key=self._sent_at):
            rows += self._unfolded(self.cuts[row], dividers) if row in dividers and row in self.cuts else [row]
        return rows

    def _sent_at(self, row: int) -> int:
        cut = self.cuts.get(row)
        return min(map(self._sent_at, cut.rows)) if cut and cut.rows else row

    def _id(self, row: int) -> str:
        return self.new_ids.get(row) or self.draft.messages[row].id

    def _record(self, kind: str, identifier: str, fields: dict[str, Any]) -> bytes:
        envelope = {"uuid": identifier, "timestamp": now(), "sessionId": self.id, "cwd": self.draft.session.project}
        return records.dump({"type": kind, **fields, **envelope, "parentUuid": None})


def _epoch_ms() -> int:
    return int(time.time() * 1000)
