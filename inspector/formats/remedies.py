"""The settings by which an agent sends less or keeps more. Each is proved in the agent, in the tests."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from inspector.formats.folders import Folders
from inspector.model.overhead import OverheadKind


class SettingRemedy(NamedTuple):
    """What to add to an agent's settings."""

    where: str
    text: str
    note: str


class Expiry(NamedTuple):
    """The agent deletes each of these files when it has not changed for so many days."""

    files: list[Path]
    days: int
    remedy: SettingRemedy


class Remedies(NamedTuple):
    can_turn_off: Callable[[OverheadKind, str, str], bool]
    """It takes a skill's or server's kind and name, and the label of the row that holds some of its text."""
    turn_off: Callable[[Sequence[str], Sequence[str]], SettingRemedy]
    """It takes the names of skills, and of MCP servers."""
    expiry: Callable[[Folders], Expiry | None]
    """It gives nothing if the user has chosen how long sessions are kept."""
    has_long_cache: Callable[[Folders], bool]
    """It tells whether the user already has `Format.long_cache` set."""
