"""This module moves a session's side panels into a drawer under the list when the window is narrow."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QSplitter, QTabWidget

from inspector.ui.kit.widgets import ANY_SIZE, button, frame, named, row

_LEAST_HEIGHT = 120


class Drawer(QObject):
    """A `Drawer` lays out a session's panels, either beside the list or under it.

    Beside the list they are always open. Under it they stay folded down to their tabs until one is asked for.
    """

    changed = Signal()

    def __init__(self, panels: QTabWidget, splitter: QSplitter, usual_sizes: list[int]) -> None:
        super().__init__(panels)
        self._panels, self._splitter = panels, splitter
        self.is_below, self._is_open = False, False
        self.sizes_beside = usual_sizes
        """`sizes_beside` keeps the user's widths for the list and the panels, for when the window is wide again."""
        splitter.splitterMoved.connect(self._note_sizes)
        hiding = named(button("Hide", self.fold, "link"), "Hide the panel")
        self._fold_button = frame(row(hiding, margins=(0, 0, 10, 5)))
        panels.setCornerWidget(self._fold_button)
        self._fold_button.hide()
        panels.tabBarClicked.connect(self._tab_clicked)
        panels.currentChanged.connect(lambda at: self.open() if at else None)

    @property
    def takes_room(self) -> bool:
        return self.is_below and self._is_open

    def put_below(self, is_below: bool) -> None:
        self.is_below, self._is_open = is_below, self._panels.currentIndex() > 0
        self._splitter.setOrientation(Qt.Orientation.Vertical if is_below else Qt.Orientation.Horizontal)
        self._arrange()
        if not is_below:
            self._splitter.setSizes(self.sizes_beside)

    def open(self) -> None:
        self._is_open = True
        if self.is_below:
            self._arrange()

    def fold(self) -> None:
        """Fold the drawer down to its tabs, and select the first tab, as any other panel would keep working unseen."""
        self._is_open = False
        self._panels.setCurrentIndex(0)
        self._arrange()

    def _note_sizes(self) -> None:
        if not self.is_below:
            self.sizes_beside = self._splitter.sizes()

    def _tab_clicked(self, at: int) -> None:
        if at == 0 and not self.takes_room:
            self.open()

    def _arrange(self) -> None:
        tabs = self._panels.tabBar().sizeHint().height()
        is_folded = self.is_below and not self._is_open
        # A small minimum height lets a panel shrink, rather than make the window taller than the screen.
        self._panels.setMinimumHeight(tabs if is_folded else _LEAST_HEIGHT if self.is_below else 0)
        self._panels.setMaximumHeight(tabs if is_folded else ANY_SIZE)
        self._fold_button.setVisible(self.takes_room)
        self.changed.emit()
