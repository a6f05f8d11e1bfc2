"""This module reads back the original records that a saved copy sets aside where the agent never reads them.

A flat copy (see `writing/flat_copy.py`) holds only what is sent. The records that the user cut or changed are stored
apart, so that the cuts can be restored.
"""

from collections.abc import Callable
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
"""This JSON-lines file holds our edit notes and the original records, in a session's own folder.

It is used for agents that would refuse or lose that data in their own session file.
"""


def read_with_originals(
    records: list[Record], ours: Any, id_of: Callable[[Record], str], read: Callable[[list[Record]], Session]
) -> Session:
    """Read a flat copy with its original records put back, so that the saved edits are cuts that can be restored.

    `ours` holds the edit notes and originals that the writer set aside, or is None for a file that we did not save.
    """
    return edit_notes.read_with_notes(
        mapping(ours).get("marks"),
        lambda undo_edits: read(_with_originals(records, mapping(ours), id_of) if undo_edits else records),
    )


def originals_in(ours: Any) -> list[Record]:
    return [mapping(item.get("message")) for item in mappings(mapping(ours).get("originals"))]


def _with_originals(records: list[Record], ours: Record, id_of: Callable[[Record], str]) -> list[Record]:
    """Return the records with the stored originals merged back in.

    Each original replaces the record with its id, or is inserted after the record that it used to follow.
    """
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
    """Return the context's size from our edit notes if they are in the log's last record, and otherwise None.

    In such a log the agent has not run since the save, so the newest usage is out of date.
    """
    notes = mapping(tail[-1].get(edit_notes.KEY)).get("marks") if tail else None
    return edit_notes.saved_total({edit_notes.KEY: notes})


def notes_beside(path: Path, session: str) -> Record | None:
    """Return the edit notes and originals in the `NOTES_FILE` beside a session, or None if it has no such file.

    A damaged file gives notes that cannot be parsed, so that the reader warns about them.
    """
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
    """Return the title and the context's size from the `NOTES_FILE` beside a session.

    The size is None if the session's file has changed length since the save.
    """
    with suppress(OSError, ReadError), path.with_name(NOTES_FILE).open("rb") as file:
        header = mapping(records.parse(file.readline(limits.LINE_BYTES)))
        is_current = header.get("bytes") == path.stat().st_size
        total = count(mapping(header.get("marks")).get("total")) if is_current else 0
        return string(header.get("title")), total or None
    return "", None


def divider_mark(kind: Kind, author: Author) -> Record:
    """Return the JSON key that marks a record as a summary or snip marker, and says who made it.

    Some agents store these as user messages, which would otherwise be read back as a person's requests.
    """
    action = next(name for name, divider in _DIVIDERS.items() if divider is kind)
    return {edit_notes.KEY: {"version": edit_notes.VERSION, "divider": action, "author": author.value}}


def marked_divider(holder: Any) -> Kind | None:
    """Return the kind of divider named by the `divider_mark` in a JSON object, or None if it has no mark."""
    return _DIVIDERS.get(string(mapping(mapping(holder).get(edit_notes.KEY)).get("divider")))


def marked_origin(holder: Any) -> tuple[Author, int]:
    """Return the author in a `divider_mark` and a row count of 0, as `SessionBuilder.add_lone_dividers` wants them.

    The mark does not say how many rows the cut took. Only the edit notes record that.
    """
    is_ours = mapping(mapping(holder).get(edit_notes.KEY)).get("author") == Author.USER
    return Author.USER if is_ours else Author.AGENT, 0
