"""The card that follows the pointer with the values at one call."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from inspector.context.history import History
from inspector.context.parts import parts
from inspector.context.view import Context
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import scaled

Line = tuple[str, str, str]
"""A swatch colour (or nothing), a name and a value."""
_PADDING, _SWATCH = 8, 8


def lines_at(context: Context, history: History, call: int, window: int) -> list[Line]:
    total = int(history.totals[call])
    name = "Next call" if call == context.ledger.next_call else f"Call {call + 1:,}"
    size = f"{total:,}" if history.reported[call] else format_estimate(total)
    lines = [("", name, f"{size} · {total / window:.0%}")]
    for part, tokens in reversed(list(zip(parts(context), history.parts[:, call].tolist(), strict=True))):
        if tokens:
            lines.append((colours().bands[part.key], part.name, format_estimate(tokens)))
    return lines


def paint_readout(painter: QPainter, font: QFont, lines: list[Line], x: float, within: QRectF) -> None:
    c, font = colours(), scaled(font, 0.92)
    metrics = QFontMetricsF(scaled(font, 1, bold=True))
    step = min(metrics.height() + 1, (within.height() - 2 * _PADDING - 4) / len(lines))
    width = max(metrics.horizontalAdvance(name + value) for _, name, value in lines) + 2 * _PADDING + 30
    left = x + 14 if x + 14 + width < within.right() else x - 14 - width
    card = QRectF(left, within.top() + 2, width, step * len(lines) + 2 * _PADDING)
    painter.setPen(QColor(c.border))
    painter.setBrush(tinted(c.surface, 0.96))
    painter.drawRoundedRect(card, 6, 6)
    for at, (swatch, name, value) in enumerate(lines):
        line = QRectF(card.left() + _PADDING, card.top() + _PADDING + at * step, width - 2 * _PADDING, step)
        if swatch:
            paint_swatch(painter, QPointF(line.left(), line.center().y()), swatch)
        painter.setFont(scaled(font, 1, bold=at == 0))
        painter.setPen(QColor(c.text))
        centred = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.drawText(line.adjusted(_SWATCH + 6 if swatch else 0, 0, 0, 0), centred, name)
        painter.drawText(line, centred | Qt.AlignmentFlag.AlignRight, value)


def paint_swatch(painter: QPainter, left_middle: QPointF, colour: str) -> None:
    painter.setPen(tinted(colours().text, 0.2))
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(left_middle.x(), left_middle.y() - _SWATCH / 2, _SWATCH, _SWATCH), 2, 2)
