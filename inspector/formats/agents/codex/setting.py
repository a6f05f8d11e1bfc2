"""The setting that makes Codex compact at a chosen size."""

from inspector.formats.format import AgentSetting, Wanted
from inspector.text.wording import format_tokens


def setting(wanted: Wanted) -> AgentSetting:
    line = min(wanted.line, wanted.usual_line)
    note = f"It compacts at {format_tokens(line)} with every model, or at 90% of a window that is too small for that."
    where = "~/.codex/config.toml, above the first [section]"
    return AgentSetting("Codex", where, f"model_auto_compact_token_limit = {line}", note, line)
