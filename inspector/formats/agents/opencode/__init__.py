"""This package is the format for the exports and the database of OpenCode, both 1.x and 2.x."""

import re
from pathlib import Path

from inspector.files.json_values import mapping, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.opencode import tables
from inspector.formats.agents.opencode.entries import call_id, newest_call
from inspector.formats.agents.opencode.folders import data_folder, files
from inspector.formats.agents.opencode.reader import OpenCodeStore, is_export, project_of, read
from inspector.formats.agents.opencode.setting import SETTINGS, setting_for
from inspector.formats.agents.opencode.spread import is_spread
from inspector.formats.agents.opencode.v1 import info_of
from inspector.formats.agents.opencode.writer import resume, write
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Metadata, Records
from inspector.model.message import Kind
from inspector.model.session import Address, Session

_SESSION_ID = re.compile(r"ses_\w{1,64}")


def _recognises(source: Source) -> bool:
    if source.is_database:
        return tables.recognises(source)
    return is_spread(source.head) or any(
        is_export(record) and string(record["info"].get("id")).startswith("ses") for record in source.head
    )


def _subagents_inside(session: Session) -> list[str]:
    path, name = session.address
    return tables.children(path, name) if name else []


def _output_folders(path: Path, _: Folders) -> list[Path]:
    return [path.parent / "tool-output"] if path.suffix == ".db" else []


def _subagent(session: Session, row: int) -> Address | None:
    """Return the address of the subagent that the tool call in this row started, or None.

    The subagent is another session in the same database, or an export named `ID.json` beside this one.
    """
    message, store, path = session.messages[row], session.store, session.address.path
    if message.kind is not Kind.TOOL_CALL or not isinstance(store, OpenCodeStore):
        return None
    record = store.records[message.id]
    parts = (
        part for part in mappings(record.get("parts") or record.get("content")) if call_id(part) == message.tool_id
    )
    details = mapping(mapping(next(parts, {}).get("state")).get("metadata"))
    child = string(details.get("sessionId") or details.get("sessionID"))
    if not _SESSION_ID.fullmatch(child):
        return None
    if store.in_database:
        return Address(path, child)
    exported = path.with_name(f"{child}.json")
    return Address(exported) if exported.is_file() else None


def _read_metadata(head: Records, tail: Records) -> Metadata:
    document = next((record for record in head if is_export(record)), {})
    document = {"info": head[0], "messages": tail} if is_spread(head) else document
    call = newest_call(info_of(message) or message for message in reversed(mappings(document.get("messages"))))
    info = info_of(document)
    return Metadata(string(info.get("title")), project_of(info), call.model, call.input)


def _recall_folder(session: Session, copy: Path) -> Path:
    """Return the folder in which to save the cut text, inside OpenCode's own folder for long tool outputs.

    OpenCode reads that folder without asking, and deletes only the entries in it whose names start with `tool_`.
    """
    return data_folder(Folders.of_user()) / "tool-output" / f"cut-{copy.stem}"


FORMAT = Format(
    _recognises,
    read,
    write,
    tables.sessions,
    _subagent,
    subagents_inside=_subagents_inside,
    output_folders=_output_folders,
    files=files,
    read_metadata=_read_metadata,
    setting=setting_for,
    setting_reach="model",
    settings=SETTINGS,
    recall_folder=_recall_folder,
    resume=resume,
    session_variable="OPENCODE_SESSION_ID",
)
