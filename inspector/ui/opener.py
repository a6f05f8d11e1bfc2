"""Open sessions in the background, and remember which were opened."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog

from inspector.model.errors import InspectorError, Progress
from inspector.model.session import Address
from inspector.storage import resource
from inspector.text.wording import one_line
from inspector.ui.jobs import note_frame
from inspector.ui.libraries import IMPORTING, import_libraries
from inspector.ui.welcome import LoadingPage, Recent
from inspector.ui.widgets import menu_text, tell

if TYPE_CHECKING:
    from inspector.document.document import Document
    from inspector.formats.format import Listing
    from inspector.ui.session_view import SessionView
    from inspector.ui.window import MainWindow

Part = TypeVar("Part", bound=QObject)
DEMO = Address(resource("demo.jsonl.gz"))
_MOST_RECENT = 10
_WIDGET_MODULES = ("workspace", "transcript.painter", "transcript.view", "chart.canvas", "detail.pane", "session_view")
"""Imported one a turn, as together with building the widgets they would stall the window."""


class Opener(QObject):
    recent_changed = Signal()
    failed = Signal(str)

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window

    @property
    def recent(self) -> list[Recent]:
        stored = (entry for entry in self._window.settings.get("recent", list[object]()) if isinstance(entry, dict))
        return [
            Recent(
                Address(Path(entry["path"]), entry.get("session")), str(entry.get("title")), str(entry.get("agent", ""))
            )
            for entry in stored
            if isinstance(entry.get("path"), str) and isinstance(entry.get("session"), str | None)
        ]

    def set_recent(self, recent: list[Recent]) -> None:
        entries = [
            {"path": str(address.path), "session": address.session, "title": title, "agent": agent}
            for address, title, agent in recent[:_MOST_RECENT]
        ]
        self._window.settings.set("recent", entries)
        self.recent_changed.emit()

    def ask(self) -> None:
        folder = self.recent[0].address.path.parent if self.recent else Path.home()
        dialog = QFileDialog(self._window, "Open a session", str(folder))
        dialog.setNameFilters(["Sessions (*.jsonl *.json *.zst *.gz *.db *.sqlite)", "All files (*)"])
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.filesSelected.connect(self.open_files)
        dialog.open()

    def open_files(self, names: list[str]) -> None:
        for name in names:
            self.open(Address(Path(name)))

    def open(self, address: Address, window_size: int | None = None) -> None:
        window, address = self._window, address._replace(path=address.path.absolute())
        known = {view.workspace.document.session.address: view for view in window.views}
        loading = {page.address: page for page in window.pages if isinstance(page, LoadingPage)}
        if already := known.get(address) or loading.get(address):
            window.tabs.setCurrentWidget(already)
            return
        page = LoadingPage(address, window.close_page)
        window.tabs.setCurrentIndex(window.tabs.addTab(page, menu_text(one_line(address.path.name, 36))))
        page.job.start(
            lambda progress: self._prepare(page, window_size, progress),
            lambda result: self._loaded(page, result, window_size),
            lambda error: self._failed(page, error),
        )
        # Also after an unexpected error, the page must not spin for ever.
        page.job.busy_changed.connect(lambda busy: busy or page not in window.pages or window.close_page(page))

    def _prepare(self, page: LoadingPage, window_size: int | None, progress: Progress) -> "SessionView | list[Listing]":
        """Runs on the worker, which has the window's thread build the widgets in short turns."""
        document = _load(page.address, window_size, progress)
        if isinstance(document, list):
            return document
        for module in _WIDGET_MODULES:
            page.job.post_and_wait(partial(importlib.import_module, f"inspector.ui.{module}"), progress)
        # The window's thread has imported these by now, so this only looks them up.
        from inspector.ui.chart.canvas import Chart
        from inspector.ui.session_view import SessionView
        from inspector.ui.transcript.view import Transcript
        from inspector.ui.workspace import Workspace

        def built(make: Callable[[], Part]) -> Part:
            def on_the_page() -> Part:
                note_frame()
                part = make()
                part.setParent(page)  # Hidden there, and deleted with it if the user cancels now.
                return part

            return page.job.post_and_wait(on_the_page, progress)

        workspace = built(lambda: Workspace(document, page))
        chart, transcript = built(lambda: Chart(workspace)), built(lambda: Transcript(workspace))
        view = built(lambda: SessionView(workspace, chart, transcript, self._window))
        page.job.post_and_wait(lambda: self._window.equip(view), progress)
        return view

    def _loaded(self, page: LoadingPage, result: "SessionView | list[Listing]", window_size: int | None) -> None:
        if isinstance(result, list):
            from inspector.ui.chooser import choose_session

            choose_session(self._window, result, lambda address: self.open(address, window_size))
            return
        self._window.add_session(result, page)
        if page.address != DEMO:
            others = [entry for entry in self.recent if entry.address != page.address]
            document = result.workspace.document
            self.set_recent([Recent(page.address, document.title, document.session.agent), *others])

    def _failed(self, page: LoadingPage, error: InspectorError) -> None:
        if not page.address.path.exists():
            self.set_recent([entry for entry in self.recent if entry.address != page.address])
        tell(self._window, str(error))
        self.failed.emit(str(error))


def _load(address: Address, window_size: int | None, progress: Progress) -> "Document | list[Listing]":
    with IMPORTING:
        from inspector.document.document import Document
        from inspector.document.loading import load
        from inspector.formats.registry import sessions_in

    if address.session is None and len(choices := sessions_in(address.path)) > 1:
        return choices
    loaded = load(address, progress)
    import_libraries()
    loaded.ledger.prepare()
    document = Document(loaded, window_size)
    _ = document.window, document.context.order, document.context.by_kind  # Kept, and slow for a long session.
    return document
