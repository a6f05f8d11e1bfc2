"""What each agent's module provides, as a value named `FORMAT`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspector.files.records import DamagedRecordError
from inspector.files.source import Source
from inspector.formats.writing.resuming import Resume
from inspector.model.draft import Draft
from inspector.model.errors import SaveError
from inspector.model.session import Address, Session


class Output(NamedTuple):
    """A new session, ready to be written."""

    name: str
    """The file name that its agent expects."""
    write: Callable[[Path], None]
    """Fills an empty temporary file."""
    resume: Callable[[Path], Resume | None]
    """The command that carries on from the saved file, if there is one."""
    session: str | None = None
    """Which session of the new file it is, if the file holds several."""
    advice: str = "To carry on from it, give it to your agent or program in place of the original."
    """For when there is no command."""


class Glance(NamedTuple):
    """What the first and last few records of a file tell."""

    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """The newest reported context size."""
    window: int | None = None


Records = list[dict[str, Any]]


class Listing(NamedTuple):
    """What a session browser shows, found without reading the whole file."""

    address: Address
    agent: str
    modified: float
    size: int
    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """The newest reported context size."""
    window: int | None = None


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Source], bool]
    read: Callable[[Source, str | None], Session]
    """Takes the session's id, for a file that holds several."""
    write: Callable[[Draft], Output] | None = None
    """Without it, the sessions' `Traits.cannot_save` says why."""
    sessions: Callable[[Source], list[Listing]] | None = None
    """For a database: the sessions to choose from, newest first."""
    subagent: Callable[[Session, int], Address | None] | None = None
    """The session of the subagent that a tool call started."""
    files: Callable[[Mapping[str, str], Path], Iterator[Path]] | None = None
    """The files in the agent's usual folders, given the environment and the home folder."""
    glance: Callable[[Records, Records], Glance] | None = None
    """Takes the first and the last records, which may overlap, be few or have any shape."""
    project: Callable[[Path], str] | None = None
    """For an agent that keeps a session's project beside its file rather than in it."""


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
