"""This module handles unexpected exceptions: it logs each and shows a dialog, and the window stays open."""

import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from inspector import __version__
from inspector.model.errors import CancelledError, InspectorError
from inspector.storage import state_folder
from inspector.ui.kit.widgets import message_box

_LARGEST_LOG = 256 * 1024
_DIALOG = "unexpected-error"


def install(window: QWidget, fatal: bool = False) -> None:
    """Install the handler for uncaught exceptions.

    With `fatal`, nobody is there to close a dialog, so the handler prints the error and exits instead.
    """

    def handle(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if fatal:
            print(
                f"transcript-inspector: {error}" if isinstance(error, InspectorError) else report(error),
                file=sys.stderr,
            )
            QApplication.exit(1)
        elif not isinstance(error, CancelledError):
            show(window, error)

    sys.excepthook = handle


def show(window: QWidget, error: BaseException) -> None:
    if isinstance(error, InspectorError):
        text, details = str(error), ""
    else:
        path = log(error)
        text = f"Something went wrong ({type(error).__name__}). Your session and your edits are unharmed."
        details = f"The details, without any message text, are in {path}" if path else report(error)
    # A fault in painting would otherwise open a dialog for every frame.
    if window.findChild(QMessageBox, _DIALOG) is None:
        box = message_box(window, text, details)
        box.setObjectName(_DIALOG)
        box.open()


def report(error: BaseException) -> str:
    """Return an exception's traceback and type as text. Its message is left out, as that may quote a session."""
    lines = []
    for each in filter(None, (error.__cause__ or error.__context__, error)):
        for frame in traceback.extract_tb(each.__traceback__):
            lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}")
        lines.append(type(each).__qualname__)
    return "\n".join(lines)


def log(error: BaseException) -> Path | None:
    """Append a report of the exception to the error log, and return the log's path, or None if writing fails."""
    path = state_folder() / "errors.log"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        full = path.exists() and path.stat().st_size > _LARGEST_LOG
        with path.open("w" if full else "a", encoding="utf-8") as file:
            file.write(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} version {__version__}\n{report(error)}\n\n")
    except OSError:
        return None
    return path
