"""This module reads the threshold in pi's settings."""

from pathlib import Path

from inspector.files.json_values import as_count
from inspector.formats.agents.pi.folders import home_of
from inspector.formats.agents.pi.window import listed_window
from inspector.formats.folders import Folders
from inspector.formats.settings import Layers, SettingsScheme, UsersSetting, nearest_rule
from inspector.model.session import Session

_RESERVE = "reserveTokens"


def _layers(folders: Folders, project: Path | None) -> Layers:
    users = home_of(folders) / "settings.json"
    overriding = [project / ".pi/settings.json"] if project and _trusts(folders, project, users) else []
    return Layers(folders.settings, [users], overriding)


def _trusts(folders: Folders, project: Path, users: Path) -> bool:
    choices = folders.settings(users.with_name("trust.json")).items()
    choice = nearest_rule({path: each for path, each in choices if isinstance(each, bool)}, project)
    return folders.settings(users).get("defaultProjectTrust") == "always" if choice is None else choice


def _threshold(layers: Layers, session: Session, window: int) -> UsersSetting | None:
    """Return the threshold that the reserve leaves, or None if the window from which pi takes it is not known."""
    reserve = as_count(layers.value("compaction", "modelOverrides", f"{session.provider}/{session.model}", _RESERVE))
    if reserve is None:
        # A model's own reserve beats the general one of any file, so that file need not take a new setting.
        reserve = as_count(layers.peek("compaction", _RESERVE))
    if layers.is_off("compaction", "enabled"):
        return UsersSetting(is_off=True)
    listed = listed_window(session.provider, session.model)
    return UsersSetting(tokens=max(listed - reserve, 1), is_exact=True) if listed and reserve is not None else None


SETTINGS = SettingsScheme(_layers, _threshold, ("compaction",))
