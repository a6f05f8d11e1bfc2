"""The setting that makes an agent compress where a policy does, for the agents that document one."""

import json
from collections.abc import Callable
from typing import NamedTuple

from inspector.context.ledger import Ledger
from inspector.formats.agents.claude_code.window import RESERVE
from inspector.model.providers import has_input_limit
from inspector.model.session import Session
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.presets import preset
from inspector.replay.thrashing import lowest_safe_line
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line

# Claude Code ignores a smaller `autoCompactWindow`, and takes its percentage of that less the room for a reply.
_CLAUDE_SMALLEST_WINDOW, _CLAUDE_REPLY_ROOM = 100_000, 20_000
_SMALLEST_USUAL_WINDOW = 200_000


class AgentSetting(NamedTuple):
    agent: str
    where: str
    text: str
    note: str = ""
    tokens: int = 0
    """The size at which it makes the agent compact."""


class Wanted(NamedTuple):
    """Where a session's agent should compact."""

    session: Session
    line: int
    window: int
    keep_tokens: int
    lowest_safe: int


def agent_setting(ledger: Ledger, policy: Policy, window: int, assumptions: Assumptions) -> AgentSetting | None:
    """Nothing if the session's agent has no such setting, or if the policy never compresses."""
    agent, lines = ledger.session.format, policy.lines(window)
    if "compress" not in lines or agent not in _SETTINGS:
        return None
    # The agent takes shares and reserves of its own window, whichever one the policy was tried in.
    line, lowest = min(lines["compress"], window), lowest_safe_line(ledger.counts.overhead, policy, assumptions)
    setting = _SETTINGS[agent](Wanted(ledger.session, line, window, policy.compress.keep_tokens, lowest))
    if setting is None:
        return None
    notes = [setting.note]
    if line < lowest:
        notes.insert(0, f"Careful: below {format_tokens(lowest)} it would compact again and again.")
    own = preset(agent).lines(window)
    if others := [stage for stage, size in lines.items() if stage != "compress" and own.get(stage) != size]:
        notes.append(f"It sets only where to compress, while these figures also assume: {', '.join(others)}.")
    return setting._replace(note=" ".join(notes), tokens=setting.tokens or line)


def _claude_code(wanted: Wanted) -> AgentSetting:
    # It takes another maker's model for a Claude with the small window.
    window = max(wanted.window if "claude" in wanted.session.model.lower() else 0, _SMALLEST_USUAL_WINDOW)
    line = min(wanted.line, window - RESERVE)
    setting: dict[str, object] = {"autoCompactWindow": max(line + RESERVE, _CLAUDE_SMALLEST_WINDOW)}
    if line + RESERVE < _CLAUDE_SMALLEST_WINDOW:
        percent = 100 * line / (_CLAUDE_SMALLEST_WINDOW - _CLAUDE_REPLY_ROOM)
        setting["env"] = {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": f"{max(percent, 1):.3g}"}
    small = _SMALLEST_USUAL_WINDOW - RESERVE
    note = f"It compacts at {format_tokens(line)} with every model"
    note += f" that has room; those with a 200k window stay at {format_tokens(small)}." if line > small else "."
    if line < wanted.line:
        note += " Claude Code will not wait any longer."
    return AgentSetting("Claude Code", "~/.claude/settings.json", json.dumps(setting), note, line)


def _codex(wanted: Wanted) -> AgentSetting:
    line = min(wanted.line, preset("codex").compress.line(wanted.window))
    note = f"It compacts at {format_tokens(line)} with every model, or at 90% of a window that is too small for that."
    where = "~/.codex/config.toml, above the first [section]"
    return AgentSetting("Codex", where, f"model_auto_compact_token_limit = {line}", note, line)


def _pi(wanted: Wanted) -> AgentSetting | None:
    session, reserve = wanted.session, wanted.window - wanted.line
    sizes = {"reserveTokens": reserve, **({"keepRecentTokens": wanted.keep_tokens} if wanted.keep_tokens else {})}
    # Only the versions that store their system prompt have settings for one model.
    is_recent = bool(session.overhead_text)
    is_safe_for_all = min(wanted.window, _SMALLEST_USUAL_WINDOW) - reserve >= min(wanted.lowest_safe, wanted.line)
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


def _gemini_cli(wanted: Wanted) -> AgentSetting:
    share = round(wanted.line / wanted.window, 3)
    note = f"It compacts at {format_tokens(wanted.line)} here, and at {share:.0%} of the window with every model."
    text = json.dumps({"model": {"compressionThreshold": share}})
    return AgentSetting("Gemini CLI", "~/.gemini/settings.json", text, note)


def _opencode(wanted: Wanted) -> AgentSetting | None:
    reserve = wanted.window - wanted.line
    if not has_input_limit(wanted.session.model) or 272_000 - reserve < min(wanted.lowest_safe, wanted.line):
        return None
    note = (
        f"It compacts at {format_tokens(wanted.line)} here, and {format_tokens(reserve)} short of the limit with "
        "every model that states an input limit. OpenCode 2 names the key “buffer”, which is untried."
    )
    return AgentSetting("OpenCode", "opencode.json", json.dumps({"compaction": {"reserved": reserve}}), note)


_SETTINGS: dict[str, Callable[[Wanted], AgentSetting | None]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "pi": _pi,
    "gemini-cli": _gemini_cli,
    "opencode": _opencode,
}
