"""This module lists the user's sessions, and gets a value for each from the cache or else from a worker process."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from inspector.document.library import session_files
from inspector.formats.discovery import CandidateFile
from inspector.formats.format import Listing
from inspector.formats.registry import sessions_in
from inspector.library import workers
from inspector.library.cache import Cache, prune
from inspector.library.titles import listed
from inspector.library.workers import WorkerFailure
from inspector.model.errors import Progress, ReadError, no_progress
from inspector.model.session import Address

T = TypeVar("T")
_USUAL_SIZE = 500_000
"""A session in a database that gives no size is assumed to have this many bytes."""


class CollectedSession(NamedTuple):
    """A `CollectedSession` is a session that was found on disk, or a file not yet read that may hold one."""

    file: CandidateFile
    listing: Listing | None = None
    """`listing` is set only for a session that is stored in a database."""

    @property
    def address(self) -> Address:
        return self.listing.address if self.listing else Address(self.file.path)

    @property
    def modified(self) -> float:
        return (self.listing or self.file).modified

    @property
    def subagents(self) -> "list[CollectedSession]":
        """Return the session's subagents that have files of their own."""
        return [CollectedSession(file) for file in self.file.subagents]

    @property
    def last_active(self) -> float:
        """Return the last time that the session or any of its subagents was written to."""
        return max([self.modified, *(file.modified for file in self.file.subagents)])

    @property
    def size(self) -> int:
        return (self.listing or self.file).size or _USUAL_SIZE

    @property
    def stamp(self) -> object:
        """Return a value that changes whenever the session does, to check cache entries against.

        A session in a database uses its own time, as the database's time would outdate all its sessions at once.
        """
        return self.modified, self.size, self.listing and self.listing.tokens

    def titled(self) -> Listing | None:
        """Return the session's `Listing`, with its title, or None if the file cannot be listed.

        The file is read for this, as titles are never cached.
        """
        return self.listing or next(iter(listed(self.file)), None)


class Unreadable(NamedTuple):
    """An `Unreadable` names a session that could not be read, and says why."""

    address: Address
    cause: str

    @classmethod
    def of(cls, address: Address, error: str) -> "Unreadable":
        cause = error.removeprefix(f"Cannot open {address.path.name}: ")
        return cls(address, cause[:1].upper() + cause[1:])


def named_places(places: Sequence[Path]) -> list[CandidateFile]:
    """Return the session files at the paths given to a command, or in the agents' usual folders if none is given."""
    for place in places:
        try:
            place.stat()
        except FileNotFoundError:
            raise ReadError(f"Cannot open {place.name}: no such file or directory.") from None
        except OSError:
            continue  # Such a path is reported later, with the other unreadable ones.
    return session_files([place.absolute() for place in places], usual=not places)


def items_in(files: Iterable[CandidateFile], progress: Progress = no_progress) -> list[CollectedSession]:
    """Return the sessions in these files, newest first.

    A file that cannot be listed is returned too, so that reading it later reports the cause.
    """
    items = []
    for file in files:
        progress(0.0)
        try:
            inside = [] if file.fault else sessions_in(file.path)
        except ReadError:
            inside = []
        items += [CollectedSession(file, listing) for listing in inside] or [CollectedSession(file)]
    return sorted(items, key=lambda item: (-item.modified, str(item.address)))


def figured(
    items: Sequence[CollectedSession],
    kind: type[T],
    work: Callable[[Address, Progress], T],
    progress: Progress,
    effort: float = 1,
    given: Callable[[CollectedSession], object] | None = None,
) -> Generator[tuple[CollectedSession, T | Unreadable], None, None]:
    """Yield each session with the value that `work` computes for it, taken from the cache where possible.

    `effort` is the time that `work` takes, as a multiple of the time to read the session. `given` returns whatever else
    a session's value depends on; a change to that makes the cached value stale.
    """
    cache, missing, done = Cache(kind), {}, 0
    others = {item.address: given(item) for item in items} if given else {}

    def stamp(item: CollectedSession) -> object:
        return item.stamp if given is None else (item.stamp, others[item.address])

    def report(_: float) -> None:
        progress(done / len(items))

    for item in items:
        progress(0.0)
        if not item.file.fault and cache.get(item.address, stamp(item)) is None:
            missing[item.address] = item.size
    try:
        with closing(workers.each(work, list(missing), effort * sum(missing.values()), report)) as results:
            for done, item in enumerate(items):
                progress(done / len(items))
                if item.file.fault:
                    value: T | WorkerFailure = WorkerFailure(item.file.fault)
                elif item.address in missing:
                    value = next(results)
                    if not isinstance(value, WorkerFailure):
                        cache.put(item.address, stamp(item), value)
                elif (known := cache.get(item.address, stamp(item))) is not None:
                    value = known
                else:
                    (value,) = workers.each(work, [item.address], 0, report)
                yield item, Unreadable.of(item.address, value.cause) if isinstance(value, WorkerFailure) else value
    finally:
        if missing:
            prune()
