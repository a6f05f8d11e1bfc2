"""The chart's key, which also says what fills the context now."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.context.parts import Part, parts
from inspector.context.view import Context
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip, scaled
from inspector.ui.session.chart.readout import paint_swatch, short_name
from inspector.ui.session.workspace import Workspace

_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_THINNEST = 0.005
_MARGIN, _GAP, _INDENT = 14, 12, 12


class Curve(NamedTuple):
    name: str
    series: int | None
    """Which of the theme's series colours; None for that of text."""
    dashed: bool


class Legend(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._curves: list[Curve] = []
        self._entries: list[tuple[Part | Curve, QRectF]] = []
        self.setFont(scaled(self.font(), 0.9))
        self.setAccessibleName("What fills the context")
        workspace.changed.connect(self._arrange)

    def set_curves(self, curves: list[Curve]) -> None:
        if curves != self._curves:
            self._curves = curves
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        context, metrics = self._workspace.context, self.fontMetrics()
        shown = [part for part in parts(context) if part.tokens]
        x, y, height = _MARGIN, 6, metrics.height() + 2
        self._entries = []
        # A band too thin to see needs no key; the tool tip still lists it.
        unedited = self._workspace.document.unedited
        drawn = {part.key for each in (context, unedited) for part in parts(each) if _is_visible(part, each)}
        entries: list[Part | Curve] = [*self._curves, *(part for part in parts(context) if part.key in drawn)]
        for entry in entries:
            if isinstance(entry, Curve):
                width = 2 * _INDENT + metrics.horizontalAdvance(entry.name)
            else:
                width = _INDENT + metrics.horizontalAdvance(f"{short_name(entry)} {format_estimate(entry.tokens)}")
            if x + width > self.width() - 4 and x > _MARGIN:
                x, y = _MARGIN, y + height
            self._entries.append((entry, QRectF(x, y, width + 1, height)))
            x += width + _GAP
        self.setFixedHeight(y + height)
        description = "\n".join(f"{part.name}: {format_estimate(part.tokens)}" for part in shown)
        self.setToolTip(plain_tip(f"In the next call\n{description}"))
        self.setAccessibleDescription(description)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, place in self._entries:
                if isinstance(entry, Curve):
                    _paint_curve(painter, entry, place)
                else:
                    _paint_part(painter, entry, place)


def _paint_part(painter: QPainter, part: Part, place: QRectF) -> None:
    c = colours()
    paint_swatch(painter, QPointF(place.left(), place.center().y()), c.bands[part.key])
    painter.setPen(QColor(c.muted))
    painter.drawText(place.adjusted(_INDENT, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, short_name(part))
    painter.setPen(QColor(c.text))
    painter.drawText(place, _RIGHT, format_estimate(part.tokens))


def _paint_curve(painter: QPainter, curve: Curve, place: QRectF) -> None:
    c, y = colours(), place.center().y()
    pen = QPen(QColor(c.text if curve.series is None else c.series[curve.series]), 2)
    if curve.dashed:
        pen.setDashPattern([2, 2])
    painter.setPen(pen)
    painter.drawLine(QPointF(place.left(), y), QPointF(place.left() + 2 * _INDENT - 6, y))
    painter.setPen(QColor(c.text))
    painter.drawText(place, _RIGHT, curve.name)


def _is_visible(part: Part, context: Context) -> bool:
    return abs(part.tokens) >= _THINNEST * context.total
