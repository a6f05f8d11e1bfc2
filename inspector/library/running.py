"""This module finds the sessions that an agent is working in now, and reads each again as it grows."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inspector.document.document import Document
from inspector.document.library import project_name
from inspector.document.loading import Loaded, load
from inspector.formats.discovery import CandidateFile
from inspector.formats.format import Listing
from inspector.formats.writing.naming import copied_rows
from inspector.library import workers
from inspector.library.collection import CollectedSession, items_in
from inspector.library.standing import Standing, standing_of
from inspector.library.watching import ACTIVE_SECONDS, Watch
from inspector.model.errors import Progress
from inspector.model.session import Address

MOST_RUNNING = 8
"""At most this many running sessions are kept in memory.

A limit is needed because all the sessions in a folder that was just copied look new.
"""


class RunningSession(NamedTuple):
    listing: Listing
    standing: Standing
    cause: str
    """`cause` says why the session's requests fail, or is empty if they do not."""
    compactions: int


class _Read(NamedTuple):
    stamp: object
    running: RunningSession | None
    loaded: Loaded | None


class Monitor:
    """A `Monitor` tracks the running sessions. It keeps what it has read, so polling is cheap until a file changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        """The lock is needed because a cancelled `look` may still be running when the next one starts."""
        self._watch: Watch | None = None
        self._items: dict[CandidateFile, list[CollectedSession]] = {}
        self._read: dict[Address, _Read] = {}

    def look(
        self,
        places: Sequence[Path],
        progress: Progress,
        so_far: Callable[[list[RunningSession]], object] = lambda _: None,
    ) -> list[RunningSession]:
        """Return the running sessions, newest first, reading again those that have changed.

        `so_far` is called with the list after each session is read, as a long one takes a while.
        """
        with self._lock:
            items = self._active(places)
            self._read = {item.address: self._read[item.address] for item in items if item.address in self._read}
            for item in sorted(items, key=lambda item: item.size):
                known = self._read.get(item.address)
                if known is None or known.stamp != item.stamp:
                    (read,) = workers.each(partial(_read, known.loaded if known else None), [item], 0, progress)
                    # An unreadable file is tried again when it changes, as its first message may be yet to come.
                    self._read[item.address] = read if isinstance(read, _Read) else _Read(item.stamp, None, None)
                    so_far(self._running(items))
            return self._running(items)

    def rest(self) -> None:
        """Free the memory of the loaded sessions, and keep only their figures."""
        self._read = {address: read._replace(loaded=None) for address, read in list(self._read.items())}

    def _active(self, places: Sequence[Path]) -> list[CollectedSession]:
        if self._watch is None or self._watch.places != places:
            self._watch = Watch(places)
        self._watch.look()
        since = time.time() - ACTIVE_SECONDS
        files = sorted(self._watch.active(), key=lambda file: -CollectedSession(file).last_active)[: 2 * MOST_RUNNING]
        self._items = {file: self._items.get(file) or items_in([file])[:MOST_RUNNING] for file in files}
        items = [item for items in self._items.values() for item in items if item.last_active >= since]
        return sorted(items, key=lambda item: -item.last_active)[:MOST_RUNNING]

    def _running(self, items: Sequence[CollectedSession]) -> list[RunningSession]:
        found = ((item, read.running) for item in items if (read := self._read.get(item.address)))
        return [each._replace(listing=each.listing._replace(modified=item.last_active)) for item, each in found if each]


def _read(earlier: Loaded | None, item: CollectedSession, progress: Progress) -> _Read:
    loaded = load(item.address, progress, earlier)
    session = loaded.ledger.session
    # A copy that holds only what we wrote has not been resumed, so it is not running.
    if loaded.source.path != item.address.path or copied_rows(session) >= len(session.messages):
        return _Read(item.stamp, None, None)
    document = Document(loaded)
    standing, cause = standing_of(document)
    project_name(session.project)  # Cache the name now, to keep this disk access off the window's thread.
    listing = Listing(item.address, session.agent, item.modified, item.size, document.title, session.project)
    return _Read(item.stamp, RunningSession(listing, standing, cause, session.compactions), loaded)
