"""What a flat copy sets aside: the records that the user cut or changed, kept where the agent never reads them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspector.files import limits, records
from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.reading.memory_store import numbered_records
from inspector.model.errors import ReadError
from inspector.model.message import Kind
from inspector.model.session import Author, Session

_DAMAGED: Record = {"marks": {}}
_DIVIDERS = {"snip": Kind.SNIP_MARKER, "compress": Kind.SUMMARY}
NOTES_FILE = "transcript-inspector.notes"
"""In a session's own folder, for an agent that would refuse or lose our notes in its file. They are JSON lines."""


def read_with_originals(
    records: list[Record], ours: Any, id_of: Callable[[Record], str], read: Callable[[list[Record]], Session]
) -> Session:
    """The session with our edits as cuts that can be restored. `ours` is what the writer set aside, if anything."""
    return edit_notes.read_with_notes(
        mapping(ours).get("marks"),
        lambda undo_edits: read(_with_originals(records, mapping(ours), id_of) if undo_edits else records),
    )


def originals_in(ours: Any) -> list[Record]:
    return [mapping(item.get("message")) for item in mappings(mapping(ours).get("originals"))]


def _with_originals(records: list[Record], ours: Record, id_of: Callable[[Record], str]) -> list[Record]:
    """Each stored original replaces the record with its id, or goes back in after the one that it followed."""
    originals = originals_in(ours)
    by_id = {id_of(original): original for original in originals if id_of(original)}
    items = zip(mappings(ours.get("originals")), originals, strict=True)
    following = {string(item.get("after")): id_of(original) for item, original in items}
    present = set(map(id_of, records))
    merged = []
    for record in (None, *records) if originals else ():
        identifier = "" if record is None else id_of(record)
        merged += [] if record is None else [by_id.get(identifier, record)]
        while (identifier := following.pop(identifier, "")) and identifier not in present:
            merged.append(by_id[identifier])
    return merged or records


def size_if_just_saved(tail: list[Record]) -> int | None:
    """The context's size, if the last of a log's records holds our notes. The usage before it is outdated."""
    notes = mapping(tail[-1].get(edit_notes.KEY)).get("marks") if tail else None
    return edit_notes.saved_total({edit_notes.KEY: notes})


def notes_beside(path: Path, session: str) -> Record | None:
    """What we set aside in the `NOTES_FILE` of this session, if it has one."""
    if not (file := path.with_name(NOTES_FILE)).is_file():
        return None
    try:
        source = Source(file)
        header, *originals = [mapping(record) for _, record in numbered_records(source)] or [{}]
    except (OSError, ReadError):
        return _DAMAGED
    if source.problems or header.get("originals") != len(originals):
        return _DAMAGED
    return {**header, "originals": originals} if header.get("session") == session else None


def listing_beside(path: Path) -> tuple[str, int | None]:
    """The title in a `NOTES_FILE`, and the context's size unless the agent has gone on since."""
    with suppress(OSError, ReadError), path.with_name(NOTES_FILE).open("rb") as file:
        header = mapping(records.parse(file.readline(limits.LINE_BYTES)))
        is_current = header.get("bytes") == path.stat().st_size
        return string(header.get("title")), count(mapping(header.get("marks")).get("total")) * is_current or None
    return "", None


def divider_mark(kind: Kind, author: Author) -> Record:
    """What tells a summary or marker from a request, where the agent has both as a user's message."""
    action = next(name for name, divider in _DIVIDERS.items() if divider is kind)
    return {edit_notes.KEY: {"version": edit_notes.VERSION, "divider": action, "author": author.value}}


def marked_divider(holder: Any) -> Kind | None:
    """The kind of divider, if this object holds a `divider_mark`."""
    return _DIVIDERS.get(string(mapping(mapping(holder).get(edit_notes.KEY)).get("divider")))


def marked_origin(holder: Any) -> tuple[Author, int]:
    """For `SessionBuilder.add_lone_dividers`. How many rows it took is known only from our notes."""
    is_ours = mapping(mapping(holder).get(edit_notes.KEY)).get("author") == Author.USER
    return Author.USER if is_ours else Author.AGENT, 0


def each_once(records: Iterable[Record], id_of: Callable[[Record], str]) -> Mapping[str, Record]:
    """The records by id, where a repeat replaces the first in its place. One without an id gets its position."""
    return {id_of(record) or f"record-{at}": record for at, record in enumerate(records, 1)}
