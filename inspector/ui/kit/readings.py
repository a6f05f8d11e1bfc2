"""This module caches what a view has read from the session's file for the items on screen."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.ui.kit.jobs import Job

T = TypeVar("T")
_MOST_WANTED = 60


class Readings(QObject, Generic[T]):
    """`Readings` is a cache of values that are slow to read, each loaded either at once or in the background.

    Background reads are served newest request first, and `arrived` is emitted after each.
    """

    arrived = Signal()

    def __init__(
        self, parent: QObject, failed: Callable[[InspectorError], T], patient: bool = False, most: int = 5000
    ) -> None:
        super().__init__(parent)
        self._failed, self._job, self._most = failed, Job(self, patient), most
        self._known: OrderedDict[Hashable, T] = OrderedDict()
        self._wanted: OrderedDict[Hashable, Callable[[Progress], T]] = OrderedDict()

    def get(self, key: Hashable, read: Callable[[Progress], T], at_once: bool) -> T | None:
        """Return the cached value for a key, calling `read` if there is none yet.

        Without `at_once`, the read is queued for the background, and None is returned until it has finished.
        """
        if key not in self._known and at_once:
            self._remember(key, self._read(read, no_progress))
        elif key not in self._known:
            self._wanted[key] = read
            if len(self._wanted) > _MOST_WANTED:
                self._wanted.popitem(last=False)
            self._read_next()
        return self._known.get(key)

    def forget(self) -> None:
        self._job.cancel()
        self._known.clear()
        self._wanted.clear()

    def _read(self, read: Callable[[Progress], T], progress: Progress) -> T:
        try:
            return read(progress)
        except InspectorError as error:
            return self._failed(error)

    def _remember(self, key: Hashable, value: T) -> None:
        self._known[key] = value
        if len(self._known) > self._most:
            self._known.popitem(last=False)

    def _read_next(self) -> None:
        if self._wanted and not self._job.busy:
            key, read = next(reversed(self._wanted.items()))
            self._job.start(lambda progress: self._read(read, progress), lambda value: self._arrive(key, value))

    def _arrive(self, key: Hashable, value: T) -> None:
        self._wanted.pop(key, None)
        self._remember(key, value)
        self.arrived.emit()
        self._read_next()
