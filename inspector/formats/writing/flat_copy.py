"""This module writes a flat copy: a session file that holds only what is sent, in order.

It suits an agent that simply sends its file's messages. The records that the user cut or changed are set aside, and
`formats/originals.py` reads them back.
"""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from inspector.files.json_values import Record, string
from inspector.files.records import dump
from inspector.formats import edit_notes
from inspector.formats.originals import divider_mark
from inspector.formats.reading.pieces import RecordPiece
from inspector.formats.writing.output import lines_writer
from inspector.formats.writing.plan import CopyPlan
from inspector.model.draft import Draft
from inspector.model.message import Message, State

P = TypeVar("P")


class Fate(NamedTuple):
    """A `Fate` says whether one row of a record stays in the copy, and whether a stub replaces it."""

    row: int
    message: Message
    stays: bool
    stub: str
    """This is the text that replaces the row. It is empty unless the row is cleared."""


class FlatCopy(NamedTuple):
    """A `FlatCopy` holds the two parts of a saved session: what the agent reads, and what only we read."""

    records: list[Record]
    """These are the records that the agent will read."""
    ours: Record
    """These are our edit notes and the original records, in the form that `read_with_originals` takes."""


def flat_copy(
    draft: Draft,
    records: Mapping[str, Record],
    *,
    divider: Callable[[str, str, Record], Record],
    edited: Callable[[Record, list[Fate]], Record | None],
    renewed: Callable[[Record], Record] = lambda record: record,
    id_key: str = "id",
) -> FlatCopy:
    """Return the flat copy of a draft. `records` are the session's records in reading order, keyed by their rows' id.

    - `divider` builds a user message from an id, a text and a `divider_mark`. The agent's own summaries are rewritten
      with it too.
    - `edited` returns a record as it is to be sent, or None to leave it out.
    - `renewed` adapts a record to the new session, for example by changing its session id. It is applied whether the
      record is sent or set aside.
    """
    plan = CopyPlan(draft, lambda _: str(uuid.uuid4()))
    authors = {cut.divider: cut.author for cut in draft.cuts}
    with_rows = {message.id for message in draft.session.messages}
    sent, originals, ids, previous = [], [], {}, ""
    for identifier, rows, record in plan.items(records):
        if not rows and identifier in with_rows:
            continue  # This record is the divider of a cut that the user restored.
        if record is None or (len(rows) == 1 and rows[0] in authors):
            mark = divider_mark(draft.messages[rows[0]].kind, authors[rows[0]])
            record = {**divider(identifier, draft.original(rows[0]).text, mark), **_times(record)}
        original, fates = renewed(record), [_fate(draft, row) for row in rows]
        copy = None if _is_gone(draft, rows) else edited(original, fates)
        own = string(original.get(id_key))
        ids.update({fate.row: own or identifier for fate in fates if draft.keep_removed or fate.stays})
        if copy != original and draft.keep_removed and own:
            originals.append({"after": previous, "message": original})
        sent += [] if copy is None else [copy]
        previous = own or previous
    notes = edit_notes.dump_notes(draft, list(ids), ids)
    return FlatCopy(sent, {"version": edit_notes.VERSION, "marks": notes, "originals": originals})


def notes_writer(copy: FlatCopy, session: str, title: str, beside: str) -> Callable[[Path], None]:
    """Return a function that writes the copy's `NOTES_FILE`. `beside` is the name of the session's file next to it."""

    def write(path: Path) -> None:
        originals, size = copy.ours["originals"], path.with_name(beside).stat().st_size
        header = {**copy.ours, "originals": len(originals), "session": session, "title": title, "bytes": size}
        lines_writer(lambda: map(dump, [header, *originals]))(path)

    return write


def edited_parts(
    parts: Iterable[P], has_row: Callable[[P], object], fates: Sequence[Fate], cleared: Callable[[P, Fate], P]
) -> list[P]:
    """Return the parts of a record that stay in the copy, with stubs for the cleared ones.

    Each part gave one row or none, as `has_row` tells. A part that gave no row always stays.
    """
    remaining, kept = iter(fates), []
    for part in parts:
        fate = next(remaining) if has_row(part) else None
        if fate is None or fate.stays:
            kept.append(cleared(part, fate) if fate and fate.stub else part)
    return kept


def edited_pieces(
    pieces: Sequence[RecordPiece], fates: Sequence[Fate], cleared: Callable[[Record, Fate], Record]
) -> list[Record]:
    """Return the parts of the pieces that stay in the copy, for records in which a row can span several parts.

    A cleared piece becomes a single part, which `cleared` builds from the piece's first part.
    """
    staying = [(piece.parts, fate) for piece, fate in zip(pieces, fates, strict=True) if fate.stays]
    return [part for parts, fate in staying for part in ([cleared(parts[0], fate)] if fate.stub else parts)]


def only(record: Record, *keys: str) -> Record:
    """Return the record with only these keys and our own, as any other key could quote what is being left out."""
    return {key: value for key, value in record.items() if key in (*keys, edit_notes.KEY)}


def _times(record: Record | None) -> Record:
    return {key: record[key] for key in ("time", "timestamp", "ts") if key in record} if record else {}


def _fate(draft: Draft, row: int) -> Fate:
    # An abandoned tool call or result is left out, as not every version of an agent skips an unpaired one by itself.
    state, is_half_a_pair = draft.states[row], bool(draft.messages[row].tool_id)
    stays = draft.is_sent(row) or (state is State.ABANDONED and draft.keep_removed and not is_half_a_pair)
    return Fate(row, draft.messages[row], stays, draft.stubs[row] if state is State.CLEARED else "")


def _is_gone(draft: Draft, rows: list[int]) -> bool:
    """Return whether the record with these rows is left out of the copy, because none of them is sent.

    A record whose rows are all abandoned stays, as the agent skips it by itself, unless the copy must hold nothing that
    was removed.
    """
    if not rows or any(map(draft.is_sent, rows)):
        return False
    return not draft.keep_removed or any(draft.states[row] is not State.ABANDONED for row in rows)
