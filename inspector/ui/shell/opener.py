"""This module opens sessions in the background, and keeps the list of recently opened ones."""

import importlib
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QProgressBar

from inspector.model.errors import InspectorError, Progress
from inspector.model.session import Address
from inspector.storage import DEMO_FILES, resource
from inspector.text.wording import one_line
from inspector.ui.kit.jobs import Job, note_frame
from inspector.ui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    file_dialog,
    frame,
    named,
    row,
    tell,
)
from inspector.ui.shell.libraries import IMPORTING, import_libraries
from inspector.ui.shell.page import Page
from inspector.ui.shell.start_page import Recent

if TYPE_CHECKING:
    from inspector.document.document import Document
    from inspector.formats.format import Listing
    from inspector.operations.resuming import Edited
    from inspector.ui.shell.session_view import SessionView
    from inspector.ui.shell.window import MainWindow

Part = TypeVar("Part", bound=QObject)
DEMO, STUCK_DEMO = (Address(resource(name)) for name in DEMO_FILES)
DEMOS = (DEMO, STUCK_DEMO)
_MOST_RECENT = 10
_WIDGET_MODULES = (
    *("session.workspace", "session.transcript.painter", "session.transcript.view"),
    *("session.chart.canvas", "session.detail.pane", "shell.session_view"),
)
"""These modules are imported one in each turn of the event loop, as importing all at once would stall the window."""


class LoadingPage(Page):
    """A `LoadingPage` shows a progress bar and a Cancel button in a session's tab until the session has been read."""

    def __init__(self, address: Address, cancel: Callable[["LoadingPage"], object]) -> None:
        super().__init__()
        self._address = address
        self.job = Job(self)
        self.progress = named(QProgressBar(maximum=1000, textVisible=False), "Loading progress")
        self.cancel_button = button("Cancel", lambda: cancel(self))
        name = ElidedLabel(f"Opening {one_line(address.path.name)}", "heading")
        self.centre(frame(column(name, self.progress, row(STRETCH, self.cancel_button), spacing=12)))
        self.job.progressed.connect(lambda share: self.progress.setValue(round(1000 * share)))

    @property
    def title(self) -> str:
        return self._address.path.name

    @property
    def address(self) -> Address:
        return self._address


