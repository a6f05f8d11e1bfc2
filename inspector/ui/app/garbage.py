"""This module runs Python's garbage collector on the window's thread only, and keeps its pauses short.

Python would collect on whichever thread is running, but a widget may be destroyed only on the window's thread.
"""

import gc
from typing import TYPE_CHECKING
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from inspector.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from inspector.ui.shell.session_view import SessionView

_INTERVAL = 500
_WORTH_COLLECTING = 5000
_A_SESSION = 50_000
"""More new objects than this are taken to be a session that is loading.

They are frozen, not collected, as they are not garbage and scanning them would stall the window.
"""
_MOST_LINGERING = 3
"""A full collection runs at once when more than this many reloaded versions of sessions are still in memory.

An old version is freed as soon as it is replaced, unless a reference cycle holds it.
"""
_MOST_RELOADS = 100
"""A full collection is due after this many reloads, as each can freeze some garbage along with its new objects."""
_PATIENCE = 3
"""While the user is in our window, a full collection waits until this many times the usual garbage has built up.

It would stall the window, so it normally runs when the user turns to another application.
"""


class Collector(QObject):
    """A `Collector` turns off automatic garbage collection, and collects on a timer when that is worth the pause."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        gc.disable()
        self._closed_sessions = 0
        self._readings: WeakSet[object] = WeakSet()
        """`_readings` holds weakly the versions of sessions that were reloaded since the last full collection."""
        self._reloads = 0
        timer = QTimer(self, interval=_INTERVAL)
        timer.timeout.connect(self.collect)
        timer.start()
        window.session_closing.connect(self._note_closing)
        window.on_session(self._watch)

    def _note_closing(self) -> None:
        self._closed_sessions += 1

    def _watch(self, view: "SessionView") -> None:
        document = view.workspace.document

        def note_reload() -> None:
            self._readings.add(document.loaded.ledger.counts.tally)
            self._reloads += 1

        view.workspace.renumbered.connect(note_reload)

    def collect(self) -> None:
        is_in_use = QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive
        garbage = max(self._closed_sessions, self._reloads / _MOST_RELOADS)
        if garbage >= (_PATIENCE if is_in_use else 1) or len(self._readings) > _MOST_LINGERING:
            self._closed_sessions = self._reloads = 0
            self._readings.clear()
            gc.unfreeze()
            gc.collect()
            gc.freeze()
        elif gc.get_count()[0] > _A_SESSION:
            gc.freeze()
        elif gc.get_count()[0] > _WORTH_COLLECTING:
            gc.collect(1)
