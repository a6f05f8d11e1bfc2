"""This module imports the feature modules, and has each add itself to the window."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inspector.ui.kit.jobs import Job
from inspector.ui.shell.libraries import import_libraries

if TYPE_CHECKING:
    from inspector.ui.shell.window import MainWindow


class Features(QObject):
    """`Features` installs the feature modules in the window: `at_start` at once, and `later` in the background.

    The `later` modules are slow to import, so they wait until the window or its first session is on screen.
    """

    def __init__(self, window: "MainWindow", at_start: Sequence[str], later: Sequence[str]) -> None:
        super().__init__(window)
        self._window, self._waiting, self._job = window, list(later), Job(self, patient=True)
        for module in at_start:
            importlib.import_module(module).install(window)

    def install_soon(self) -> None:
        """Start installing the remaining features, one in each turn of the event loop."""
        if self._waiting and not self._job.busy:
            self._job.start(lambda _: import_libraries(for_features=True), self._continue)

    def install_now(self) -> None:
        self._job.cancel()
        import_libraries(for_features=True)
        while self._waiting:
            self._install_next()

    def _continue(self, _: None) -> None:
        self._install_next()
        self.install_soon()

    def _install_next(self) -> None:
        importlib.import_module(self._waiting.pop(0)).install(self._window)
        if not self._waiting:
            # Prices are looked up last, as importing the price list would slow the installation of every feature.
            self._window.on_session(lambda view: view.bar.look_up_prices())
