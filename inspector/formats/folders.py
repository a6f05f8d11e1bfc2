"""Look into the folders that hold sessions. One that cannot be read is noted and passed over."""

import errno
import fnmatch
import json
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from inspector.files.json_values import Record, mapping

T = TypeVar("T")
SYSTEM_SETTINGS = "TRANSCRIPT_INSPECTOR_SYSTEM_SETTINGS"
"""This variable names a folder to read in place of `/etc`. If it is empty, no system-wide settings are read."""
_LARGEST_SETTINGS = 1024 * 1024
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*[}\]])')


class Folders:
    """`Folders` is a cached view of the user's folders, environment variables and settings files, for finding sessions.

    Each folder is listed only once, so seeing later changes needs a new object.
    """

    def __init__(self, environment: Mapping[str, str], home: Path, projects: Sequence[Path] = ()) -> None:
        self.environment, self.home = environment, home
        self.projects = projects
        """An agent may have been started in these folders, which matters for a setting that depends on the project."""
        self.unreadable: dict[Path, OSError] = {}
        self._listed: dict[Path, dict[str, os.DirEntry[str]]] = {}
        self._results: dict[tuple[object, Path], Any] = {}

    @classmethod
    def of_user(cls, projects: Sequence[Path] = ()) -> "Folders":
        return cls(os.environ, Path.home(), projects)

    @property
    def homes(self) -> list[Path]:
        """Return the possible home folders, `HOME` first.

        On Windows that may be set and differ from the user's profile.
        """
        return list(dict.fromkeys((self.variable("HOME") or self.home, self.home)))

    def variable(self, name: str) -> Path | None:
        """Return the folder that an environment variable names, or None if it is not set."""
        return self.expanded(self.environment.get(name, ""))

    def expanded(self, text: str) -> Path | None:
        """Return the path in a variable or a setting, with `~` expanded, or None if it is empty. It may be relative."""
        if not (text := text.strip()) or "\0" in text:
            return None
        return self.home.joinpath(*re.split(r"[/\\]+", text)[1:]) if re.match(r"~(?:[/\\]|$)", text) else Path(text)

    def in_project(self, text: str, project: Path | None) -> Path | None:
        """Return the path in a setting, taking a relative one to be inside the project.

        Without a project that gives None.
        """
        path = self.expanded(text)
        if path is None or path.is_absolute():
            return path
        return project / path if project else None

    def system_folders(self, name: str, on_mac: str, on_windows: tuple[str, str] | None = None) -> list[Path]:
        """Return the folder in which an administrator puts an agent's settings, or no folder if none is to be read.

        `name` is its name in `/etc`, and `on_mac` its name in Application Support, if it is there. `on_windows` is a
        variable and a name inside that. A home folder that is not the account's own stands for another computer's, so
        this computer's settings do not apply to it.
        """
        if SYSTEM_SETTINGS in self.environment:
            return [root / name] if (root := self.variable(SYSTEM_SETTINGS)) else []
        if sys.platform == "win32":
            variable, name = on_windows or ("ProgramData", name)
            return [root / name] if (root := self.variable(variable)) else []
        if Path(os.path.realpath(self.home)) != _accounts_home():
            return []
        is_on_mac = sys.platform == "darwin" and on_mac
        return [Path("/Library/Application Support", on_mac) if is_on_mac else Path("/etc", name)]

    def settings(self, path: Path, is_strict: bool = False) -> Record:
        """Parse a settings file of TOML or JSON. Unless `is_strict`, the JSON may have comments or trailing commas.

        An absent or damaged one gives {}.
        """
        with suppress(OSError, ValueError, RecursionError):
            # A file of the kernel's claims to be empty, and reading it may never end.
            if path.is_file() and 0 < path.stat().st_size <= _LARGEST_SETTINGS:
                text = path.read_text("utf-8-sig")
                if path.suffix == ".toml":
                    return tomllib.loads(text)
                for extra in () if is_strict else (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
                    text = extra.sub(lambda match: match[1] or "", text)
                return mapping(json.loads(text))
        return {}

    def glob(self, folder: Path, pattern: str) -> Iterator[Path]:
        """Yield the paths that match a pattern, like `Path.glob`, but note each unreadable folder and carry on."""
        part, _, rest = pattern.partition("/")
        if part == "**":
            yield from self.glob(folder, rest)
            for name in self.subfolders(folder):
                yield from self.glob(folder / name, pattern)
        elif rest and not any(sign in part for sign in "*?["):
            yield from self.glob(folder / part, rest)
        else:
            for name in fnmatch.filter(self.entries(folder), part):
                yield from self.glob(folder / name, rest) if rest else (folder / name,)

    def subfolders(self, folder: Path) -> list[str]:
        """Return the names of a folder's subfolders. Symbolic links are left out, as they could form a cycle."""
        return [name for name, entry in self.entries(folder).items() if entry.is_dir(follow_symlinks=False)]

    def entries(self, folder: Path) -> dict[str, os.DirEntry[str]]:
        if folder not in self._listed:
            self._listed[folder] = {}
            try:
                with os.scandir(folder) as found:
                    self._listed[folder] = dict(sorted((entry.name, entry) for entry in found))
            except OSError as error:
                self.note(folder, error)
        return self._listed[folder]

    def looked_into(self) -> dict[Path, list[str]]:
        """Return each folder that was listed so far, with the names in it. A folder that does not exist has none."""
        return {folder: list(entries) for folder, entries in self._listed.items()}

    def note(self, path: Path, error: OSError) -> None:
        """Remember why a path cannot be read, unless it is simply not there."""
        if not isinstance(error, FileNotFoundError | NotADirectoryError) and error.errno != errno.ENAMETOOLONG:
            # The fault may be that of a folder on the way, which is then named once for all below it.
            reachable = next((each for each in (path, *path.parents) if os.path.lexists(each)), path)
            self.unreadable.setdefault(reachable, error)

    def once(self, work: Callable[["Folders", Path], T], folder: Path) -> T:
        """Return `work(self, folder)`, cached so that all the sessions in a folder share one result."""
        if (work, folder) not in self._results:
            self._results[work, folder] = work(self, folder)
        result: T = self._results[work, folder]
        return result


@cache
def _accounts_home() -> Path | None:
    """Return the home folder that the system has on record for the user, whatever `HOME` says."""
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            return Path(os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir))
    return None
