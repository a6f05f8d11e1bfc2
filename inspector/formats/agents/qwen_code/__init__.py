"""This package is the format for Qwen Code, whose records resemble Claude Code's but hold parts of Gemini's API."""

import json
import re
from contextlib import suppress

from inspector.files.json_values import count, mapping, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.qwen_code import folders
from inspector.formats.agents.qwen_code.parts import payload, pieces
from inspector.formats.agents.qwen_code.reader import newest, read, reported_call, title_in
from inspector.formats.agents.qwen_code.writer import resume, write
from inspector.formats.format import AgentSetting, Format, Metadata, Records, WantedThreshold
from inspector.formats.gemini_settings import GeminiLike
from inspector.model.errors import ReadError
from inspector.model.message import Kind
from inspector.model.session import Address, Call, Session
from inspector.text.wording import title_from

_RESERVE = 33_000
_SMALLEST_USUAL_WINDOW = 128_000


def _recognises(source: Source) -> bool:
    messages = (mapping(record.get("message")) for record in source.head if record.keys() >= {"uuid", "sessionId"})
    return any("parts" in message and "content" not in message for message in messages)


def _subagent(session: Session, row: int) -> Address | None:
    message = session.messages[row]
    if message.kind is not Kind.TOOL_CALL or not re.fullmatch(r"[\w-]{1,128}", session.id):
        return None
    project = folders.project_folder(session.address.path) or session.address.path.absolute().parent.parent
    for about in (project / "subagents" / session.id).glob("agent-*.meta.json"):
        path = about.with_name(about.name.replace(".meta.json", ".jsonl"))
        with suppress(OSError, ReadError):
            if any(record.get("toolUseId") == message.tool_id for record in Source(about).head) and path.is_file():
                return Address(path)
    return None


def _read_metadata(head: Records, tail: Records) -> Metadata:
    call = next((call for call in map(reported_call, reversed(tail)) if call.input), Call())
    sizes = (
        edit_notes.saved_total(record)
        or reported_call(record).input
        or count(mapping(payload(record).get("info")).get("newTokenCount"))
        for record in reversed(tail)
    )
    requests = (piece.content.text for record in head for piece in pieces(record) if piece.kind is Kind.USER)
    title, project = title_in([*head, *tail]) or title_from(requests), string(newest(head[::-1], "cwd"))
    window = count(newest([*head, *tail], "contextWindowSize")) or None
    return Metadata(title, project, call.model, next(filter(None, sizes), None), window)


_SETTINGS = GeminiLike(
    home=folders.home_folder,
    project_folder=".qwen",
    system_folder="qwen-code",
    system_folder_on_mac="QwenCode",
    variable_prefix="QWEN_CODE",
    asks_for_trust=False,
    threshold_keys=("context", "autoCompactThreshold"),
)


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    latest = wanted.window - _RESERVE if wanted.window > _RESERVE else wanted.window
    share = wanted.as_share(min(wanted.threshold, latest), _SMALLEST_USUAL_WINDOW)
    if share.tokens > latest:
        return None
    note = share.note + (" Qwen Code will not wait any longer." if latest < wanted.threshold else "")
    text = json.dumps({"context": {"autoCompactThreshold": share.value}})
    where = wanted.file or "~/.qwen/settings.json"
    return AgentSetting("Qwen Code", where, text, note, share.tokens, share.needs_window)


FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=_subagent,
    subagent_files=folders.subagent_files,
    output_folders=folders.output_folders,
    files=folders.files,
    read_metadata=_read_metadata,
    setting=_setting,
    settings=_SETTINGS.settings(),
    setting_reach="share",
    recall_folder=folders.recall_folder,
    resume=resume,
)
