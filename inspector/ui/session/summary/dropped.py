"""This module lists the files and names that a summary leaves out, so that the user can add them to it."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from inspector.summaries.dropped import Mentions
from inspector.text.wording import plural
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, column, label, plain_tip, row

_LINES = 5
_MOST_SHOWN = 300


class DroppedLists(QWidget):
    wanted = Signal(str)
    """`wanted` gives the file or name that the user has chosen to add to the summary."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self._hint = label(role="heading"), ElidedLabel("Double-click to add one", "muted")
        self.files, self.names = self._list("Dropped files"), self._list("Dropped names")
        self.files.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self._shown: Mentions | None = None
        self.setLayout(column(row(self.heading, STRETCH, self._hint), row(self.files, self.names), spacing=4))

    def _list(self, name: str) -> QListWidget:
        widget = QListWidget()
        widget.setAccessibleName(name)
        widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        widget.activated.connect(self._activated)
        return widget

    def _activated(self, index: QModelIndex) -> None:
        self.wanted.emit(index.data())

    def show_dropped(self, dropped: Mentions) -> None:
        if dropped == self._shown:
            return
        self._shown = dropped
        numbers = [plural(len(items), noun) for items, noun in zip(dropped, ("file", "name"), strict=True) if items]
        self.heading.setText(f"Drops {', '.join(numbers)}" if numbers else "Drops no file or name")
        self._hint.setVisible(bool(numbers))
        _fill(self.files, dropped.files)
        _fill(self.names, dropped.names)


def _fill(widget: QListWidget, items: Sequence[str]) -> None:
    current, scrolled = widget.currentRow(), widget.verticalScrollBar().value()
    widget.clear()
    widget.addItems(items[:_MOST_SHOWN])
    for at in range(widget.count()):
        widget.item(at).setToolTip(plain_tip(items[at]))
    widget.setFixedHeight(_LINES * max(widget.sizeHintForRow(0), 0) + 2 * widget.frameWidth())
    widget.setCurrentRow(min(current, widget.count() - 1) if widget.hasFocus() else -1)
    widget.verticalScrollBar().setValue(scrolled)
    widget.setVisible(bool(items))
