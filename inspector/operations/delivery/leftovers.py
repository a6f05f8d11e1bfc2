"""This module finds and removes our folders of cut text whose session no longer exists.

Several agents leave such a folder behind when a session is deleted.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inspector.document.library import session_files
from inspector.files import database
from inspector.files.source import Source
from inspector.formats.discovery import CandidateFile
from inspector.formats.registry import sessions_in
from inspector.model.errors import ReadError, SaveError, cause_of
from inspector.storage import read_json, state_folder, write_json
from inspector.text.for_models import FOLDER_NOTICE

MARK = ".transcript-inspector"
"""This file is in each folder of ours. It names the folder's session, and any older folders that this still needs."""
_OUR_FILE = re.compile(rf"\d+\.txt|{re.escape(MARK)}")
_NOTICE_WORDS = FOLDER_NOTICE.partition(">")[2].partition("{")[0]
"""These words stand before a folder's path in the notice that names it, and no file format escapes them."""
_CLOCK_SLACK_SECONDS = 60


class Leftover(NamedTuple):
    folder: Path
    size: int
    """This is the total size in bytes of our files in the folder."""


def remember(folder: Path) -> None:
    """Record the path of a new folder of cut text, so that `tidy` can find it. A failure to record it is ignored."""
    with suppress(OSError):
        write_json(_notes_folder() / f"{_digest(folder)}.json", {"version": 1, "folder": str(folder)})


def leftovers() -> list[Leftover]:
    """Return the folders of cut text whose session is neither where it was saved nor among any agent's sessions.

    An archived session still counts as existing. A folder also stays for as long as a later copy, or a fork that the
    agent made, still names it.
    """
    folders = [Path(name) for note in sorted(_notes_folder().glob("*.json")) if (name := read_json(note).get("folder"))]
    marks = {folder: read_json(folder / MARK) for folder in folders if not folder.is_symlink()}
    moved = {folder: mark for folder, mark in marks.items() if mark.get("id") and not Path(mark["path"]).exists()}
    names = list(_names_of_sessions()) if moved else []
    gone = [folder for folder, mark in moved.items() if not any(mark["id"] in name for name in names)]
    forked = _named_in_sessions({folder: moved[folder]["id"] for folder in gone})
    gone = [folder for folder in gone if folder not in forked]
    needed = {name for folder, mark in marks.items() if folder not in gone for name in mark.get("needs", ())}
    unused = (folder for folder in gone if str(folder) not in needed)
    return [Leftover(folder, sum(path.stat().st_size for path in _our_files(folder))) for folder in unused]


def remove(chosen: Sequence[Leftover]) -> None:
    """Remove our own files from these folders, and each folder if nothing else is in it."""
    for folder, _ in chosen:
        try:
            for path in _our_files(folder):
                path.unlink()
            (_notes_folder() / f"{_digest(folder)}.json").unlink(missing_ok=True)
            if not any(folder.iterdir()):
                folder.rmdir()
        except OSError as error:
            raise SaveError(f"Cannot remove {folder}: {cause_of(error)}.") from error


def _names_of_sessions() -> Iterator[str]:
    """Yield the texts that hold the ids of existing sessions: each file's path, and each id in a database."""
    for candidate in session_files():
        yield str(candidate.path)
        yield from (listing.address.session or "" for listing in sessions_in(candidate.path))


def _named_in_sessions(ids: Mapping[Path, str]) -> set[Path]:
    """Return the folders to which any session sends its model. `ids` gives the session id in each folder's path.

    Only the sessions that were written since a folder was made are read.
    """
    if not ids:
        return set()
    since = min((folder / MARK).stat().st_mtime for folder in ids) - _CLOCK_SLACK_SECONDS
    recent = (each.path for each in session_files() if not each.fault and _last_written(each) >= since)
    spellings = {folder: (name, json.dumps(name)[1:-1]) for folder, name in ids.items()}
    named: set[Path] = set()
    for path in recent:
        try:
            for text in _texts_with_a_notice(path):
                named.update(folder for folder in ids if any(name in text for name in spellings[folder]))
        except (OSError, ReadError) as error:
            raise ReadError(f"Cannot tell whether {path} still needs a folder of cut text: {error}.") from error
    return named


def _last_written(candidate: CandidateFile) -> float:
    """Return when a session file last changed. A database's newest changes are in its write-ahead log."""
    with suppress(OSError):
        return max(candidate.modified, Path(f"{candidate.path}-wal").stat().st_mtime)
    return candidate.modified


def _texts_with_a_notice(path: Path) -> Iterator[str]:
    """Yield each line of a session file, or each value in a database, that names a folder of cut text."""
    source = Source(path)
    if source.is_database:
        with database.reading(path) as connection:
            for table, column in database.quoted_columns(connection):
                query = f"SELECT CAST({column} AS TEXT) FROM {table} WHERE instr({column}, ?)"
                yield from (text for (text,) in connection.execute(query, [_NOTICE_WORDS]))
    else:
        yield from (line.decode("utf-8", "replace") for line, _, _ in source.lines() if _NOTICE_WORDS.encode() in line)


def _our_files(folder: Path) -> list[Path]:
    """Return the files that we wrote in a folder of cut text.

    The `MARK` file comes last, so that a removal that was interrupted can be finished.
    """
    return sorted(
        (path for path in folder.iterdir() if _OUR_FILE.fullmatch(path.name) and path.is_file()), reverse=True
    )


def _notes_folder() -> Path:
    return state_folder() / "cut-folders"


def _digest(folder: Path) -> str:
    return hashlib.sha256(ascii(str(folder)).encode()).hexdigest()[:32]
