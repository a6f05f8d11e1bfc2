"""This module reads the transcripts in OpenClaw's database.

The database also holds credentials, so only the tables named in this module are queried.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from inspector.files import database, limits, records
from inspector.files.json_values import Record, count, string
from inspector.files.source import Source
from inspector.formats.agents.pi.metadata import read_metadata
from inspector.formats.format import Listing
from inspector.model.errors import ReadError
from inspector.model.session import Address
from inspector.text.wording import one_line

_NEEDED = {"session_nodes", "transcript_events"}
_ARCHIVES = "session_transcript_cold_archives"
_ENTRIES_LOOKED_AT = 10
_LARGEST_PACKED_ENTRY = 4 * limits.MIB
_DAMAGED = b"?"
"""This invalid JSON replaces an entry that cannot be decompressed, so that the reader warns of it as damaged."""


class OpenClawTranscript(NamedTuple):
    """An `OpenClawTranscript` describes one session in the database, without its entries."""

    id: str
    key: str
    """This is the key of the conversation that the session belongs to, such as `agent:main:main`."""
    name: str
    modified: float
    window: int | None
    harness: str


def recognises(source: Source) -> bool:
    if not source.is_database:
        return False
    with database.reading(source.path) as connection:
        return database.tables(connection) >= _NEEDED


def sessions(source: Source) -> list[Listing]:
    with database.reading(source.path) as connection:
        return [_listing(source, connection, about) for about in _transcripts(connection).values()]


def load(source: Source, wanted: str | None) -> tuple[OpenClawTranscript, bytes]:
    """Return a session's description, and its entries as JSON lines.

    `wanted` is a session's id, or a conversation's key, which selects that conversation's newest session.
    """
    with database.reading(source.path) as connection:
        known = _transcripts(connection)
        if wanted not in known:
            wanted = next((about.id for about in known.values() if about.key == wanted), wanted)
        about, lines = known[database.chosen_session(wanted, list(known))], bytearray()
        for entry in _entries(connection, about.id, "ASC"):
            lines += entry.replace(b"\n", b" ") + b"\n"
            source.progress(0.0)
            if len(lines) > limits.DOCUMENT_BYTES:
                raise ReadError(f"the session unpacks to more than {limits.DOCUMENT_BYTES // limits.MIB} MiB")
        if not lines and (archive := _archives(connection).get(about.id)):
            raise ReadError(f"OpenClaw has moved this session to the archive {one_line(archive, 120)}")
    return about, bytes(lines)


def _transcripts(connection: sqlite3.Connection) -> dict[str, OpenClawTranscript]:
    """Return the sessions that have entries or an archive, by id, newest first.

    A conversation gets a new session each time that it starts afresh.
    """
    nodes = {str(row.get("current_session_id")): _node(row) for row in _rows(connection, "session_nodes")}
    windows = {str(row.get("session_id")): row for row in _rows(connection, "session_windows")}
    held = (str(name) for (name,) in connection.execute("SELECT DISTINCT session_id FROM transcript_events"))
    found = []
    for name in dict.fromkeys((*held, *_archives(connection))):
        node, window = nodes.get(name, {}), windows.get(name, {})
        about = OpenClawTranscript(
            id=name,
            key=string(window.get("session_key") or node.get("session_key")),
            name=string(node.get("label") or node.get("display_name") or window.get("display_name")),
            modified=count(window.get("updated_at") or node.get("updated_at")) / 1000,
            window=node.get("window"),
            harness=string(window.get("agent_harness_id")),
        )
        found.append(about)
    return {about.id: about for about in sorted(found, key=lambda about: -about.modified)}


def _node(row: Record) -> Record:
    """Return a row of `session_nodes` with its `window`, which OpenClaw stores under the name `contextTokens`."""
    entry = database.parsed(row.pop("entry_json", None)) or {}
    return {**row, "window": count(entry.get("contextTokens")) or None}


def _rows(connection: sqlite3.Connection, table: str, columns: str = "*") -> list[Record]:
    present = table in database.tables(connection)
    return database.select(connection, f"SELECT {columns} FROM {table}") if present else []


def _archives(connection: sqlite3.Connection) -> dict[str, str]:
    rows = _rows(connection, _ARCHIVES, "session_id, archive_name")
    return {str(row["session_id"]): str(row["archive_name"]) for row in rows}


def _entries(connection: sqlite3.Connection, session: str, direction: str) -> Iterator[bytes]:
    """Yield a session's entries as JSON, decompressing any that a newer OpenClaw stored compressed.

    They stay bytes, so that pi's reader can warn of any that are not UTF-8.
    """
    columns = {row[1] for row in connection.execute("PRAGMA table_info(transcript_events)")}
    packed = "CAST(event_zstd AS BLOB)" if "event_zstd" in columns else "NULL"
    query = f"SELECT CAST(event_json AS BLOB), {packed} FROM transcript_events WHERE session_id = ?"
    for plain, frame in connection.execute(f"{query} ORDER BY seq {direction}", (session,)):
        yield plain or _unpacked(frame or b"") or _DAMAGED


def _unpacked(frame: bytes) -> bytes:
    import zstandard

    try:
        # The read is limited, because the size that a zstd frame states for itself cannot be trusted.
        return zstandard.ZstdDecompressor().stream_reader(frame).read(_LARGEST_PACKED_ENTRY)
    except zstandard.ZstdError:
        return b""


def _listing(source: Source, connection: sqlite3.Connection, about: OpenClawTranscript) -> Listing:
    head, tail = (list(_end(connection, about.id, direction)) for direction in ("ASC", "DESC"))
    seen = read_metadata(head, tail[::-1])
    title, address = about.name or seen.title or about.key or about.id, Address(source.path, about.id)
    return Listing(address, "OpenClaw", about.modified, 0, title, seen.project, seen.model, seen.tokens, about.window)


def _end(connection: sqlite3.Connection, session: str, direction: str) -> Iterator[Record]:
    for entry in islice(_entries(connection, session, direction), _ENTRIES_LOOKED_AT):
        with suppress(records.DamagedRecordError):
            if isinstance(record := records.parse(entry), dict):
                yield record
