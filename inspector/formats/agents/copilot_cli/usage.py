"""This module finds the usage of each Copilot CLI reply.

The usage is in an event before the reply or, for older logs, in the database `session-store.db`.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from inspector.files import database
from inspector.files.json_values import Record, count, mapping, seconds_of, string
from inspector.formats.agents.copilot_cli.events import data_of
from inspector.model.errors import ReadError
from inspector.model.session import Call

_FIGURES = ("input", "output", "cacheRead", "cacheWrite", "reasoning")
_INDEXED = """SELECT input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens, created_at
    FROM assistant_usage_events WHERE session_id = ? AND agent_id IS NULL AND parent_tool_call_id IS NULL"""
_SECONDS_APART = 2


def usage_in(event: Record) -> Record:
    return mapping(data_of(event).get("usage")) if event.get("type") == "session.usage_record" else {}


def reported_call(usage: Record) -> Call:
    size, output, read, written, reasoning = (count(usage.get(f"{name}Tokens")) for name in _FIGURES)
    return Call(0, size or None, output, read, written, reasoning, string(usage.get("model")))


class CopilotUsage:
    """`CopilotUsage` collects a log's usage events, and gives each reply its `Call`."""

    def __init__(self, path: Path, session: str) -> None:
        self._index, self._session = path.absolute().parent.parent.parent / "session-store.db", session
        self._waiting: dict[str, Record] = {}
        self.newest: Record = {}

    def note(self, event: Record) -> None:
        if usage := usage_in(event):
            self._waiting[string(usage.get("apiCallId"))] = usage

    def call_of(self, reply: Record) -> Call:
        data = data_of(reply)
        usage = self._waiting.pop(string(data.get("apiCallId")), None) or self._indexed(
            seconds_of(reply.get("timestamp"))
        )
        self.newest = usage or self.newest
        return reported_call({"outputTokens": data.get("outputTokens"), "model": data.get("model"), **usage})

    def _indexed(self, moment: float) -> Record:
        """Take and return the database's usage row that is nearest to a reply's time, or an empty dict if none is near.

        The database does not name the call, but each row is written within moments of its reply.
        """
        nearest = min(self._rows, key=lambda row: abs(row[0] - moment), default=None)
        if nearest is None or not moment or abs(nearest[0] - moment) > _SECONDS_APART:
            return {}
        self._rows.remove(nearest)
        return nearest[1]

    @cached_property
    def _rows(self) -> list[tuple[float, Record]]:
        with suppress(OSError, ReadError):
            if self._index.is_file():
                with database.reading(self._index) as connection:
                    rows = connection.execute(_INDEXED, (ascii(self._session)[1:-1],)).fetchall()
                names = [f"{name}Tokens" for name in _FIGURES]
                return [(seconds_of(time), dict(zip(names, figures, strict=True))) for *figures, time in rows]
        return []
