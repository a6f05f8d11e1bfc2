"""This module scrolls a column of blocks whose heights are not known in advance, laying out only those on screen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from inspector.tokens.timing import Ints
from inspector.ui.kit.jobs import note_frame

_STEPS_IN_A_LINE, _NOTCH = 16, 120


class Placed(NamedTuple):
    """`Placed` gives the top and the height of a block that is on screen, in pixels of the viewport."""

    block: int
    top: int
    height: int


class Scroller(QAbstractScrollArea):
    """A `Scroller` is a scroll area whose position is a block and a distance in pixels into that block.

    Only the scroll bar uses estimated heights. Everything else asks `height_of` for the real ones.
    """

    scrolled = Signal()
    """`scrolled` is emitted when the user scrolls, but not when the code moves the view."""

    def __init__(self) -> None:
        super().__init__()
        self.top = self.offset = 0
        self._lines: Ints = np.zeros(1, dtype=np.int64)
        self._at_end = self._moving_bar = False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def height_of(self, block: int) -> int:
        raise NotImplementedError

    @property
    def count(self) -> int:
        return len(self._lines) - 1

    def set_lines(self, lines: Ints) -> None:
        """Set the estimated line of text on which each block starts, with one more entry for the end.

        Call `go_to` afterwards, to put the view and the scroll bar in place.
        """
        self._lines = lines

    def on_screen(self) -> Iterator[Placed]:
        block, y = self.top, -self.offset
        while block < self.count and y < self.viewport().height():
            height = self.height_of(block)
            yield Placed(block, y, height)
            block, y = block + 1, y + height

    def go_to(self, block: int, offset: int = 0, move_bar: bool = True) -> None:
        """Put the point `offset` pixels below a block's top at the top of the view, as far as the ends allow."""
        note_frame()
        self._place(min(block, self.count), offset)
        *_, last = Placed(self.count - 1, 0, 0), *self.on_screen()
        self._at_end = last.block == self.count - 1 and last.top + last.height <= self.viewport().height()
        if self._at_end:
            self._place(self.count, -self.viewport().height())
        if move_bar:
            self._move_bar()
        self.viewport().update()

    def settle(self) -> None:
        """Restore the scroll position after blocks have changed height. A view that was at the end stays there."""
        self.go_to(self.count if self._at_end and (self.top or self.offset) else self.top, self.offset)

    def scroll_by(self, pixels: int) -> None:
        self.go_to(self.top, self.offset + pixels)
        self.scrolled.emit()

    def _place(self, block: int, offset: int) -> None:
        while offset < 0 and block > 0:
            block -= 1
            offset += self.height_of(block)
        while block < self.count and offset >= self.height_of(block):
            offset -= self.height_of(block)
            block += 1
        self.top, self.offset = block, max(offset, 0)

    def _move_bar(self) -> None:
        bar, lines, value = self.verticalScrollBar(), self._lines, 0
        if self.top < self.count:
            start, end = lines[self.top : self.top + 2].tolist()
            value = round(_STEPS_IN_A_LINE * (start + (end - start) * self.offset / self.height_of(self.top)))
        page = _STEPS_IN_A_LINE * self.viewport().height() // self.fontMetrics().height()
        self._moving_bar = True
        bar.setRange(0, value if self._at_end else max(_STEPS_IN_A_LINE * int(lines[-1]) - page, value + 1))
        bar.setPageStep(page)
        bar.setValue(value)
        self._moving_bar = False

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        bar = self.verticalScrollBar()
        if self._moving_bar or not self.count:
            return
        line = bar.value() / _STEPS_IN_A_LINE
        block = min(int(np.searchsorted(self._lines, line, side="right")) - 1, self.count - 1)
        start, end = self._lines[block : block + 2].tolist()
        if bar.value() == bar.maximum():
            self.go_to(self.count, move_bar=False)
        else:
            self.go_to(block, round(self.height_of(block) * (line - start) / (end - start)), move_bar=False)
        self.scrolled.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notch = QApplication.wheelScrollLines() * (self.fontMetrics().height() + 6)
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() * notch // _NOTCH))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, line, page = Qt.Key(event.key()), 3 * self.fontMetrics().height(), self.viewport().height() * 9 // 10
        steps = {Qt.Key.Key_Up: -line, Qt.Key.Key_Down: line, Qt.Key.Key_PageUp: -page, Qt.Key.Key_PageDown: page}
        if key in steps or key == Qt.Key.Key_Space:
            self.scroll_by(steps.get(key, page))
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.go_to(0 if key == Qt.Key.Key_Home else self.count)
            self.scrolled.emit()
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisible():
            self.settle()
