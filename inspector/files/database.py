"""Read an agent's SQLite database without creating, changing or removing any file."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from inspector.files import records
from inspector.files.json_values import Record
from inspector.files.open_file import open_shared
from inspector.files.salvage import not_utf8
from inspector.model.errors import ReadError
from inspector.model.session import Problem
from inspector.text.wording import one_line, plural

_WAIT_SECONDS = 1.0
_IDS_NAMED = 12
_LOG_HEADER, _FRAME_HEADER = 32, 24
_UNLOCKED = f"vfs={'win32' if os.name == 'nt' else 'unix'}-none"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "the database is locked by another program",
    sqlite3.SQLITE_LOCKED: "the database is locked by another program",
    sqlite3.SQLITE_CORRUPT: "the database is damaged or cut short",
    sqlite3.SQLITE_NOTADB: "the database is damaged or cut short",
    sqlite3.SQLITE_READONLY: "the database was left in mid-write, and its agent has to open it first",
}


@contextmanager
def reading(path: Path, problems: list[Problem] | None = None) -> Iterator[sqlite3.Connection]:
    """Open the database read-only, and yield a connection with a consistent view that includes the write-ahead log.

    A warning is added to `problems` for each text that is read and is not UTF-8.
    """

    def text_of(data: bytes) -> str:
        if problems is not None and records.stray_byte(data) is not None:
            problems.append(not_utf8(None))
        return records.text_of(data)

    path = path.resolve()
    before, way = path.stat(), _way_to_open(path)
    try:
        uri = f"{uri_of(path)}?mode=ro&{way}"
        with closing(sqlite3.connect(uri, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
            connection.text_factory = text_of
            if way == _UNLOCKED:
                # In this mode the log's index is built in memory rather than in a file.
                connection.execute("PRAGMA locking_mode=EXCLUSIVE")
            connection.execute("PRAGMA trusted_schema=OFF")
            connection.execute("BEGIN")
            yield connection
    except UnicodeDecodeError as error:
        # SQLite was quoting a damaged schema in its own error.
        raise ReadError("its database is damaged") from error
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, f"the database cannot be read ({error})")
        raise ReadError(cause) from error
    if way in (_UNLOCKED, "immutable=1") and path.stat().st_mtime_ns != before.st_mtime_ns:
        raise ReadError("the database changed while it was being read; try again")


def uri_of(path: PurePath) -> str:
    """Return the `file://` URI by which SQLite opens the path.

    SQLite refuses a host in a URI, so the server of a UNC path has to be part of the URI's path.
    """
    written = path.as_posix()
    return f"file://{'' if written.startswith('/') else '/'}{quote(os.fsencode(written))}"


def uses_log(path: Path) -> bool:
    """Return whether the database is in WAL (write-ahead log) mode.

    Call this before connecting, because closing any handle on a file drops this process's locks on that file.
    """
    with open_shared(path) as file:
        return file.read(20)[18:] == b"\2\2"


def _way_to_open(path: Path) -> str:
    """Return the URI parameter with which SQLite can read the database without creating or changing any file.

    Even when read-only, SQLite otherwise creates the -wal and -shm files of a database in WAL mode, and writes to the
    -shm file.
    """
    log = Path(f"{path}-wal")
    if not uses_log(path) or (log.exists() and Path(f"{path}-shm").exists()):
        return "readonly_shm=1"
    return _UNLOCKED if log.exists() and _holds_a_commit(log) else "immutable=1"


def _holds_a_commit(log: Path) -> bool:
    """Return whether the write-ahead log holds a committed transaction. SQLite would remove a log that holds none."""
    with open_shared(log) as file:
        header = file.read(_LOG_HEADER)
        while len(frame := file.read(_FRAME_HEADER)) == _FRAME_HEADER and frame[8:16] == header[16:24]:
            if any(frame[4:8]):
                return True
            file.seek(int.from_bytes(header[8:12]), os.SEEK_CUR)
    return False


def tables(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def quoted(name: str) -> str:
    """Return the name of a table or a column in the form in which it is safe inside SQL."""
    return '"' + name.replace('"', '""') + '"'


def quoted_columns(connection: sqlite3.Connection) -> list[tuple[str, str]]:
    """Return the table and the name of every column outside SQLite's own tables, both quoted for SQL."""
    own = [quoted(name) for name in tables(connection) if not name.startswith("sqlite_")]
    return [(table, quoted(about[1])) for table in own for about in connection.execute(f"PRAGMA table_info({table})")]


def select(connection: sqlite3.Connection, query: str, *values: Any) -> list[Record]:
    cursor = connection.execute(query, values)
    names = [column[0] for column in cursor.description]
    rows = ([connection.text_factory(value) if isinstance(value, bytes) else value for value in row] for row in cursor)
    return [dict(zip(names, row, strict=True)) for row in rows]


def parsed(column: Any) -> Record | None:
    """Return the object in a JSON column. Null gives an empty object, and damaged JSON or another type gives None."""
    try:
        value = records.parse(column.encode()) if isinstance(column, str) else column
    except records.DamagedRecordError:
        return None
    return {} if value is None else value if isinstance(value, dict) else None


def chosen_session(wanted: str | None, ids: Sequence[str]) -> str:
    """Return the id of the wanted session, or of the only session if `wanted` is None.

    Otherwise raise a `ReadError` that lists the choices in `ids`, which are ordered newest first.
    """
    if not ids:
        raise ReadError("it holds no sessions")
    if wanted in ids or (wanted is None and len(ids) == 1):
        return wanted or ids[0]
    more = f" and {len(ids) - _IDS_NAMED:,} older" if len(ids) > _IDS_NAMED else ""
    choices = ", ".join(one_line(identifier, 130) for identifier in ids[:_IDS_NAMED]) + more
    problem = f"it holds {plural(len(ids), 'session')}" if wanted is None else f"it has no session {one_line(wanted)}"
    raise ReadError(f"{problem}; choose one with --session: {choices}")
