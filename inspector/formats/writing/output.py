"""This module defines `Output`, which every writer returns, and helpers that write JSON and JSON-lines files."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspector.files import records
from inspector.files.records import DamagedRecordError
from inspector.formats.writing.resuming import Resume
from inspector.model.errors import SaveError


class Output(NamedTuple):
    """An `Output` describes a new session file that is ready to be written, and how to resume it."""

    name: str
    """This is the file name that the agent expects."""
    write: Callable[[Path], None]
    """This writes the session to an empty temporary file at the given path."""
    resume: Callable[[Path], Resume | None] = lambda path: None
    """This returns the command that resumes the session saved at the given path, or None if there is none."""
    session: str | None = None
    """This is the session's id in the new file, if the file holds several sessions."""
    advice: str = "To carry on from it, give it to your agent or program in place of the original."
    """This tells the user how to use the copy when there is no resume command."""
    folder: str = ""
    """This names a new folder to hold the file, for an agent that gives each session its own folder."""
    companions: Callable[[Path], Mapping[str, Callable[[Path], None]]] = lambda path: {}
    """This returns a writer for each other file of that folder, by name, given the path that the session will have.

    These files are written after the session's file.
    """


def document_writer(document: Callable[[], Any]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        path.write_bytes(records.pretty(document()).encode("utf-8", "backslashreplace") + b"\n")

    return write


def lines_writer(lines: Callable[[], Iterable[bytes]]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        try:
            with path.open("wb") as file:
                file.writelines(line + b"\n" for line in lines())
        except DamagedRecordError as error:
            raise SaveError(f"Nothing was saved: a record cannot be copied, as {error}.") from error

    return write


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
