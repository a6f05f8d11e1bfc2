"""This module reads the threshold in Codex's settings, and words the setting for another."""

from pathlib import Path

from inspector.files.json_values import mapping
from inspector.formats.agents.codex.folders import home_folder
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, WantedThreshold
from inspector.formats.projects import checkout_of, down_to, repository_of_worktree
from inspector.formats.settings import Layers, SettingsScheme, UsersSetting
from inspector.model.session import Session
from inspector.text.numbers import format_tokens

_LIMIT = "model_auto_compact_token_limit"


def _layers(folders: Folders, project: Path | None) -> Layers:
    system = folders.system_folders("codex", "", ("ProgramData", "OpenAI/Codex"))
    users = [*(folder / "config.toml" for folder in system), home_folder(folders) / "config.toml"]
    trusted = _trusted_folders(project, Layers(folders.settings, users)) if project else []
    overriding = [
        *(each / ".codex/config.toml" for each in trusted),
        *(each / "managed_config.toml" for each in system),
    ]
    return Layers(folders.settings, users, overriding)


def _trusted_folders(project: Path, users: Layers) -> list[Path]:
    """Return the folders whose settings Codex loads: the trusted ones from the top of the checkout to the project.

    A folder for which the user has made no choice goes by its checkout, and a worktree by its repository.
    """
    choices = (each for file in users.files for each in mapping(file.at("projects")).items())
    levels = {Path(path): mapping(choice).get("trust_level") for path, choice in choices}
    top = checkout_of(project) or project
    inherited = levels.get(top) or levels.get(Path(repository_of_worktree(top) or top))
    return [folder for folder in down_to(project, top) if (levels.get(folder) or inherited) == "trusted"]


def _threshold(layers: Layers, session: Session, window: int) -> UsersSetting | None:
    limit = layers.value(_LIMIT)
    return UsersSetting(tokens=min(limit, window)) if isinstance(limit, int) and limit > 1 else None


def setting_for(wanted: WantedThreshold) -> AgentSetting:
    threshold = min(wanted.threshold, wanted.usual_threshold)
    note = (
        f"It compacts at {format_tokens(threshold)} with every model, or at 90% of a window that is too small for that."
    )
    where = f"{wanted.file or '~/.codex/config.toml'}, above the first [section]"
    return AgentSetting("Codex", where, f"{_LIMIT} = {threshold}", note, threshold)


SETTINGS = SettingsScheme(_layers, _threshold, (_LIMIT,))
