"""This feature adds the Help menu: the list of mouse gestures and keys, and the About box."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from inspector import __version__
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, named, row, scaled, tell
from inspector.ui.shell.actions import WindowAction

if TYPE_CHECKING:
    from inspector.ui.shell.window import MainWindow

_GESTURES = {
    "On the chart": {
        "Hover": "Read a call",
        "Click": "Jump to a call",
        "Drag": "Select",
        "Wheel": "Zoom",
        "Drag with the right button": "Pan",
        "Double click": "Show all calls",
    },
    "In the list": {
        "Click": "Read, without previewing a cut",
        "Drag, Shift or Ctrl": "Select and preview",
        "Right, Left": "Unfold or fold a turn",
        "Space": "Fold a divider's messages away",
    },
    "In the reading view": {"Right, Left": "Go from block to block", "Enter": "Unfold a block"},
    "On the gauge": {"Drag": "Get a plan that reaches that size"},
}
_ABOUT = """\
See what fills an AI agent's context, cut it safely, and save a session that resumes.

A figure with ~ is an estimate; one without was reported by the provider.
Counts use the o200k_base table of OpenAI's tiktoken (MIT licence). Built with Qt for Python (LGPL) and matplotlib."""


def install(window: "MainWindow") -> None:
    key = QKeySequence.StandardKey.HelpContents
    window.commands.add(
        WindowAction("gestures", "help", "&Mouse and Keys", lambda w: KeysDialog(w).open(), key),
        WindowAction("about", "help", "&About", lambda w: tell(w, f"Transcript Inspector {__version__}", _ABOUT)),
    )


class KeysDialog(Dialog):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window, "Mouse and Keys")
        window.features.install_now()
        keys = {key: text for text, key in window.commands.unlisted_shortcuts().items()}
        self.table = named(QTreeWidget(columnCount=2), "Gestures and shortcuts")
        self.table.setHeaderHidden(True)
        for title, entries in {**_GESTURES, "Shortcuts that are in no menu": keys}.items():
            heading = QTreeWidgetItem(self.table, [title])
            heading.setFont(0, scaled(self.font(), 1, bold=True))
            heading.addChildren([QTreeWidgetItem([gesture, effect]) for gesture, effect in entries.items()])
        self.table.expandAll()
        self.table.resizeColumnToContents(0)
        self.setLayout(column(self.table, row(STRETCH, button("Close", self.accept)), margins=12))
        self.resize(560, 600)
