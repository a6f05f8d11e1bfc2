"""This module reads the threshold in OpenCode's settings, and words the setting for another: a model's input limit.

We do not set `compaction.reserved`, because it applies to every model and can take most of a smaller window.
"""

import json
from pathlib import Path

from inspector.files.json_values import as_count
from inspector.formats.agents.opencode.reader import V1_RESERVE, V1_RESERVE_OF_INPUT, OpenCodeStore
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, WantedThreshold
from inspector.formats.projects import checkout_of, down_to, project_on_disk
from inspector.formats.settings import Layers, SettingsFile, SettingsScheme, UsersSetting
from inspector.model.providers import has_input_limit, is_claude_from
from inspector.model.session import Session
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line

_V2_SHARE, _V2_LEAST_RESERVE = 0.85, 16_000
_NAMES = ("opencode.json", "opencode.jsonc")
_MAKERS = ("anthropic", "openai", "google")


def _layers(folders: Folders, project: Path | None) -> Layers:
    """Read the settings files. Those above the project's checkout are included, though only OpenCode 2 reads them."""
    users = (folders.variable("XDG_CONFIG_HOME") or folders.home / ".config") / "opencode"
    above = down_to(project, None) if project else []
    places = [*above, *(folder / ".opencode" for folder in above), *folders.system_folders("opencode", "opencode")]
    chosen = [path] if (path := folders.variable("OPENCODE_CONFIG")) else []
    overriding = [*chosen, *(place / name for place in places for name in _NAMES)]
    return Layers(folders.settings, [users / name for name in _NAMES], overriding)


def _is_v1(session: Session) -> bool:
    return isinstance(session.store, OpenCodeStore) and session.store.is_v1


def _number(layers: Layers, session: Session, *places: tuple[str, ...]) -> int | None:
    """Return the number at the first of these places that has one. OpenCode 1 knows only the last place."""
    unread = _unread_by_v1(session) if _is_v1(session) else set()

    def in_file(file: SettingsFile) -> int | None:
        numbers = (as_count(file.at(*keys)) for keys in (places[-1:] if _is_v1(session) else places))
        return None if file.path.parent in unread else next((each for each in numbers if each is not None), None)

    return layers.first(in_file)


def _unread_by_v1(session: Session) -> set[Path]:
    """Return the folders above the project's checkout, of which OpenCode 1 reads only `~/.opencode`."""
    top = (project := project_on_disk(session.project)) and checkout_of(project)
    above = {place for folder in (top.parents if top else ()) for place in (folder, folder / ".opencode")}
    return above - {Path.home() / ".opencode"}


def _reserve(layers: Layers, session: Session) -> int | None:
    return _number(layers, session, ("compaction", "buffer"), ("compaction", "reserved"))


def _threshold(layers: Layers, session: Session, window: int) -> UsersSetting | None:
    model, reserve = (session.provider, "models", session.model, "limit"), _reserve(layers, session)
    context, most, reply = (
        _number(layers, session, ("providers", *model, key), ("provider", *model, key))
        for key in ("context", "input", "output")
    )
    if layers.is_off("compaction", "auto"):
        return UsersSetting(is_off=True)
    if not (context or most) and reserve is None:
        return None
    if _is_v1(session):
        most, reply = most or (window if has_input_limit(session.model) else None), min(reply or V1_RESERVE, V1_RESERVE)
        reserve = min(reply, V1_RESERVE_OF_INPUT) if reserve is None else reserve
        threshold = most - reserve if most else (context or window) - reply
    else:
        most = min(context or window, most or context or window)
        threshold = _v2_threshold(most, reserve)
    # A threshold beyond the window shows that our guess of the window is wrong, and not where the context stops.
    return UsersSetting(tokens=max(threshold, 1), is_exact=True) if threshold <= window else None


def _v2_threshold(limit: int, reserve: int | None) -> int:
    if reserve is not None:
        return limit - reserve
    share = round(limit * _V2_SHARE)
    return share if limit < 2 * _V2_LEAST_RESERVE else min(share, limit - _V2_LEAST_RESERVE)


def setting_for(wanted: WantedThreshold) -> AgentSetting | None:
    session = wanted.session
    if not (session.provider and session.model and isinstance(session.store, OpenCodeStore)):
        return None
    # A limit above the provider's own would make the requests overflow.
    window = wanted.window if session.provider in _MAKERS else max(wanted.cautious_window, session.peak_tokens)
    reserve = _reserve(SETTINGS.in_project(Folders.of_user(), session.project), session)
    if not session.store.is_v1:
        usual = max(round(wanted.threshold / _V2_SHARE), wanted.threshold + _V2_LEAST_RESERVE)
        most = min(usual if reserve is None else wanted.threshold + reserve, window)
        key, limit, threshold = "providers", {"input": most}, max(_v2_threshold(most, reserve), 1)
    elif _writes_long_replies(session.model):
        # OpenCode 1 needs all three limits. It never asks for a reply longer than its reserve.
        threshold = min(
            wanted.threshold, window - (V1_RESERVE_OF_INPUT if has_input_limit(session.model) else V1_RESERVE)
        )
        most = threshold + (V1_RESERVE_OF_INPUT if reserve is None else reserve)
        key, limit = "provider", {"context": window, "input": most, "output": V1_RESERVE}
    else:
        return None
    switch = {"compaction": {"auto": True}} if wanted.present.is_off else {}
    text = json.dumps({key: {session.provider: {"models": {session.model: {"limit": limit}}}}, **switch})
    name = one_line(f"{session.provider}/{session.model}", 80)
    note = f"In OpenCode {1 if session.store.is_v1 else 2} it compacts at {format_tokens(threshold)} with {name} only."
    return AgentSetting("OpenCode", wanted.file or "opencode.json", text, note, threshold)


def _writes_long_replies(model: str) -> bool:
    """Return whether the model is known to accept a request for a reply of `V1_RESERVE` tokens."""
    return has_input_limit(model) or is_claude_from(model, 4, 0) or model.startswith(("gemini-2.5", "gemini-3"))


SETTINGS = SettingsScheme(_layers, _threshold, ("provider", "providers", "compaction"))
