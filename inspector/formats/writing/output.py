"""What a writer returns, and the ways to fill its file."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspector.files import records
from inspector.files.records import DamagedRecordError
from inspector.formats.writing.resuming import Resume
from inspector.model.errors import SaveError


class Output(NamedTuple):
    """A new session, ready to be written."""

    name: str
    """The file name that its agent expects."""
    write: Callable[[Path], None]
    """Fills an empty temporary file."""
    resume: Callable[[Path], Resume | None] = lambda path: None
    """The command that carries on from the saved file, if there is one."""
    session: str | None = None
    """Which session of the new file it is, if the file holds several."""
    advice: str = "To carry on from it, give it to your agent or program in place of the original."
    """For when there is no command."""
    folder: str = ""
    """The name of a new folder to hold it, for an agent that gives each session its own."""
    companions: Callable[[Path], Mapping[str, Callable[[Path], None]]] = lambda path: {}
    """The other files of that folder by name, given the path that the session will have. They are written after it."""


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
