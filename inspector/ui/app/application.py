"""This module creates the Qt application, shows the window, and runs the event loop."""

import atexit
import signal
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from inspector.model.session import Address
from inspector.ui import features
from inspector.ui.app import crashes
from inspector.ui.app.garbage import Collector
from inspector.ui.kit.jobs import is_busy, note_frame, wait_for_workers
from inspector.ui.shell.caller import Caller
from inspector.ui.shell.open_tabs import remember_tabs, restore_tabs
from inspector.ui.shell.opener import DEMO
from inspector.ui.shell.window import MainWindow

# Painting calls into Python many times a frame, and each call may have to wait this long for a worker to yield.
_SWITCH_INTERVAL = 0.0002
_SETTLED_CHECKS = 3
_FIRST_PAINT_MILLISECONDS = 100


class Application(QApplication):
    """`Application` is a `QApplication` that emits `file_requested` when the macOS Finder asks it to open a file.

    The Finder sends an event for that, where other desktops pass an argument.
    """

    file_requested = Signal(str)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        # macOS also announces the words of the command line, which are dealt with already.
        if event.file() and event.file() not in sys.orig_argv:
            self.file_requested.emit(event.file())
        return True


def run_window(
    files: Sequence[Path],
    demo: bool,
    screenshot: Path | None,
    window_size: int | None,
    session: str | None,
    for_agent: Path | None = None,
) -> int:
    """Show the window until it is closed. `for_agent` is the session of an agent that waits for an answer."""
    application, window = start_window()
    crashes.install(window, fatal=screenshot is not None)
    addresses = [*(Address(file, session) for file in files), *([DEMO] if demo else [])]
    if for_agent:
        window.caller = Caller(Address(for_agent.absolute()))
        addresses.append(window.caller.address)
    keeps_tabs = not (screenshot or for_agent)
    QTimer.singleShot(0, window, lambda: _start(window, addresses, window_size, keeps_tabs))
    if screenshot:
        _take_when_settled(window, screenshot)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    status = application.exec()
    if window.caller:
        from inspector.operations.inspecting import CLOSED_UNSAVED

        window.caller.answer(CLOSED_UNSAVED)
    wait_for_workers(seconds=5)
    return status


def make_window() -> MainWindow:
    return MainWindow(features.AT_START, features.LATER)


def start_window() -> tuple[QCoreApplication, MainWindow]:
    application = QApplication.instance() or Application(sys.argv[:1])
    QApplication.setApplicationName("Transcript Inspector")
    QApplication.setDesktopFileName("transcript-inspector")
    sys.setswitchinterval(_SWITCH_INTERVAL)
    window = make_window()
    Collector(window)
    if isinstance(application, Application):
        application.file_requested.connect(lambda name: window.opener.open_files([name]))
    window.show()
    # Background work keeps out of the way of the first paint.
    note_frame()
    QTimer.singleShot(_FIRST_PAINT_MILLISECONDS, window, _start_counter)
    return application, window


@cache
def _start_counter() -> None:
    """Start the process that counts tokens in the background, once."""
    from inspector.tokens import tokenizer
    from inspector.tokens.counter import Counter

    counter = Counter()
    tokenizer.count_with(counter.count)
    atexit.register(counter.close)


def _start(window: MainWindow, addresses: Sequence[Address], window_size: int | None, keeps_tabs: bool) -> None:
    if keeps_tabs:
        remember_tabs(window)
    for address in addresses:
        _start_counter()
        window.opener.open(address, window_size)
    if addresses:
        return
    if keeps_tabs and restore_tabs(window):
        _start_counter()
    window.features.install_soon()


def _take_when_settled(window: MainWindow, path: Path) -> None:
    """Save a screenshot of the window once its background work has ended, and then exit."""
    timer, quiet = QTimer(window, interval=60), 0

    def fail(reason: str) -> None:
        timer.stop()
        print(f"transcript-inspector: {reason}", file=sys.stderr)
        QApplication.exit(1)

    def check() -> None:
        nonlocal quiet
        quiet = 0 if is_busy(window) else quiet + 1
        if quiet >= _SETTLED_CHECKS:
            timer.stop()
            if window.grab().save(str(path), "PNG"):
                QApplication.exit(0)
            else:
                fail(f"Cannot write {path}.")

    window.opener.failed.connect(fail)
    timer.timeout.connect(check)
    timer.start()
