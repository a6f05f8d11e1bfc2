"""This module words and paints the read-out, the card that follows the pointer with the values at one call."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from inspector.context.history import UsageHistory
from inspector.context.parts import ContextPart, parts
from inspector.context.turns import turn_title, turns_of
from inspector.context.view import Context
from inspector.model.errors import InspectorError
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, scaled

Line = tuple[str, str, str]
"""A `Line` of the read-out is a swatch's colour (or an empty string), a name and a value."""
_PADDING, _SWATCH = 8, 8
_LONGEST_READ = 300_000
_SHORT_NAMES = {
    "overhead": "System + tools",
    "system": "Injected",
    "user": "You",
    "unexplained": "Unexplained",
}


def short_name(part: ContextPart) -> str:
    return _SHORT_NAMES.get(part.key, part.name)


def lines_at(context: Context, history: UsageHistory, call: int, window: int) -> list[Line]:
    """Return the read-out's lines for a call: its total, and then its parts from the top band down."""
    total = int(history.totals[call])
    name = "Next call" if call == context.ledger.next_call else f"Call {call + 1:,}"
    size = f"{total:,}" if history.reported[call] else format_estimate(total)
    lines = [("", name, f"{size} · {total / window:.0%}")]
    for part, tokens in reversed(list(zip(parts(context), history.parts[:, call].tolist(), strict=True))):
        if tokens:
            lines.append((colours().bands[part.key], short_name(part), format_estimate(tokens)))
    return lines


def request_at(context: Context, call: int) -> str:
    """Return the number and the request of the turn in which a call was made, such as "Turn 3: Fix the build"."""
    session, turns = context.session, turns_of(context.ledger)
    newest = (session.calls[call].row if call < len(session.calls) else len(session.messages)) - 1
    number = max(int(np.searchsorted(turns.starts, newest, side="right")), 1)
    turn, title = turns[number - 1], ""
    if all(session.messages[row].size < _LONGEST_READ and not session.messages[row].images for row in turn.request):
        with suppress(InspectorError):
            title = turn_title(session, turn)
    return f"Turn {number:,}: {title}" if title else f"Turn {number:,}"


def paint_readout(painter: QPainter, font: QFont, request: str, lines: list[Line], x: float, within: QRectF) -> None:
    """Paint the read-out beside `x`, with the request and the total at the top and the other lines in two columns."""
    c, font = colours(), scaled(font, 0.92)
    metrics = QFontMetricsF(scaled(font, 1, bold=True))
    depth = len(lines) // 2
    step = min(metrics.height() + 1, (within.height() - 2 * _PADDING - 4) / (depth + 2))
    column = max(metrics.horizontalAdvance(name + value) for _, name, value in lines) + 16
    width = 2 * column + 4 * _PADDING
    left = x + 14 if x + 14 + width < within.right() else max(x - 14 - width, within.left())
    card = QRectF(left, within.top() + 2, width, step * (depth + 2) + 2 * _PADDING)
    painter.setPen(QColor(c.border))
    painter.setBrush(tinted(c.surface, 0.96))
    painter.drawRoundedRect(card, 6, 6)
    top = QRectF(card.left() + _PADDING, card.top() + _PADDING, width - 2 * _PADDING, step)
    draw_elided(painter, top.toRect(), request, scaled(font, 1, bold=True), c.text)
    draw_elided(painter, top.translated(0, step).toRect(), ": ".join(lines[0][1:]), font, c.muted)
    painter.setFont(font)
    for at, (swatch, name, value) in enumerate(lines[1:]):
        across, down = divmod(at, depth)
        line = QRectF(top.left() + across * (column + 2 * _PADDING), top.top() + (down + 2) * step, column, step)
        if swatch:
            paint_swatch(painter, QPointF(line.left(), line.center().y()), swatch)
        painter.setPen(QColor(c.text))
        centred = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.drawText(line.adjusted(_SWATCH + 6 if swatch else 0, 0, 0, 0), centred, name)
        painter.drawText(line, centred | Qt.AlignmentFlag.AlignRight, value)


def paint_swatch(painter: QPainter, left_middle: QPointF, colour: str) -> None:
    painter.setPen(tinted(colours().text, 0.2))
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(left_middle.x(), left_middle.y() - _SWATCH / 2, _SWATCH, _SWATCH), 2, 2)
