"""Collect garbage on the window's thread only, and never for long.

Python would collect on whichever thread is running, but a widget may only be destroyed on its own.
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
"""This many new objects are a session being loaded. They are not garbage, and walking them would stall the window."""
_MOST_LINGERING = 3
"""A reading is freed as soon as it is replaced, unless a cycle holds it. Only a walk over everything frees that."""
_MOST_RELOADS = 100
"""Reloads between full collections. Each can freeze some garbage along with its new objects."""
_PATIENCE = 3
"""A full collection stalls the window, so it waits until the user turns to another application.

It waits no longer once this many times the garbage that calls for one has built up.
"""


class Collector(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        gc.disable()
        self._closed_sessions = 0
        self._readings: WeakSet[object] = WeakSet()
        """The readings that reloads have made since the last full collection, for as long as they live."""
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
