"""The setting that makes OpenCode compact at a chosen size."""

import json

from inspector.formats.format import AgentSetting, Wanted
from inspector.model.providers import has_input_limit
from inspector.text.wording import format_tokens


def setting(wanted: Wanted) -> AgentSetting | None:
    reserve = wanted.window - wanted.line
    if not has_input_limit(wanted.session.model) or 272_000 - reserve < min(wanted.lowest_safe, wanted.line):
        return None
    note = (
        f"It compacts at {format_tokens(wanted.line)} here, and {format_tokens(reserve)} short of the limit with "
        "every model that states an input limit. OpenCode 2 names the key “buffer”, which is untried."
    )
    return AgentSetting("OpenCode", "opencode.json", json.dumps({"compaction": {"reserved": reserve}}), note)
