"""This module describes the agent settings that we recommend for sending fewer tokens or keeping sessions longer.

The tests prove each setting in the real agent.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from inspector.formats.folders import Folders
from inspector.model.overhead import OverheadKind


class SettingRemedy(NamedTuple):
    """A `SettingRemedy` is text to add to an agent's settings, with where it goes and a note for the user."""

    where: str
    text: str
    note: str


class Expiry(NamedTuple):
    """An `Expiry` lists the files that an agent deletes after `days` without a change, and how to stop that."""

    files: list[Path]
    days: int
    remedy: SettingRemedy


class Remedies(NamedTuple):
    """`Remedies` holds the functions that find which of one agent's settings are worth changing."""

    can_turn_off: Callable[[OverheadKind, str, str], bool]
    """This returns whether a setting can turn off a skill or MCP server.

    It takes that item's kind and name, and the label of the row that holds some of its text.
    """
    turn_off: Callable[[Sequence[str], Sequence[str]], SettingRemedy]
    """This returns the setting that turns off the named skills (first argument) and MCP servers (second)."""
    expiry: Callable[[Folders], Expiry | None]
    """This returns which files the agent will delete, or None if the user has chosen how long sessions are kept."""
    can_set_long_cache: Callable[[Folders, str], bool]
    """This returns whether adding `Format.long_cache` to the user's settings would change anything in a project."""
