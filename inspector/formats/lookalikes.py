"""Agents that we do not read yet, but whose files would pass for another format's or deserve a better refusal."""

from collections.abc import Callable

from inspector.files import database
from inspector.files.json_values import Record, string
from inspector.files.source import Source


def _is_atif(record: Record) -> bool:
    version = string(record.get("schema_version"))
    return "steps" in record and (version.startswith("ATIF-") or (bool(version) and "agent" in record))


_BY_RECORD: dict[str, Callable[[Record], bool]] = {
    "an ATIF trajectory": _is_atif,
}
_BY_TABLES = {"an OpenClaw database": {"session_nodes", "transcript_events"}}


def lookalike(source: Source) -> str:
    """What the file is, such as "an ATIF trajectory"; empty unless it is one of these."""
    if source.is_database:
        with database.reading(source.path) as connection:
            tables = database.tables(connection)
        return next((name for name, needed in _BY_TABLES.items() if tables >= needed), "")
    return next((name for name, is_one in _BY_RECORD.items() if any(map(is_one, source.head))), "")
