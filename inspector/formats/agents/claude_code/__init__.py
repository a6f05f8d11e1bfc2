"""Claude Code's session files."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from inspector.files.source import Source
from inspector.formats.agents.claude_code.lines import EDIT_NOTES, ORIGINAL
from inspector.formats.agents.claude_code.metadata import read_metadata
from inspector.formats.agents.claude_code.reader import read, subagent
from inspector.formats.agents.claude_code.writer import projects_folder, write
from inspector.formats.format import Format


def _recognises(source: Source) -> bool:
    return any(
        "uuid" in record
        and "parentUuid" in record
        and record.get("type") in ("user", "assistant", "system", "attachment")
        for record in source.head
    ) or any(record.get("type") in ("file-history-snapshot", EDIT_NOTES, ORIGINAL) for record in source.head)


def _files(environment: Mapping[str, str], home: Path) -> Iterator[Path]:
    return projects_folder(environment, home).glob("*/*.jsonl")


FORMAT = Format(_recognises, read, write, subagent=subagent, files=_files, read_metadata=read_metadata)
