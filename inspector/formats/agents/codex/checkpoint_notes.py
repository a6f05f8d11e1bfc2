"""What our own checkpoints add to Codex's, so that their items are known for the rows that they came from."""

from collections import defaultdict
from typing import Any

import msgspec

from inspector.formats import edit_notes
from inspector.formats.agents.codex.lines import KINDS, CodexRecord
from inspector.formats.agents.codex.transcript import CodexTranscript


class NewRow(msgspec.Struct, omit_defaults=True):
    """A row that no earlier line has."""

    id: str
    kind: str
    after: str | None = None
    """The row that it follows in reading order."""
    position: int | None = None
    """Of its item in the checkpoint's history; without one it is only `text`."""
    text: str = ""


class CheckpointNotes(msgspec.Struct):
    version: int
    rows: int
    """How many the lines before it give. Ids that we made up count the items, so a lost line would shift them."""
    sent: list[str]
    """The ids of the rows that the checkpoint stands for."""
    new: list[NewRow]
    gone: list[str]
    """The dividers of cuts that have been restored."""


def usable_notes(transcript: CodexTranscript, line: CodexRecord, payload: dict[str, Any]) -> CheckpointNotes | None:
    """A checkpoint's notes, if they fit the lines before them, which may have been damaged or removed since."""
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
    """Put a checkpoint's new rows in their places. The edit notes say why others left."""
    known, gone = set(transcript.order), set(notes.gone)
    behind: dict[str | None, list[str]] = defaultdict(list)
    for new in notes.new:
        if new.position is None or line.rows is None:
            transcript.register_text(KINDS[new.kind], new.text, line.time, new.id)
        else:
            row = line.rows[new.position]._replace(id=new.id, kind=KINDS[new.kind])
            transcript.register(row, line.digests[new.position])
        behind[new.after if new.after in known else None].append(new.id)
    order = [*behind[None], *(row for old in transcript.order for row in (old, *behind.get(old, ())))]
    transcript.order = [row for row in order if row not in gone]
    # They also say which rows an earlier checkpoint still keeps out, and only a divider ties that to its account.
    transcript.changes = [change for change in transcript.changes if change.divider]
    transcript.go_on_with(list(notes.sent), {new.id for new in notes.new})
