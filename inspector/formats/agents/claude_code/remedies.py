"""This module gives Claude Code's settings for leaving out skills and servers, and for keeping old sessions."""

import json
from collections.abc import Sequence
from typing import Any

from inspector.formats.agents.claude_code.folders import projects_folder
from inspector.formats.folders import Folders
from inspector.formats.remedies import Expiry, Remedies, SettingRemedy
from inspector.model.overhead import OverheadKind

_WHERE = "~/.claude/settings.json"
_USUAL_DAYS, _TEN_YEARS = 30, 3650


def _can_turn_off(kind: OverheadKind, name: str, label: str) -> bool:
    """Return whether a setting can remove this skill or MCP server text from the overhead.

    A denied server's instructions are still sent, and the setting for skills is not proved for a plugin's skill.
    """
    return ":" not in name if kind is OverheadKind.SKILL else label != "mcp instructions delta"


def _turn_off(skills: Sequence[str], servers: Sequence[str]) -> SettingRemedy:
    values: dict[str, object] = {}
    if skills:
        values["skillOverrides"] = dict.fromkeys(skills, "user-invocable-only")
    if servers:
        values["permissions"] = {"deny": [f"mcp__{server}" for server in servers]}
    note = "The model is then no longer told of these skills and tools. Take out any that you want to keep."
    return SettingRemedy(_WHERE, json.dumps(values, indent=2, ensure_ascii=False), note)


def _users_value(user: Folders, key: str) -> Any:
    return user.settings(projects_folder(user).parent / "settings.json").get(key)


def _expiry(user: Folders) -> Expiry | None:
    if _users_value(user, "cleanupPeriodDays") is not None:
        return None
    remedy = SettingRemedy(_WHERE, json.dumps({"cleanupPeriodDays": _TEN_YEARS}), "It keeps sessions for ten years.")
    return Expiry(list(user.glob(projects_folder(user), "*/*.jsonl")), _USUAL_DAYS, remedy)


REMEDIES = Remedies(_can_turn_off, _turn_off, _expiry, lambda user: _users_value(user, "promptCacheTtl") == "1h")
