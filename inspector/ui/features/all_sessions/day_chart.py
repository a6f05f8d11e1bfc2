"""This module draws the spending chart: a bar for each day, week or month, divided by model.

Qt paints it, so that the start page need not wait for matplotlib.
"""

import math
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.library.periods import Period
from inspector.text.numbers import format_money, format_tokens
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, plain_tip, scaled

OTHER_BAND = "overhead"
"""`OTHER_BAND` is the colour shared by the models that are too little used to have their own."""
_LEFT, _TOP, _RIGHT, _BOTTOM = 56, 10, 10, 24
_WIDEST_BAR, _LABEL_WIDTH = 44, 72
_MOST_STEPS = 4


class DayChart(QWidget):
    def __init__(self, chosen: Callable[[Period], object]) -> None:
        super().__init__()
        self._chosen = chosen
        self.periods: list[Period] = []
        self._unit, self._priced = "day", True
        self._bands: Mapping[str, str] = {}
        self._pointed: int | None = None
        self.setAccessibleName("Spending over time")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(170)

    def show_periods(self, unit: str, periods: list[Period], bands: Mapping[str, str], priced: bool) -> None:
        """Show a bar for each period. `bands` gives the most used models their colours, from the bottom up."""
        self._unit, self.periods, self._bands, self._priced = unit, periods, bands, priced
        self._point_at(None)

    def name_of(self, period: Period) -> str:
        start = period.start
        day = f"{start.day} {start:%b} {start.year}"
        return {"day": day, "week": f"The week of {day}", "month": f"{start:%B} {start.year}"}.get(
            self._unit, str(start.year)
        )

    def slot(self, at: int) -> QRectF:
        """Return the column of the plot that belongs to the period at this index."""
        area = self._area()
        width = area.width() / len(self.periods)
        return QRectF(area.left() + at * width, area.top(), width, area.height())

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_LEFT, _TOP, -_RIGHT, -_BOTTOM)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (highest := max((sum(period.by_model.values()) for period in self.periods), default=0)):
            return
        step = _round_step(max(highest / _MOST_STEPS, 0.01 if self._priced else 1))
        steps = math.ceil(highest / step)
        with QPainter(self) as painter:
            if self._pointed is not None:
                painter.fillRect(self.slot(self._pointed), QColor(colours().selection))
            self._paint_amounts(painter, step, steps)
            self._paint_dates(painter)
            for at in range(len(self.periods)):
                self._paint_bar(painter, at, self._area().height() / (step * steps))

    def _paint_amounts(self, painter: QPainter, step: float, steps: int) -> None:
        area, c = self._area(), colours()
        for number in range(steps + 1):
            y, amount = round(area.bottom() - area.height() * number / steps), number * step
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), tinted(c.border, 0.6 if number else 1))
            text = f"${amount:,.{2 if step < 1 else 0}f}" if self._priced else format_tokens(amount)
            draw_elided(painter, QRect(0, y - 10, _LEFT - 6, 20), text, scaled(self.font(), 0.9), c.muted, right=True)

    def _paint_dates(self, painter: QPainter) -> None:
        painter.setFont(scaled(self.font(), 0.9))
        painter.setPen(QColor(colours().muted))
        for at in range(0, len(self.periods), math.ceil(_LABEL_WIDTH / max(self.slot(0).width(), 0.01))):
            slot, start = self.slot(at), self.periods[at].start
            names = {"month": f"{start:%b} {start.year}", "year": str(start.year)}
            box = QRectF(slot.center().x() - _LABEL_WIDTH / 2, slot.bottom() + 4, _LABEL_WIDTH, _BOTTOM - 4)
            if box.right() - _LABEL_WIDTH / 6 <= self.width():
                painter.fillRect(QRectF(slot.center().x(), slot.bottom(), 1, 4), QColor(colours().border))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, names.get(self._unit, f"{start.day} {start:%b}"))

    def _paint_bar(self, painter: QPainter, at: int, scale: float) -> None:
        slot, amounts = self.slot(at), self.periods[at].by_model
        width, bottom = min(max(0.76 * slot.width(), 1), _WIDEST_BAR), slot.bottom()
        pieces = [(band, amounts.get(model, 0)) for model, band in self._bands.items()]
        pieces.append((OTHER_BAND, sum(amount for model, amount in amounts.items() if model not in self._bands)))
        for band, amount in pieces:
            bottom -= amount * scale
            piece = QRectF(slot.center().x() - width / 2, bottom, width, amount * scale)
            painter.fillRect(piece, QColor(colours().bands[band]))

    def _period_at(self, point: QPointF) -> int | None:
        return next((at for at, each in enumerate(self.periods) if each.days and self.slot(at).contains(point)), None)

    def _point_at(self, at: int | None) -> None:
        self._pointed, lines = at, []
        if at is not None:
            period, words = self.periods[at], format_money if self._priced else format_tokens
            lines = [f"{self.name_of(period)}: {words(sum(period.by_model.values()))}"]
            ranked = sorted(period.by_model.items(), key=lambda pair: -pair[1])
            lines += [f"{model}: {words(amount)}" for model, amount in ranked if amount]
        self.setToolTip(plain_tip("\n".join(lines)) if lines else "")
        self.setAccessibleDescription(". ".join(lines))
        self.setCursor(Qt.CursorShape.ArrowCursor if at is None else Qt.CursorShape.PointingHandCursor)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._period_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (at := self._period_at(event.position())) is not None:
            self._chosen(self.periods[at])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The left and right arrows move among the bars, and Enter chooses one."""
        busy = [at for at, period in enumerate(self.periods) if period.days]
        step = {Qt.Key.Key_Right.value: 1, Qt.Key.Key_Left.value: -1}.get(event.key())
        if step and busy:
            self._point_at(busy[-1 if self._pointed is None else (busy.index(self._pointed) + step) % len(busy)])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._pointed is not None:
            self._chosen(self.periods[self._pointed])
        else:
            super().keyPressEvent(event)


def _round_step(least: float) -> float:
    """Return the smallest round number (1, 2 or 5 times a power of ten) that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
