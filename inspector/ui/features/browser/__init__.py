"""This feature adds the session browser, a side panel from which any agent's sessions open without a file dialog."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QDockWidget, QWidget

from inspector.model.session import Address
from inspector.ui.features.browser.panel import Browser
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.window import MainWindow

_WIDTH, _ROOM_FOR_BOTH = 290, 900


class _Dock(QDockWidget):
    """`_Dock` holds the session browser beside the tabs. In a window too narrow for both, it takes their place."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__("Sessions")
        self._window, self._browser = window, Browser(window.settings, window.places, self._open)
        self._is_narrow = window.width() < _ROOM_FOR_BOTH
        self.setObjectName("sessions")
        self.setTitleBarWidget(QWidget())
        self.setWidget(self._browser)
        self.toggleViewAction().setVisible(False)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        window.installEventFilter(self)
        window.tabs.currentChanged.connect(self.uncover)
        window.tabs.currentChanged.connect(
            lambda: self._browser.highlight(window.view.address if window.view else None)
        )
        self._settle()

    def choose(self, shown: bool) -> None:
        # Hide the browser or the tabs before showing the other, or the window would widen to hold both.
        self.hide()
        self._window.tabs.setHidden(shown and self._is_narrow)
        self.setVisible(shown)
        if not self._is_narrow:
            self._window.settings.set("browser-shown", shown)
        if shown:
            self._browser.filter.setFocus()

    def uncover(self) -> None:
        if self._is_narrow and not self.isHidden():
            self.choose(False)
            self._window.refresh()

    def ask_for_folder(self) -> None:
        self._browser.ask_for_folder()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.uncover()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent) and (event.size().width() < _ROOM_FOR_BOTH) != self._is_narrow:
            self._is_narrow = not self._is_narrow
            self._settle()
            self._window.commands.refresh()
        return False

    def _settle(self) -> None:
        self._window.tabs.show()
        self.setVisible(not self._is_narrow and self._window.settings.get("browser-shown", False))
        self._window.resizeDocks([self], [_WIDTH], Qt.Orientation.Horizontal)

    def _open(self, address: Address) -> None:
        self.uncover()
        self._window.opener.open(address)


def install(window: MainWindow) -> None:
    dock = _Dock(window)

    def add_folder(_: MainWindow) -> None:
        if not window.start_page.isVisible():
            dock.choose(True)
        dock.ask_for_folder()

    window.commands.add(
        WindowAction(
            "sessions",
            "file",
            "Session &Browser",
            lambda _: dock.choose(dock.isHidden()),
            "Ctrl+B",
            group=1,
            checked=lambda _: not dock.isHidden(),
            icon="sessions",
            short="Sessions",
        ),
        WindowAction("add-folder", "file", "&Add a Folder of Sessions…", add_folder, group=1),
    )
