"""Notice which session files are written to, at a cost that does not grow with their number.

The files are asked rather than the system's notifications, which need a descriptor for each file on some systems and
say nothing on network drives.
"""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, cycle, islice
from pathlib import Path

from inspector.document.library import users_folders
from inspector.formats.discovery import CandidateFile, candidates

ACTIVE_SECONDS = 15 * 60
"""A file that was written to this lately counts as active. An agent that waits for its user writes nothing."""
_NEWEST, _TURN = 40, 700
"""Each look takes in so many of the newest files, and then so many of the other paths in turn."""
_PASSING = ("-wal", "-shm", "-journal", ".tmp", ".lock")
_DATABASES = (".db", ".sqlite")
_Stamp = tuple[float, int] | None


class Watch:
    """The session files in the usual folders and these places, as they were at the last `look`."""

    def __init__(self, places: Sequence[Path]) -> None:
        self.places = places
        self._stamps: dict[str, _Stamp] = {}
        """Every path that is watched, as it was last seen."""
        self._owners: dict[str, CandidateFile] = {}
        """The session's file that each watched file belongs to."""
        self._names: dict[str, set[str]] = {}
        """What each watched folder holds."""
        self._active: dict[Path, CandidateFile] = {}
        self._often: dict[str, None] = {}
        """The paths that every look takes in."""
        self._discover()

    def active(self) -> list[CandidateFile]:
        """The files that were lately written to, or whose subagents were."""
        since = time.time() - ACTIVE_SECONDS
        self._active = {path: file for path, file in self._active.items() if _last_written(file) >= since}
        return list(self._active.values())

    def look(self) -> None:
        for path in chain(self._often, islice(self._in_turn, min(_TURN, len(self._stamps)))):
            if (stamp := _stamp(path)) == self._stamps[path]:
                continue
            self._stamps[path] = stamp
            if path in self._names and _names_in(path) == self._names[path]:
                continue
            if path not in self._owners:
                self._discover()
                return
            self._note(self._owners[path])

    def _discover(self) -> None:
        folders = users_folders(self.places)
        files = [file for file in candidates(folders, self.places) if not file.fault]
        self._stamps, self._owners, self._names, self._active, self._often = {}, {}, {}, {}, {}
        since = time.time() - ACTIVE_SECONDS
        for at, file in enumerate(files):
            is_database = file.path.suffix.lower() in _DATABASES
            # A database is written beside its own file.
            stamps: dict[str, _Stamp] = {f"{file.path}-wal": None} if is_database else {}
            stamps[str(file.path)] = file.modified, file.size
            if _last_written(file) >= since:
                self._active[file.path] = file
                stamps |= {
                    str(each.path): (each.modified, each.size) for each in file.subagents if each.modified >= since
                }
            self._stamps |= stamps
            self._owners |= dict.fromkeys(stamps, file)
            if at < _NEWEST or is_database:
                self._often |= dict.fromkeys(stamps)
        self._watch_folders(folders.looked_into(), since)
        self._in_turn = cycle(list(self._stamps))

    def _watch_folders(self, listed: dict[Path, list[str]], since: float) -> None:
        """A new session shows as a new name in a folder. An agent's own folder may not be there yet."""
        filled = {folder for folder, names in listed.items() if names}
        for folder, names in listed.items():
            stamp = _stamp(str(folder))
            if str(folder) in self._owners or (stamp is None and not filled.isdisjoint(folder.parents)):
                continue
            # It may have changed since it was listed, so the next look compares its names.
            self._stamps[str(folder)], self._names[str(folder)] = None, _lasting(names)
            if stamp and stamp[0] >= since:
                self._watch_empty_files(folder)

    def _watch_empty_files(self, folder: Path) -> None:
        """An empty file is no session yet, but its agent may be about to write."""
        for path in (str(folder / name) for name in self._names[str(folder)] if name.endswith((".jsonl", ".json"))):
            if path not in self._stamps and _stamp(path) is None:
                self._stamps[path] = None

    def _note(self, file: CandidateFile) -> None:
        if (own := _stamp(str(file.path))) is None:
            self._active.pop(file.path, None)
            return
        modified = max(own[0], (_stamp(f"{file.path}-wal") or own)[0])
        subagents = tuple(
            each._replace(modified=stamp[0]) if (stamp := self._stamps.get(str(each.path))) else each
            for each in file.subagents
        )
        self._active[file.path] = file._replace(modified=modified, size=own[1], subagents=subagents)
        self._often = {**self._often, str(file.path): None}


def _last_written(file: CandidateFile) -> float:
    return max(each.modified for each in (file, *file.subagents))


def _stamp(path: str) -> _Stamp:
    """None for a path that is not there, or an empty file."""
    try:
        status = os.stat(path)  # noqa: PTH116 - making a Path would take longer than asking
    except OSError:
        return None
    return (status.st_mtime, status.st_size) if status.st_size or stat.S_ISDIR(status.st_mode) else None


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        return _lasting(os.listdir(folder))  # noqa: PTH208
    return set()


def _lasting(names: Sequence[str]) -> set[str]:
    """The names less those that come and go, as when we read a database ourselves."""
    return {name for name in names if not name.endswith(_PASSING)}
