"""This feature adds the File menu's actions that open and close sessions, and its list of recent sessions."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence

from inspector.text.wording import one_line
from inspector.ui.kit.widgets import menu_text
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.opener import DEMO, STUCK_DEMO

if TYPE_CHECKING:
    from inspector.ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey


def install(window: "MainWindow") -> None:
    window.commands.add(
        WindowAction("open", "file", "&Open…", lambda w: w.opener.ask(), _Key.Open, group=1, icon="open"),
        WindowAction(
            "forget-recent",
            "recent",
            "&Clear the List",
            lambda w: w.opener.set_recent([]),
            group=1,
            enabled=lambda w: w.start_page.has_recent,
        ),
        WindowAction("demo", "file", "Open the &Demo", lambda w: w.opener.open(DEMO), group=1),
        WindowAction("stuck-demo", "", "Open the Stuck Demo", lambda w: w.opener.open(STUCK_DEMO), group=1),
        WindowAction(
            "close",
            "file",
            "&Close Session",
            lambda w: w.close_page(w.page),
            (_Key.Close, "Ctrl+W"),
            group=9,
            enabled=lambda w: not w.is_empty,
        ),
        WindowAction("quit", "file", "&Quit", lambda w: w.close(), "Ctrl+Q", group=9),
    )
    window.commands.menus["recent"].aboutToShow.connect(lambda: _fill_recent(window))
    window.opener.recent_changed.connect(lambda: _show_recent(window))
    _show_recent(window)


def _show_recent(window: "MainWindow") -> None:
    window.start_page.show_recent(window.opener.recent)
    window.commands.refresh()


def _fill_recent(window: "MainWindow") -> None:
    menu, clear = window.commands.menus["recent"], window.commands["forget-recent"]
    menu.clear()
    for recent in window.opener.recent:
        entry = QAction(menu_text(one_line(recent.title, 60)), menu)
        entry.triggered.connect(lambda _=False, address=recent.address: window.opener.open(address))
        menu.addAction(entry)
    menu.addSeparator()
    menu.addAction(clear)
