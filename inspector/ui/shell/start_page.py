"""This module holds the start page, which the window shows when nothing else is open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from inspector.model.session import Address
from inspector.storage import resource
from inspector.text.wording import one_line
from inspector.ui.kit.widgets import (
    STRETCH,
    button,
    column,
    frame,
    label,
    menu_text,
    plain_tip,
    row,
)
from inspector.ui.shell.page import Page

_RECENT_SHOWN = 5


@dataclass(frozen=True)
class Recent:
    """A `Recent` is a recently opened session, as the settings store it."""

    path: str
    session: str | None = None
    title: str = ""
    agent: str = ""

    @property
    def address(self) -> Address:
        return Address(Path(self.path), self.session)

    @property
    def has_unsaved_edits(self) -> bool:
        from inspector.document.recovery_files import recovery_paths  # Imported late, for a quicker start.

        return bool(recovery_paths(self.address))


class StartPage(Page):
    """The `StartPage` shows a welcome, until the overview of the user's sessions takes its place."""

    appeared = Signal()
    """`appeared` is emitted when the page is first painted after being shown."""
    hit_opened = Signal()
    """`hit_opened` is emitted when a session is opened from a search. `sought` has what was searched for."""

    def __init__(self, run: Callable[[str], object], open_address: Callable[[Address], object]) -> None:
        super().__init__()
        self._open = open_address
        self.has_recent = self._is_new = False
        self.stays = False
        """`stays` is True if the start page keeps its tab when a session opens."""
        self.sought: dict[Address, str] = {}
        """`sought` maps each session that is being opened at a search hit to the search text, for Find to pick up."""
        self._overview: QWidget | None = None
        logo = QLabel()
        logo.setPixmap(QIcon(str(resource("icon.png"))).pixmap(64, 64))
        pitch = "See what fills your agent's context, cut what it no longer needs, and save a session that resumes."
        words = column(label("Transcript Inspector", "heading", scale=1.9), label(pitch, "muted", wrap=True), spacing=4)
        self.open_button = button("Open a session…", lambda: run("open"), "primary")
        self.browse_button = button("Add a folder…", lambda: run("add-folder"))
        self.demo_button = button("Try the demo", lambda: run("demo"))
        self._recent, self._unreadable = QWidget(), label(role="warning", wrap=True)
        self._unreadable.hide()
        self._layout = column(
            row(logo, words, spacing=18, grow=words),
            row(self.open_button, self.browse_button, self.demo_button, STRETCH, margins=(0, 12, 0, 0)),
            label("Or drop a file here. Your original is never changed.", "muted"),
            self._unreadable,
            self._recent,
            spacing=12,
        )
        self.welcome = Page()
        self.welcome.centre(frame(self._layout))
        self._both = column(self.welcome)
        self.setLayout(self._both)

    @property
    def title(self) -> str:
        return "All sessions" if self.welcome.isHidden() else "Start"

    def add_overview(self, overview: QWidget) -> None:
        self._overview = overview
        overview.hide()
        self._both.addWidget(overview)

    def show_overview(self, shown: bool) -> None:
        self.welcome.setHidden(shown)
        if self._overview:
            self._overview.setVisible(shown)

    def show_unreadable(self, files: Sequence[str]) -> None:
        """List the files that could not be read on the welcome page, for a user who has no readable session."""
        self._unreadable.setText("\n".join(one_line(f"Could not read {file}", 300) for file in files[:_RECENT_SHOWN]))
        self._unreadable.setVisible(bool(files))

    def showEvent(self, event: QShowEvent) -> None:
        self._is_new = self._is_new or not event.spontaneous()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_new:
            self._is_new = False
            self.appeared.emit()

    def show_recent(self, recent: Sequence[Recent]) -> None:
        self.has_recent = bool(recent)
        lines = column(*([label("Recent", "heading")] if recent else []), margins=(0, 14, 0, 0), spacing=6)
        for entry in recent[:_RECENT_SHOWN]:
            address = entry.address
            link = button(menu_text(one_line(entry.title, 40)), partial(self._open, address), "link")
            link.setToolTip(plain_tip(str(address.path)))
            unsaved = [label("has unsaved edits", "warning")] if entry.has_unsaved_edits else []
            lines.addLayout(row(link, label(one_line(entry.agent, 20), "muted"), *unsaved, STRETCH))
        fresh = frame(lines)
        self._layout.replaceWidget(self._recent, fresh)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = fresh
