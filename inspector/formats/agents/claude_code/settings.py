"""This module reads the threshold in Claude Code's settings, and words the setting for another."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from inspector.files.json_values import as_count, mapping
from inspector.formats.agents.claude_code.folders import projects_folder
from inspector.formats.agents.claude_code.window import PERCENT, REPLY_ROOM, RESERVE, SMALLEST_WINDOW, compacting_at
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, WantedThreshold
from inspector.formats.projects import checkout_of
from inspector.formats.settings import Layers, SettingsFile, SettingsScheme, UsersSetting
from inspector.model.providers import claude_of, is_claude, is_claude_from
from inspector.model.session import Session
from inspector.text.numbers import format_tokens
from inspector.tokens.windows import LARGE_CLAUDE_WINDOW, SMALL_CLAUDE_WINDOW

USERS_FILE = "~/.claude/settings.json"
_WINDOW, _BY_MODEL, _ENABLED = "autoCompactWindow", "modelSettings", "autoCompactEnabled"
_WINDOW_VARIABLE, _OFF_VARIABLES = "CLAUDE_CODE_AUTO_COMPACT_WINDOW", ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")


def _layers(folders: Folders, project: Path | None) -> Layers:
    overriding = []
    if project:
        local = (folder / ".claude/settings.local.json" for folder in (project, checkout_of(project)) if folder)
        overriding += [project / ".claude/settings.json", *local]
    for folder in folders.system_folders("claude-code", "ClaudeCode", ("ProgramFiles", "ClaudeCode")):
        overriding += [folder / "managed-settings.json", *folders.glob(folder, "managed-settings.d/[!.]*.json")]
    parse = partial(folders.settings, is_strict=True)
    return Layers(parse, [projects_folder(folders).parent / "settings.json"], overriding)


def _threshold(layers: Layers, session: Session, window: int) -> UsersSetting | None:
    size = as_count(layers.value("env", _WINDOW_VARIABLE)) or layers.first(partial(_window_in, session.model))
    percent = _percent(layers.value("env", PERCENT))
    if _switches_to_turn_on(layers):
        return UsersSetting(is_off=True)
    # The models before 4.6 ignore the percentage unless a window is set too.
    if not size and not (percent and is_claude_from(session.model, 4, 6)):
        return None
    room = _room(session, window)
    size = min(max(size or room, SMALLEST_WINDOW), room)
    return UsersSetting(tokens=min(size - RESERVE, round((percent or 100) / 100 * (size - REPLY_ROOM))))


def _window_in(model: str, file: SettingsFile) -> int | None:
    """Return the window that one file sets for a model: 0 if it asks for the default, and None if it sets none.

    The agent's `/autocompact` command saves a window for one model, which beats the general one of the same file.
    """
    claude = claude_of(model)
    names = (name for name in mapping(file.at(_BY_MODEL)) if name == model or (claude and claude_of(name) == claude))
    own = [file.at(_BY_MODEL, name, _WINDOW) for name in names]
    sizes = (size for size in (*own, file.at(_WINDOW)) if isinstance(size, int))
    return 0 if "auto" in own else next((n for n in sizes if SMALLEST_WINDOW <= n <= LARGE_CLAUDE_WINDOW), None)


def _percent(value: object) -> float | None:
    with suppress(ValueError):
        return percent if 1 <= (percent := float(str(value))) <= 100 else None
    return None


def _room(session: Session, window: int) -> int:
    """Return the largest window that a setting can give. The CLI treats another maker's model as a small Claude."""
    return max(window if is_claude(session.model) else 0, SMALL_CLAUDE_WINDOW)


def _switches_to_turn_on(layers: Layers) -> dict[str, Any]:
    """Return the settings that would turn automatic compaction on again, which are none if it is on."""
    off = [name for name in _OFF_VARIABLES if str(layers.value("env", name)).lower() in ("1", "true", "yes", "on")]
    switches = {_ENABLED: layers.is_off(_ENABLED), "env": dict.fromkeys(off, "0")}
    return {key: value for key, value in switches.items() if value}


def setting_for(wanted: WantedThreshold) -> AgentSetting:
    """Return the setting for a threshold, which also replaces each present setting that would beat it."""
    threshold = min(wanted.threshold, _room(wanted.session, wanted.window) - RESERVE)
    size, variables = compacting_at(threshold)
    layers = SETTINGS.in_project(Folders.of_user(), wanted.session.project)
    values = {_WINDOW: size, **_switches_to_turn_on(layers)}
    neutral = {_WINDOW_VARIABLE: str(size), PERCENT: "100"}
    in_the_way = {name: value for name, value in neutral.items() if layers.value("env", name)}
    values["env"] = values.get("env", {}) | in_the_way | variables
    files = [file for file in layers.files if file.overriding == wanted.file]
    models = (name for file in files for name in mapping(file.at(_BY_MODEL)) if file.at(_BY_MODEL, name, _WINDOW))
    values[_BY_MODEL] = {name: {_WINDOW: size} for name in models}
    small = SMALL_CLAUDE_WINDOW - RESERVE
    note = f"It compacts at {format_tokens(threshold)} with every model"
    note += f" that has room; those with a 200k window stay at {format_tokens(small)}." if threshold > small else "."
    if threshold < wanted.threshold:
        note += " Claude Code will not wait any longer."
    text = json.dumps({key: value for key, value in values.items() if value})
    return AgentSetting("Claude Code", wanted.file or USERS_FILE, text, note, threshold)


SETTINGS = SettingsScheme(_layers, _threshold, (_WINDOW, _BY_MODEL, _ENABLED, "env"))
