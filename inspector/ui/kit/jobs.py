"""This module runs slow work on background threads, and hands the results to the window's thread.

A worker reads only an immutable snapshot. When a job is started again, only the newest result is delivered.
"""

import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from inspector.model.errors import CancelledError, InspectorError, Progress

T = TypeVar("T")
_PROGRESS_INTERVAL = 0.05
_QUIET = 0.1
_BREATH_INTERVAL, _BREATH = 0.003, 0.0001
_last_frame = 0.0
_threads: set[threading.Thread] = set()


class _Relay(QObject):
    """A `_Relay` runs a worker's callbacks on the window's thread.

    One relay serves all jobs and is never deleted, because a `Job` can be deleted while its worker still runs.
    """

    arrived = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, callback: Callable[[], object]) -> None:
        callback()


_relay = cache(_Relay)


class Job(QObject):
    """A `Job` runs one function at a time on a background thread.

    Starting another function cancels the one before, whose result is then dropped.
    """

    progressed = Signal(float)
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject, patient: bool = False) -> None:
        """Make an idle job.

        A `patient` job pauses while the user scrolls or selects, as it would halve the frame rate.
        """
        super().__init__(parent)
        self._patient = patient
        self._current: threading.Event | None = None
        self._relay = _relay()

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[InspectorError], object] | None = None,
    ) -> None:
        """Run `work` on a new thread, and pass its result to `done` or its `InspectorError` to `failed`.

        `work` must not touch Qt, and should call its `Progress` often, because that is where it is cancelled. `done`
        and `failed` run on the window's thread. Without `failed`, the error is shown in a dialog.
        """
        self.cancel()
        self._current = cancelled = threading.Event()
        thread = threading.Thread(target=self._run, args=(cancelled, work, done, failed), daemon=True)
        _threads.add(thread)
        thread.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        if self._current is not None:
            self._current.set()
            self._current = None
            self.busy_changed.emit(False)

    def post(self, callback: Callable[[], object]) -> None:
        """Queue a callback for the window's thread, for example to show streamed text. Call this from inside `work`."""
        self._send(getattr(threading.current_thread(), "cancelled", None), callback)

    def post_and_wait(self, callback: Callable[[], T], progress: Progress) -> T:
        """Run a callback on the window's thread, wait for it, and return its result or raise its error.

        Call this from inside `work`.
        """
        from concurrent.futures import Future, wait

        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(callback())
            except Exception as error:
                outcome.set_exception(error)

        self.post(run)
        while not wait([outcome], _PROGRESS_INTERVAL).done:
            progress(1.0)
        time.sleep(0.002)  # Lets the window paint before anything else is posted.
        return outcome.result()

    def _run(
        self,
        cancelled: threading.Event,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[InspectorError], object] | None,
    ) -> None:
        thread, reported, breathed = threading.current_thread(), 0.0, time.monotonic()
        vars(thread)["cancelled"] = cancelled

        def progress(share: float) -> None:
            nonlocal reported, breathed
            # Sleep briefly so that the window's thread gets the GIL. A worker that does many small reads releases the
            # GIL, but takes it back before the window's thread has woken up.
            if time.monotonic() - breathed > _BREATH_INTERVAL:
                time.sleep(_BREATH)
                breathed = time.monotonic()
            while self._patient and time.monotonic() - _last_frame < _QUIET and not cancelled.is_set():
                time.sleep(_QUIET / 2)
            if cancelled.is_set():
                raise CancelledError("Cancelled.")
            if time.monotonic() - reported > _PROGRESS_INTERVAL:
                reported = time.monotonic()
                self._send(cancelled, lambda: self.progressed.emit(share))

        try:
            if self._patient:
                progress(0.0)
            result = work(progress)
            self._send(cancelled, lambda: self._finish(done, result))
        except BaseException as error:
            handler = failed if failed and isinstance(error, InspectorError) else _raise
            # Kept in a variable of this frame, the error would form a cycle that holds all that the work had read.
            self._send(cancelled, partial(self._finish, handler, error))
        finally:
            _threads.discard(thread)

    def _send(self, cancelled: threading.Event | None, callback: Callable[[], object]) -> None:
        self._relay.arrived.emit(lambda: self._deliver(cancelled, callback))

    def _deliver(self, cancelled: threading.Event | None, callback: Callable[[], object]) -> None:
        if cancelled is not None and cancelled is self._current and isValid(self):
            callback()

    def _finish(self, handler: Callable[[Any], object], value: Any) -> None:
        self._current = None
        try:
            handler(value)
        finally:
            if not self.busy and isValid(self):
                self.busy_changed.emit(False)


def _raise(error: BaseException) -> None:
    """Raise a worker's error again on the window's thread, where the application's error handler shows it."""
    raise error


def note_frame() -> None:
    """Record that the window is busy drawing right now, which makes patient jobs pause for a moment."""
    global _last_frame
    _last_frame = time.monotonic()


def cancel_jobs(owner: QObject) -> None:
    for job in owner.findChildren(Job):
        job.cancel()


def is_busy(owner: QObject) -> bool:
    return any(job.busy for job in owner.findChildren(Job))


def wait_for_workers(seconds: float) -> None:
    """Wait up to `seconds` for all worker threads to end.

    This is called before the process exits, so that a cancelled save can remove its temporary file.
    """
    deadline = time.monotonic() + seconds
    for thread in list(_threads):
        thread.join(max(0.0, deadline - time.monotonic()))
