"""The page that the window shows when nothing else is open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from inspector.document.recovery_files import recovery_paths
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
    """A session that was opened, as the settings store it."""

    path: str
    session: str | None = None
    title: str = ""
    agent: str = ""

    @property
    def address(self) -> Address:
        return Address(Path(self.path), self.session)


class StartPage(Page):
    def __init__(self, run: Callable[[str], object], open_address: Callable[[Address], object]) -> None:
        super().__init__()
        self._open = open_address
        self.has_recent = False
        logo = QLabel()
        logo.setPixmap(QIcon(str(resource("icon.png"))).pixmap(64, 64))
        pitch = "See what fills your agent's context, cut what it no longer needs, and save a session that resumes."
        words = column(label("Transcript Inspector", "heading", scale=1.9), label(pitch, "muted", wrap=True), spacing=4)
        self.open_button = button("Open a session…", lambda: run("open"), "primary")
        self.browse_button = button("Find my sessions", lambda: run("sessions"))
        self.demo_button = button("Try the demo", lambda: run("demo"))
        self._recent = QWidget()
        self._layout = column(
            row(logo, words, spacing=18, grow=words),
            row(self.open_button, self.browse_button, self.demo_button, STRETCH, margins=(0, 12, 0, 0)),
            label("Or drop a file here. Your original is never changed.", "muted"),
            self._recent,
            spacing=12,
        )
        self.centre(frame(self._layout))

    @property
    def title(self) -> str:
        return "Start"

    def show_recent(self, recent: Sequence[Recent]) -> None:
        self.has_recent = bool(recent)
        lines = column(*([label("Recent", "heading")] if recent else []), margins=(0, 14, 0, 0), spacing=6)
        for entry in recent[:_RECENT_SHOWN]:
            address = entry.address
            link = button(menu_text(one_line(entry.title, 40)), partial(self._open, address), "link")
            link.setToolTip(plain_tip(str(address.path)))
            unsaved = [label("has unsaved edits", "warning")] if recovery_paths(address) else []
            lines.addLayout(row(link, label(one_line(entry.agent, 20), "muted"), *unsaved, STRETCH))
        fresh = frame(lines)
        self._layout.replaceWidget(self._recent, fresh)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = fresh
