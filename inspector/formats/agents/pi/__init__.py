"""This package reads and writes the sessions of pi, and those that OpenClaw kept in the same form."""

import json

from inspector.files.source import Source
from inspector.formats.agents.pi.extension import EXTENSION
from inspector.formats.agents.pi.folders import files
from inspector.formats.agents.pi.headless import HEADLESS
from inspector.formats.agents.pi.metadata import read_metadata
from inspector.formats.agents.pi.reader import read
from inspector.formats.agents.pi.running import HOOK
from inspector.formats.agents.pi.settings import SETTINGS
from inspector.formats.agents.pi.window import UNSTATED_WINDOW, listed_window
from inspector.formats.agents.pi.writer import resume, write
from inspector.formats.format import AgentSetting, Format, WantedThreshold
from inspector.formats.writing.naming import cut_folder_beside
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line

_USUAL_RESERVE = 16_384


def _recognises(source: Source) -> bool:
    return any(
        (record.get("type") == "session" and "id" in record and "cwd" in record)
        or (record.get("type") == "message" and "parentId" in record and isinstance(record.get("message"), dict))
        for record in source.head
    )


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    """Return the setting that makes pi compact at the wanted threshold, or None if the session's model is unknown.

    It sets a reserve for that one model only, as the reserve could exceed the whole window of another.
    """
    session = wanted.session
    if not (session.provider and session.model):
        return None
    listed = listed_window(session.provider, session.model)
    window = _window_to_reserve_from(wanted, listed)
    is_sure = bool(listed) or wanted.is_window_stated
    reserve = max(window - wanted.threshold, 0 if is_sure else _USUAL_RESERVE)
    sizes = {"reserveTokens": reserve, **({"keepRecentTokens": wanted.keep_tokens} if wanted.keep_tokens else {})}
    name = f"{session.provider}/{session.model}"
    note = f"It compacts at {format_tokens(window - reserve)} with {one_line(name, 80)} only"
    if is_sure:
        note += f", whose window is {format_tokens(window)}."
    else:
        note += f", if pi gives that a window of {format_tokens(window)}. Set the window here if you know better."
    # Only the versions that store their system prompt have settings for one model.
    note += "" if session.overhead_text else " Update pi first: 0.73 ignores it, and 1.10 follows it."
    switch = {"enabled": True} if wanted.present.is_off else {}
    text = json.dumps({"compaction": {**switch, "modelOverrides": {name: sizes}}})
    return AgentSetting("pi", wanted.file or "~/.pi/agent/settings.json", text, note, window - reserve)


def _window_to_reserve_from(wanted: WantedThreshold, listed: int | None) -> int:
    """Return the window from which the threshold is subtracted to give pi's reserve.

    Too large a window gives a reserve that makes pi compact after every turn, so in doubt the smaller is taken.
    """
    if wanted.is_window_stated:
        return min(wanted.window, listed or wanted.window)
    if listed:
        return listed
    threshold_if_unstated = UNSTATED_WINDOW - (wanted.cautious_window - wanted.threshold)
    return wanted.cautious_window if threshold_if_unstated >= wanted.lowest_safe else UNSTATED_WINDOW


FORMAT = Format(
    _recognises,
    read,
    write,
    files=files,
    read_metadata=read_metadata,
    setting=_setting,
    setting_reach="model",
    settings=SETTINGS,
    headless=HEADLESS,
    extension=EXTENSION,
    recall_folder=cut_folder_beside,
    resume=resume,
    compaction_hook=HOOK,
    session_variable="PI_SESSION_FILE",
)
