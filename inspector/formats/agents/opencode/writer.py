"""This module saves a session as a file for OpenCode to import, with new ids and its messages in the order sent."""

import secrets
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspector.files.json_values import Record, count, mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.opencode import tables
from inspector.formats.agents.opencode.editing import as_sent, divider_message, unpruned
from inspector.formats.agents.opencode.estimates import with_estimate, with_note
from inspector.formats.agents.opencode.folders import files
from inspector.formats.agents.opencode.reader import OpenCodeStore
from inspector.formats.agents.opencode.spread import export_writer
from inspector.formats.agents.opencode.v1 import as_plain_message, id_of, info_of, parts_of, without_empty_texts
from inspector.formats.agents.opencode.v2_copy import copy_v2
from inspector.formats.folders import Folders
from inspector.formats.writing.flat_copy import FlatCopy
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output
from inspector.formats.writing.plan import new_cuts
from inspector.formats.writing.resuming import Resume, in_project
from inspector.model.draft import Draft
from inspector.model.message import State
from inspector.model.session import Address, Author, Session

_NOT_INHERITED = ("parentID", "revert", "share")
_TIMED_PREFIX = 16
"""This many characters at the start of an id are its kind and twelve digits of time, by which OpenCode sorts."""


@dataclass
class _OpenCodeItem:
    """An `_OpenCodeItem` is one 1.x message of the copy, with its rows."""

    message: Record
    rows: dict[int, tuple[int, ...]]
    """This maps each of the message's rows to the positions of its parts."""


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, OpenCodeStore)
    now = time.time_ns() // 1_000_000
    # The time in a session id is inverted, so that the newest session sorts first.
    session = f"ses_{~(now << 12) & (2**48 - 1):012x}{secrets.token_hex(7)}"
    messages, ours = _copy(draft, store, session) if store.is_v1 else copy_v2(draft, store, now)
    info = {key: value for key, value in store.info.items() if key not in _NOT_INHERITED}
    info |= {"id": session, "title": copy_title(draft), "time": {"created": now, "updated": now}}
    if not draft.keep_removed:
        info.pop("summary", None)
    elif store.unknown:
        ours["unknown"] = store.unknown

    size = sum(draft.messages[row].size for row in draft.kept)
    command = partial(_importing, draft.session.project, session, is_v1=store.is_v1)
    return Output(f"{session}.json", export_writer(info, messages, ours, size), command)


def resume(session: Session) -> Resume | None:
    store, path = session.store, session.address.path.absolute()
    assert isinstance(store, OpenCodeStore)
    if store.in_database:
        is_at_home = path in files(Folders.of_user())
        return in_project(session.project, "opencode", "--session", session.id) if is_at_home else None
    return _importing(session.project, session.id, path, store.is_v1) if path.suffix == ".json" else None


def _importing(project: str, session: str, path: Path, is_v1: bool) -> Resume:
    importing = ("import",) if is_v1 else ("session", "import")
    command = in_project(project, "opencode", *importing, str(path)).then("opencode", "--session", session)
    command = command.going_on_in(partial(_imported, session))
    return command if is_v1 else command.remarking("This file is for OpenCode 2.")


def _imported(session: str) -> Address | None:
    databases = (path for path in files(Folders.of_user()) if path.is_file())
    return next((Address(path, session) for path in databases if tables.holds(path, session)), None)


def _copy(draft: Draft, store: OpenCodeStore, session: str) -> FlatCopy:
    items = _items(draft, store)
    ids = _renumber(items, session)
    messages, originals = _split(draft, items)
    written = [row for item in items for row in item.rows if draft.keep_removed or draft.is_sent(row)]
    notes = edit_notes.dump_notes(draft, written, {row: ids[draft.messages[row].id] for row in written})
    return FlatCopy(messages, {"version": edit_notes.VERSION, "marks": notes, "originals": originals})


def _items(draft: Draft, store: OpenCodeStore) -> list[_OpenCodeItem]:
    """Return the copy's messages in reading order, including new dividers.

    A message without rows, such as one of an unknown kind, stays after the message before it.
    """
    by_id = {id_of(message): message for message in store.messages}
    with_rows: dict[str, set[int]] = {}
    for spot in store.spots:
        with_rows.setdefault(spot.message, set()).update(spot.parts)
    rows: dict[str, list[int]] = {}
    for row in draft.order:
        if draft.states[row] is not State.ABANDONED:
            rows.setdefault(draft.messages[row].id if draft.is_new(row) else store.spots[row].message, []).append(row)
    silent: dict[str, list[_OpenCodeItem]] = defaultdict(list)
    previous = ""
    for identifier, message in by_id.items():
        previous = identifier if identifier in rows else previous
        if identifier not in with_rows and draft.keep_removed:
            silent[previous].append(_OpenCodeItem(message, {}))
    cuts, items = new_cuts(draft), silent[""][:]
    for identifier, own in rows.items():
        if draft.is_new(own[0]):
            items.append(
                _OpenCodeItem(divider_message(draft, cuts[own[0]], [item.message for item in items]), {own[0]: (0,)})
            )
        else:
            spots = {row: store.spots[row].parts for row in own}
            items += [_without_unsent(by_id[identifier], spots, with_rows[identifier]), *silent[identifier]]
    return items


