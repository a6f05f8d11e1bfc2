"""The setting that makes Claude Code compact at a chosen size."""

import json

from inspector.formats.agents.claude_code.window import RESERVE
from inspector.formats.format import SMALLEST_USUAL_WINDOW, AgentSetting, Wanted
from inspector.text.wording import format_tokens

# It ignores a smaller `autoCompactWindow`, and takes its percentage of that less the room for a reply.
_SMALLEST_WINDOW, _REPLY_ROOM = 100_000, 20_000


def setting(wanted: Wanted) -> AgentSetting:
    # It takes another maker's model for a Claude with the small window.
    window = max(wanted.window if "claude" in wanted.session.model.lower() else 0, SMALLEST_USUAL_WINDOW)
    line = min(wanted.line, window - RESERVE)
    values: dict[str, object] = {"autoCompactWindow": max(line + RESERVE, _SMALLEST_WINDOW)}
    if line + RESERVE < _SMALLEST_WINDOW:
        percent = 100 * line / (_SMALLEST_WINDOW - _REPLY_ROOM)
        values["env"] = {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": f"{max(percent, 1):.3g}"}
    small = SMALLEST_USUAL_WINDOW - RESERVE
    note = f"It compacts at {format_tokens(line)} with every model"
    note += f" that has room; those with a 200k window stay at {format_tokens(small)}." if line > small else "."
    if line < wanted.line:
        note += " Claude Code will not wait any longer."
    return AgentSetting("Claude Code", "~/.claude/settings.json", json.dumps(values), note, line)