class Opener(QObject):
    recent_changed = Signal()
    failed = Signal(str)

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window

    @property
    def recent(self) -> list[Recent]:
        return self._window.settings.get_list("recent", Recent)

    def set_recent(self, recent: list[Recent]) -> None:
        self._window.settings.set("recent", [asdict(entry) for entry in recent[:_MOST_RECENT]])
        self.recent_changed.emit()

    def ask(self) -> None:
        """Show the file dialog, and open the files that the user chooses."""
        folder = self.recent[0].address.path.parent if self.recent else Path.home()
        dialog = file_dialog(self._window, "Open a session", folder, QFileDialog.FileMode.ExistingFiles)
        dialog.setNameFilters(["Sessions (*.jsonl *.json *.zst *.gz *.db *.sqlite)", "All files (*)"])
        dialog.filesSelected.connect(self.open_files)
        dialog.open()

    def open_files(self, names: list[str]) -> None:
        for name in names:
            self.open(Address(Path(name)))

    def open(
        self,
        address: Address,
        window_size: int | None = None,
        row: int | None = None,
        then: Callable[["SessionView"], object] = lambda view: None,
    ) -> None:
        """Open a session in a new tab, or bring its tab to the front if it is open already.

        If `row` is given, the session shows that row. `then` is called with the session's view once it is open.
        """
        window, address = self._window, address._replace(path=address.path.absolute())
        if already := next((page for page in window.pages if page.address == address), None):
            window.show_page(already)
            if window.view:
                _look_at(window.view, row)
                then(window.view)
            return
        page = LoadingPage(address, window.close_page)
        window.show_page(page)
        page.job.start(
            lambda progress: self._prepare(page, _load(address, window_size, progress), progress),
            lambda result: self._loaded(page, result, window_size, row, then),
            lambda error: self._failed(page, error),
        )
        # Also after an unexpected error, the page must not spin for ever.
        page.job.busy_changed.connect(lambda busy: busy or page not in window.pages or window.close_page(page))

    def move(
        self,
        view: "SessionView",
        to: "Address | Edited",
        then: Callable[["SessionView"], object],
        failed: Callable[[InspectorError], object],
    ) -> None:
        """Load another session, and put it in the tab of `view`.

        `then` is called with the new view. If `view` holds unsaved work it stays open, and the other session gets the
        tab beside it.
        """
        window, window_size = self._window, view.workspace.document.chosen_window
        address = to if isinstance(to, Address) else to.loaded.ledger.session.address
        page = LoadingPage(address, window.close_page)
        page.setParent(view)  # The page is never shown. Closing the tab cancels its job.

        def work(progress: Progress) -> "SessionView | list[Listing]":
            document = _load(to, window_size, progress) if isinstance(to, Address) else to.document()
            if isinstance(document, list):
                raise InspectorError(f"{address.path.name} holds several sessions.")
            return self._prepare(page, document, progress)

        def arrived(new: "SessionView | list[Listing]") -> None:
            assert not isinstance(new, list)
            for twin in [other for other in window.views if other.address == address and not other.holds_work]:
                window.close_page(twin)
            window.add_session(new, view, keep=view.holds_work)
            new.look_like(view)
            self._note_recent(new)
            then(new)

        page.job.start(work, arrived, failed)
        page.job.busy_changed.connect(lambda busy: None if busy else page.deleteLater())

    def _prepare(
        self, page: LoadingPage, document: "Document | list[Listing]", progress: Progress
    ) -> "SessionView | list[Listing]":
        """Build the view of a loaded session, or pass on a list of sessions to choose from.

        This runs on the worker thread, and has the window's thread build the widgets in short steps.
        """
        if isinstance(document, list):
            return document
        for module in _WIDGET_MODULES:
            page.job.post_and_wait(partial(importlib.import_module, f"inspector.ui.{module}"), progress)
        # The window's thread has imported these by now, so this only looks them up.
        from inspector.ui.session.chart.canvas import Chart
        from inspector.ui.session.transcript.view import TranscriptView
        from inspector.ui.session.workspace import Workspace
        from inspector.ui.shell.session_view import SessionView

        def built(make: Callable[[], Part]) -> Part:
            def on_the_page() -> Part:
                note_frame()
                part = make()
                part.setParent(page)  # The part stays hidden, and is deleted with the page if the user cancels.
                return part

            return page.job.post_and_wait(on_the_page, progress)

        workspace = built(lambda: Workspace(document, page))
        chart, transcript = built(lambda: Chart(workspace)), built(lambda: TranscriptView(workspace))
        view = built(lambda: SessionView(workspace, chart, transcript, self._window))
        page.job.post_and_wait(lambda: self._window.equip(view), progress)
        return view

    def _loaded(
        self,
        page: LoadingPage,
        result: "SessionView | list[Listing]",
        window_size: int | None,
        row: int | None,
        then: Callable[["SessionView"], object],
    ) -> None:
        if isinstance(result, list):
            from inspector.ui.shell.session_list import choose_session

            choose_session(self._window, result, lambda address: self.open(address, window_size))
            return
        self._window.add_session(result, page)
        _look_at(result, row)
        self._note_recent(result, page.address)
        then(result)

    def _note_recent(self, view: "SessionView", opened_as: Address | None = None) -> None:
        if (address := opened_as or view.address) not in DEMOS:
            others = [entry for entry in self.recent if entry.address != address]
            agent = view.workspace.document.session.agent
            self.set_recent([Recent(str(address.path), address.session, view.title, agent), *others])

    def _failed(self, page: LoadingPage, error: InspectorError) -> None:
        if not page.address.path.exists():
            self.set_recent([entry for entry in self.recent if entry.address != page.address])
        tell(self._window, str(error))
        self.failed.emit(str(error))


def _look_at(view: "SessionView", row: int | None) -> None:
    """Show a row in the view, or the last row if the file has become shorter since that row was found."""
    if row is not None and (rows := len(view.workspace.shown.session.messages)):
        view.workspace.unfold_to(min(row, rows - 1))
        view.show_panel(view.detail)


def _load(address: Address, window_size: int | None, progress: Progress) -> "Document | list[Listing]":
    """Load a session as a `Document`, or return the sessions to choose from if the file holds several."""
    with IMPORTING:
        from inspector.context.turns import turns_of
        from inspector.document.document import Document
        from inspector.document.library import fullness
        from inspector.document.loading import load
        from inspector.formats.registry import sessions_in

    if address.session is None and len(choices := sessions_in(address.path)) > 1:
        for listing in choices:
            fullness(listing)  # Import any price list now, so that painting the list does not stall.
        return choices
    loaded = load(address, progress)
    import_libraries()
    loaded.ledger.prepare()
    _ = turns_of(loaded.ledger).steps
    document = Document(loaded, window_size)
    _ = document.window, document.context.order, document.context.by_kind  # Cache these slow values on the worker.
    return document
