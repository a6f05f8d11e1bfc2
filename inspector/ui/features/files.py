"""Open and close sessions."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence

from inspector.text.wording import one_line
from inspector.ui.actions import WindowAction
from inspector.ui.opener import DEMO
from inspector.ui.widgets import menu_text

if TYPE_CHECKING:
    from inspector.ui.window import MainWindow

_Key = QKeySequence.StandardKey


def install(window: "MainWindow") -> None:
    window.commands.add(
        WindowAction("open", "File", "&Open…", lambda w: w.opener.ask(), _Key.Open, group=1, icon="open"),
        WindowAction(
            "forget-recent",
            "File/Open &Recent",
            "&Clear the List",
            lambda w: w.opener.set_recent([]),
            group=1,
            enabled=lambda w: w.welcome.has_recent,
        ),
        WindowAction("demo", "File", "Open the &Demo", lambda w: w.opener.open(DEMO), group=1),
        WindowAction(
            "close",
            "File",
            "&Close Session",
            lambda w: w.close_page(w.tabs.currentWidget()),
            (_Key.Close, "Ctrl+W"),
            group=9,
            enabled=lambda w: w.tabs.count(),
        ),
        WindowAction("quit", "File", "&Quit", lambda w: w.close(), "Ctrl+Q", group=9),
    )
    window.commands.submenu("File/Open &Recent").aboutToShow.connect(lambda: _fill_recent(window))
    window.opener.recent_changed.connect(lambda: _show_recent(window))
    _show_recent(window)


def _show_recent(window: "MainWindow") -> None:
    window.welcome.show_recent(window.opener.recent)
    window.commands.refresh()


def _fill_recent(window: "MainWindow") -> None:
    menu, clear = window.commands.submenu("File/Open &Recent"), window.commands["forget-recent"]
    menu.clear()
    for address, title, _ in window.opener.recent:
        entry = QAction(menu_text(one_line(title, 60)), menu)
        entry.triggered.connect(lambda _=False, address=address: window.opener.open(address))
        menu.addAction(entry)
    menu.addSeparator()
    menu.addAction(clear)