def _without_unsent(message: Record, rows: dict[int, tuple[int, ...]], with_rows: set[int]) -> _OpenCodeItem:
    """Return an item for the message without its undone or ignored parts, whose rows are not in `rows`."""
    gone = with_rows.difference(*rows.values())
    kept = {at: part for at, part in enumerate(parts_of(message)) if at not in gone}
    moved = {old: new for new, old in enumerate(kept)}
    return _OpenCodeItem(
        {**message, "parts": list(kept.values())}, {row: tuple(moved[at] for at in rows[row]) for row in rows}
    )


def _renumber(items: list[_OpenCodeItem], session: str) -> dict[str, str]:
    """Give the items' messages and parts new ids in place, and return the map from old message ids to new ones.

    Importing skips any id that OpenCode already has. OpenCode sorts by time and then by id, so both are made to ascend.
    """
    times = [count(mapping(info_of(item.message).get("time")).get("created")) for item in items]
    prefixes = [id_of(item.message)[:_TIMED_PREFIX] for item in items]
    for at in range(1, len(items)):
        prefixes[at] = prefixes[at] if prefixes[at].startswith("msg") else prefixes[at - 1]
    for at in reversed(range(len(items) - 1)):
        times[at], prefixes[at] = min(times[at : at + 2]), min(prefixes[at : at + 2])
    ids = {id_of(item.message): _new_id(prefixes[at], at) for at, item in enumerate(items)}
    for item, created in zip(items, times, strict=True):
        info, identifier = dict(info_of(item.message)), ids[id_of(item.message)]
        info |= {"id": identifier, "sessionID": session, "time": {**mapping(info.get("time")), "created": created}}
        if "parentID" in info:
            info["parentID"] = ids.get(string(info["parentID"]), "")
        parts = [
            {key: value for key, value in part.items() if key != "tail_start_id"}
            | {"id": _new_id(f"prt{identifier[3:_TIMED_PREFIX]}", at), "sessionID": session, "messageID": identifier}
            for at, part in enumerate(parts_of(item.message))
        ]
        item.message = {**item.message, "info": info, "parts": parts}
    return ids


def _new_id(prefix: str, position: int) -> str:
    return f"{prefix:0<{_TIMED_PREFIX}}{position:05x}{secrets.token_hex(5)[:9]}"


def _split(draft: Draft, items: list[_OpenCodeItem]) -> tuple[list[Record], list[Record]]:
    """Return the edited messages for OpenCode, and the originals of those that the edits changed or removed."""
    summaries = {cut.divider for cut in draft.cuts if cut.author is Author.AGENT} & set(draft.sent)
    # OpenCode itself skips what comes before its newest summary, so that history can stay.
    history = max((at for at, item in enumerate(items) if summaries.intersection(item.rows)), default=0) - 1
    # If some of that history has been brought back, OpenCode's compactions must become ordinary messages instead.
    is_plain = any(draft.is_sent(row) for item in items[: max(history, 0)] for row in item.rows)
    replies = [row for row in draft.sent if draft.messages[row].response]
    messages, originals, previous, newest = [], [], "", None
    for at, item in enumerate(items):
        original = unpruned(draft, item.message, item.rows)
        message: Record | None = original
        if item.rows and (is_plain or not (at < history and draft.keep_removed)):
            message = as_sent(draft, original, item.rows)
            message = as_plain_message(message) if message and is_plain else message
        message = without_empty_texts(message) if message else None
        if message and not draft.keep_removed:
            # The original is kept only for its reported usage, without which our estimate would reopen as the
            # provider's figure.
            original = message
        if message and replies and replies[-1] in item.rows:
            message, newest = with_estimate(draft, message, list(item.rows)), item
        if message != original and (message or draft.keep_removed):
            originals.append({"after": previous, "message": original})
        messages += [message] if message else []
        previous = id_of(original)
    if newest:
        messages = with_note(draft, messages, newest.message, list(newest.rows))
    return _relinked(messages), originals


def _relinked(messages: list[Record]) -> list[Record]:
    """Return the messages with each reply whose request was cut linked to the nearest user message before it."""
    present, request, linked = set(map(id_of, messages)), "", []
    for message in messages:
        info = info_of(message)
        request = id_of(message) if info.get("role") == "user" else request
        orphan = "parentID" in info and info["parentID"] not in present
        linked.append({**message, "info": {**info, "parentID": request}} if orphan else message)
    return linked
