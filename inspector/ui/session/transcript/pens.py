"""This module holds the fonts, colours and small drawing routines that all lines of the list share."""

from copy import copy
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import draw_elided, scaled

if TYPE_CHECKING:
    from inspector.context.matching import Passage

GAP = 10
_NARROW = 640


def is_narrow(box: QRect) -> bool:
    """Return whether a line must leave out some of its columns to have room for its words."""
    return box.width() < _NARROW


def bar_width(box: QRect) -> int:
    return 44 if is_narrow(box) else 110


class Pens:
    """`Pens` draws text, badges and search matches in fonts and colours that suit one line's background."""

    def __init__(self, font: QFont) -> None:
        self.plain, self.bold, self.small = font, scaled(font, 1, True), scaled(font, 0.88)
        self.italic, self.struck = QFont(font), QFont(font)
        self.struck.setStrikeOut(True)
        self.italic.setItalic(True)
        self.digit = QFontMetrics(self.small).horizontalAdvance("0")
        self._background, self._is_dimmed = "", False

    def for_line(self, background: str, is_dimmed: bool) -> "Pens":
        """Return a copy of the pens for a line with this background, which is dimmed or not."""
        pens = copy(self)
        pens._background, pens._is_dimmed = background, is_dimmed
        return pens

    @property
    def dimmed(self) -> str:
        """Return the colour of text that is no longer sent. A tinted line gets a stronger one, to stay readable."""
        c = colours()
        return c.dimmed if self._background in (c.surface, c.dimmed_surface) else c.muted

    @property
    def quiet(self) -> str:
        return self.ink(colours().quiet)

    def ink(self, colour: str) -> str:
        """Return the given colour, or the dimmed colour if the line is dimmed."""
        return self.dimmed if self._is_dimmed else colour

    def text(
        self, painter: QPainter, box: QRect, text: str, font: QFont | None = None, colour: str = "", right: bool = False
    ) -> int:
        """Draw text, shortened to fit its box, and return the width that it took."""
        return draw_elided(painter, box, text, font or self.small, colour or self.quiet, right)

    def badge(self, painter: QPainter, box: QRect, right: int, text: str) -> int:
        """Draw a badge that ends at `right`, and return the x at which the free space to its left ends."""
        width = min(QFontMetrics(self.small).horizontalAdvance(text) + 14, box.width() // 3)
        height = QFontMetrics(self.small).height() + 2
        pill = QRect(right - width, box.top() + (box.height() - height) // 2, width, height)
        painter.setPen(QPen(QColor(colours().border)) if self._is_dimmed else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(self._background if self._is_dimmed else colours().raised))
        painter.drawRoundedRect(pill, height / 2, height / 2)
        self.text(painter, pill.adjusted(7, 0, -4, 0), text)
        return pill.left() - 6

    def passage(self, painter: QPainter, box: QRect, passage: "Passage", font: QFont, colour: str) -> None:
        """Draw a highlighted search match with the words around it."""
        metrics, c = QFontMetrics(font), colours()
        # In a narrow list the words before the match give way to it.
        room = max(box.width() // 4, box.width() - metrics.horizontalAdvance(passage.match + "……"))
        before = metrics.elidedText(passage.before, Qt.TextElideMode.ElideLeft, room)
        self.text(painter, box, before, font, colour)
        rest = box.adjusted(metrics.horizontalAdvance(before), 0, 0, 0)
        width, height = min(metrics.horizontalAdvance(passage.match) + 1, rest.width()), metrics.height() + 2
        painter.fillRect(
            QRect(rest.left(), rest.top() + (rest.height() - height) // 2, width, height), QColor(c.accent)
        )
        self.text(painter, rest, passage.match, font, c.on_accent)
        self.text(painter, rest.adjusted(width, 0, 0, 0), passage.after, font, colour)
