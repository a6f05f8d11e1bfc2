"""This module reads a session from OpenCode's database, in the form of the export that OpenCode would make of it.

The database also holds credentials, so it is never copied, and only the tables named in this module are queried.
"""

import sqlite3
from collections import defaultdict
from pathlib import Path

from inspector.files import database
from inspector.files.json_values import Record, count, string
from inspector.files.source import Source
from inspector.formats.agents.opencode.entries import newest_call
from inspector.formats.format import Listing
from inspector.model.session import Address, Problem

_GENERATIONS = ({"session", "message", "part"}, {"session_v2", "session_message"})
_PLAIN_COLUMNS = {"project_id": "projectID"} | {key: key for key in ("id", "slug", "directory", "path", "title")}
_PLAIN_COLUMNS |= {"version": "version", "agent": "agent"}
_MESSAGES = {
    False: ("message", "", "time_created DESC, id DESC"),
    True: ("session_message", "WHERE type = 'assistant'", "seq DESC"),
}
# This finds every session's newest messages in one pass. Without an index, a query for each session would read the
# whole table each time.
_NEWEST = """
    SELECT session_id, place FROM (
        SELECT session_id, rowid AS place, row_number() OVER (PARTITION BY session_id ORDER BY {2}) AS age FROM {0} {1}
    ) WHERE age <= 6 ORDER BY age
"""


def recognises(source: Source) -> bool:
    with database.reading(source.path) as connection:
        return any(map(database.tables(connection).issuperset, _GENERATIONS))


def sessions(source: Source) -> list[Listing]:
    """Return a listing for each session in the database, except for subagents, which open from their parents.

    Each listing's size in bytes is 0, because finding it would mean reading the whole database.
    """
    with database.reading(source.path) as connection:
        known = _sessions(connection)
        places: dict[tuple[bool, str], list[int]] = defaultdict(list)
        for is_v2 in {row["is_v2"] for row in known.values()}:
            for session, place in connection.execute(_NEWEST.format(*_MESSAGES[is_v2])):
                places[is_v2, str(session)].append(place)
        _date_by_subagents(known)
        rows = (known[key] for key in _outermost(known))
        return [_listing(source, connection, row, places[row["is_v2"], row["id"]]) for row in rows]


def children(path: Path, parent: str) -> list[str]:
    """Return the session ids of the subagents that the session `parent` started."""
    with database.reading(path) as connection:
        return [key for key, row in _sessions(connection).items() if row.get("parent_id") == parent]


def holds(path: Path, session: str) -> bool:
    with database.reading(path) as connection:
        present = database.tables(connection) & {"session", "session_v2"}
        return any(connection.execute(f"SELECT 1 FROM {name} WHERE id = ?", (session,)).fetchone() for name in present)


def load(source: Source, wanted: str | None) -> tuple[Record, list[Problem]]:
    with database.reading(source.path, source.problems) as connection:
        known = _sessions(connection)
        row = known[wanted if wanted in known else database.chosen_session(wanted, _outermost(known))]
        reader = _Messages(connection, row["id"])
        messages = reader.v2() if row["is_v2"] else reader.v1()
    return {"info": _info_v2(row) if row["is_v2"] else _info(row), "messages": messages}, reader.problems


def _sessions(connection: sqlite3.Connection) -> dict[str, Record]:
    """Return the rows of all sessions by id, newest first.

    OpenCode 2 copies old sessions into its own tables and leaves the old rows behind, so its row wins.
    """
    present, found = database.tables(connection), {}
    for table, needed in zip(("session", "session_v2"), _GENERATIONS, strict=True):
        for row in database.select(connection, f"SELECT * FROM {table}") if present >= needed else ():
            found[str(row.get("id"))] = {**row, "id": str(row.get("id")), "is_v2": table == "session_v2"}
    return dict(sorted(found.items(), key=lambda item: -count(item[1].get("time_updated"))))


def _date_by_subagents(known: dict[str, Record]) -> None:
    """Set each session's update time to that of its newest subagent, if later. A subagent can work on alone."""
    for row in known.values():
        time = count(row.get("time_updated"))
        while (parent := known.get(string(row.get("parent_id")))) and count(parent.get("time_updated")) < time:
            parent["time_updated"], row = time, parent


def _outermost(known: dict[str, Record]) -> list[str]:
    """Return the ids of the sessions whose parent is not in the database, or all ids if there is no such session."""
    return [key for key, row in known.items() if row.get("parent_id") not in known] or list(known)


def _listing(source: Source, connection: sqlite3.Connection, row: Record, places: list[int]) -> Listing:
    query = f"SELECT data FROM {_MESSAGES[row['is_v2']][0]} WHERE rowid = ?"
    newest = (database.parsed(data) or {} for place in places for (data,) in connection.execute(query, (place,)))
    call = newest_call(newest)
    modified = count(row.get("time_updated")) / 1000
    title, project = string(row.get("title")), string(row.get("directory"))
    return Listing(Address(source.path, row["id"]), "OpenCode", modified, 0, title, project, call.model, call.input)


def _info(row: Record) -> Record:
    info = {key: row[column] for column, key in _PLAIN_COLUMNS.items() if row.get(column) is not None}
    for key in ("model", "revert", "permission"):
        # `database.parsed` takes only objects and the permissions are a list, so each value is wrapped in an object.
        if value := (database.parsed(f'{{"value":{row.get(key) or "null"}}}') or {}).get("value"):
            info[key] = value
    return {**info, "time": {"created": count(row.get("time_created")), "updated": count(row.get("time_updated"))}}


def _info_v2(row: Record) -> Record:
    """Return a session's `info` for 2.x, whose import requires the totals, and `location` in place of `directory`."""
    info = {key: value for key, value in _info(row).items() if key not in ("slug", "directory", "path", "version")}
    figures = {key: count(row.get(f"tokens_{key}")) for key in ("input", "output", "reasoning")}
    cache = {key: count(row.get(f"tokens_cache_{key}")) for key in ("read", "write")}
    totals = {"cost": row.get("cost") or 0, "tokens": {**figures, "cache": cache}}
    return {**info, **totals, "location": {"directory": string(row.get("directory"))}}


class _Messages:
    def __init__(self, connection: sqlite3.Connection, session: str) -> None:
        self.connection, self.session = connection, session
        self.problems: list[Problem] = []

    def v1(self) -> list[Record]:
        parts: dict[str, list[Record]] = defaultdict(list)
        for row, data in self._rows("part", "id"):
            parts[row["message_id"]].append({**data, "sessionID": self.session, "messageID": row["message_id"]})
        messages = self._rows("message", "time_created, id")
        return [{"info": {**data, "sessionID": self.session}, "parts": parts[row["id"]]} for row, data in messages]

    def v2(self) -> list[Record]:
        query = "SELECT 1 FROM session_part WHERE session_id = ? LIMIT 1"
        if "session_part" in database.tables(self.connection) and database.select(self.connection, query, self.session):
            self.problems.append(Problem(None, "Some content is in the table session_part, which is not read."))
        return [{**data, "type": row.get("type")} for row, data in self._rows("session_message", "seq")]

    def _rows(self, table: str, order: str) -> list[tuple[Record, Record]]:
        found = []
        query = f"SELECT * FROM {table} WHERE session_id = ? ORDER BY {order}"
        for row in database.select(self.connection, query, self.session):
            row = {"id": None, "message_id": None, **row}
            if (data := database.parsed(row.pop("data", None))) is None:
                self.problems.append(Problem(None, f"{row['id']} was skipped: it is not valid JSON.", skipped=True))
            else:
                found.append((row, {**data, "id": row["id"]}))
        return found
