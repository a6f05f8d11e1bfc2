"""This module replays a Gemini CLI file, which is a log of operations on a list of messages.

Messages that an operation removes are kept, so that they can be shown as compacted or rewound.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inspector.files.json_values import Record, listed, mapping, mappings, string
from inspector.files.salvage import several_sessions
from inspector.formats import edit_notes
from inspector.formats.agents.gemini_cli import parts
from inspector.formats.reading.gemini_parts import NO_ID, call_id
from inspector.model.message import Content
from inspector.model.session import Problem

_SNAPSHOT = "<state_snapshot>"
_LASTING = ("tokens", "model", "thoughts", edit_notes.KEY)
"""These keys are kept when a message is written again without them, as they record what happened at the time."""


@dataclass(eq=False)
class GeminiEntry:
    """A `GeminiEntry` is one message of the log, in its newest version."""

    id: str
    record: Record
    step: int
    """This is the number of the operation that added the message."""
    made_by_model: bool
    """This is true for a reply from a model call, and false for a summary's stock acknowledgement or a copied reply."""
    rewound: bool = False


class Compression(NamedTuple):
    summary: GeminiEntry
    acknowledgement: list[GeminiEntry]
    replaced: list[GeminiEntry]


@dataclass(eq=False)
class GeminiLog:
    """A `GeminiLog` is the state that results from applying a file's operations in order."""

    header: Record = field(default_factory=dict)
    shown: list[GeminiEntry] = field(default_factory=list)
    """These are all the messages that the log has ever held, in reading order."""
    live: dict[str, GeminiEntry] = field(default_factory=dict)
    """These are the messages now in the context, keyed by their present id.

    A compaction gives kept messages new ids.
    """
    compressions: list[Compression] = field(default_factory=list)
    first_results: dict[str, Content] = field(default_factory=dict)
    rewritten_at: dict[str, int] = field(default_factory=dict)
    """This maps a tool call's id to the step at which Gemini CLI masked or shortened its result."""
    problems: list[Problem] = field(default_factory=list)
    unknown: list[Record] = field(default_factory=list)
    """These are the records that are not any operation that we know."""
    step: int = 0
    _seen: dict[str, GeminiEntry] = field(default_factory=dict)

    def apply(self, line: int, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind(line, string(record["$rewindTo"]))
        elif "$patch" in record:
            self._patch(mapping(record["$patch"]))
        elif string(record.get("id")):
            self._put(record)
        elif "$set" in record or "sessionId" in record:
            values = mapping(record.get("$set", record))
            if "$set" not in record and self.header.get("sessionId", record["sessionId"]) != record["sessionId"]:
                self.problems.append(several_sessions(line, "they are read as one"))
            self.header.update({key: value for key, value in values.items() if key != "messages"})
            if isinstance(values.get("messages"), list):
                self._replace([message for message in mappings(values["messages"]) if string(message.get("id"))])
        elif record and edit_notes.KEY not in record:
            self.unknown.append(record)

    def _put(self, record: Record) -> None:
        self.step += 1
        identifier = record["id"]
        if identifier in self.live:
            earlier = self.live[identifier].record
            self.live[identifier].record = {**{key: earlier[key] for key in _LASTING if key in earlier}, **record}
        elif identifier not in self._seen or self._seen[identifier].rewound:
            entry = self._seen.get(identifier) or GeminiEntry(identifier, record, self.step, _is_reply(record))
            if entry.rewound:
                self.shown.remove(entry)
            entry.record, entry.rewound = record, False
            self.live[identifier] = self._seen[identifier] = entry
            self.shown.append(entry)
        for call, content, _ in (*parts.own_results(record), *parts.attached_results(record)):
            if not call.startswith(NO_ID) and self.first_results.setdefault(call, content).text != content.text:
                self.rewritten_at.setdefault(call, self.step)

    def _rewind(self, line: int, target: str) -> None:
        ids = list(self.live)
        if target not in ids and target in self._seen and self._seen[target].rewound:
            return
        if target not in ids:
            self.problems.append(Problem(line, f"Line {line} rewinds to an unknown message, which removes them all."))
        for identifier in ids[ids.index(target) if target in ids else 0 :]:
            self.live.pop(identifier).rewound = True

    def _patch(self, patch: Record) -> None:
        for update in (*mappings(patch.get("updates")), patch):
            if entry := self.live.get(string(update.get("id"))):
                self._put({**entry.record, **_updated(entry.record, update), "id": update["id"]})
        self._remove(set(map(string, listed(patch.get("removeIds")))))
        self._move_to_end(list(map(string, listed(patch.get("orderIds")))))

    def _replace(self, messages: list[Record]) -> None:
        for message in messages:
            self._put(message)
        ids = [message["id"] for message in messages]
        self._remove(self.live.keys() - set(ids))
        self._move_to_end(ids)

    def _move_to_end(self, ids: list[str]) -> None:
        """Move these messages to the end of the context, in this order.

        In the reading order, removed messages keep their places, and the live ones fill the other places in their new
        order.
        """
        for identifier in ids:
            if identifier in self.live:
                self.live[identifier] = self.live.pop(identifier)
        if ids:
            live, in_order = set(self.live.values()), iter(self.live.values())
            self.shown = [next(in_order) if entry in live else entry for entry in self.shown]

    def _remove(self, ids: set[str]) -> None:
        gone = [self.live.pop(identifier) for identifier in list(self.live) if identifier in ids] if ids else []
        if not gone:
            return
        newest = max(entry.step for entry in gone)
        later = [key for key, entry in self.live.items() if entry.step > newest]
        start = next((at for at in range(len(later)) if _opens_compression([self.live[k] for k in later[at:][:2]])), -1)
        if start >= 0:
            self._compress(gone, later[start:])
        else:
            for entry in gone:
                entry.rewound = True

    def _compress(self, gone: list[GeminiEntry], added: list[str]) -> None:
        """Record a compaction that removed the `gone` messages and wrote the `added` ones, starting with its summary.

        Gemini CLI writes each message that it keeps again under a new id. Such a message is shown once, with its
        original's usage.
        """
        summary, *rest = (self.live[key] for key in added)
        acknowledgement = rest[:1] if rest and _is_unbilled_reply(rest[0]) and not parts.calls(rest[0].record) else []
        for entry in rest:
            entry.made_by_model &= not _is_unbilled_reply(entry)
        for key in reversed(added[1 + len(acknowledgement) :]):
            copy = self.live[key]
            sign = _signature(copy.record)
            if original := next((entry for entry in reversed(gone) if _signature(entry.record) == sign), None):
                gone.remove(original)
                self.shown.remove(original)
                copy.id, copy.step, copy.made_by_model = original.id, original.step, original.made_by_model
                copy.record = {**original.record, "content": copy.record.get("content")}
        self.compressions.append(Compression(summary, acknowledgement, gone))


def _updated(record: Record, update: Record) -> Record:
    changes = {"content": update["content"]} if "content" in update else {}
    results = {call_id(call): call.get("result") for call in mappings(update.get("toolCalls"))}
    if results:
        changes["toolCalls"] = [
            {**call, "result": results.get(call_id(call), call.get("result"))}
            for call in mappings(record.get("toolCalls"))
        ]
    return changes


def _opens_compression(entries: list[GeminiEntry]) -> bool:
    """Return whether these messages start with a compaction's summary, which no record marks as such.

    A summary is a user message that holds a state snapshot, or whose answer has no usage.
    """
    text = parts.spoken(entries[0].record).text
    if entries[0].record.get("type") != "user" or not text or text.startswith("<session_context>"):
        return False
    return _SNAPSHOT in text or (len(entries) > 1 and _is_unbilled_reply(entries[1]))


def _is_reply(record: Record) -> bool:
    """Return whether a record may be a reply from the model, and is not a stock reply that we marked in a copy.

    A copy has no compaction operation by which the stock replies could be recognised.
    """
    return record.get("type") == "gemini" and edit_notes.KEY not in record


def _is_unbilled_reply(entry: GeminiEntry) -> bool:
    return entry.record.get("type") == "gemini" and not entry.record.get("tokens") and "model" not in entry.record


def _signature(record: Record) -> tuple[Any, ...]:
    calls = [call_id(call) for call in parts.calls(record)]
    results = [call for call, _, _ in parts.own_results(record)]
    return record.get("type"), parts.spoken(record).text.strip(), calls, results
