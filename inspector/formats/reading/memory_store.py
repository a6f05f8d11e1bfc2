"""For sessions that have to be parsed whole, a JSON document or a database: the rows hold their own text."""

from dataclasses import dataclass, field
from typing import Any

from inspector.files import records
from inspector.files.source import Source
from inspector.model.message import Content, Kind, Message
from inspector.tools.users_words import typed_in_mid_turn


@dataclass(eq=False)
class MemoryStore:
    records: dict[str, Any] = field(default_factory=dict)
    """By the id of their rows."""

    def content(self, message: Message) -> Content:
        content: Content = message.ref
        return content

    def raw(self, message: Message) -> str:
        return records.pretty(self.records[message.id])


def row_with_text(identifier: str, kind: Kind, content: Content, **details: Any) -> Message:
    if kind is Kind.TOOL_RESULT and typed_in_mid_turn(content.text):
        details["holds_users_words"] = True
    return Message(identifier, kind, content, len(content.text), images=len(content.images), **details)


def numbered_records(source: Source) -> list[tuple[int, Any]]:
    """Every record with its line number. A later reading shares them, so they must not be changed."""
    return source.scan(_numbered)


def _numbered(data: bytes, line: int, offset: int) -> tuple[int, Any]:
    return line, records.parse(data)
