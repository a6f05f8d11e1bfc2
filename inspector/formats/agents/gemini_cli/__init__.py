"""This package is the format for Gemini CLI, whose session is a log of operations or, in old versions, one object."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from inspector import tools
from inspector.files.json_values import count, mapping, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.gemini_cli import parts
from inspector.formats.agents.gemini_cli.reader import is_request, project_of, read
from inspector.formats.agents.gemini_cli.writer import own_chats_folder, resume, write
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, Format, Metadata, Records, WantedThreshold
from inspector.formats.gemini_settings import GeminiLike
from inspector.formats.originals import size_if_just_saved
from inspector.formats.reading.gemini_parts import call_id
from inspector.formats.reading.memory_store import MemoryStore
from inspector.formats.writing.naming import cut_folder_beside
from inspector.model.errors import ReadError
from inspector.model.message import Kind
from inspector.model.session import Address, Session

_SESSION_NAME = re.compile(r"session-.*-(\w{8})\.jsonl?")
_PLAIN_NAME = re.compile(r"[\w-]{1,128}")
_FOLDERS = (".gemini", ".cache/.gemini")
"""These are Gemini CLI's folders in the user's home. It uses the second inside macOS's Seatbelt sandbox."""


def _recognises(source: Source) -> bool:
    return any(
        record.keys() >= {"sessionId", "projectHash"} or (record.get("type") == "gemini" and "id" in record)
        for record in source.head
    )


def _files(folders: Folders) -> Iterator[Path]:
    root = folders.variable("GEMINI_CLI_HOME") or folders.home
    for folder in _FOLDERS:
        for pattern in ("session-*.json*", "*/*.json*"):
            yield from _current(folders.glob(root / folder, f"tmp/*/chats/{pattern}"))


def _current(paths: Iterable[Path]) -> list[Path]:
    """Return the session files without each old `.json` that has a `.jsonl` beside it, which resuming it wrote."""
    found = set(paths)
    superseded = {path.with_suffix(".json") for path in found if path.suffix == ".jsonl"}
    return sorted(path for path in found - superseded if path.suffix in (".jsonl", ".json"))


def _subagent_files(path: Path, folders: Folders) -> Iterator[Path]:
    """Yield the files of a session's subagents, which are in a folder named after the session's id.

    The session's own file name holds only the first eight characters of that id.
    """
    if named := _SESSION_NAME.fullmatch(path.name):
        for name in folders.once(Folders.subfolders, path.parent):
            if name.startswith(named[1]):
                yield from _current(folders.glob(path.parent / name, "*.json*"))


def _output_folders(path: Path, folders: Folders) -> Iterator[Path]:
    for chats in (folder for folder in path.parents[:2] if folder.name == "chats"):
        outputs = chats.parent / "tool-outputs"
        yield from (outputs, *(outputs / name for name in folders.subfolders(outputs)))


def _subagent(session: Session, row: int) -> Address | None:
    """Return the address of the subagent that the tool call in this row started, or None.

    The subagent is found by the id that the call recorded, or else by the task that the call gave it.
    """
    message, store = session.messages[row], session.store
    if (
        message.kind is not Kind.TOOL_CALL
        or not isinstance(store, MemoryStore)
        or not _PLAIN_NAME.fullmatch(session.id)
    ):
        return None
    files = sorted((session.address.path.parent / session.id).glob("*.json*"))
    calls = mappings(store.records[message.id].get("toolCalls"))
    named = [call.get("agentId") for call in calls if call_id(call) == message.tool_id]
    found = next((path for path in files if path.stem in named), None)
    task = max(map(string, tools.arguments(session.content(row).text).values()), key=len, default="")
    if found is None and task and tools.purpose(message.tool) is tools.Purpose.OTHER:
        found = next((path for path in files if task in _task_of(path)), None)
    return Address(found) if found else None


def _task_of(path: Path) -> str:
    with suppress(OSError, ReadError):
        return _first_request(Source(path).head)
    return ""


def _messages(records: Records) -> Records:
    return [message for record in records for message in mappings(record.get("messages")) or [record]]


def _first_request(records: Records) -> str:
    texts = (parts.spoken(message).text for message in _messages(records) if message.get("type") == "user")
    return next(filter(is_request, texts), "")


def _read_metadata(head: Records, tail: Records) -> Metadata:
    replies = [message for message in _messages([*head, *tail]) if count(mapping(message.get("tokens")).get("input"))]
    newest = replies[-1] if replies else {}
    summaries = [string(mapping(record.get("$set", record)).get("summary")) for record in (*head, *tail)]
    title = next(filter(None, reversed(summaries)), "") or _first_request(head)
    reported = count(mapping(newest.get("tokens")).get("input")) or None
    return Metadata(title, "", string(newest.get("model")), size_if_just_saved(tail) or reported)


_SETTINGS = GeminiLike(
    home=lambda user: (user.variable("GEMINI_CLI_HOME") or user.home) / ".gemini",
    project_folder=".gemini",
    system_folder="gemini-cli",
    system_folder_on_mac="GeminiCli",
    variable_prefix="GEMINI_CLI",
    asks_for_trust=True,
    threshold_keys=("model", "compressionThreshold"),
)


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    # Every Gemini has the same window.
    share = wanted.as_share(wanted.threshold, smallest_usual_window=wanted.window)
    if share.value > 1:
        return None
    text = json.dumps({"model": {"compressionThreshold": share.value}})
    where = wanted.file or "~/.gemini/settings.json"
    return AgentSetting("Gemini CLI", where, text, share.note, share.tokens, share.needs_window)


def _recall_folder(session: Session, copy: Path) -> Path:
    """Return the folder in which to save the cut text, inside Gemini CLI's folder for the project if that is known.

    Outside the project itself, Gemini CLI reads only that folder.
    """
    chats = own_chats_folder(session)
    return chats.with_name("cut") / copy.stem if chats else cut_folder_beside(session, copy)


def _recall_obstacle(session: Session, copy: Path) -> str:
    if own_chats_folder(session):
        return ""
    return "Gemini CLI will refuse to read that folder, unless you resume with --include-directories and its path."


FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=_subagent,
    subagent_files=_subagent_files,
    output_folders=_output_folders,
    files=_files,
    read_metadata=_read_metadata,
    metadata_beside=lambda path, metadata: metadata._replace(project=project_of(path)),
    setting=_setting,
    settings=_SETTINGS.settings(),
    setting_reach="share",
    recall_folder=_recall_folder,
    recall_obstacle=_recall_obstacle,
    resume=resume,
)
