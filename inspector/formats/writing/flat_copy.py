"""A copy for an agent that sends its file's messages in order: it holds what is sent, and sets the rest aside."""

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
    """What becomes of one row of a record."""

    row: int
    message: Message
    stays: bool
    stub: str
    """Empty unless it is cleared."""


class FlatCopy(NamedTuple):
    records: list[Record]
    """For the agent."""
    ours: Record
    """For `read_with_originals`."""


def flat_copy(
    draft: Draft,
    records: Mapping[str, Record],
    *,
    divider: Callable[[str, str, Record], Record],
    edited: Callable[[Record, list[Fate]], Record | None],
    renewed: Callable[[Record], Record] = lambda record: record,
    id_key: str = "id",
) -> FlatCopy:
    """The copy of these records, which are given in reading order by the id of their rows.

    `divider` makes a user's message from an id, a text and a `divider_mark`; the agent's own summaries become one too.
    `edited` gives a record as it is to be sent, or None to leave it out. `renewed` gives it its place in the new
    session, whether it is sent or set aside.
    """
    plan = CopyPlan(draft, lambda _: str(uuid.uuid4()))
    authors = {cut.divider: cut.author for cut in draft.cuts}
    with_rows = {message.id for message in draft.session.messages}
    sent, originals, ids, previous = [], [], {}, ""
    for identifier, rows, record in plan.items(records):
        if not rows and identifier in with_rows:
            continue  # The divider of a restored cut.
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
    """Fills the `NOTES_FILE` beside the session's file of this name."""

    def write(path: Path) -> None:
        originals, size = copy.ours["originals"], path.with_name(beside).stat().st_size
        header = {**copy.ours, "originals": len(originals), "session": session, "title": title, "bytes": size}
        lines_writer(lambda: map(dump, [header, *originals]))(path)

    return write


def edited_parts(
    parts: Iterable[P], has_row: Callable[[P], object], fates: Sequence[Fate], cleared: Callable[[P, Fate], P]
) -> list[P]:
    """The parts that stay, with stubs for cleared ones, where each part gave one row or none."""
    remaining, kept = iter(fates), []
    for part in parts:
        fate = next(remaining) if has_row(part) else None
        if fate is None or fate.stays:
            kept.append(cleared(part, fate) if fate and fate.stub else part)
    return kept


def edited_pieces(
    pieces: Sequence[RecordPiece], fates: Sequence[Fate], cleared: Callable[[Record, Fate], Record]
) -> list[Record]:
    """The parts of the rows that stay. `cleared` makes the one that holds a stub from a row's first."""
    staying = [(piece.parts, fate) for piece, fate in zip(pieces, fates, strict=True) if fate.stays]
    return [part for parts, fate in staying for part in ([cleared(parts[0], fate)] if fate.stub else parts)]


def only(record: Record, *keys: str) -> Record:
    """The record less all other keys, any of which could quote what is being left out."""
    return {key: value for key, value in record.items() if key in (*keys, edit_notes.KEY)}


def _times(record: Record | None) -> Record:
    return {key: record[key] for key in ("time", "timestamp", "ts") if key in record} if record else {}


def _fate(draft: Draft, row: int) -> Fate:
    # Not every version of an agent leaves out half a tool pair by itself.
    state, is_half_a_pair = draft.states[row], bool(draft.messages[row].tool_id)
    stays = draft.is_sent(row) or (state is State.ABANDONED and draft.keep_removed and not is_half_a_pair)
    return Fate(row, draft.messages[row], stays, draft.stubs[row] if state is State.CLEARED else "")


def _is_gone(draft: Draft, rows: list[int]) -> bool:
    """What the agent skips by itself can stay, unless it is all that is left of a message that was cut."""
    if not rows or any(map(draft.is_sent, rows)):
        return False
    return not draft.keep_removed or any(draft.states[row] is not State.ABANDONED for row in rows)
