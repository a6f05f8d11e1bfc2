"""This module holds the main window, which connects the tabs, the actions and the features."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon, QResizeEvent
from PySide6.QtWidgets import QMainWindow

from inspector.storage import resource
from inspector.text.wording import EDITED, one_line
from inspector.ui.kit.jobs import cancel_jobs, note_frame
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import Tabs, menu_text
from inspector.ui.shell.actions import Actions
from inspector.ui.shell.caller import Caller
from inspector.ui.shell.installer import Features
from inspector.ui.shell.opener import Opener
from inspector.ui.shell.page import Page
from inspector.ui.shell.places import Places
from inspector.ui.shell.settings import Settings
from inspector.ui.shell.start_page import StartPage

if TYPE_CHECKING:
    from inspector.ui.shell.session_view import SessionView

_PREFERRED_SIZE = QSize(1280, 800)
_ROOM_FOR_WORDS = 720
"""In a window narrower than this, the toolbar shows only icons."""
_FRAME = QSize(16, 48)
"""`_FRAME` is the room left for the title bar and borders, whose size is not known until the window is shown."""
CloseGuard = Callable[["SessionView", Callable[[], object]], bool]
"""A `CloseGuard` is called before a session closes, and returns True to keep it open for now.

It calls its second argument later if the session may close after all.
"""


class MainWindow(QMainWindow):
    session_closing = Signal(object)
    tabs_changed = Signal()
    """`tabs_changed` is emitted when a session is opened or closed, and just before the window closes.

    It is not emitted for the tabs that close with the window.
    """

    def __init__(self, at_start: Sequence[str], later: Sequence[str]) -> None:
        """Build the window. `at_start` and `later` name the feature modules to install, as `Features` takes them."""
        super().__init__()
        self.settings = Settings()
        theme().choose(self.settings.get("theme", "system"))
        self.close_guard: CloseGuard = lambda view, close: False
        self.caller: Caller | None = None
        """`caller` is the agent that opened this window with `/inspect`, if one did."""
        self._installers: list[Callable[[SessionView], object]] = []
        self._sessions: set[Page] = set()
        self._is_half_closed = False
        self.tabs = Tabs(documentMode=True, tabsClosable=True, movable=True, tabBarAutoHide=True)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setUsesScrollButtons(True)
        self.tabs.setAccessibleName("Open sessions")
        self.commands = Actions(self)
        self.start_page = StartPage(self.run, lambda address: self.opener.open(address))
        self.opener, self.places = Opener(self), Places(self.settings, self)
        self.tabs.addTab(self.start_page, "")
        self.setCentralWidget(self.tabs)
        self.setWindowIcon(QIcon(str(resource("icon.png"))))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray.fromHex(self.settings.get("geometry", "").encode())):
            room = self.screen().availableSize() - _FRAME
            self.resize(
                _PREFERRED_SIZE if QGuiApplication.platformName() == "offscreen" else room.boundedTo(_PREFERRED_SIZE)
            )
        self.tabs.currentChanged.connect(self.refresh)
        self.tabs.tabCloseRequested.connect(lambda at: self.close_page(self.pages[at]))
        theme().changed.connect(self._recolour)
        self.features = Features(self, at_start, later)
        self.refresh()

    @property
    def pages(self) -> list[Page]:
        return [page for at in range(self.tabs.count()) if isinstance(page := self.tabs.widget(at), Page)]

    @property
    def page(self) -> Page:
        """Return the page in front. There always is one, as the start page appears when the last other page closes."""
        return cast(Page, self.tabs.currentWidget())

    @property
    def views(self) -> list["SessionView"]:
        """Return the pages that show a session.

        They are tracked in a set, as their class is too slow to import for an empty window.
        """
        return [cast("SessionView", page) for page in self.pages if page in self._sessions]

    @property
    def view(self) -> "SessionView | None":
        """Return the page in front if it shows a session, or else None."""
        return cast("SessionView", self.page) if self.page in self._sessions else None

    @property
    def is_empty(self) -> bool:
        return self.pages == [self.start_page]

    def show_page(self, page: Page) -> None:
        """Bring a page to the front, in a new tab if it has none. A start page that is alone gives way to it."""
        was_empty = self.is_empty
        if page not in self.pages:
            self.tabs.addTab(page, "")
        self.tabs.setCurrentWidget(page)
        if was_empty and page is not self.start_page and not self.start_page.stays:
            self._remove(self.start_page)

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
        """Install in a session's view the features that it does not have yet."""
        for installer in self._installers[view.features :]:
            view.features += 1
            installer(view)

    def add_session(self, view: "SessionView", replacing: Page, keep: bool = False) -> None:
        """Put a session in another page's tab or, with `keep`, in a new tab after it."""
        note_frame()
        self.equip(view)
        workspace = view.workspace
        for signal in (workspace.changed, workspace.proposal_changed, workspace.shown_changed):
            signal.connect(self.refresh)
        # Skip the refresh while selecting: the selection ends in a new proposal, which refreshes anyway.
        workspace.current_changed.connect(lambda: None if workspace.selecting else self.refresh())
        in_front = self.page is replacing
        self._sessions.add(view)
        self.tabs.insertTab(self.tabs.indexOf(replacing) + 1, view, "")
        if in_front:
            self.tabs.setCurrentWidget(view)
        if not keep:
            self._remove(replacing)
        if in_front:
            view.setFocus()
        self.refresh()
        self.tabs_changed.emit()
        self.features.install_soon()

    def close_page(self, page: Page, then: Callable[[], object] | None = None) -> bool:
        """Close a page and return True, or return False if the user must first be asked about unsaved work.

        `then` is called if the page closes after their answer, and is used to go on closing the window.
        """

        def close_now() -> None:
            self._remove(page)
            if then is None:
                self.tabs_changed.emit()

        def close_after_all() -> None:
            close_now()
            if then is not None:
                then()

        if page in self._sessions and self.close_guard(cast("SessionView", page), close_after_all):
            self.show_page(page)
            return False
        close_now()
        return True

    def refresh(self) -> None:
        for at, page in enumerate(self.pages):
            text = ("• " if page.unsaved else "") + menu_text(_shortened(page.title))
            if self.tabs.tabText(at) != text:
                self.tabs.setTabText(at, text)
        name = f"{one_line(self.page.title, 60).replace('[*]', '')}[*] — " if self.view else ""
        self.setWindowTitle(f"{name}Transcript Inspector")
        self.setWindowModified(self.page.unsaved)
        self.commands.refresh()

    def _remove(self, page: Page) -> None:
        if self.is_empty:
            return
        if page in self._sessions:
            self.session_closing.emit(page)
            self._sessions.remove(page)
        cancel_jobs(page)
        if self.pages == [page]:
            self.tabs.addTab(self.start_page, "")
        self.tabs.removeTab(self.tabs.indexOf(page))
        if page is not self.start_page:
            page.deleteLater()
        self.refresh()

    def _recolour(self) -> None:
        self.commands.recolour()

    def _go_on_closing(self) -> None:
        self._is_half_closed = True
        self.close()
        self._is_half_closed = False

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_half_closed:
            self.tabs_changed.emit()
        # Sessions with unsaved edits go first, so that cancelling leaves the others open.
        unsaved = [page for page in self.pages if page.unsaved]
        if not all(self.close_page(page, self._go_on_closing) for page in dict.fromkeys([*unsaved, *self.pages])):
            event.ignore()
            return
        cancel_jobs(self)
        self.settings.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())

    def resizeEvent(self, event: QResizeEvent) -> None:
        style = Qt.ToolButtonStyle
        self.commands.toolbar.setToolButtonStyle(
            style.ToolButtonIconOnly if self.width() < _ROOM_FOR_WORDS else style.ToolButtonTextBesideIcon
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accept the drop as a copy, since after a move the file manager would delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_files([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])


def _shortened(title: str) -> str:
    """Shorten a title for its tab, but keep the ending that tells a saved copy from its original."""
    name = title.removesuffix(EDITED)
    return one_line(name, 32) + title[len(name) :]
