"""This module holds the legend of the chart's bands, which also gives each band's size in the next call."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.context.history import history
from inspector.context.parts import ContextPart, parts
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip, scaled
from inspector.ui.session.chart.key import ChartSign, flowed, paint_mark
from inspector.ui.session.chart.readout import paint_swatch, short_name
from inspector.ui.session.workspace import Workspace

_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_THINNEST = 0.005
_INDENT = 12


class Curve(NamedTuple):
    """A `Curve` is the legend's entry for a curve that a feature draws over the bands."""

    name: str
    series: int
    """`series` is an index into the theme's series colours."""
    dashed: bool

    @property
    def mark(self) -> ChartSign:
        return ChartSign(self.name, colours().series[self.series], "dashed" if self.dashed else "solid")


class Legend(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._curves: list[Curve] = []
        self._entries: list[tuple[ContextPart | Curve, QRectF]] = []
        self.setFont(scaled(self.font(), 0.9))
        self.setAccessibleName("What fills the context")
        self.bands: list[ContextPart] = []
        """`bands` lists the parts that are thick enough to see at some call, with their tokens in the next call."""
        workspace.changed.connect(self._refresh)
        self._refresh()

    def set_curves(self, curves: list[Curve]) -> None:
        if curves != self._curves:
            self._curves = curves
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _refresh(self) -> None:
        context = self._workspace.context
        past = history(context)
        # A band too thin to see needs no entry in the legend; the tool tip still lists it.
        is_visible = past.parts.max(axis=1) >= max(1, _THINNEST * past.totals.max())
        is_visible |= abs(past.parts[:, -1]) >= max(1, _THINNEST * context.total)
        self.bands = [part for part, visible in zip(parts(context), is_visible, strict=True) if visible]
        shown = [part for part in parts(context) if part.tokens]
        description = "\n".join(f"{part.name}: {format_estimate(part.tokens)}" for part in shown)
        self.setToolTip(plain_tip(f"In the next call\n{description}"))
        self.setAccessibleDescription(description)
        self._arrange()

    def _arrange(self) -> None:
        metrics = self.fontMetrics()
        widths = [curve.mark.width(metrics) for curve in self._curves]
        widths += [_INDENT + metrics.horizontalAdvance(f"{short_name(part)} {_size(part)}") for part in self.bands]
        places = flowed(widths, self.width(), top=6, height=metrics.height() + 2)
        self._entries = list(zip([*self._curves, *self.bands], places, strict=True))
        self.setFixedHeight(round(places[-1].bottom()) if places else 0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, place in self._entries:
                if isinstance(entry, Curve):
                    paint_mark(painter, entry.mark, place, self.font(), colours().text)
                else:
                    _paint_part(painter, entry, place)


def _paint_part(painter: QPainter, part: ContextPart, place: QRectF) -> None:
    c = colours()
    paint_swatch(painter, QPointF(place.left(), place.center().y()), c.bands[part.key])
    painter.setPen(QColor(c.muted))
    painter.drawText(place.adjusted(_INDENT, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, short_name(part))
    painter.setPen(QColor(c.text))
    painter.drawText(place, _RIGHT, _size(part))


def _size(part: ContextPart) -> str:
    return format_estimate(part.tokens, estimated=bool(part.tokens))
