"""Files that macOS asks the application to open."""

import sys

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    """The Finder names a file in an event to the application, where other desktops give an argument."""

    file_requested = Signal(str)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        # macOS also announces the words of the command line, which are dealt with already.
        if event.file() and event.file() not in sys.orig_argv:
            self.file_requested.emit(event.file())
        return True
