"""This module shows the commands that resume a session, each with where to paste it and a Copy button."""

import sys
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QPushButton, QWidget

from inspector.operations.resuming import Resume
from inspector.text.wording import escape_controls
from inspector.ui.kit.widgets import ElidedLabel, button, code_font, column, label, row

_TERMINAL = "PowerShell" if sys.platform == "win32" else "a terminal"


class ResumeLines(QWidget):
    """`ResumeLines` shows the resume command for a terminal, and the one for a running agent if it has one."""

    def __init__(self, how: Resume, agent: str) -> None:
        super().__init__()
        self._switch, self._command = how.switch, how.for_this_system()
        self._buttons: dict[str, QPushButton] = {}
        places = {self._switch: f"In the running {agent}"} if how.switch else {}
        places[self._command] = f"Or in {_TERMINAL}" if how.switch else f"In {_TERMINAL}"
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(2, 1)
        for at, (line, place) in enumerate(places.items()):
            text = ElidedLabel(escape_controls(line))
            text.setFont(code_font(self.font()))
            self._buttons[line] = copying = button("Copy", partial(self._copy, line))
            copying.setAccessibleName(f"Copy the line: {place}")
            copying.setMinimumWidth(copying.fontMetrics().horizontalAdvance("✓ Copied") + 28)
            for side, widget in enumerate((label(place), copying, text)):
                grid.addWidget(widget, at, side)
        self._agent = agent
        QApplication.clipboard().dataChanged.connect(self._forget_copied)

    def copy_best(self, is_running: bool) -> str:
        """Copy the running agent's command if it applies, or else the terminal's, and return where to paste it."""
        is_switch = is_running and bool(self._switch)
        self._copy(self._switch if is_switch else self._command)
        return f"Paste the copied line into {self._agent if is_switch else _TERMINAL}."

    def _copy(self, line: str) -> None:
        QApplication.clipboard().setText(line)
        for each, copying in self._buttons.items():
            copying.setText("✓ Copied" if each == line else "Copy")

    @Slot()
    def _forget_copied(self) -> None:
        """Take the tick off a line that is no longer on the clipboard."""
        for line, copying in self._buttons.items():
            if copying.text() != "Copy" and QApplication.clipboard().text() != line:
                copying.setText("Copy")


class ResumeCard(QFrame):
    """A `ResumeCard` is the notice that says how to resume a session.

    It stays above the preview bar until the agent has gone on, or the user dismisses it.
    """

    dismissed = Signal()

    def __init__(self, lines: ResumeLines | None, heading: str, notes: Sequence[str], warnings: Sequence[str]) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setAccessibleName("How to resume")
        self.heading = label(heading, "heading", wrap=True)
        self.notes = label(escape_controls(" ".join(filter(None, notes))), "muted", wrap=True)
        self.warnings = label(escape_controls(" ".join(filter(None, warnings))), "warning", wrap=True)
        top = row(self.heading, button("Dismiss", self.dismissed.emit, "link"), grow=self.heading)
        texts = [each for each in (self.warnings, self.notes) if each.text()]
        self.setLayout(column(top, *([lines] if lines else []), *texts, margins=(14, 8, 14, 10), spacing=6))
