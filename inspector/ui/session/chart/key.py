"""This module lays out and paints the chart's key, which stands above the plot so that no curve runs through it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from inspector.ui.kit.widgets import draw_elided

Shape = Literal["solid", "dotted", "dashed", "strip", "↑", "▼", "■", "●", "○", "◆"]
MARGIN, _GAP = 14, 14
_LINE_WIDTH, _SIGN_WIDTH = 24, 14
_DASHES: dict[Shape, list[float]] = {"solid": [], "dotted": [1, 2], "dashed": [3, 2], "strip": []}


class ChartSign(NamedTuple):
    """A `ChartSign` is one entry of the chart's key: the name, colour and shape of a line or a marker."""

    name: str
    colour: str
    shape: Shape

    def width(self, metrics: QFontMetrics) -> int:
        return self.indent + metrics.horizontalAdvance(self.name)

    @property
    def indent(self) -> int:
        return _LINE_WIDTH if self.shape in _DASHES else _SIGN_WIDTH


def flowed(widths: Iterable[int], room: int, top: int, height: int) -> list[QRectF]:
    """Return the boxes for entries of these widths, laid out from left to right and wrapped at the width `room`."""
    places, x, y = [], MARGIN, top
    for width in widths:
        if x + width > room - 4 and x > MARGIN:
            x, y = MARGIN, y + height
        places.append(QRectF(x, y, min(width + 2, room - x), height))
        x += width + _GAP
    return places


def paint_mark(painter: QPainter, mark: ChartSign, place: QRectF, font: QFont, text_colour: str) -> None:
    if mark.shape in _DASHES:
        pen = QPen(QColor(mark.colour), 4 if mark.shape == "strip" else 1.6, c=Qt.PenCapStyle.FlatCap)
        pen.setDashPattern(_DASHES[mark.shape])
        painter.setPen(pen)
        y = place.center().y()
        painter.drawLine(QPointF(place.left(), y), QPointF(place.left() + _LINE_WIDTH - 6, y))
    else:
        draw_elided(painter, place.toRect(), mark.shape, font, mark.colour)
    draw_elided(painter, place.adjusted(mark.indent, 0, 0, 0).toRect(), mark.name, font, text_colour)


class ChartKey:
    """A `ChartKey` holds the box of each entry of the chart's key, for one width of the chart."""

    def __init__(self, marks: Sequence[ChartSign], font: QFont, width: int) -> None:
        metrics, self.font, self.width = QFontMetrics(font), font, width
        places = flowed((mark.width(metrics) for mark in marks), width, top=1, height=metrics.height() + 2)
        self.places = dict(zip(marks, places, strict=True))
        self.height = round(places[-1].bottom())
