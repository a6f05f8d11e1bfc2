"""This module writes our estimate of a copy's size over the newest reply's usage, and reverses that on reading.

OpenCode trusts that usage, and would compact a session that still seemed full. A note keeps the provider's own figures,
so that the estimate is never taken for them. Importing drops our top-level notes, so in 1.x this note goes in the
metadata of a user's text part, which is kept and never sent. It identifies the reply by its figures, as a fork gives
the reply a new id.
"""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from inspector.files.json_values import Record, count, mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.opencode.v1 import id_of, info_of, parts_of
from inspector.formats.edit_notes import Figure, Tokens
from inspector.model.draft import Draft
from inspector.model.session import Calibration, Saved, Session
from inspector.tokens.calibration import starting_point

_NOTE = "estimate"


class _EstimateNote(msgspec.Struct, rename="camel"):
    """An `_EstimateNote` records the usage that we wrote into a reply, and the reported usage that it replaced."""

    written: Record
    reported: Record
    rows_after: Tokens
    """This is the number of sent rows that followed the reply's message when we saved."""
    total: Tokens
    overhead: Tokens
    calibration: tuple[Figure, Figure, Figure, Figure]


class Estimate(NamedTuple):
    message: str
    note: _EstimateNote


def with_estimate(draft: Draft, message: Record, rows: list[int]) -> Record:
    return _with_tokens(message, _estimated(draft, rows))


def with_estimate_v2(draft: Draft, message: Record, rows: list[int]) -> Record:
    """Return a 2.x reply with our estimate as its usage, and the note about that in the reply's own metadata."""
    written = {key: value for key, value in _estimated(draft, rows).items() if key != "total"}
    return {**_with_note(message, _note(draft, written, mapping(message.get("tokens")), rows)), "tokens": written}


def _estimated(draft: Draft, rows: list[int]) -> Record:
    reply = [row for row in rows if draft.is_sent(row) and draft.messages[row].response]
    output = sum(draft.tokens[row] for row in reply)
    before = max(1, draft.total - sum(draft.tokens[row] for row in draft.sent[draft.sent.index(reply[0]) :]))
    return _figures(before, output)


def _note(draft: Draft, written: Record, reported: Record, rows: list[int]) -> _EstimateNote:
    after = len(draft.sent) - 1 - max(draft.sent.index(row) for row in rows if draft.is_sent(row))
    return _EstimateNote(written, reported, after, draft.total, draft.overhead, draft.calibration)


def _with_note(holder: Record, note: _EstimateNote) -> Record:
    ours = {**_ours(holder), "version": edit_notes.VERSION, _NOTE: msgspec.to_builtins(note)}
    return {**holder, "metadata": {**mapping(holder.get("metadata")), edit_notes.KEY: ours}}


def with_note(draft: Draft, messages: list[Record], original: Record, rows: list[int]) -> list[Record]:
    """Return 1.x messages with the note about our estimate added to the last user message that has a text part.

    `original` is the reply as it was before it got the estimate. If no user message has a text, no note is added.
    """
    written = next(info_of(message)["tokens"] for message in messages if id_of(message) == id_of(original))
    note = _note(draft, written, mapping(info_of(original).get("tokens")), rows)
    for at, message in reversed(list(enumerate(messages))):
        parts = parts_of(message) if info_of(message).get("role") == "user" else []
        if (part := next((part for part in parts if part.get("type") == "text"), None)) is not None:
            noted = _with_note(part, note)
            message = {**message, "parts": [noted if each is part else each for each in parts]}
            return [*messages[:at], message, *messages[at + 1 :]]
    return messages


def as_reported(messages: list[Record]) -> tuple[list[Record], Estimate | None]:
    """Return 1.x messages with the reported usage restored and our notes removed, and the newest estimate found."""
    notes = [note for message in messages for part in parts_of(message) if (note := _note_in(part))]
    restored, newest = [], None
    for message in messages:
        tokens = info_of(message).get("tokens")
        if note := next((note for note in notes if note.written == tokens), None) or _unnoted(message):
            message, newest = _with_tokens(message, note.reported), Estimate(id_of(message), note)
        if any(_NOTE in _ours(part) for part in parts_of(message)):
            message = {**message, "parts": [_without_note(part) for part in parts_of(message)]}
        restored.append(message)
    return restored, newest


def as_reported_v2(messages: list[Record]) -> tuple[list[Record], Estimate | None]:
    restored, newest = [], None
    for message in messages:
        if note := _note_in(message):
            message = {**_without_note(message), "tokens": note.reported}
            newest = Estimate(string(message.get("id")), note)
        restored.append(message)
    return restored, newest


def with_saved_size(session: Session, estimate: Estimate) -> Session:
    """Return the session with `saved` set from the note about our estimate.

    The reported usage up to the estimated reply counts text that the imported session no longer holds.
    """
    note = estimate.note
    rows = [row for row, message in enumerate(session.messages) if message.id == estimate.message]
    if not rows:
        return session
    calls = sum(call.row <= rows[-1] for call in session.calls)
    if not note.overhead and any(call.input for call in session.calls[calls:]):
        # A later call gives the true size and reveals the overhead, which this note does not record.
        return session
    end = min(rows[-1] + 1 + note.rows_after, len(session.messages))
    return replace(session, saved=Saved(calls, end, note.total, note.overhead, Calibration(*note.calibration), False))


def _note_in(part: Record) -> _EstimateNote | None:
    try:
        return msgspec.convert(_ours(part)[_NOTE], _EstimateNote) if _NOTE in _ours(part) else None
    except (msgspec.ValidationError, UnicodeError):
        return None


def _unnoted(message: Record) -> _EstimateNote | None:
    """Return a note for a reply that holds our estimate in a copy saved without the note, or else None.

    Such an estimate is recognised by its shape, and by a last `step-finish` part that still has the provider's
    different figures.
    """
    tokens = mapping(info_of(message).get("tokens"))
    if tokens != _figures(count(tokens.get("input")), count(tokens.get("output"))):
        return None
    steps = [mapping(part.get("tokens")) for part in parts_of(message) if part.get("type") == "step-finish"]
    if not steps or all(steps[-1].get(key) == tokens[key] for key in ("input", "output")):
        return None
    return _EstimateNote(
        tokens, steps[-1], 0, tokens["total"], 0, starting_point(string(info_of(message).get("modelID")))
    )


def _figures(before: int, output: int) -> Record:
    return {
        "total": before + output,
        "input": before,
        "output": output,
        "reasoning": 0,
        "cache": {"read": 0, "write": 0},
    }


def _with_tokens(message: Record, tokens: Record) -> Record:
    return {**message, "info": {**info_of(message), "tokens": tokens}}


def _ours(part: Record) -> Record:
    return mapping(mapping(part.get("metadata")).get(edit_notes.KEY))


def _without_note(part: Record) -> Record:
    if _NOTE not in _ours(part):
        return part
    metadata = {**part["metadata"], edit_notes.KEY: {key: value for key, value in _ours(part).items() if key != _NOTE}}
    if "divider" not in metadata[edit_notes.KEY]:
        del metadata[edit_notes.KEY]
    rest = {key: value for key, value in part.items() if key != "metadata"}
    return {**rest, "metadata": metadata} if metadata else rest
