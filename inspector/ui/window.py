"""The main window: tabs, and the wiring between them, the actions and the features."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from inspector.storage import resource
from inspector.text.wording import EDITED, one_line
from inspector.ui.actions import Actions
from inspector.ui.features import Features
from inspector.ui.jobs import cancel_jobs, note_frame
from inspector.ui.opener import Opener
from inspector.ui.settings import Settings
from inspector.ui.theme import theme
from inspector.ui.welcome import LoadingPage, Welcome
from inspector.ui.widgets import Tabs, menu_text

if TYPE_CHECKING:
    from inspector.ui.session_view import SessionView

_PREFERRED_SIZE = QSize(1280, 800)
_FRAME = QSize(16, 48)
"""Room for the title bar and borders, whose size is not known until the window is shown."""
CloseGuard = Callable[["SessionView", Callable[[], object]], bool]
"""Returns True to hold a session open; it calls its second argument if the session may close after all."""


class MainWindow(QMainWindow):
    session_closing = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        theme().choose(self.settings.get("theme", "system"))
        self.close_guard: CloseGuard = lambda view, close: False
        self._installers: list[Callable[[SessionView], object]] = []
        self.tabs = Tabs(documentMode=True, tabsClosable=True, movable=True, tabBarAutoHide=True)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setUsesScrollButtons(True)
        self.tabs.setAccessibleName("Open sessions")
        self.commands = Actions(self)
        self.welcome = Welcome(self.run, lambda address: self.opener.open(address))
        self.opener = Opener(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.tabs)
        self.setCentralWidget(self._pages)
        self.setWindowIcon(QIcon(str(resource("icon.png"))))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray.fromHex(self.settings.get("geometry", "").encode())):
            room = self.screen().availableSize() - _FRAME
            self.resize(
                _PREFERRED_SIZE if QGuiApplication.platformName() == "offscreen" else room.boundedTo(_PREFERRED_SIZE)
            )
        self.tabs.currentChanged.connect(self.refresh)
        self.tabs.tabCloseRequested.connect(lambda at: self.close_page(self.tabs.widget(at)))
        theme().changed.connect(self._recolour)
        self.features = Features(self)
        self.refresh()

    @property
    def view(self) -> "SessionView | None":
        """The session in front."""
        page = self.tabs.currentWidget()
        return None if isinstance(page, LoadingPage) else cast("SessionView | None", page)

    @property
    def pages(self) -> list[QWidget]:
        return [page for at in range(self.tabs.count()) if (page := self.tabs.widget(at))]

    @property
    def views(self) -> list["SessionView"]:
        return [cast("SessionView", page) for page in self.pages if not isinstance(page, LoadingPage)]

    def run(self, action: str) -> None:
        if action not in self.commands:
            self.features.install_now()
        self.commands[action].trigger()

    def on_session(self, installer: Callable[["SessionView"], object]) -> None:
        """Have a feature add itself to every session, open now or later."""
        self._installers.append(installer)
        for view in self.views:
            self.equip(view)

    def equip(self, view: "SessionView") -> None:
        """Add the features that it does not have yet."""
        for installer in self._installers[view.features :]:
            view.features += 1
            installer(view)

    def add_session(self, view: "SessionView", replacing: QWidget) -> None:
        note_frame()
        self.equip(view)
        workspace = view.workspace
        for signal in (workspace.changed, workspace.proposal_changed, workspace.shown_changed):
            signal.connect(self.refresh)
        # A selection ends in a new proposal, and once a frame is enough.
        workspace.current_changed.connect(lambda: None if workspace.selecting else self.refresh())
        in_front = self.tabs.currentWidget() is replacing
        self.tabs.insertTab(self.tabs.indexOf(replacing), view, "")
        if in_front:
            self.tabs.setCurrentWidget(view)
        self._remove(replacing)
        if in_front:
            view.setFocus()
        self.features.install_soon()

    def close_page(self, page: QWidget | None, then: Callable[[], object] = lambda: None) -> bool:
        """False if the user is being asked first; `then` runs if it closes after that."""

        def close_after_all() -> None:
            self._remove(cast(QWidget, page))
            then()

        if page in self.views and self.close_guard(page, close_after_all):
            self.tabs.setCurrentWidget(cast(QWidget, page))
            return False
        if page is not None:
            self._remove(page)
        return True

    def refresh(self) -> None:
        self._pages.setCurrentWidget(self.tabs if self.tabs.count() else self.welcome)
        for view in self.views:
            document = view.workspace.document
            text = ("• " if document.unsaved else "") + menu_text(_shortened(document.title))
            if self.tabs.tabText(self.tabs.indexOf(view)) != text:
                self.tabs.setTabText(self.tabs.indexOf(view), text)
        shown = self.view.workspace.document if self.view else None
        name = f"{one_line(shown.title, 60).replace('[*]', '')}[*] — " if shown else ""
        self.setWindowTitle(f"{name}Transcript Inspector")
        self.setWindowModified(bool(shown and shown.unsaved))
        self.commands.refresh()

    def _remove(self, page: QWidget) -> None:
        if page in self.views:
            self.session_closing.emit(page)
        cancel_jobs(page)
        self.tabs.removeTab(self.tabs.indexOf(page))
        page.deleteLater()
        self.refresh()

    def _recolour(self) -> None:
        self.commands.recolour()

    def closeEvent(self, event: QCloseEvent) -> None:
        # Sessions with unsaved edits go first, so that cancelling leaves the others open.
        unsaved = [view for view in self.views if view.workspace.document.unsaved]
        if not all(self.close_page(page, self.close) for page in dict.fromkeys([*unsaved, *self.pages])):
            event.ignore()
            return
        cancel_jobs(self)
        self.settings.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # As a copy: accepting a move would have the file manager delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_files([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])


def _shortened(title: str) -> str:
    """A saved copy's tab must not look like its original's."""
    name = title.removesuffix(EDITED)
    return one_line(name, 32) + title[len(name) :]
