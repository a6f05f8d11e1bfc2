"""This module builds the setting that moves OpenCode's compaction threshold: a lower input limit for one model.

`compaction.reserved` is not used, because it applies to every model and can take most of a smaller window.
"""

import json

from inspector.formats.agents.opencode.reader import V1_RESERVE, V1_RESERVE_OF_INPUT, OpenCodeStore
from inspector.formats.format import AgentSetting, WantedThreshold
from inspector.model.providers import has_input_limit, is_claude_from
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line

_V2_SHARE, _V2_LEAST_RESERVE = 0.85, 16_000
_MAKERS = ("anthropic", "openai", "google")


def setting_for(wanted: WantedThreshold) -> AgentSetting | None:
    session = wanted.session
    if not (session.provider and session.model and isinstance(session.store, OpenCodeStore)):
        return None
    # A limit above the provider's own would make the requests overflow.
    window = wanted.window if session.provider in _MAKERS else max(wanted.cautious_window, session.peak_tokens)
    if not session.store.is_v1:
        most = min(max(round(wanted.line / _V2_SHARE), wanted.line + _V2_LEAST_RESERVE), window)
        key, limit, line = "providers", {"input": most}, min(round(most * _V2_SHARE), most - _V2_LEAST_RESERVE)
    elif _writes_long_replies(session.model):
        # OpenCode 1 needs all three limits. It never asks for a reply longer than its reserve.
        line = min(wanted.line, window - (V1_RESERVE_OF_INPUT if has_input_limit(session.model) else V1_RESERVE))
        key, limit = "provider", {"context": window, "input": line + V1_RESERVE_OF_INPUT, "output": V1_RESERVE}
    else:
        return None
    text = json.dumps({key: {session.provider: {"models": {session.model: {"limit": limit}}}}})
    name = one_line(f"{session.provider}/{session.model}", 80)
    note = (
        f"In OpenCode {1 if session.store.is_v1 else 2} it compacts at {format_tokens(line)} with {name} only. "
        "Remove any “reserved” or “buffer” under “compaction”."
    )
    return AgentSetting("OpenCode", "opencode.json", text, note, line)


def _writes_long_replies(model: str) -> bool:
    """Return whether the model is known to accept a request for a reply of `V1_RESERVE` tokens."""
    return has_input_limit(model) or is_claude_from(model, 4, 0) or model.startswith(("gemini-2.5", "gemini-3"))
