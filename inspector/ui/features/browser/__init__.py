"""The session browser: every agent's sessions, without a file dialog."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from inspector.ui.features.browser.panel import Browser
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.window import MainWindow

_WIDTH = 290


def install(window: MainWindow) -> None:
    dock, browser = QDockWidget("Sessions"), Browser(window.settings, window.places, window.opener.open)
    dock.setObjectName("sessions")
    dock.setTitleBarWidget(QWidget())
    dock.setWidget(browser)
    dock.toggleViewAction().setVisible(False)
    window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
    dock.setVisible(window.settings.get("browser-shown", False))
    window.resizeDocks([dock], [_WIDTH], Qt.Orientation.Horizontal)

    def show(shown: bool) -> None:
        dock.setVisible(shown)
        window.settings.set("browser-shown", shown)
        if shown:
            browser.filter.setFocus()

    def add_folder(_: MainWindow) -> None:
        if not window.start_page.isVisible():
            show(True)
        browser.ask_for_folder()

    window.commands.add(
        WindowAction(
            "sessions",
            "file",
            "Session &Browser",
            lambda _: show(dock.isHidden()),
            "Ctrl+B",
            group=1,
            checked=lambda _: not dock.isHidden(),
            icon="sessions",
            short="Sessions",
        ),
        WindowAction("add-folder", "file", "&Add a Folder of Sessions…", add_folder, group=1),
    )
