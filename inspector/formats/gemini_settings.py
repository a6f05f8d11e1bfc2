"""This module reads the settings of Gemini CLI and of Qwen Code, which descends from it and arranges them alike."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.formats.folders import Folders
from inspector.formats.settings import Layers, SettingsScheme, UsersSetting, nearest_rule
from inspector.model.session import Session


class GeminiLike(NamedTuple):
    """A `GeminiLike` holds the names in which one of these two agents differs from the other."""

    home: Callable[[Folders], Path]
    project_folder: str
    system_folder: str
    system_folder_on_mac: str
    variable_prefix: str
    asks_for_trust: bool
    """If this is true, by default the agent ignores the settings of a project that the user has not trusted."""
    threshold_keys: tuple[str, str]

    def settings(self) -> SettingsScheme:
        return SettingsScheme(self._layers, self._threshold, self.threshold_keys[:1])

    def _layers(self, folders: Folders, project: Path | None) -> Layers:
        system = folders.system_folders(self.system_folder, self.system_folder_on_mac)
        moved, moved_defaults = (
            folders.variable(f"{self.variable_prefix}_SYSTEM_{name}_PATH") for name in ("SETTINGS", "DEFAULTS")
        )
        managed = [moved] if moved else [folder / "settings.json" for folder in system]
        defaults = [moved_defaults] if moved_defaults else [path.parent / "system-defaults.json" for path in managed]
        users = [*defaults, self.home(folders) / "settings.json"]
        layers = Layers(folders.settings, users, managed)
        if project and self._trusts(folders, layers, project):
            return Layers(folders.settings, users, [project / self.project_folder / "settings.json", *managed])
        return layers

    def _trusts(self, folders: Folders, layers: Layers, project: Path) -> bool:
        asks = layers.peek("security", "folderTrust", "enabled")
        if not (self.asks_for_trust if asks is None else asks):
            return True
        rules = folders.settings(self.home(folders) / "trustedFolders.json").items()
        trusted = {
            str(Path(path).parent) if rule == "TRUST_PARENT" else path: rule in ("TRUST_FOLDER", "TRUST_PARENT")
            for path, rule in rules
        }
        return bool(nearest_rule(trusted, project))

    def _threshold(self, layers: Layers, session: Session, window: int) -> UsersSetting | None:
        share = layers.value(*self.threshold_keys)
        return UsersSetting(share=share) if type(share) in (int, float) and 0 < share <= 1 else None
