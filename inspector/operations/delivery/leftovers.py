"""Our folders of cut text whose session is gone. Several agents leave them behind when a session is deleted."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inspector.document.library import session_files
from inspector.formats.registry import sessions_in
from inspector.model.errors import SaveError
from inspector.storage import read_json, state_folder, write_json

MARK = ".transcript-inspector"
"""This file is in each folder of ours. It names the folder's session, and any older folders that this still needs."""
_OUR_FILE = re.compile(rf"\d+\.txt|{re.escape(MARK)}")


class Leftover(NamedTuple):
    folder: Path
    size: int
    """The bytes of our files in it."""


def remember(folder: Path) -> None:
    """Note a new folder, so that it can be found again. A save does not fail for want of that note."""
    with suppress(OSError):
        write_json(_notes_folder() / f"{_digest(folder)}.json", {"version": 1, "folder": str(folder)})


def leftovers() -> list[Leftover]:
    """The folders whose copy is neither where it was saved nor among any agent's sessions, as an archived one is.

    A folder stays for as long as a later copy that still names it does.
    """
    folders = [Path(name) for note in sorted(_notes_folder().glob("*.json")) if (name := read_json(note).get("folder"))]
    marks = {folder: read_json(folder / MARK) for folder in folders if not folder.is_symlink()}
    moved = {folder: mark for folder, mark in marks.items() if mark.get("id") and not Path(mark["path"]).exists()}
    names = list(_names_of_sessions()) if moved else []
    gone = [folder for folder, mark in moved.items() if not any(mark["id"] in name for name in names)]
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
            raise SaveError(f"Cannot remove {folder}: {(error.strerror or str(error)).lower()}.") from error


def _names_of_sessions() -> Iterator[str]:
    """A session's id is in its path, unless the session is one of many in a database."""
    for candidate in session_files():
        yield str(candidate.path)
        yield from (listing.address.session or "" for listing in sessions_in(candidate.path))


def _our_files(folder: Path) -> list[Path]:
    """The mark comes last, so that a removal that was interrupted can be finished."""
    return sorted(
        (path for path in folder.iterdir() if _OUR_FILE.fullmatch(path.name) and path.is_file()), reverse=True
    )


def _notes_folder() -> Path:
    return state_folder() / "cut-folders"


def _digest(folder: Path) -> str:
    return hashlib.sha256(ascii(str(folder)).encode()).hexdigest()[:32]
