"""Build a `Session` from a replayed Gemini CLI log."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inspector import tools
from inspector.files.json_values import count, mapping, string
from inspector.files.source import Source
from inspector.formats.agents.gemini_cli import parts
from inspector.formats.agents.gemini_cli.log import Entry, Log
from inspector.formats.edit_notes import settled
from inspector.formats.reading.memory_store import Held, held_row, numbered_records
from inspector.formats.reading.pairing import paired
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Action, Address, Call, Cut, Session, Traits

_CANNOT_SAVE = "Gemini CLI is not known to resume an edited file; export the context as API messages instead."
_TRAITS = Traits(cannot_save=_CANNOT_SAVE)
_INJECTED = {"<session_context>": "session context", "<hook_context>": "hook context"}
_DROPPED_ON_RESUME = ("/", "?", "<hook_context>")


def read(source: Source, _: str | None) -> Session:
    log = Log()
    for line, record in numbered_records(source):
        log.apply(line, mapping(record))
    rows = _Rows(log)
    return Session(
        address=Address(source.path),
        format="gemini-cli",
        agent="Gemini CLI",
        store=Held({entry.id: entry.record for entry in log.shown}),
        messages=paired(rows.messages),
        calls=tuple(rows.calls),
        cuts=settled([*rows.clears(), *rows.compressions()]),
        id=string(log.header.get("sessionId")),
        title=string(log.header.get("summary")),
        project=project_of(source.path),
        model=next((call.model for call in reversed(rows.calls) if call.model), ""),
        traits=_TRAITS,
        problems=tuple(log.problems),
    )


def project_of(path: Path) -> str:
    """The file has only a hash of it; the folder above `chats` has its name."""
    chats = next((folder for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
    with suppress(OSError):
        if chats and (root := chats.parent / ".project_root").is_file():
            return root.read_text("utf-8", "replace")[:4096].strip()
    return ""


def is_request(text: str) -> bool:
    return bool(text) and not text.startswith((*_INJECTED, *_DROPPED_ON_RESUME))


class _Rows:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.messages: list[Message] = []
        self.calls: list[Call] = []
        self._of_entry: dict[Entry, range] = {}
        self._call_steps: list[int] = []
        self._stubs: dict[int, str] = {}
        self._summaries = {compression.summary for compression in log.compressions}
        self._answered = {
            (call, entry.rewound) for entry in log.shown for call, _, _ in parts.own_results(entry.record)
        }
        for entry in log.shown:
            self._add(entry)
        self._call_steps.sort()

    def compressions(self) -> Iterator[Cut]:
        for summary, acknowledgement, replaced in self.log.compressions:
            divider = next((row for row in self._sent([summary]) if self.messages[row].kind is Kind.SUMMARY), None)
            call = bisect_left(self._call_steps, summary.step)
            yield Cut(Action.COMPRESS, self._sent(replaced), call, divider=divider, adds=self._sent(acknowledgement))

    def clears(self) -> Iterator[Cut]:
        by_call: dict[int, list[int]] = defaultdict(list)
        for row in self._stubs:
            by_call[bisect_left(self._call_steps, self.log.rewritten_at[self.messages[row].tool_id])].append(row)
        for call, rows in by_call.items():
            yield Cut(Action.CLEAR, tuple(rows), call, stubs=tuple(self._stubs[row] for row in rows), automatic=True)

    def _sent(self, entries: list[Entry]) -> tuple[int, ...]:
        rows = (row for entry in entries for row in self._of_entry.get(entry, ()))
        return tuple(row for row in rows if not self.messages[row].abandoned)

    def _add(self, entry: Entry) -> None:
        start, record = len(self.messages), entry.record
        if record.get("type") == "gemini":
            self._add_reply(entry)
            results = [r for r in parts.attached_results(record) if (r[0], entry.rewound) not in self._answered]
        else:
            self._add_text(entry)
            results = parts.own_results(record)
        for call, content, failed in results:
            if call in self.log.rewritten_at and content.text not in ("", self.log.first_results[call].text):
                self._stubs[len(self.messages)], content = content.text, self.log.first_results[call]
            self._row(entry, Kind.TOOL_RESULT, content, tool_id=call, error=failed)
        self._of_entry[entry] = range(start, len(self.messages))

    def _add_text(self, entry: Entry) -> None:
        content, kind = parts.spoken(entry.record), string(entry.record.get("type"))
        if not any(content):
            return
        label = next((name for tag, name in _INJECTED.items() if content.text.startswith(tag)), "")
        if entry in self._summaries:
            self._row(entry, Kind.SUMMARY, content)
        elif kind != "user":
            self._row(entry, Kind.SYSTEM, content, unsent=True, label=kind)
        else:
            unsent = content.text.startswith(_DROPPED_ON_RESUME)
            self._row(entry, Kind.SYSTEM if label else Kind.USER, content, unsent, label=label, standing=bool(label))

    def _add_reply(self, entry: Entry) -> None:
        record = entry.record
        # These are summaries for the screen: the next input grows by the reply without them.
        for thought in parts.thoughts(record):
            self._row(entry, Kind.THINKING, Content(thought), unsent=True)
        first = len(self.messages)
        if any(content := parts.spoken(record)):
            self._row(entry, Kind.ASSISTANT, content, response=entry.id)
        for call in parts.calls(record):
            arguments = Content(tools.arguments_text(call.get("args", {})))
            details = {"response": entry.id, "tool": string(call.get("name")), "tool_id": parts.call_id(call)}
            self._row(entry, Kind.TOOL_CALL, arguments, False, **details)
        if entry.made_by_model and not entry.rewound and len(self.messages) > first:
            tokens = {key: count(value) for key, value in mapping(record.get("tokens")).items()}
            thinking = tokens.get("thoughts", 0)
            figures = tokens.get("input") or None, tokens.get("output", 0) + thinking, tokens.get("cached", 0)
            # Its total also counts the prompts of built-in tools, which are neither input nor output.
            total = max(0, tokens.get("total", 0) - tokens.get("tool", 0))
            self.calls.append(Call(first, *figures, reasoning=thinking, model=string(record.get("model")), total=total))
            self._call_steps.append(entry.step)

    def _row(self, entry: Entry, kind: Kind, content: Content, unsent: bool = False, **details: object) -> None:
        time = string(entry.record.get("timestamp"))
        self.messages.append(held_row(entry.id, kind, content, time=time, abandoned=unsent or entry.rewound, **details))
