"""This module describes how an agent's settings files override one another, and the threshold that they come to.

An agent reads the user's file, the files of the project, and those that an administrator has put on the computer.
"""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from inspector.files.json_values import Record, mapping
from inspector.formats.folders import Folders
from inspector.formats.projects import project_on_disk
from inspector.model.session import Session
from inspector.text.wording import one_line

T = TypeVar("T")


class SettingsFile(NamedTuple):
    """A `SettingsFile` holds the values in one of an agent's settings files."""

    path: Path
    values: Record
    overrides_users: bool

    @property
    def overriding(self) -> str:
        """Return the file's path, fit to be shown, if it overrides the user's own file, or else an empty text."""
        return one_line(str(self.path), 300) if self.overrides_users else ""

    def at(self, *keys: str) -> Any:
        """Return the value under these keys, each inside the one before, or None if there is none."""
        value: Any = self.values
        for key in keys:
            value = mapping(value).get(key)
        return value


class Layers:
    """`Layers` holds the settings files that apply in one project, each overriding those before it.

    It notes which files supply the values that are looked up, as a new setting must go in the highest of those.
    """

    def __init__(self, parse: Callable[[Path], Record], users: Sequence[Path], overriding: Sequence[Path] = ()) -> None:
        """Parse the files up to the user's own, and then those that override it. Both lists are in rising order."""
        # In the home folder, the project's file is the user's own, so it is read once.
        files = (SettingsFile(path, parse(path), path not in users) for path in dict.fromkeys((*users, *overriding)))
        self.files = [file for file in files if file.values]
        self._highest_used = -1

    def first(self, pick: Callable[[SettingsFile], T | None]) -> T | None:
        """Return what `pick` finds in the highest file in which it finds anything."""
        for at, file in reversed(list(enumerate(self.files))):
            if (value := pick(file)) is not None:
                self._highest_used = max(self._highest_used, at)
                return value
        return None

    def value(self, *keys: str) -> Any:
        return self.first(lambda file: file.at(*keys))

    def peek(self, *keys: str) -> Any:
        """Return a value as `value` does, for a key that is not in a new setting's way. Its file is not noted."""
        return next((value for file in reversed(self.files) if (value := file.at(*keys)) is not None), None)

    def is_off(self, *keys: str) -> bool:
        """Return whether a switch is set to false. Only then is its file noted."""
        return self.peek(*keys) is False and self.value(*keys) is False

    @property
    def overriding(self) -> str:
        """Return the highest file that has supplied a value so far, if that overrides the user's own file."""
        return self.files[self._highest_used].overriding if self._highest_used >= 0 else ""


class UsersSetting(NamedTuple):
    """A `UsersSetting` is the threshold that is configured in an agent, either in tokens or as a share."""

    tokens: int | None = None
    share: float | None = None
    is_exact: bool = False
    """If this is true, `tokens` holds even where the agent's default would come first."""
    is_off: bool = False
    """If this is true, the agent never compacts by itself."""
    file: str = ""
    """A new threshold must go in this file, which overrides the user's own. If it is empty, the user's own will do."""


class SettingsScheme(NamedTuple):
    """A `SettingsScheme` says which settings files an agent reads, and how they set its threshold."""

    layers: Callable[[Folders, Path | None], Layers]
    """This reads the files that apply in a project's folder, or outside any project."""
    threshold: Callable[[Layers, Session, int], UsersSetting | None]
    """This returns the threshold that the files give a session with a window of that size, or None for the default."""
    keys: tuple[str, ...]
    """The threshold depends only on these outermost keys."""

    def in_project(self, folders: Folders, project: str) -> Layers:
        return self.layers(folders, project_on_disk(project))

    def threshold_of(self, session: Session, window: int) -> UsersSetting | None:
        layers = self.in_project(Folders.of_user(), session.project)
        found = self.threshold(layers, session, window)
        return found and found._replace(file=layers.overriding)

    def stamp(self, folders: Folders, project: str) -> str:
        """Return a text that changes whenever a project's threshold may have. It is a digest, as settings hold keys."""
        files = self.in_project(folders, project).files
        held = [(file.overriding, key, file.values[key]) for file in files for key in self.keys if key in file.values]
        return hashlib.sha256(ascii(held).encode()).hexdigest()[:32] if held else ""


def nearest_rule(rules: Mapping[str, T], folder: Path) -> T | None:
    """Return the rule for a folder, or else for the nearest folder above it that has one. The keys are paths."""
    by_path = {Path(path): rule for path, rule in rules.items()}
    places = (Path(os.path.realpath(folder)), folder)
    return next((by_path[each] for place in places for each in (place, *place.parents) if each in by_path), None)
