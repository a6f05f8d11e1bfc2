"""This module keeps a session's text in memory, for files that must be parsed whole, such as JSON or a database."""

from dataclasses import dataclass, field
from typing import Any

from inspector.files import records
from inspector.files.source import Source
from inspector.model.message import Content, Kind, Message
from inspector.tools.users_words import typed_in_mid_turn


@dataclass(eq=False)
class MemoryStore:
    """A `MemoryStore` is the `Store` of a session whose rows hold their own content in `Message.ref`."""

    records: dict[str, Any] = field(default_factory=dict)
    """This maps the id that a record's rows share to the parsed record."""

    def content(self, message: Message) -> Content:
        content: Content = message.ref
        return content

    def raw(self, message: Message) -> str:
        return records.pretty(self.records[message.id])


def row_with_text(identifier: str, kind: Kind, content: Content, **details: Any) -> Message:
    """Return a row that holds its own content, for a `MemoryStore`. `details` are other fields of `Message`."""
    if kind is Kind.TOOL_RESULT and typed_in_mid_turn(content.text):
        details["holds_users_words"] = True
    return Message(identifier, kind, content, len(content.text), images=len(content.images), **details)


def numbered_records(source: Source) -> list[tuple[int, Any]]:
    """Return every parsed record of a file with its line number.

    The records are cached for the next reading of the file, so the caller must not change them.
    """
    return source.scan(_numbered)


def _numbered(data: bytes, line: int, offset: int) -> tuple[int, Any]:
    return line, records.parse(data)
