"""This module builds a `Session` from a replayed Gemini CLI log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from inspector import tools
from inspector.files.json_values import Record, count, mapping, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.gemini_cli import parts
from inspector.formats.agents.gemini_cli.log import GeminiEntry, GeminiLog
from inspector.formats.originals import marked_divider, marked_origin, originals_in, read_with_originals
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.gemini_parts import call_id
from inspector.formats.reading.memory_store import MemoryStore, numbered_records, row_with_text
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Action, Address, Call, Session, Traits
from inspector.tools.users_words import without_mid_turn_frame

_INJECTED = {"<session_context>": "session context", "<hook_context>": "hook context"}
_FAILED = "[API Error:"
DROPPED_ON_RESUME = ("/", "?", "<hook_context>")


@dataclass(eq=False)
class GeminiStore(MemoryStore):
    log: GeminiLog = field(default_factory=GeminiLog)


def read(source: Source, _: str | None) -> Session:
    numbered = [(line, mapping(record)) for line, record in numbered_records(source)]
    lines, records = {id(record): line for line, record in numbered}, [record for _, record in numbered]
    ours = next((record[edit_notes.KEY] for record in reversed(records) if record.keys() == {edit_notes.KEY}), None)

    def replayed(merged: list[Record]) -> Session:
        log = GeminiLog()
        for record in merged:
            log.apply(lines.get(id(record), 0), record)
        # On resuming, Gemini CLI writes our edited messages again. The edit notes describe the originals, so those are
        # put back.
        originals = {_id_of(record): record for record in originals_in(ours)} if merged is not records else {}
        for entry in log.shown:
            entry.record = originals.get(entry.id, entry.record)
        return _session(source, log)

    return read_with_originals(records, ours, _id_of, replayed)


def _id_of(record: Record) -> str:
    return string(record.get("id"))


def _session(source: Source, log: GeminiLog) -> Session:
    builder, store = _GeminiRows(log).builder, GeminiStore({entry.id: entry.record for entry in log.shown}, log)
    builder.add_lone_dividers(lambda message: marked_origin(store.records[message.id]))
    session = Session(
        address=Address(source.path),
        format="gemini-cli",
        agent="Gemini CLI",
        as_typed=without_mid_turn_frame,
        traits=Traits(brings_back=True),
        store=store,
        id=string(log.header.get("sessionId")),
        title=string(log.header.get("summary")),
        project=project_of(source.path),
        model=builder.model,
        problems=tuple(log.problems),
    )
    return builder.build(session, drops_unpaired=True)


def project_of(path: Path) -> str:
    """Return the project's path from the `.project_root` file in the folder above `chats`, or an empty string.

    The session file itself holds only a hash of that path.
    """
    chats = next((folder for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
    with suppress(OSError):
        if chats and (root := chats.parent / ".project_root").is_file():
            return root.read_text("utf-8", "replace")[:4096].strip()
    return ""


def is_request(text: str) -> bool:
    return bool(text) and not text.startswith((*_INJECTED, *DROPPED_ON_RESUME))


class _GeminiRows:
    def __init__(self, log: GeminiLog) -> None:
        self.log, self.builder = log, SessionBuilder()
        self._cleared: list[tuple[int, str, int]] = []
        self._summaries = {compression.summary for compression in log.compressions}
        self._answered = {
            (call, entry.rewound) for entry in log.shown for call, _, _ in parts.own_results(entry.record)
        }
        for entry in log.shown:
            self._add(entry)
        self.builder.add_cleared_outputs(self._cleared)
        for summary, acknowledgement, replaced in log.compressions:
            divider = None if summary.rewound else summary
            self.builder.add_cut(Action.COMPRESS, replaced, summary.step, divider=divider, adds=acknowledgement)

    def _add(self, entry: GeminiEntry) -> None:
        record, stubs = entry.record, {}
        if record.get("type") == "gemini":
            rows = list(_reply_rows(entry))
            results = [r for r in parts.attached_results(record) if (r[0], entry.rewound) not in self._answered]
        else:
            rows, results = list(self._text_rows(entry)), parts.own_results(record)
        for call, content, failed in results:
            if call in self.log.rewritten_at and content.text not in ("", self.log.first_results[call].text):
                stubs[len(rows)], content = (content.text, self.log.rewritten_at[call]), self.log.first_results[call]
            rows.append(_row(entry, Kind.TOOL_RESULT, content, tool_id=call, error=failed))
        numbers = self.builder.add_record(entry, rows, abandoned=entry.rewound)
        self._cleared += [(numbers[at], stub, step) for at, (stub, step) in stubs.items()]
        if (
            record.get("type") == "error"
            and not entry.rewound
            and (text := parts.spoken(record).text).startswith(_FAILED)
        ):
            self.builder.add_failure(text.removeprefix(_FAILED).removesuffix("]"), entry.step)
        first = next((at for at, row in enumerate(rows) if row.response), None)
        if entry.made_by_model and not entry.rewound and first is not None:
            self.builder.add_call(entry, structs.replace(_call(record), row=first), entry.step)
        elif entry.made_by_model and rows:
            self.builder.add_discarded_call(entry, _call(record))

    def _text_rows(self, entry: GeminiEntry) -> Iterator[Message]:
        content, kind = parts.spoken(entry.record), string(entry.record.get("type"))
        if not any(content):
            return
        label = next((name for tag, name in _INJECTED.items() if content.text.startswith(tag)), "")
        unsent = content.text.startswith(DROPPED_ON_RESUME)
        if entry in self._summaries:
            yield _row(entry, Kind.SUMMARY, content)
        elif divider := marked_divider(entry.record):
            yield _row(entry, divider, content, abandoned=unsent)
        elif kind != "user":
            yield _row(entry, Kind.SYSTEM, content, abandoned=True, label=kind)
        elif label:
            yield _row(entry, Kind.SYSTEM, content, abandoned=unsent, label=label, standing=True)
        else:
            yield _row(entry, Kind.USER, content, abandoned=unsent, command=unsent)


def _reply_rows(entry: GeminiEntry) -> Iterator[Message]:
    # Thoughts are summaries for the screen and are not sent: the next input grows only by the rest of the reply.
    for thought in parts.thoughts(entry.record):
        yield _row(entry, Kind.THINKING, Content(thought), abandoned=True)
    if any(content := parts.spoken(entry.record)):
        yield _row(entry, Kind.ASSISTANT, content, response=entry.id)
    for call in parts.calls(entry.record):
        arguments, tool = Content(tools.arguments_text(call.get("args", {}))), string(call.get("name"))
        yield _row(entry, Kind.TOOL_CALL, arguments, response=entry.id, tool=tool, tool_id=call_id(call))


def _call(reply: Record) -> Call:
    tokens = {key: count(value) for key, value in mapping(reply.get("tokens")).items()}
    thinking = tokens.get("thoughts", 0)
    figures = tokens.get("input") or None, tokens.get("output", 0) + thinking, tokens.get("cached", 0)
    # Gemini's total also counts the prompts of built-in tools, which are neither input nor output.
    total = max(0, tokens.get("total", 0) - tokens.get("tool", 0))
    return Call(0, *figures, reasoning=thinking, model=string(reply.get("model")), total=total)


def _row(entry: GeminiEntry, kind: Kind, content: Content, **details: object) -> Message:
    return row_with_text(entry.id, kind, content, time=string(entry.record.get("timestamp")), **details)
