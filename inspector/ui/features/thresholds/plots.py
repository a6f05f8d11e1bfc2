"""This module plots the cost, loss and compactions against the threshold, with one handle that moves in all plots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import log
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from inspector.text.numbers import format_tokens
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, named, scaled

_SIDE_BY_SIDE = 820
"""On a page narrower than this, the plots are stacked and share one axis."""
_SHARE_OF_PAGE = 0.38
_Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class Series:
    """A `Series` is the data of one plot: a figure, such as the cost, at each threshold."""

    title: str
    values: Sequence[tuple[float, float, float]]
    """`values` has the expected, low and high value at each threshold."""
    now: float
    """`now` is the figure for the way the user compacts at present."""
    text: Callable[[float], str]
    ruled_out: Sequence[bool]
    caption: str = ""
    """`caption`, if set, is shown in the plot's heading in place of the figure's range."""
    ours: float | None = None
    """`ours` is the figure under our own compaction at the chosen threshold, which is drawn as a diamond."""

    @cached_property
    def ticks(self) -> list[float]:
        """Return the ticks of the vertical axis.

        They start at zero, so that a flat curve looks flat, and no two have the same label. A threshold that is ruled
        out may lie above the top tick, as its hundreds of compactions would flatten the rest of the curve.
        """
        shown = [each for each, is_out in zip(self.values, self.ruled_out, strict=True) if not is_out] or self.values
        top = max(self.now, self.ours or 0, *map(max, shown)) or 1
        for steps in (5, 2, 1):
            ticks = list(MaxNLocator(steps, steps=[1, 2, 5, 10], integer=top > 1).tick_values(0, top))
            if len(set(map(self.text, ticks))) == len(ticks):
                return ticks
        return [0, 1]

    def reading(self, at: int) -> tuple[str, str]:
        """Return two texts for the threshold at this index: the expected figure, and its range or the caption."""
        expected, low, high = map(self.text, self.values[at])
        return expected, self.caption or ("" if low == high else f"{low} to {high}")


class Picture(NamedTuple):
    """A `Picture` is all that the plots show: the thresholds, each plot's data, and the present and advised marks."""

    thresholds: Sequence[int]
    """`thresholds` lists the sizes that the user can choose from, in rising order."""
    series: Sequence[Series]
    present: int
    advised: int | None
    advised_as: str


