"""This module saves edits the way AgentPal records a compression: rows marked `compressed`, then a summary row."""

import uuid
from datetime import datetime, timedelta
from functools import partial

from inspector.files.json_values import Record, image_at, string
from inspector.formats import edit_notes
from inspector.formats.agents.agentpal import rows, tables
from inspector.formats.agents.agentpal.reader import AgentPalStore
from inspector.formats.writing.naming import edited_name
from inspector.formats.writing.output import Output, document_writer
from inspector.formats.writing.plan import new_cuts
from inspector.model.draft import Draft
from inspector.model.errors import SaveError
from inspector.model.message import Kind, State
from inspector.model.session import Author

_FOR_DISPLAY = ("thinking", "tool_calls")
_SESSION_COLUMNS = ("session_id", "user_id", "channel", "memory_type")

_ADVICE = (
    "The copy is the whole database, with its other sessions. It lacks whatever AgentPal has written since you opened "
    "the database. To carry on from it, stop the server, move the original away with its -wal and -shm files, and put "
    "the copy in its place."
)


def write(draft: Draft) -> Output:
    store, address = draft.session.store, draft.session.address
    assert isinstance(store, AgentPalStore)
    if len(draft.sent) > rows.NEWEST_SENT:
        raise SaveError(
            f"Nothing was saved: AgentPal sends at most {rows.NEWEST_SENT} messages, and this has {len(draft.sent)}."
        )
    records = _records(draft, store)
    if not store.in_database:
        elements = [*records, *(store.others if draft.keep_removed else ())]
        return Output(edited_name(address.path, ".json"), document_writer(lambda: elements))
    copy = partial(tables.write_copy, draft, records)
    return Output(edited_name(address.path, ".db"), copy, lambda path: None, draft.session.id, _ADVICE)


def _records(draft: Draft, store: AgentPalStore) -> list[Record]:
    written = [row for row in draft.order if draft.keep_removed or draft.is_sent(row)]
    present = {draft.messages[row].id: row for row in written if not draft.is_new(row)}
    by_row = {
        present[key]: _edited(draft, present[key], record) for key, record in store.records.items() if key in present
    }
    newest = next(reversed(store.records.values()))
    for step, row in enumerate(filter(draft.is_new, written), 1):
        by_row[row] = _divider(draft, row, newest, step)
    ids = {row: rows.id_of(rows.before_our_edits(record)) for row, record in by_row.items()}
    for previous, row in zip([None, *written], written, strict=False):
        if draft.messages[row].kind in (Kind.SUMMARY, Kind.SNIP_MARKER):
            by_row[row] = rows.noting(by_row[row], shownAfter="" if previous is None else ids[previous])
    records = _within_reach(draft, by_row)
    records[-1] = rows.noting(records[-1], marks=edit_notes.dump_notes(draft, written, ids))
    return records


def _edited(draft: Draft, row: int, record: Record) -> Record:
    if not draft.keep_removed and rows.meta(record):
        # The user cannot see these keys in our list, and in a kept reply they can quote a request that was cut.
        record = {**record, "meta": {key: value for key, value in rows.meta(record).items() if key not in _FOR_DISPLAY}}
    if draft.images and (urls := rows.image_urls(record)):
        record = {**record, "meta": {**rows.meta(record), rows.IMAGES: [_mended(draft, url) for url in urls]}}
    if draft.states[row] is not State.CLEARED:
        return record
    cleared, removed = {**record, "content": draft.stubs[row]}, {"content": record.get("content")}
    if urls := rows.image_urls(record):
        cleared["meta"] = {key: value for key, value in rows.meta(record).items() if key != rows.IMAGES}
        removed[rows.IMAGES] = urls
    return rows.noting(cleared, **removed) if draft.keep_removed else cleared


def _mended(draft: Draft, url: object) -> object:
    new = draft.images.get(image_at(url).digest)
    return f"data:{new.media_type};base64,{new.base64}" if new else url


def _divider(draft: Draft, row: int, newest: Record, step: int) -> Record:
    cut = new_cuts(draft)[row]
    record = {
        **({"id": str(uuid.uuid4())} if "id" in newest else {}),
        **{key: newest[key] for key in _SESSION_COLUMNS if key in newest},
        "role": "assistant",
        "content": draft.original(row).text,
        "created_at": _shifted(newest, step),
        "meta": {"type": rows.SUMMARY, "compressed_count": cut.count},
    }
    return rows.noting(record, divider=cut.action.value)


def _within_reach(draft: Draft, by_row: dict[int, Record]) -> list[Record]:
    """Return the records to store, marked and reordered so that AgentPal sends exactly the previewed rows.

    AgentPal reads only its newest rows. A cut row would take one of those places and push a kept row out sooner, so
    every cut row is dated back to before the first row that is sent.
    """
    order = list(by_row)
    first = next(at for at, row in enumerate(order) if draft.is_sent(row))
    moved = [row for row in order[first:] if not draft.is_sent(row)]
    times = {row: _shifted(by_row[order[first]], at - len(moved)) for at, row in enumerate(moved)}
    order[first:] = [*moved, *(row for row in order[first:] if row not in times)]
    # AgentPal's next summary covers every unmarked row, however old, so the rows that the user cut must be marked.
    cut = {row for cut in draft.cuts if cut.divider is not None or cut.author is Author.USER for row in cut.rows}
    records = []
    for at, row in enumerate(order):
        record = by_row[row]
        in_reach = at >= len(order) - rows.NEWEST_SENT
        sendable = rows.is_summary(record) or not rows.is_compressed(record)
        if sendable and not draft.is_sent(row) and (in_reach or row in cut):
            record = rows.hidden(record)
        elif not sendable and draft.is_sent(row):
            record = rows.unhidden(record)
        if row in times:
            record = rows.noting({**record, "created_at": times[row]}, created_at=record.get("created_at"))
        records.append(record)
    return records


def _shifted(record: Record, microseconds: int) -> str:
    """Return a row's time moved by some microseconds, with the separator that the row uses between date and time."""
    spelled = string(record.get("created_at"))
    try:
        time = datetime.fromisoformat(spelled) + timedelta(microseconds=microseconds)
    except (ValueError, OverflowError):
        raise SaveError("Nothing was saved: AgentPal orders messages by time, and one has no valid time.") from None
    return time.isoformat(" " if " " in spelled else "T", "microseconds")
