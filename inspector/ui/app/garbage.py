"""Collect garbage on the window's thread only, and never for long.

Python would collect on whichever thread is running, but a widget may only be destroyed on its own.
"""

import gc
from typing import TYPE_CHECKING
from weakref import WeakSet

from PySide6.QtCore import QObject, QTimer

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


class Collector(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        gc.disable()
        self._session_closed = False
        self._readings: WeakSet[object] = WeakSet()
        """The readings that reloads have made since the last full collection, for as long as they live."""
        self._reloads = 0
        timer = QTimer(self, interval=_INTERVAL)
        timer.timeout.connect(self.collect)
        timer.start()
        window.session_closing.connect(self._note_closing)
        window.on_session(self._watch)

    def _note_closing(self) -> None:
        self._session_closed = True

    def _watch(self, view: "SessionView") -> None:
        document = view.workspace.document

        def note_reload() -> None:
            self._readings.add(document.loaded.ledger.counts.tally)
            self._reloads += 1

        view.workspace.renumbered.connect(note_reload)

    def collect(self) -> None:
        if self._session_closed or len(self._readings) > _MOST_LINGERING or self._reloads >= _MOST_RELOADS:
            self._session_closed, self._reloads = False, 0
            self._readings.clear()
            gc.unfreeze()
            gc.collect()
            gc.freeze()
        elif gc.get_count()[0] > _A_SESSION:
            gc.freeze()
        elif gc.get_count()[0] > _WORTH_COLLECTING:
            gc.collect(1)
