"""What the sessions would have cost at each threshold, with the present one and the recommended one marked."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from inspector.text.numbers import format_tokens
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import named, scaled

if TYPE_CHECKING:
    from inspector.library.advice import Advice

_LOWEST_HEIGHT = 44


class CostCurve(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._advice: Advice | None = None
        named(self, "Cost at each threshold")

    def show_advice(self, advice: "Advice | None") -> None:
        self._advice = advice
        self.setToolTip(
            "The cost at each threshold that is safe, from nothing up." if advice and advice.candidates else ""
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        advice, c = self._advice, colours()
        costs = (
            {each.tokens: 1 - each.saving.expected for each in advice.candidates if not each.ruled_out}
            if advice
            else {}
        )
        if not advice or not advice.present or len(costs) < 2 or self.height() < _LOWEST_HEIGHT:
            return
        font, text_height = scaled(self.font(), 0.9), self.fontMetrics().height()
        box = QRectF(self.rect()).adjusted(5, 6, -5, -text_height - 2)
        lines = [*costs, advice.present.tokens]
        low, high, most = min(lines), max(lines), max(1, *costs.values())

        def point(line: int, cost: float) -> QPointF:
            return QPointF(
                box.left() + box.width() * (line - low) / (high - low), box.bottom() - box.height() * cost / most
            )

        points = [point(*each) for each in costs.items()]
        marks = [(advice.present.tokens, 1.0, f"now {format_tokens(advice.present.tokens)}", c.muted)]
        if advice.recommended:
            cost = costs[advice.recommended.tokens]
            marks.append(
                (
                    advice.recommended.tokens,
                    cost,
                    f"{format_tokens(advice.recommended.tokens)}: {1 - cost:.0%} less",
                    c.accent,
                )
            )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tinted(c.accent, 0.1))
            floor = [QPointF(each.x(), box.bottom()) for each in (points[-1], points[0])]
            painter.drawPolygon(QPolygonF([*points, *floor]))
            painter.setPen(QPen(QColor(c.accent), 1.5))
            painter.drawPolyline(points)
            taken = QRectF()
            for line, cost, text, colour in reversed(marks):
                at, width = point(line, cost), painter.fontMetrics().horizontalAdvance(text) + 8
                painter.setPen(QColor(colour))
                painter.setBrush(QColor(colour))
                painter.drawLine(at, QPointF(at.x(), box.bottom()))
                painter.drawEllipse(at, 3, 3)
                left = min(max(0, at.x() - width / 2), self.width() - width)
                if not (caption := QRectF(left, box.bottom() + 2, width, text_height)).intersects(taken):
                    painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, text)
                    taken = caption
