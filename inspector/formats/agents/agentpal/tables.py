"""This module reads and copies AgentPal's database.

It reads only `sessions`, `memory_records` and `llm_call_logs`.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspector.files import database
from inspector.files.json_values import Record, count, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.format import Listing
from inspector.formats.writing.naming import as_edited
from inspector.model.draft import Draft
from inspector.model.errors import SaveError
from inspector.model.session import Address, Problem
from inspector.text.wording import one_line

_TOKENS_AFTER_COMPRESSION = 3000
# This query aggregates over all sessions at once, so that a missing index costs little.
_SESSIONS = """
    SELECT id, model_name, coalesce(newest, updated_at) AS newest, size, request, edited FROM sessions
    JOIN (
        SELECT session_id AS owner, max(created_at) AS newest, sum(length(CAST(content AS BLOB))) AS size,
            max(instr(meta, ?)) AS edited
        FROM memory_records GROUP BY session_id
    ) ON owner = id
    LEFT JOIN (
        SELECT session_id AS asker, min(created_at), substr(content, 1, 400) AS request
        FROM memory_records WHERE lower(role) = 'user' GROUP BY session_id
    ) ON asker = id
    ORDER BY newest DESC
"""
_MODELS = "SELECT id, model_name FROM sessions"
_MESSAGES = "SELECT * FROM memory_records WHERE session_id = ? ORDER BY created_at, rowid"
_UPDATE = "UPDATE memory_records SET content = :content, created_at = :created_at, meta = :meta WHERE id = :id"


class Stored(NamedTuple):
    """`Stored` holds the raw data of one AgentPal session, loaded from the database or from JSON."""

    records: list[Record]
    id: str | None = None
    model: str = ""
    logs: Sequence[Record] = ()
    problems: Sequence[Problem] = ()
    others: Sequence[Any] = ()
    """These are the elements of a JSON list that are not messages."""


def recognises(path: Path) -> bool:
    with database.reading(path) as connection:
        return database.tables(connection) >= {"sessions", "memory_records"}


def sessions(source: Source) -> list[Listing]:
    with database.reading(source.path) as connection:
        found = database.select(connection, _SESSIONS, json.dumps(edit_notes.KEY))
    return [
        Listing(
            Address(source.path, str(row["id"])),
            "AgentPal",
            _seconds(row["newest"]) or source.status.st_mtime,
            count(row["size"]),
            _title(row),
            model=string(row["model_name"]),
        )
        for row in found
        if row["size"] is not None
    ]


def _title(session: Record) -> str:
    title = one_line(string(session["request"]), 100) or str(session["id"])
    return as_edited(title) if session["edited"] else title


def load(source: Source, wanted: str | None) -> Stored:
    with database.reading(source.path) as connection:
        models = {str(row["id"]): row["model_name"] for row in database.select(connection, _MODELS)}
    if wanted is not None and wanted in models:
        identifier = wanted
    else:
        identifier = database.chosen_session(wanted, [str(each.address.session) for each in sessions(source)])
    with database.reading(source.path, source.problems) as connection:
        rows = database.select(connection, _MESSAGES, identifier)
        logged = "llm_call_logs" in database.tables(connection)
        query = "SELECT * FROM llm_call_logs WHERE session_id = ? ORDER BY created_at, call_round"
        logs = database.select(connection, query, identifier) if logged else []
    problems = [
        Problem(None, f"The meta of message {row.get('id')} is damaged, so it is taken to be empty.")
        for row in rows
        if database.parsed(row.get("meta")) is None
    ]
    return Stored([_record(row) for row in rows], identifier, string(models.get(identifier)), logs, problems)


def write_copy(draft: Draft, records: Sequence[Record], copy: Path) -> None:
    """Copy the whole database, and replace the session's message rows in the copy with `records`."""
    original, session = draft.session.address.path, draft.session.id
    logged = database.uses_log(original)
    with closing(sqlite3.connect(copy, isolation_level=None)) as target, database.reading(original) as connection:
        try:
            connection.backup(target)
            _replace_rows(target, session, records, bool(draft.changed))
            if not draft.keep_removed:
                _delete_traces(target, session)
            # Text that was deleted or overwritten would otherwise linger in unused pages.
            target.execute("VACUUM")
            target.execute(f"PRAGMA journal_mode={'WAL' if logged else 'DELETE'}")
        except sqlite3.Error as error:
            raise SaveError(f"Nothing was saved: {error}.") from error


def _replace_rows(target: sqlite3.Connection, session: str, records: Sequence[Record], edited: bool) -> None:
    target.execute("PRAGMA journal_mode=MEMORY")
    target.execute("BEGIN")
    present = {row["id"]: _record(row) for row in database.select(target, _MESSAGES, session)}
    for record in records:
        before = present.pop(record["id"], None)
        if before is None:
            names = ", ".join(map(database.quoted, record))
            query = f"INSERT INTO memory_records ({names}) VALUES ({', '.join('?' * len(record))})"
            target.execute(query, list(_columns(record).values()))
        elif before != record:
            target.execute(_UPDATE, _columns(record))
    target.executemany("DELETE FROM memory_records WHERE id = ?", [(identifier,) for identifier in present])
    if edited:
        target.execute("UPDATE sessions SET context_tokens = ? WHERE id = ?", (_TOKENS_AFTER_COMPRESSION, session))
    target.execute("COMMIT")


def _delete_traces(target: sqlite3.Connection, session: str) -> None:
    """Delete what the database holds of a session beside its messages and its usage, as it can quote what was cut.

    That is its log of tool calls, its subagents with their sessions, and any other row that refers to one of those.
    """
    columns, sessions, tasks = database.quoted_columns(target), [session], []
    for parent in sessions if "sub_agent_tasks" in database.tables(target) else ():
        for task in database.select(target, "SELECT * FROM sub_agent_tasks WHERE parent_session_id = ?", parent):
            tasks.append(task["id"])
            sessions += {task["sub_session_id"]}.difference(sessions)
    owners = {'"session_id"': sessions, '"parent_session_id"': sessions, '"task_id"': tasks}
    for table, column in columns:
        if table != '"llm_call_logs"' and column in owners:
            gone = sessions[1:] if table == '"memory_records"' else owners[column]
            target.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(each,) for each in gone])


def _record(row: Record) -> Record:
    return {**row, "meta": database.parsed(row.get("meta")) or {}}


def _columns(record: Record) -> Record:
    content = string(record.get("content")).encode("utf-8", "replace").decode()
    return {**record, "content": content, "meta": json.dumps(record["meta"])}


def _seconds(time: object) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(string(time)).replace(tzinfo=UTC).timestamp()
    return 0.0
