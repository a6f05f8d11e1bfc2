"""The sessions of pi, and those that OpenClaw kept in the same form."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from inspector.files.source import Source
from inspector.formats.agents.pi.metadata import read_metadata
from inspector.formats.agents.pi.reader import read
from inspector.formats.agents.pi.writer import write
from inspector.formats.format import Format


def _recognises(source: Source) -> bool:
    return any(
        (record.get("type") == "session" and "id" in record and "cwd" in record)
        or (record.get("type") == "message" and "parentId" in record and isinstance(record.get("message"), dict))
        for record in source.head
    )


def _files(environment: Mapping[str, str], home: Path) -> Iterator[Path]:
    def folder(variable: str, usual: Path) -> Path:
        given = environment.get(variable)
        return usual if not given else home / given[2:] if given.startswith("~/") else Path(given)

    usual = folder("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions"
    for sessions in dict.fromkeys((usual, folder("PI_CODING_AGENT_SESSION_DIR", usual))):
        yield from sessions.glob("*.jsonl")
        yield from sessions.glob("*/*.jsonl")
    yield from folder("OPENCLAW_STATE_DIR", home / ".openclaw").glob("agents/*/sessions/*.jsonl")


FORMAT = Format(_recognises, read, write, files=_files, read_metadata=read_metadata)
