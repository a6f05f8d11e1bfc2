"""This module gives Claude Code's settings for leaving out skills and servers, and for keeping old sessions."""

import json
from collections.abc import Sequence

from inspector.formats.agents.claude_code.folders import projects_folder
from inspector.formats.agents.claude_code.settings import SETTINGS, USERS_FILE
from inspector.formats.folders import Folders
from inspector.formats.remedies import Expiry, Remedies, SettingRemedy
from inspector.model.overhead import OverheadKind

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
    return SettingRemedy(USERS_FILE, json.dumps(values, indent=2, ensure_ascii=False), note)


def _can_set_long_cache(user: Folders, project: str) -> bool:
    layers = SETTINGS.in_project(user, project)
    return layers.value("promptCacheTtl") != "1h" and not layers.overriding


def _expiry(user: Folders) -> Expiry | None:
    # A project's own limit is no protection, as the agent deletes every project's sessions wherever it starts.
    if SETTINGS.layers(user, None).value("cleanupPeriodDays") is not None:
        return None
    remedy = SettingRemedy(
        USERS_FILE, json.dumps({"cleanupPeriodDays": _TEN_YEARS}), "It keeps sessions for ten years."
    )
    return Expiry(list(user.glob(projects_folder(user), "*/*.jsonl")), _USUAL_DAYS, remedy)


REMEDIES = Remedies(_can_turn_off, _turn_off, _expiry, _can_set_long_cache)
