"""The sessions of pi, and those that OpenClaw kept in the same form."""

import json

from inspector.files.source import Source
from inspector.formats.agents.pi.folders import files
from inspector.formats.agents.pi.headless import HEADLESS
from inspector.formats.agents.pi.metadata import read_metadata
from inspector.formats.agents.pi.reader import read
from inspector.formats.agents.pi.writer import write
from inspector.formats.format import SMALLEST_USUAL_WINDOW, AgentSetting, Format, Wanted
from inspector.formats.writing.naming import cut_folder_beside
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line


def _recognises(source: Source) -> bool:
    return any(
        (record.get("type") == "session" and "id" in record and "cwd" in record)
        or (record.get("type") == "message" and "parentId" in record and isinstance(record.get("message"), dict))
        for record in source.head
    )


def _setting(wanted: Wanted) -> AgentSetting | None:
    session, reserve = wanted.session, wanted.window - wanted.line
    sizes = {"reserveTokens": reserve, **({"keepRecentTokens": wanted.keep_tokens} if wanted.keep_tokens else {})}
    # Only the versions that store their system prompt have settings for one model.
    is_recent = bool(session.overhead_text)
    is_safe_for_all = min(wanted.window, SMALLEST_USUAL_WINDOW) - reserve >= min(wanted.lowest_safe, wanted.line)
    if session.provider and session.model and (is_recent or not is_safe_for_all):
        name = f"{session.provider}/{session.model}"
        note = f"It compacts at {format_tokens(wanted.line)} with {one_line(name, 80)} only."
        note += "" if is_recent else " Update pi first: 0.73 ignores it, and 1.10 follows it."
        text = json.dumps({"compaction": {"modelOverrides": {name: sizes}}})
    elif is_safe_for_all:
        line, short = format_tokens(wanted.line), format_tokens(reserve)
        note = f"It compacts at {line} here, and {short} short of the window with every model."
        text = json.dumps({"compaction": sizes})
    else:
        return None
    return AgentSetting("pi", "~/.pi/agent/settings.json", text, note)


FORMAT = Format(
    _recognises,
    read,
    write,
    files=files,
    read_metadata=read_metadata,
    setting=_setting,
    headless=HEADLESS,
    recall_folder=cut_folder_beside,
)
