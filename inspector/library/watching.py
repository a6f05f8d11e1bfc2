"""This module notices which session files are being written to, at a cost that does not grow with their number.

It polls the files, because the system's notifications need a descriptor for each file on some systems, and do not work
on network drives.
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
"""A file counts as active for this long after a write, as an agent that waits for its user writes nothing."""
_NEWEST, _TURN = 40, 700
"""Each poll checks the `_NEWEST` newest files, and then the next `_TURN` of all the paths, in rotation."""
_PASSING = ("-wal", "-shm", "-journal", ".tmp", ".lock")
_DATABASES = (".db", ".sqlite")
_Stamp = tuple[float, int] | None


class Watch:
    """A `Watch` polls the session files in the agents' usual folders and in `places`, each time `look` is called."""

    def __init__(self, places: Sequence[Path]) -> None:
        self.places = places
        self._stamps: dict[str, _Stamp] = {}
        """`_stamps` has the modification time and size of every watched path, as last seen."""
        self._owners: dict[str, CandidateFile] = {}
        """`_owners` maps each watched file to the main file of the session that it belongs to."""
        self._names: dict[str, set[str]] = {}
        """`_names` lists the entries of each watched folder."""
        self._active: dict[Path, CandidateFile] = {}
        self._often: dict[str, None] = {}
        """`_often` is the ordered set of the paths that every poll checks."""
        self._discover()

    def active(self) -> list[CandidateFile]:
        """Return the session files that were recently written to, or whose subagents' files were."""
        since = time.time() - ACTIVE_SECONDS
        self._active = {path: file for path, file in self._active.items() if _last_written(file) >= since}
        return list(self._active.values())

    def look(self) -> None:
        """Poll the next batch of paths for changes, and search the folders again if a new file has appeared."""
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
            # SQLite writes to a log file beside the database, so that file is watched too.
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
        """Watch these folders for new entries, which may be new sessions.

        A folder that does not exist yet is watched too, as an agent may create it later.
        """
        filled = {folder for folder, names in listed.items() if names}
        for folder, names in listed.items():
            stamp = _stamp(str(folder))
            if str(folder) in self._owners or (stamp is None and not filled.isdisjoint(folder.parents)):
                continue
            # The folder may have changed since it was listed, so the next poll compares its entries.
            self._stamps[str(folder)], self._names[str(folder)] = None, _lasting(names)
            if stamp and stamp[0] >= since:
                self._watch_empty_files(folder)

    def _watch_empty_files(self, folder: Path) -> None:
        """Watch a folder's empty JSON files, which are not sessions yet, but which an agent may be about to write."""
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
    """Return a path's modification time and size, or None if it does not exist or is an empty file."""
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
    """Return the names without those of temporary files, which also appear when we read a database ourselves."""
    return {name for name in names if not name.endswith(_PASSING)}
