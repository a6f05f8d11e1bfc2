"""This module writes and reads a large OpenCode export in a "spread" layout, with one message on each line.

The file is still one JSON document to OpenCode, but we can read it line by line. Parsing a document whole takes several
times its size in memory, and every saved file is read back to verify it.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from weakref import WeakValueDictionary

from inspector.files import records
from inspector.files.json_values import Record, mapping, string
from inspector.files.salvage import not_utf8
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.writing.output import document_writer, lines_writer
from inspector.model.errors import ReadError

LARGE = 4 * 1024 * 1024
"""An export with at least this many characters of text is spread. A smaller one is indented like OpenCode's own."""
# Each of these lines opens a section of the file, whose values are on the lines after it.
_INFO, _MESSAGES, _END = b'{"info":', b',"messages":[', b"]}}"
_NOTES = f'],"{edit_notes.KEY}":{{"version":{edit_notes.VERSION},"marks":'.encode()
_UNKNOWN, _ORIGINALS = b',"unknown":', b',"originals":['
_FRAME = (_INFO, _MESSAGES, _NOTES, _UNKNOWN, _ORIGINALS, _END)


class _Written(list[Record]):
    """`_Written` lists the values of an export that is being saved, in line order.

    A plain list cannot be weakly held.
    """


_BEING_SAVED: WeakValueDictionary[str, _Written] = WeakValueDictionary()
"""This holds the values of each export that is being saved, by session id.

Reading the file back reuses a value where the parsed line equals it, so that no text is in memory twice.
"""


def export_writer(info: Record, messages: list[Record], ours: Record, size: int) -> Callable[[Path], None]:
    if size < LARGE:
        return document_writer(lambda: {"info": info, "messages": messages, edit_notes.KEY: ours})

    sections: tuple[list[Record], ...]
    sections = [info], messages, [ours["marks"]], [ours.get("unknown", {})], ours["originals"], []
    written = _Written(chain(*sections))

    def lines() -> Iterator[bytes]:
        _BEING_SAVED[info["id"]] = written
        for opening, values in zip(_FRAME, sections, strict=True):
            yield opening
            for at, value in enumerate(values):
                yield (b",\n" if at else b"") + records.dump(value)

    return lines_writer(lines)


def is_spread(head: list[Record]) -> bool:
    """Return whether a file seems to be a spread export, whose first line that parses is the session's `info`."""
    return bool(head) and string(head[0].get("id")).startswith("ses_") and head[0].keys() >= {"title", "time"}


def read(source: Source) -> Record | None:
    """Return the export in a spread file, or None if the file turns out to have another layout."""
    sections: dict[bytes, list[Record]] = {}
    values: list[Record] = []
    written = iter(_BEING_SAVED.get(string(source.head[0].get("id")), ()))
    for data, line, _ in source.lines():
        if (data := data.strip()) in _FRAME:
            values = sections.setdefault(data, [])
        elif _INFO not in sections:
            return None
        elif data != b",":
            try:
                value = mapping(records.parse(data))
            except records.DamagedRecordError:
                raise ReadError(f"its JSON is damaged or cut short at line {line}") from None
            known = next(written, value)
            values.append(known if known == value else value)
            if not data.isascii() and records.stray_byte(data) is not None:
                source.problems.append(not_utf8(line))
    if len(sections) < len(_FRAME) or not all(sections[single] for single in (_INFO, _NOTES, _UNKNOWN)):
        raise ReadError("its JSON is damaged or cut short")
    ours = {"marks": sections[_NOTES][0], "unknown": sections[_UNKNOWN][0], "originals": sections[_ORIGINALS]}
    return {"info": sections[_INFO][0], "messages": sections[_MESSAGES], edit_notes.KEY: ours}
