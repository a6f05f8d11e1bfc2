"""Codex's rollouts."""

from inspector.files.source import Source
from inspector.formats.agents.codex.folders import files
from inspector.formats.agents.codex.metadata import read_metadata
from inspector.formats.agents.codex.reader import read, subagent
from inspector.formats.agents.codex.writer import write
from inspector.formats.format import Format


def _recognises(source: Source) -> bool:
    head = source.head
    if any(record.get("type") in ("session_meta", "response_item") and "payload" in record for record in head):
        return True
    # The oldest layout is bare Responses items under a header of its own.
    header = bool(head) and {"id", "timestamp"} <= head[0].keys() <= {"id", "timestamp", "instructions", "git"}
    return header or any(record.get("record_type") == "state" for record in head)


FORMAT = Format(_recognises, read, write, subagent=subagent, files=files, read_metadata=read_metadata)
