"""This module finds the presets: the policies that come with the application, and those that the user saved."""

from functools import cache
from pathlib import Path

from inspector.formats.registry import preset_files
from inspector.model.errors import InspectorError
from inspector.replay.policy import Policy
from inspector.replay.policy_file import read_policy
from inspector.storage import config_folder, resource

DEFAULT = "default"


def preset_names() -> list[str]:
    """Return the names of the bundled presets, with the default one first."""
    return sorted(_bundled_files(), key=lambda name: (name != DEFAULT, name))


def preset(name: str) -> Policy:
    """Return the policy with this name: a bundled preset, one that the user saved, or the TOML file at this path."""
    key = name.strip().lower().replace(" ", "-")
    if key in preset_names():
        return _bundled(key)
    own = {path.stem: path for path in own_policy_files()}
    if name in own or name.lower().endswith(".toml"):
        return read_policy(own.get(name, Path(name)))
    known = ", ".join([*preset_names(), *own])
    raise InspectorError(f"There is no preset named {name!r}; choose one of {known}, or give a .toml file.")


def own_policy_folder() -> Path:
    return config_folder() / "policies"


def own_policy_files() -> list[Path]:
    return sorted(own_policy_folder().glob("*.[tT][oO][mM][lL]"))


@cache
def _bundled_files() -> dict[str, Path]:
    return {DEFAULT: resource("presets") / f"{DEFAULT}.toml", **preset_files()}


@cache
def _bundled(name: str) -> Policy:
    return read_policy(_bundled_files()[name])
