"""This module defines `OpenCodeEntry`, the common form into which both 1.x and 2.x messages are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import structs

from inspector import tools
from inspector.files.json_values import Record, count, image_at, iso_time, mapping, string
from inspector.formats.reading.memory_store import row_with_text
from inspector.formats.reading.usage import whole_input
from inspector.model.message import Content, Image, Kind, Message
from inspector.model.session import Author, Call

PRUNED = "[Old tool result content cleared]"
INTERRUPTED = "[Tool execution was interrupted]"
_SIGNATURES = ("reasoningEncryptedContent", "signature", "redactedData")


class MessageParts(NamedTuple):
    """`MessageParts` names the message that a row came from, and the positions of the row's parts in it."""

    message: str
    parts: tuple[int, ...]


@dataclass(eq=False)
class OpenCodeEntry:
    """An `OpenCodeEntry` holds the rows and usage of one message, or of the two messages that form a compaction."""

    id: str
    created: int
    record: Any
    rows: list[Message] = field(default_factory=list)
    spots: list[MessageParts] = field(default_factory=list)
    call: Call | None = None
    pruned: dict[int, int] = field(default_factory=dict)
    """This maps the position in `rows` of each output that OpenCode pruned to the time at which it did."""
    keeps_from: str | None = None
    """For a compaction, this is the id of the first message that it kept, or empty if it kept none.

    It is None for any other entry.
    """
    discarded_call: Call | None = None
    """This is the model call that was paid for, if its reply was undone or failed."""
    automatic: bool = False
    failure: str = ""
    """This is the error that the entry's model call got. It is empty if there was none or the user stopped the call."""
    author: Author = Author.USER
    """For a divider that we wrote as a user message, this says who made its cut."""

    def add(self, kind: Kind, content: Content, *parts: int, **details: Any) -> None:
        self.rows.append(row_with_text(self.id, kind, content, time=iso_time(self.created), **details))
        self.spots.append(MessageParts(self.id, parts))

    def add_reply_part(self, part: Record, at: int) -> None:
        text = Content(string(part.get("text")))
        match part.get("type"):
            case "text" if text.text:
                self.add(Kind.ASSISTANT, text, at, response=self.id)
            case "reasoning":
                hidden = _signature_length(mapping(part.get("metadata") or part.get("native")))
                self.add(Kind.THINKING, text, at, response=self.id, hidden=hidden)
            case "tool":
                arguments = Content(tools.arguments_text(mapping(mapping(part.get("state")).get("input"))))
                name = string(part.get("tool") or part.get("name"))
                self.add(Kind.TOOL_CALL, arguments, at, response=self.id, tool=name, tool_id=call_id(part))

    def add_error(self, error: Record) -> None:
        """Add a row that shows why the reply failed. The row is never sent."""
        name = string(error.get("name") or error.get("type"))
        message = string(mapping(error.get("data")).get("message") or error.get("message"))
        text = ": ".join(filter(None, (name, message))) or "The request failed."
        self.add(Kind.ASSISTANT, Content(text), label="failed reply", error=True, abandoned=True)
        self.failure = "" if "abort" in name.lower() else message or text

    def abandon(self, from_part: int = 0) -> None:
        spots = zip(self.rows, self.spots, strict=True)
        self.rows = [
            structs.replace(row, abandoned=True) if min(at, default=0) >= from_part else row for row, (_, at) in spots
        ]
        if all(row.abandoned for row in self.rows):
            self.discarded_call, self.call, self.keeps_from = self.discarded_call or self.call, None, None


def call_id(part: Record) -> str:
    return string(part.get("callID") or part.get("id"))


def reported_call(tokens: Any, model: str) -> Call:
    """Return the `Call` for a message's `tokens`. OpenCode's five counts do not overlap, so they are added up."""
    figures, cache = mapping(tokens), mapping(mapping(tokens).get("cache"))
    read, written, reasoning = count(cache.get("read")), count(cache.get("write")), count(figures.get("reasoning"))
    whole = whole_input(figures.get("input", 0), cache.get("read"), cache.get("write"))
    output = count(figures.get("output")) + reasoning
    return Call(0, whole, output, read, written, reasoning, model, total=count(figures.get("total")))


def newest_call(newest_first: Iterable[Record]) -> Call:
    """Return the newest call that reports an input, given 1.x or 2.x messages from newest to oldest.

    A compaction's call is skipped, as its input is not the size of the context.
    """
    calls = (
        reported_call(data.get("tokens"), string(data.get("modelID") or mapping(data.get("model")).get("id")))
        for data in newest_first
        if data.get("summary") is not True and data.get("type") != "compaction"
    )
    return next((call for call in calls if call.input), Call(0))


def with_files(text: str, files: list[Record]) -> Content:
    texts, images, documents = [text] if text else [], [], []
    for file in files:
        mime = string(file.get("mime"))
        data = string(file.get("data")) or image_at(file.get("url") or file.get("uri")).base64
        documents += [data] if data and mime == "application/pdf" else []
        if mime.startswith("image/"):
            images.append(Image(mime, data))
        else:
            texts.append(f"[{mime or 'attached'} file {string(file.get('filename') or file.get('name'))}".strip() + "]")
    return Content("\n".join(texts), tuple(images), tuple(documents))


def _signature_length(metadata: Record) -> int:
    """Return the length of a reasoning part's signature, which may be nested under the provider's name."""
    return max(len(string(mapping(of).get(key))) for of in (metadata, *metadata.values()) for key in _SIGNATURES)
