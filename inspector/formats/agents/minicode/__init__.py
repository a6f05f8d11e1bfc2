"""This package is the format for MiniCode's session logs."""

from collections.abc import Iterator
from pathlib import Path

from inspector.files.json_values import count, mapping, string
from inspector.files.source import Source
from inspector.formats.agents.minicode.reader import read
from inspector.formats.agents.minicode.writer import resume, write
from inspector.formats.edit_notes import saved_total
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Metadata, Records
from inspector.text.wording import title_from

_OWN_TYPES = ("tool_call", "tool_result", "thinking", "snip_boundary", "context_collapse", "compact_boundary", "rename")


def _recognises(source: Source) -> bool:
    """Return whether the file is a MiniCode log.

    Its records resemble Claude Code's, but only MiniCode has these record types, or gives a message the same id as its
    record.
    """
    logged = [record for record in source.head if "uuid" in record and "sessionId" in record]
    if any("isSidechain" in record or "version" in record for record in logged):
        return False
    return any(
        record.get("type") in _OWN_TYPES
        or (isinstance(message := record.get("message"), dict) and message.get("id") == record["uuid"])
        for record in logged
    )


def _files(folders: Folders) -> Iterator[Path]:
    return folders.glob(folders.variable("MINI_CODE_HOME") or folders.home / ".mini-code", "projects/*/*.jsonl")


def _read_metadata(head: Records, tail: Records) -> Metadata:
    titles = [string(record.get("title")) for record in tail if record.get("type") == "rename"]
    requests = (mapping(record.get("message")).get("content") for record in head if record.get("type") == "user")
    return Metadata(
        title=titles[-1] if titles else title_from(map(string, requests)),
        project=next((string(record.get("cwd")) for record in head), ""),
        tokens=_newest_size(tail),
    )


def _newest_size(tail: Records) -> int | None:
    for record in reversed(tail):
        message = mapping(record.get("message"))
        if size := saved_total(record) or count(mapping(message.get("providerUsage")).get("inputTokens")):
            return None if message.get("usageStale") is True else size
    return None


FORMAT = Format(_recognises, read, write, files=_files, read_metadata=_read_metadata, resume=resume)
