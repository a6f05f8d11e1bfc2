"""This package is the format for AgentPal's database, and for the JSON list of messages that its API returns."""

from inspector.files.json_values import string
from inspector.files.source import Source
from inspector.formats.agents.agentpal import tables
from inspector.formats.agents.agentpal.reader import WINDOW, read
from inspector.formats.agents.agentpal.writer import write
from inspector.formats.api_messages.envelope import role_of
from inspector.formats.format import Format, Metadata, Records

_LINE = round(0.8 * WINDOW)
"""AgentPal compacts at this threshold, even if a call larger than its window shows that the model has more room."""


def _recognises(source: Source) -> bool:
    if source.is_database:
        return tables.recognises(source.path)
    return any(record.keys() >= {"role", "content", "created_at", "meta"} for record in source.head)


def _read_metadata(head: Records, tail: Records) -> Metadata:
    return Metadata(next((string(record.get("content")) for record in head if role_of(record) == "user"), ""))


# AgentPal has no usual folder to search: its database is wherever its server was started.
FORMAT = Format(_recognises, read, write, tables.sessions, read_metadata=_read_metadata, compacts_by=lambda _: _LINE)
