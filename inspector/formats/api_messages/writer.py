"""This module saves edited API messages in the shape that they came in, adding no key that the API would reject."""

from dataclasses import replace
from typing import Any

from inspector.files import records
from inspector.files.json_values import Record, listed, mappings
from inspector.formats import edit_notes
from inspector.formats.api_messages.envelope import ApiEnvelope, envelope_of, is_message
from inspector.formats.api_messages.pieces import REASONING_KEYS, ApiPiece, cleared
from inspector.formats.api_messages.reader import Items
from inspector.formats.writing.mending import with_call_ids
from inspector.formats.writing.naming import edited_name
from inspector.formats.writing.output import Output, document_writer, lines_writer
from inspector.model.draft import Draft
from inspector.model.message import Kind, State
from inspector.text.dividers import divider_text

_GONE = object()
_TIED_TO_REASONING = ("message", "function_call", "custom_tool_call")
"""The Responses API refuses an item of these types that has an id, unless the reasoning that led to it is sent too."""
_REPLY = ("choices", "output", "content")
_SENT_TOO = ("tools", "functions", "system", "instructions", "response_format", "text")
"""These keys of a request are always kept, though they may hold example messages, as a tool's definition can."""


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, Items)
    items = _items(draft, store)
    document = _unmarked(store.envelope.holding(items)) if store.envelope.key else None
    if document and not draft.keep_removed and (edited := ApiEnvelope.of(document)):
        document = _without_other_messages(edited)
    _mark(draft, (envelope_of([document]) if document else None) or ApiEnvelope(items))
    name = edited_name(draft.session.address.path, ".jsonl" if store.one_a_line else ".json")
    if store.one_a_line:
        return Output(name, lines_writer(lambda: map(records.dump, items)))
    return Output(name, document_writer(lambda: document or items))


def _items(draft: Draft, store: Items) -> list[Any]:
    item_of = {row: at for at, pieces in store.pieces.items() for row in pieces}
    dividers: dict[int, list[Record]] = {}
    previous = -1
    for row in draft.order:
        previous = item_of.get(row, previous)
        if draft.is_new(row) and draft.is_sent(row):
            text = divider_text(draft.messages[row].kind, draft.content(row).text)
            dividers.setdefault(previous, []).append(_user_message(store.envelope, text))
    items: list[Any] = dividers.get(-1, [])
    unreasoned = {
        draft.messages[row].response
        for at, pieces in store.pieces.items()
        for row in pieces
        if store.envelope.items[at].get("type") == "reasoning" and not draft.is_sent(row)
    }
    for at, pieces in store.pieces.items():
        item = store.envelope.items[at]
        if any(map(draft.is_sent, pieces)):
            edited = _unmarked(_edited(draft, item, pieces))
            is_tied = item.get("type") in _TIED_TO_REASONING and draft.messages[min(pieces)].response in unreasoned
            items.append(_without_id(edited) if is_tied else edited)
        elif not pieces and draft.keep_removed:
            items.append(_unmarked(item) if isinstance(item, dict) else item)
        items += dividers.get(at, [])
    return items


def _without_id(item: Record) -> Record:
    """Return a Responses item without its id, so that the API accepts it without its reasoning.

    A message in the API's output form must have an id, so it is turned into the plain form that a caller writes.
    """
    if item["type"] != "message" or "id" not in item:
        return {key: value for key, value in item.items() if key != "id"}
    plain = {key: value for key, value in item.items() if key not in ("id", "status")}
    parts = mappings(item.get("content"))
    return {**plain, "content": parts[0]["text"]} if len(parts) == 1 and "text" in parts[0] else plain


def _user_message(envelope: ApiEnvelope, text: str) -> Record:
    if any(
        part.get("type") == "input_text" for item in mappings(envelope.items) for part in mappings(item.get("content"))
    ):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    return {"role": "user", "content": text}


def _edited(draft: Draft, item: Record, pieces: dict[int, ApiPiece]) -> Record:
    for row, piece in ((row, piece) for row, piece in pieces.items() if row in draft.call_ids):
        item = with_call_ids(item, {piece.part: draft.call_ids[row]}, piece.key)
    edited = dict(item)
    # From the end, so that removing an element does not move those still to be done.
    for row, piece in reversed(pieces.items()):
        if draft.states[row] is State.LIVE:
            continue
        value = cleared(item, piece, draft.stubs[row]) if draft.is_sent(row) else _GONE
        if piece.part is not None:
            parts = edited[piece.key] = list(edited[piece.key])
            parts[piece.part : piece.part + 1] = [] if value is _GONE else [value]
            value = parts or _GONE
        if value is _GONE:
            del edited[piece.key]
        else:
            edited[piece.key] = value
        if piece.kind is Kind.THINKING and piece.key in REASONING_KEYS:
            # Gateways store the same reasoning under several keys.
            edited = {
                k: v for k, v in edited.items() if k == piece.key or k not in (*REASONING_KEYS, "reasoning_details")
            }
    return edited


def _unmarked(record: Record) -> Record:
    return {key: value for key, value in record.items() if key != edit_notes.KEY}


def _mark(draft: Draft, envelope: ApiEnvelope) -> None:
    """Store our edit notes in the newest record that has usage, if there is one.

    The stored usage counts text that is now gone, and the notes give the true size. A record with usage is a logged
    reply and is not sent to the API as it stands, so an extra key does no harm there.
    """
    holder = next((item for item in reversed(mappings(envelope.items)) if "usage" in item), None)
    holder = envelope.document if "usage" in envelope.response else holder
    if holder is not None:
        new_ids = dict(zip(draft.sent, (row.id for row in Items.of(envelope).rows), strict=False))
        holder[edit_notes.KEY] = edit_notes.dump_notes(replace(draft, keep_removed=False), draft.sent, new_ids)


def _without_other_messages(envelope: ApiEnvelope) -> Record:
    """Return the envelope's document with no messages in it but the request's own and their reply.

    A log can hold the conversation more than once in a document, and an edit changes only the copy that was read.
    """

    def pruned(record: Record) -> Record:
        own = [envelope.key, *_SENT_TOO] if record is envelope.request else []
        if record is envelope.response:
            own += _REPLY
        kept: Record = {}
        for key, value in record.items():
            if value is envelope.request or value is envelope.response:
                kept[key] = pruned(value)
            elif key in own or not _holds_a_message(value):
                kept[key] = listed(value)[:1] if key == "choices" and key in own else value
        return kept

    return pruned(envelope.document)


def _holds_a_message(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else listed(value)
    return is_message(value) or any(map(_holds_a_message, inner))
