"""This package is the format for Cline, which keeps a folder for each session.

The folder holds the messages, a manifest and sometimes a compaction file.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector import tools
from inspector.files.json_values import Record, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.cline.blocks import metadata_of, pieces
from inspector.formats.agents.cline.reader import (
    COMPACTION,
    MANIFEST,
    MESSAGES,
    document_at,
    file_of,
    is_messages,
    project_in,
    read,
    reported_call,
)
from inspector.formats.agents.cline.writer import resume, write
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Metadata, Records
from inspector.formats.originals import listing_beside
from inspector.model.errors import ReadError
from inspector.model.message import Kind
from inspector.model.session import Address, Call, Session
from inspector.text.wording import title_from

_SESSION_ID = re.compile(rb'"sessionId":\s*"([\w-]+)"')


def _is_companion(record: Record) -> bool:
    return record.keys() >= {"source_message_count", "messages"} or record.keys() >= {"session_id", "messages_path"}


def _recognises(source: Source) -> bool:
    return any(is_messages(record) or _is_companion(record) for record in source.head)


def _main_file(source: Source) -> Path | None:
    record = next(filter(_is_companion, source.head), None)
    if record is None:
        return None
    session = record.get("session_id") or record.get("conversation_id") or source.path.name.partition(".")[0]
    if path := file_of(session, MESSAGES, source.path):
        return path
    raise ReadError(f"it only accompanies a Cline session, whose {MESSAGES} file is not beside it")


def _files(folders: Folders) -> Iterator[Path]:
    for home in folders.homes:
        data = folders.variable("CLINE_DATA_DIR") or (folders.variable("CLINE_DIR") or home / ".cline") / "data"
        yield from folders.glob(folders.variable("CLINE_SESSION_DATA_DIR") or data / "sessions", f"[!.]*/*{MESSAGES}")


def _subagent_files(path: Path, folders: Folders) -> Iterator[Path]:
    """Yield the message files of a session's subagents and teammates, which Cline keeps in that session's folder."""
    if path.name == path.parent.name + MESSAGES:
        yield from (other for other in folders.glob(path.parent, f"*{MESSAGES}") if other != path)


def _has_compaction(source: Source) -> bool:
    """Return whether the session has a compaction file, which holds its summary.

    That file is named after the session's id, which is taken from this file's name or from its first bytes.
    """
    named = _SESSION_ID.search(next(source.blocks(0), b"")) if ".json" in source.path.suffixes else None
    names = (source.path.name.removesuffix(MESSAGES), named and named[1].decode())
    return any(file_of(name, COMPACTION, source.path) for name in names)


def _subagent(session: Session, row: int) -> Address | None:
    """Return the address of the subagent that the tool call in this row started, or None.

    The subagent is the file in the session's folder whose first request is the task that the call gave.
    """
    message, own = session.messages[row], session.address.path
    if message.kind is not Kind.TOOL_CALL or not session.traits.in_own_folder:
        return None
    task = string(tools.arguments(session.content(row).text).get("task")).strip()
    others = sorted(path for path in own.parent.glob(f"*{MESSAGES}") if task and path != own)
    return next((Address(path) for path in others if task == next(_requests(document_at(path)), "")), None)


def _requests(document: Record) -> Iterator[str]:
    every = (piece for message in mappings(document.get("messages")) for piece in pieces(message))
    return (piece.content.text for piece in every if piece.kind is Kind.USER)


def _read_metadata(head: Records, tail: Records) -> Metadata:
    document = next(filter(is_messages, head), {})
    calls = map(reported_call, reversed(mappings(document.get("messages"))))
    call = next((call for call in calls if call.input), Call())
    return Metadata(title_from(_requests(document)), project_in(document), call.model, call.input)


def _metadata_beside(path: Path, metadata: Metadata) -> Metadata:
    if not (manifest := document_at(file_of(path.name.removesuffix(MESSAGES), MANIFEST, path))):
        return metadata
    title, project = string(metadata_of(manifest).get("title")), string(manifest.get("cwd"))
    tokens = listing_beside(path)[1] or metadata.tokens
    return metadata._replace(title=title or metadata.title, project=project or metadata.project, tokens=tokens)


# There is no `setting`: Cline's `contextWindow` would also replace the smaller window of the provider's other models.
FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=_subagent,
    subagent_files=_subagent_files,
    has_text_elsewhere=_has_compaction,
    files=_files,
    read_metadata=_read_metadata,
    metadata_beside=_metadata_beside,
    main_file=_main_file,
    recall_folder=lambda session, copy: copy.parent / "cut",
    resume=resume,
)
