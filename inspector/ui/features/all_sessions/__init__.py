"""This feature turns the start page into an overview of all sessions, with a search across them.

This module is imported before the empty window shows, so the rest of the feature waits until that has been painted.
"""

import importlib
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from inspector.ui.kit.jobs import Job, note_frame
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.libraries import IMPORTING

if TYPE_CHECKING:
    from inspector.ui.features.all_sessions.page import AllSessions
    from inspector.ui.shell.window import MainWindow

ALERT_SETTING = "alert-before-compaction"
_ALERT_DELAY_MILLISECONDS = 2000


def install(window: "MainWindow") -> None:
    loader = _Loader(window)
    window.commands.add(
        WindowAction("all-sessions", "file", "All S&essions", lambda w: w.show_page(w.start_page), "Ctrl+Shift+A", 1),
        WindowAction("search-all", "edit", "Search All Sessions…", lambda _: loader.search(), "Ctrl+Shift+F", 6),
    )


class _Loader(QObject):
    """The `_Loader` builds the overview when the start page is first shown, and refreshes it at each later showing."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window.start_page)
        self._window, self._job, self._wants_search = window, Job(self), False
        self._page: AllSessions | None = None
        # Hide the welcome if the user had sessions last time, so that it does not flash by.
        window.start_page.welcome.setHidden(window.settings.get("has-sessions", False))
        window.start_page.appeared.connect(lambda: QTimer.singleShot(0, self, self._look))
        window.places.changed.connect(lambda: self._look(again=True))
        if window.settings.get(ALERT_SETTING, False):
            # The alert is wanted also by someone who opens a session at once, and never sees the start page.
            QTimer.singleShot(_ALERT_DELAY_MILLISECONDS, self, self._load)

    def search(self) -> None:
        self._window.show_page(self._window.start_page)
        self._wants_search = self._page is None
        if self._page:
            self._page.focus_search()

    def _look(self, again: bool = False) -> None:
        if not self._window.start_page.isVisible():
            return
        if self._page is None:
            note_frame()  # Delay the other features' slower imports, so that these come first.
            self._load()
        elif again or not self._page.reading.job.busy:
            self._page.refresh()

    def _load(self) -> None:
        if self._page is None:
            self._job.start(lambda _: _import_library(), self._build)

    def _build(self, _: None) -> None:
        from inspector.ui.features.all_sessions.page import AllSessions

        self._page = AllSessions(self._window)
        if self._wants_search:
            self._page.focus_search()
        self._look()


def _import_library() -> None:
    with IMPORTING:
        for name in ("copies", "measuring", "search", "wording", "worth_doing"):
            importlib.import_module(f"inspector.library.{name}")
