"""This module holds the slider for the noise threshold, which is drawn over a histogram of the messages' scores."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider

from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import scaled

_BINS = 25
_KNOB = 5
_FLAG = Qt.AlignmentFlag


class Histogram(QAbstractSlider):
    """A `Histogram` is a slider over the messages' noise scores. Its value is the noise threshold in hundredths."""

    def __init__(self) -> None:
        super().__init__()
        self._scores = np.zeros(0, dtype=np.int64)
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(1, 100)
        self.setPageStep(5)
        self.setTracking(False)
        self.setFixedHeight(62)
        self.setFont(scaled(self.font(), 0.9))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setAccessibleName("Noise threshold")
        self.setToolTip("How closely the short messages resemble small talk. Those from the line on are flagged.")

    def show_scores(self, scores: Sequence[float]) -> None:
        self._scores = np.round(np.array(scores) * 100).astype(np.int64)
        self.update()

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_KNOB + 1, _KNOB + 1, -_KNOB - 1, -self.fontMetrics().height() - 1)

    def x_of(self, hundredths: float) -> float:
        return self._plot.left() + self._plot.width() * hundredths / 100

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, c, x = self._plot, colours(), self.x_of(self.sliderPosition())
        with QPainter(self) as painter:
            painter.fillRect(QRectF(QPointF(x, plot.top()), plot.bottomRight()), tinted(c.accent, 0.1))
            self._paint_bars(painter, plot)
            painter.setPen(QColor(c.border))
            painter.drawLine(plot.bottomLeft(), plot.bottomRight())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(c.accent), 1.5))
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
            painter.setBrush(QColor(c.accent if self.hasFocus() else c.surface))
            painter.drawEllipse(QPointF(x, plot.top()), _KNOB, _KNOB)
            self._paint_scale(painter, plot, x)

    def _paint_bars(self, painter: QPainter, plot: QRectF) -> None:
        """Paint the histogram's bars, with the flagged share of each in the accent colour.

        A bar's height follows the square root of its count, so that a single message still shows.
        """
        bins = np.minimum(self._scores * _BINS // 100, _BINS - 1)
        counts = np.bincount(bins, minlength=_BINS)
        flagged = np.bincount(bins[self._scores >= self.sliderPosition()], minlength=_BINS)
        width = plot.width() / _BINS
        for at in np.flatnonzero(counts).tolist():
            height = (plot.height() - _KNOB) * (counts[at] / max(counts.max(), 4)) ** 0.5
            for share, colour in ((1, colours().bands["overhead"]), (flagged[at] / counts[at], colours().accent)):
                bar = QRectF(plot.left() + at * width + 1, plot.bottom() - height * share, width - 2, height * share)
                painter.fillRect(bar, QColor(colour))

    def _paint_scale(self, painter: QPainter, plot: QRectF, x: float) -> None:
        scale = QRectF(plot.bottomLeft(), QPointF(plot.right(), self.height()))
        width = self.fontMetrics().horizontalAdvance("0.00")
        left = min(max(x - width / 2, 0), self.width() - width - 1)
        painter.drawText(QRectF(left, scale.top(), width + 1, scale.height()), f"{self.sliderPosition() / 100:.2f}")
        painter.setPen(QColor(colours().muted))
        for end, text, side in ((plot.left(), "0", _FLAG.AlignLeft), (plot.right(), "1", _FLAG.AlignRight)):
            if abs(x - end) > width:
                painter.drawText(scale, side, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderPosition(round((event.position().x() - self._plot.left()) / self._plot.width() * 100))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)
