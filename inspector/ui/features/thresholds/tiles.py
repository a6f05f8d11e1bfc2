"""This module shows each session as a tile, with a small curve of its context size under the chosen threshold."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QPolygonF, QResizeEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, named, plain_tip, scaled

_NARROWEST, _CURVE_HEIGHT = 220, 40
Index = QModelIndex | QPersistentModelIndex


class Tile(NamedTuple):
    """A `Tile` holds what is drawn for one session, at each of the thresholds that can be chosen."""

    title: str
    tip: str
    present: Sequence[float]
    """`present` is the curve of the context's size through the session, under the present setting."""
    thresholds: Sequence[int]
    """`thresholds` gives, for each choice of threshold, the size at which this session would be compacted."""
    curves: Sequence[Sequence[float]]
    """`curves` has the curve of the context's size for each choice of threshold."""
    notes: Sequence[tuple[str, str]]
    """`notes` has two short texts for each choice of threshold: the number of compactions, and the cost."""


class Tiles(QListView):
    """`Tiles` is the grid of the sessions' tiles. Only the visible ones are painted, so a long list stays quick."""

    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: Sequence[Tile] = ()
        self.chosen = 0
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.setItemDelegate(_TilePainter(self))
        named(self, "Sessions under this threshold")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QListView, QScrollBar { background: transparent; }")
        self.setMouseTracking(True)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda index: self.opened.emit(index.row()))

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        """Replace the tiles, but keep the scroll position and the current tile, as more arrive while the user looks."""
        self.tiles, self.chosen = tiles, 0
        self._items.setRowCount(len(tiles))
        for at, tile in enumerate(tiles):
            item = QStandardItem(tile.title)
            item.setToolTip(plain_tip(tile.tip))
            self._items.setItem(at, item)
        self.scheduleDelayedItemsLayout()

    def show_choice(self, at: int) -> None:
        self.chosen = at
        self.viewport().update()

    def minimumSizeHint(self) -> QSize:
        return QSize(_NARROWEST, self._tile_height)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    @property
    def _tile_height(self) -> int:
        return 2 * self.fontMetrics().height() + _CURVE_HEIGHT + 24

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2
        self.setGridSize(QSize(room // max(1, room // _NARROWEST), self._tile_height))
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentIndex().isValid():
            self.opened.emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, view: Tiles) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, c = self._view, colours()
        tile, text, small = view.tiles[index.row()], view.fontMetrics().height(), scaled(view.font(), 0.9)
        card = option.rect.adjusted(0, 0, -6, -6)
        is_pointed_at = option.state & (QStyle.StateFlag.State_HasFocus | QStyle.StateFlag.State_MouseOver)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(c.accent if is_pointed_at else c.border))
        painter.setBrush(QColor(c.surface))
        painter.drawRoundedRect(QRectF(card).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        inside = card.adjusted(9, 5, -9, -4)
        draw_elided(painter, QRect(inside.left(), inside.top(), inside.width(), text), tile.title, view.font(), c.text)
        foot, (left, right) = (
            QRect(inside.left(), inside.bottom() - text, inside.width(), text),
            tile.notes[view.chosen],
        )
        foot.setRight(foot.right() - draw_elided(painter, foot, right, small, c.muted, right=True) - 6)
        draw_elided(painter, foot, left, small, c.muted)
        self._draw_curves(painter, tile, QRectF(inside.left(), inside.top() + text + 3, inside.width(), _CURVE_HEIGHT))

    def _draw_curves(self, painter: QPainter, tile: Tile, box: QRectF) -> None:
        """Draw a session's present curve in grey, and over it the curve under the chosen threshold.

        The scale is the same at every threshold, so that only what the threshold changes moves.
        """
        c, threshold = colours(), tile.thresholds[self._view.chosen]
        scale = box.height() / max(1, *tile.present, *tile.curves[-1], *tile.curves[self._view.chosen])
        left, bottom = box.left(), box.bottom()

        def points(sizes: Sequence[float]) -> list[QPointF]:
            step = box.width() / max(1, len(sizes) - 1)
            return [QPointF(left + at * step, bottom - size * scale) for at, size in enumerate(sizes)]

        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(c.muted, 0.18))
        painter.drawPolygon(QPolygonF([box.bottomLeft(), *points(tile.present), box.bottomRight()]))
        if (y := bottom - threshold * scale) >= box.top():
            painter.setPen(QPen(tinted(c.accent, 0.5), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QPointF(left, y), QPointF(box.right(), y))
        painter.setPen(QPen(QColor(c.accent), 1))
        painter.drawPolyline(points(tile.curves[self._view.chosen]))
