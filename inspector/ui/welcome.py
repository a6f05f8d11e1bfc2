"""The empty window, and the page that stands in for a session while it loads."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from inspector.document.recovery_files import recovery_paths
from inspector.model.session import Address
from inspector.storage import resource
from inspector.text.wording import one_line
from inspector.ui.jobs import Job
from inspector.ui.widgets import STRETCH, ElidedLabel, button, column, frame, label, menu_text, named, plain_tip, row

_WIDTH = 500
_RECENT_SHOWN = 5


class Recent(NamedTuple):
    address: Address
    title: str
    agent: str


def _centred(page: QFrame, content: QWidget) -> None:
    content.setFixedWidth(_WIDTH)
    page.setProperty("role", "surface")
    page.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, STRETCH))


class Welcome(QFrame):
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
        _centred(self, frame(self._layout))

    def show_recent(self, recent: Sequence[Recent]) -> None:
        self.has_recent = bool(recent)
        lines = column(*([label("Recent", "heading")] if recent else []), margins=(0, 14, 0, 0), spacing=6)
        for address, title, agent in recent[:_RECENT_SHOWN]:
            link = button(menu_text(one_line(title, 40)), lambda address=address: self._open(address), "link")  # type: ignore[misc]
            link.setToolTip(plain_tip(str(address.path)))
            unsaved = [label("has unsaved edits", "warning")] if recovery_paths(address) else []
            lines.addLayout(row(link, label(one_line(agent, 20), "muted"), *unsaved, STRETCH))
        fresh = frame(lines)
        self._layout.replaceWidget(self._recent, fresh)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = fresh


class LoadingPage(QFrame):
    def __init__(self, address: Address, cancel: Callable[["LoadingPage"], object]) -> None:
        super().__init__()
        self.address = address
        self.job = Job(self)
        self.progress = named(QProgressBar(maximum=1000, textVisible=False), "Loading progress")
        self.cancel_button = button("Cancel", lambda: cancel(self))
        name = ElidedLabel(f"Opening {one_line(address.path.name)}", "heading")
        _centred(self, frame(column(name, self.progress, row(STRETCH, self.cancel_button), spacing=12)))
        self.job.progressed.connect(lambda share: self.progress.setValue(round(1000 * share)))