class Plots(QWidget):
    """`Plots` is the widget that draws a `Picture`, and lets the user choose a threshold by dragging or with keys.

    The threshold axis is logarithmic, as 50k more matters at 100k but hardly at 900k.
    """

    moved = Signal(int)
    """`moved` is emitted with the index of the threshold that the user chose."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.chosen = 0
        named(self, "Threshold")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self._dragged, self._is_stacked = QRectF(), False

    def show_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self.update()

    def show_choice(self, at: int) -> None:
        self.chosen = at
        self.update()

    def x_of(self, threshold: int, box: QRectF) -> float:
        assert self.picture
        thresholds, present = self.picture.thresholds, self.picture.present or self.picture.thresholds[-1]
        low, high = min(thresholds[0], present), max(thresholds[-1], present)
        return box.left() + box.width() * (log(threshold / low) / log(high / low) if high > low else 0.5)

    def boxes(self) -> list[QRectF]:
        """Return the area inside the axes of each plot."""
        text, count = self.fontMetrics().height(), len(self.picture.series) if self.picture else 0
        left, below = self.fontMetrics().horizontalAdvance("$1,000") + 10, 2 * text + 12
        if self._is_stacked:
            height = (self.height() - below - text) / max(count, 1)
            width: float = self.width() - left - 24
            return [QRectF(left, at * height + 2 * text + 10, width, height - text - 10) for at in range(count)]
        width, top = self.width() / max(count, 1), 2 * text + 14
        return [QRectF(at * width + left, top, width - left - 24, self.height() - top - below) for at in range(count)]

    def fit_in(self, page: QSize) -> None:
        """Choose the layout and height from the page's size alone, so that nothing moves during a drag."""
        self._is_stacked, text = page.width() < _SIDE_BY_SIDE, self.fontMetrics().height()
        self.setFixedHeight(max(text * (19 if self._is_stacked else 11), round(_SHARE_OF_PAGE * page.height())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture and event.button() == Qt.MouseButton.LeftButton:
            self._dragged = min(self.boxes(), key=lambda box: abs(box.center().x() - event.position().x()))
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.picture and event.buttons() & Qt.MouseButton.LeftButton:
            distances = [
                abs(self.x_of(threshold, self._dragged) - event.position().x()) for threshold in self.picture.thresholds
            ]
            self._move_to(distances.index(min(distances)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        last, key = len(self.picture.thresholds) - 1 if self.picture else 0, Qt.Key
        targets = {key.Key_Left: self.chosen - 1, key.Key_Right: self.chosen + 1, key.Key_Home: 0, key.Key_End: last}
        if self.picture and event.key() in targets:
            self._move_to(min(max(targets[key(event.key())], 0), last))
        else:
            super().keyPressEvent(event)

    def _move_to(self, at: int) -> None:
        if at != self.chosen:
            self.moved.emit(at)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (picture := self.picture):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            boxes = self.boxes()
            for series, box, colour in zip(picture.series, boxes, colours().series, strict=False):
                self._draw_heading(painter, series, box, colour, box is boxes[0])
                painter.setFont(scaled(self.font(), 0.88))
                self._draw_ground(painter, picture, series, box)
                self._draw_marks(painter, picture, box, with_names=box is boxes[0] or not self._is_stacked)
                self._draw_curve(painter, picture, series, box, colour)
                if box is boxes[-1] or not self._is_stacked:
                    self._draw_axis(painter, picture, box)

    def _draw_heading(self, painter: QPainter, series: Series, box: QRectF, colour: str, is_first: bool) -> None:
        c, text = colours(), self.fontMetrics().height()
        top = 0 if is_first or not self._is_stacked else round(box.top()) - text - 3
        room, bold = QRect(round(box.left()), top, round(box.width()) + 22, text + 2), scaled(self.font(), 1, bold=True)
        expected, spread = series.reading(self.chosen)
        for words, font, pen in (
            (series.title, bold, c.text),
            (expected, bold, colour),
            (spread, self.font(), c.muted),
        ):
            room.setLeft(room.left() + draw_elided(painter, room, words, font, pen) + 8)

    def _draw_ground(self, painter: QPainter, picture: Picture, series: Series, box: QRectF) -> None:
        c, text = colours(), painter.fontMetrics().height()
        xs = [self.x_of(threshold, box) for threshold in picture.thresholds]
        edges = [xs[0], *((one + other) / 2 for one, other in pairwise(xs)), xs[-1]]
        for at, is_out in enumerate(series.ruled_out):
            if is_out:
                left, right = round(edges[at]), round(edges[at + 1])
                painter.fillRect(QRectF(left, box.top(), right - left, box.height()), tinted(c.muted, 0.14))
        if (low_end := edges[[*series.ruled_out, False].index(False)]) - box.left() > 5 * text:
            painter.setPen(QColor(c.muted))
            painter.drawText(
                QRectF(box.left(), box.bottom() - text, low_end - box.left(), text), _Align.AlignCenter, "ruled out"
            )
        has_room = box.height() > (len(series.ticks) - 1) * text
        for tick in series.ticks if has_room else (0, series.ticks[-1]):
            y = round(_y_of(tick, series, box)) + 0.5
            painter.setPen(tinted(c.border, 0.6) if tick else QColor(c.muted))
            painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
            painter.setPen(QColor(c.muted))
            place = QRectF(box.left() - 86, y - text / 2, 80, text)
            painter.drawText(place, _Align.AlignRight | _Align.AlignVCenter, series.text(tick))

    def _draw_marks(self, painter: QPainter, picture: Picture, box: QRectF, with_names: bool) -> None:
        """Draw dashed lines at the present and advised thresholds, with their labels moved apart if they overlap."""
        c, metrics = colours(), painter.fontMetrics()
        wanted = ((picture.present, "now", c.muted), (picture.advised, picture.advised_as, c.good))
        marks = sorted(
            (threshold, f"{name} {format_tokens(threshold)}", colour) for threshold, name, colour in wanted if threshold
        )
        widths, free = [metrics.horizontalAdvance(name) + 8 for _, name, _ in marks], box.left() - 4
        for at, (threshold, name, colour) in enumerate(marks):
            x = self.x_of(threshold, box)
            painter.setPen(QPen(QColor(colour), 1.2, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, box.top() - 3), QPointF(x, box.bottom()))
            left = min(max(x - widths[at] / 2, free), box.right() + 22 - sum(widths[at:]))
            free = left + widths[at]
            if with_names:
                place = QRectF(left, box.top() - metrics.height() - 4, widths[at], metrics.height())
                painter.drawText(place, _Align.AlignCenter, name)

    def _draw_curve(self, painter: QPainter, picture: Picture, series: Series, box: QRectF, colour: str) -> None:
        c, xs = colours(), [self.x_of(threshold, box) for threshold in picture.thresholds]
        expected, low, high = (
            [QPointF(x, _y_of(value, series, box)) for x, value in zip(xs, values, strict=True)]
            for values in zip(*series.values, strict=True)
        )
        painter.setClipRect(box.adjusted(-2, 0, 2, 2))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(colour, 0.16))
        painter.drawPolygon(QPolygonF([*low, *reversed(high)]))
        painter.setPen(QPen(QColor(colour), 2))
        painter.drawPolyline(expected)
        painter.setClipping(False)
        painter.setPen(QPen(QColor(c.muted), 1.5))
        painter.setBrush(QColor(c.surface))
        painter.drawEllipse(QPointF(self.x_of(picture.present, box), _y_of(series.now, series, box)), 3.5, 3.5)
        painter.setPen(QPen(QColor(c.accent), 2))
        painter.drawLine(QPointF(xs[self.chosen], box.top()), QPointF(xs[self.chosen], box.bottom() + 4))
        painter.setPen(QPen(QColor(c.surface), 1.5))
        painter.setBrush(QColor(colour))
        if series.values[self.chosen][0] <= series.ticks[-1]:
            painter.drawEllipse(expected[self.chosen], 4.5, 4.5)
        if series.ours is not None:
            x, y = xs[self.chosen], _y_of(series.ours, series, box)
            painter.setBrush(QColor(c.text))
            painter.drawPolygon([QPointF(x - 7, y), QPointF(x, y - 7), QPointF(x + 7, y), QPointF(x, y + 7)])

    def _draw_axis(self, painter: QPainter, picture: Picture, box: QRectF) -> None:
        """Draw the threshold axis with its handle, and leave out any label that the handle would cover."""
        c, metrics = colours(), painter.fontMetrics()

        def place(text: str, threshold: int, padding: int) -> QRectF:
            width = metrics.horizontalAdvance(text) + padding
            left = min(self.x_of(threshold, box) - width / 2, box.right() + 22 - width)
            return QRectF(left, box.bottom() + 4, width, metrics.height() + 4)

        grip = f"‹ {format_tokens(picture.thresholds[self.chosen])} ›"
        handle, taken = place(grip, picture.thresholds[self.chosen], 12), QRectF()
        painter.setPen(QColor(c.muted))
        for threshold in picture.thresholds:
            if not (spot := place(format_tokens(threshold), threshold, 14)).intersects(taken):
                taken, x = spot, self.x_of(threshold, box)
                painter.drawLine(QPointF(x, box.bottom()), QPointF(x, box.bottom() + 4))
                if not spot.adjusted(5, 0, -5, 0).intersects(handle):
                    painter.drawText(spot, _Align.AlignCenter, format_tokens(threshold))
        caption = QRectF(box.left(), handle.bottom() + 2, box.width(), metrics.height())
        painter.drawText(caption, _Align.AlignCenter, "threshold, in tokens")
        painter.setPen(QPen(QColor(c.text), 1.5) if self.hasFocus() else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(c.accent))
        painter.drawRoundedRect(handle, 5, 5)
        painter.setPen(QColor(c.on_accent))
        painter.drawText(handle, _Align.AlignCenter, grip)


def _y_of(value: float, series: Series, box: QRectF) -> float:
    return box.bottom() - box.height() * value / series.ticks[-1]
