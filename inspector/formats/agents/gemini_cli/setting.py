"""The setting that makes Gemini CLI compact at a chosen size."""

import json

from inspector.formats.format import AgentSetting, Wanted
from inspector.text.wording import format_tokens


def setting(wanted: Wanted) -> AgentSetting:
    share = round(wanted.line / wanted.window, 3)
    note = f"It compacts at {format_tokens(wanted.line)} here, and at {share:.0%} of the window with every model."
    text = json.dumps({"model": {"compressionThreshold": share}})
    return AgentSetting("Gemini CLI", "~/.gemini/settings.json", text, note)
