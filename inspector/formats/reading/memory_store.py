"""For sessions that have to be parsed whole, a JSON document or a database: the rows hold their own text."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inspector.files import records
from inspector.files.source import Source
from inspector.model.message import Content, Kind, Message

_PACKED = (".gz", ".zst")


@dataclass(eq=False)
class Held:
    records: dict[str, Any] = field(default_factory=dict)
    """By the id of their rows."""

    def content(self, message: Message) -> Content:
        content: Content = message.ref
        return content

    def raw(self, message: Message) -> str:
        return records.pretty(self.records[message.id])


def held_row(identifier: str, kind: Kind, content: Content, **details: Any) -> Message:
    return Message(identifier, kind, content, len(content.text), images=len(content.images), **details)


def numbered_records(source: Source) -> list[tuple[int, Any]]:
    """With their line numbers. A later reading of the file shares them, so they must not be changed."""
    return source.scan(_numbered)


def _numbered(data: bytes, line: int, offset: int) -> tuple[int, Any]:
    return line, records.parse(data)


def document_writer(document: Callable[[], Any]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        path.write_bytes(records.pretty(document()).encode("utf-8", "backslashreplace") + b"\n")

    return write


def plain_stem(path: Path) -> str:
    """Short enough to take an ending on any file system."""
    stem = Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem
    return stem.encode("utf-8", "replace")[:180].decode("utf-8", "ignore")


def has_edited_name(path: Path) -> bool:
    return bool(re.search(r"-edited-[0-9a-f]{8}$", path.stem))


def edited_name(original: Path, suffix: str) -> str:
    """For formats whose files can have any name."""
    return f"{plain_stem(original).rsplit('-edited-', 1)[0]}-edited-{uuid.uuid4().hex[:8]}{suffix}"
