"""The setting that makes pi compact at a chosen size."""

import json

from inspector.formats.format import SMALLEST_USUAL_WINDOW, AgentSetting, Wanted
from inspector.text.wording import format_tokens, one_line


def setting(wanted: Wanted) -> AgentSetting | None:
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
