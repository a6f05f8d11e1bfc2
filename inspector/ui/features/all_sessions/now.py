"""This module holds the Now section of the start page, which lists the running sessions and keeps them up to date."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from inspector.library.overview import Scope
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.ui.features.all_sessions.alert import Alert
from inspector.ui.features.all_sessions.running_lines import RunningLines
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import ElidedLabel, column, frame, label, row
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from inspector.library.running import Monitor, RunningSession

_LOOK_MILLISECONDS = 500


class Now(QWidget):
    """`Now` is the section that lists the running sessions.

    It polls them only while the start page is visible or the alert is turned on.
    """

    members_changed = Signal()
    """`members_changed` is emitted when a session joins or leaves the list."""
    grew = Signal()
    """`grew` is emitted when the size of a running session changes."""

    def __init__(self, window: MainWindow, open_session: Callable[[Address], object]) -> None:
        super().__init__()
        self._window, self._job = window, Job(self, patient=True)
        self._monitor: Monitor | None = None
        self._running: list[RunningSession] = []
        self._scope, self._originals = Scope(), dict[Address, Address]()
        self.list, self.alert = RunningLines(open_session), Alert(window, open_session)
        self.note = ElidedLabel(role="muted")
        self._card = frame(column(self.list, margins=6), "card")
        self._card.hide()
        heading = row(label("Now", "heading"), self.note, self.alert, margins=(17, 0, 8, 0), spacing=12, grow=self.note)
        self.setLayout(column(heading, self._card, spacing=6))
        self.timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self.timer.timeout.connect(self.look)
        self.timer.start()

    @property
    def addresses(self) -> set[Address]:
        return {each.listing.address for each in self.list.running}

    def narrow_to(self, scope: Scope, originals: Mapping[Address, Address]) -> None:
        self._scope, self._originals = scope, dict(originals)
        self._show(self._running)

    def look(self) -> None:
        if self._window.isVisible() and (self._window.start_page.isVisible() or self.alert.isChecked()):
            if not self._job.busy:
                self._job.start(partial(self._look, self._window.places.all), self._arrived)
        elif self._monitor:
            self._job.cancel()
            self._monitor.rest()

    def _look(self, places: Sequence[Path], progress: Progress) -> "list[RunningSession]":
        if self._monitor is None:
            with IMPORTING:
                from inspector.library.running import Monitor
            self._monitor = Monitor()
        return self._monitor.look(places, progress, lambda found: self._job.post(partial(self._show, found)))

    def _arrived(self, running: "list[RunningSession]") -> None:
        self._show(running)
        self.note.setText("" if self.list.running else "No session is running.")
        self.alert.consider(self._current(running))

    def _show(self, running: "list[RunningSession]") -> None:
        before, sizes, self._running = self.addresses, _sizes(self._running), running
        self.list.show_running([each for each in self._current(running) if self._scope.takes(each.listing)])
        self._card.setVisible(bool(self.list.running))
        if self.list.running:
            self.note.setText("")
        if self.addresses != before:
            self.members_changed.emit()
        elif _sizes(running) != sizes:
            self.grew.emit()

    def _current(self, running: "list[RunningSession]") -> "list[RunningSession]":
        """Return the running sessions, which are given newest first, without those that a newer copy has superseded.

        A copy in which the agent has gone on supersedes its original and any earlier copy.
        """
        left, current = set[Address | None](), []
        for each in running:
            original = self._originals.get(each.listing.address)
            if (original or each.listing.address) not in left:
                current.append(each)
            left.add(original)
        return current


def _sizes(running: "list[RunningSession]") -> dict[Address, int]:
    return {each.listing.address: each.standing.tokens for each in running}
