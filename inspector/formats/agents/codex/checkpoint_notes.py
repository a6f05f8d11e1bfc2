"""This module reads the notes that we add to a Codex checkpoint when we save an edit.

A checkpoint is a record that gives the whole new context. Our notes say which row each of its items came from.
"""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec import structs

from inspector.formats import edit_notes
from inspector.formats.agents.codex.lines import KINDS, CodexRecord
from inspector.formats.agents.codex.transcript import CodexTranscript


class NewRow(msgspec.Struct, omit_defaults=True):
    """A `NewRow` describes a row that one of our checkpoints introduces, such as a new summary or marker."""

    id: str
    kind: str
    after: str | None = None
    """This is the id of the row that the new row follows in reading order."""
    position: int | None = None
    """This is the index of the row's item in the checkpoint's history. If it is None, the row is only `text`."""
    text: str = ""


class CheckpointNotes(msgspec.Struct):
    """`CheckpointNotes` are the data that we store in a checkpoint to tie its items to rows."""

    version: int
    rows: int
    """This is the number of rows that the lines before the checkpoint give.

    It detects a lost line, which would shift the ids that we make up by counting items.
    """
    sent: list[str]
    """These are the ids of the rows that are sent after the checkpoint, in order."""
    new: list[NewRow]
    gone: list[str]
    """These are the ids of the dividers whose cuts the user has restored."""


def usable_notes(transcript: CodexTranscript, line: CodexRecord, payload: dict[str, Any]) -> CheckpointNotes | None:
    """Return our notes in a checkpoint, or None if they are missing, invalid or do not fit the earlier lines.

    Earlier lines may have been damaged or removed since the notes were written.
    """
    try:
        notes = msgspec.convert(payload.get(edit_notes.KEY), CheckpointNotes)
    except (msgspec.ValidationError, UnicodeError):
        return None
    new, positions = {row.id for row in notes.new}, {None, *range(len(line.rows or ()))}
    present = (new | set(transcript.order)) - set(notes.gone)
    fits = len(new - transcript.rows.keys() - {""}) == len(notes.new) and present.issuperset(notes.sent)
    whole = all(row.position in positions and row.kind in KINDS for row in notes.new)
    return (
        notes
        if notes.version <= edit_notes.VERSION and notes.rows == len(transcript.order) and fits and whole
        else None
    )


def follow_notes(transcript: CodexTranscript, line: CodexRecord, notes: CheckpointNotes) -> None:
    """Apply one of our checkpoints to the transcript: insert its new rows, and make its rows the context.

    No cut is recorded here, because the edit notes say why the other rows left.
    """
    known, gone = set(transcript.order), set(notes.gone)
    behind: dict[str | None, list[str]] = defaultdict(list)
    for new in notes.new:
        if new.position is None or line.rows is None:
            transcript.register_text(KINDS[new.kind], new.text, line.time, new.id)
        else:
            row = structs.replace(line.rows[new.position], id=new.id, kind=KINDS[new.kind])
            transcript.register(row, line.digests[new.position])
        behind[new.after if new.after in known else None].append(new.id)
    order = [*behind[None], *(row for old in transcript.order for row in (old, *behind.get(old, ())))]
    transcript.order = [row for row in order if row not in gone]
    # The edit notes also say which rows an earlier checkpoint still keeps out. Only a change with a divider can be
    # matched to those notes, so the others are forgotten.
    transcript.changes = [change for change in transcript.changes if change.divider]
    transcript.go_on_with(list(notes.sent), {new.id for new in notes.new})
