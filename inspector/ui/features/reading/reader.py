"""This module handles the mouse and the keyboard in the reading view."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
)
from PySide6.QtWidgets import QApplication

from inspector.ui.features.reading.column import Column, Selected
from inspector.ui.features.reading.pages import FOLD


class ReadingView(Column):
    """`ReadingView` is the reading view's widget. It adds links, text selection and keys to a `Column`."""

    def _hit(self, point: QPoint) -> tuple[int, str, int]:
        """Return the block at a point, the link there, and the position in the block's text.

        The block is -1 if there is none at that point.
        """
        for placed in self.on_screen():
            if placed.top <= point.y() < placed.top + placed.height and (sheet := self.sheet(placed.block)):
                layout, inside = sheet.documentLayout(), QPointF(point - self.origin(placed))
                return placed.block, layout.anchorAt(inside), layout.hitTest(inside, Qt.HitTestAccuracy.FuzzyHit)
        return -1, "", 0

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number, link, position = self._hit(event.position().toPoint())
        if number < 0:
            return
        self._make_current(number)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._outlined = None
        self._selected = None if link else Selected(self.block(number), position, position)
        if link == FOLD:
            self.toggle(number)
        elif link:
            self._show_in_panel(int(link.partition(":")[2]))
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        number, link, position = self._hit(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if link else Qt.CursorShape.IBeamCursor)
        if event.buttons() and self._selected and number >= 0 and self.block(number) == self._selected.block:
            self._selected = self._selected._replace(end=position)
            self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._view.offer_actions()

    def _show_in_panel(self, row: int) -> None:
        if row < len(self._workspace.shown.states):
            self._workspace.look_at(row, reveal=False, keep_selection=self._workspace.armed)
            self._view.show_panel(self._view.detail)

    def _selected_text(self) -> str:
        selected = self._selected
        if selected is None or (sheet := self.sheets.documents.get(selected.block)) is None:
            return ""
        return self._marked(selected.block, sheet)[0].selection().toPlainText()

    def event(self, event: QEvent) -> bool:
        is_offered = event.type() == QEvent.Type.ShortcutOverride
        # A shortcut acts on the current row, which must first catch up with the scrolling.
        if is_offered and self._resting.isActive():
            self._follow()
        # With text selected, Copy takes that rather than the whole message.
        if is_offered and isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            event.setAccepted(bool(self._selected_text()))
            return event.isAccepted()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self._selected_text())
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.count:
            self._step(1 if event.key() == Qt.Key.Key_Right else -1)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._outlined in range(self.count):
            self.toggle(self._outlined or 0)
        else:
            super().keyPressEvent(event)

    def _step(self, direction: int) -> None:
        """Move the keyboard's outline to the next or the previous block.

        Enter unfolds the outlined block, and a screen reader reads it out.
        """
        shown = [placed.block for placed in self.on_screen()]
        number = self._outlined + direction if self._outlined is not None and self._outlined in shown else shown[0]
        self._outlined = number = min(max(number, 0), self.count - 1)
        if number not in shown[1:-1]:
            self.go_to(number)
        self._make_current(number)
        sheet = self.sheet(number)
        self.setAccessibleDescription(sheet.toPlainText() if sheet else "")
        self.viewport().update()
