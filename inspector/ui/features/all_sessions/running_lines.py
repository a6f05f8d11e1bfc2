"""This module draws the list of running sessions, with each title on the left and a gauge on the right."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyleOptionViewItem

from inspector.model.session import Address
from inspector.text.wording import one_line
from inspector.ui.features.all_sessions.lines import PAD, Index, LinkList, LinkPainter, ListedLink, fill, paint_bar
from inspector.ui.features.all_sessions.parts import session_line, standing_tip
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import draw_elided, scaled

if TYPE_CHECKING:
    from inspector.library.running import RunningSession

_DOT, _INDENT = 8, 18
_BAR_WIDTHS = (84, 240)
_ROOMY = 640


class RunningLines(LinkList):
    def __init__(self, open_session: Callable[[Address], object]) -> None:
        super().__init__("Running sessions", painter=_RunningPainter)
        self._open = open_session
        self.running: list[RunningSession] = []

    def show_running(self, running: "Sequence[RunningSession]") -> None:
        """Show these sessions, with any new one on top.

        The others keep their order, so that none moves away under the pointer.
        """
        places = {each.listing.address: at for at, each in enumerate(self.running)}
        ordered = sorted(running, key=lambda each: places.get(each.listing.address, -1))
        lines = [self._line(each) for each in ordered]
        if ordered != self.running or [line.note for line in lines] != [line.note for line in self.lines]:
            self.running = ordered
            self.show_lines(lines)

    def _line(self, running: "RunningSession") -> ListedLink:
        address, standing = running.listing.address, running.standing
        line = session_line(running.listing, partial(self._open, address))
        trouble = one_line(f"{standing.trouble.capitalize()}: {running.cause}", 300) if standing.trouble else ""
        return line._replace(
            note=trouble or line.note,
            value=", ".join(filter(None, (f"{standing.share:.0%}", standing.size, standing.outlook))),
            tip="\n".join(filter(None, (line.tip, standing_tip(standing), trouble))),
        )


class _RunningPainter(LinkPainter):
    view: RunningLines

    @property
    def height(self) -> int:
        return 2 * self.view.fontMetrics().height() + 22

    def paint_line(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, running, c = self.view.lines[index.row()], self.view.running[index.row()], colours()
        standing, font, small = running.standing, option.font, scaled(option.font, 0.92)
        inner = option.rect.adjusted(PAD + 2 + _INDENT, 8, -PAD - 2, -8)
        top = QRect(inner.left(), inner.top(), inner.width(), inner.height() // 2)
        bottom = top.translated(0, top.height() + 1)
        self._mark(painter, top, font, bool(standing.trouble))

        taken = self._gauge(painter, top, running, font)
        self.paint_words(painter, top.adjusted(0, 0, -taken - 2 * PAD, 0), line._replace(heading=True), option)

        outlook = "" if standing.trouble else standing.outlook
        taken = draw_elided(
            painter, bottom, outlook, small, c.warning if standing.is_near_compaction else c.muted, True
        )
        left = bottom.adjusted(0, 0, -taken - 2 * PAD, 0)
        draw_elided(painter, left, line.note, small, c.danger if standing.trouble else c.muted)

    def _mark(self, painter: QPainter, beside: QRect, font: QFont, in_trouble: bool) -> None:
        """Paint the status mark: a green dot, or a red disc with "!" if the session's requests fail.

        The two differ in shape, for users who cannot tell red from green.
        """
        c, size = colours(), _DOT + 6 if in_trouble else _DOT
        box = QRectF(0, 0, size, size)
        box.moveCenter(QRectF(beside.left() - _INDENT, beside.top(), _DOT, beside.height()).center())
        fill(painter, box, QColor(c.danger if in_trouble else c.good), size / 2)
        if in_trouble:
            painter.setPen(QColor(c.surface))
            painter.setFont(scaled(font, 0.85, bold=True))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "!")

    def _gauge(self, painter: QPainter, box: QRect, running: "RunningSession", font: QFont) -> int:
        """Paint the size, the bar and the percentage at the right of the box, and return the width used."""
        c, standing, metrics = colours(), running.standing, self.view.fontMetrics()
        draw_elided(painter, box, f"{standing.share:.0%}", scaled(font, 1, bold=True), c.text, right=True)
        width = _BAR_WIDTHS[box.width() > _ROOMY]
        bar = QRectF(box.right() - metrics.horizontalAdvance("100%") - 2 * PAD - width, box.center().y() - 3, width, 8)
        paint_bar(painter, bar, standing.share, QColor(c.bands["tool_call"] if standing.is_nearly_full else c.accent))
        if standing.compacts_at:
            x = bar.left() + bar.width() * min(1, standing.compacts_at / standing.window)
            painter.fillRect(QRectF(x - 0.75, bar.top() - 2, 1.5, bar.height() + 4), QColor(c.text))
        before = QRect(box.left(), box.top(), int(bar.left()) - PAD - box.left(), box.height())
        return box.right() - before.right() + draw_elided(painter, before, standing.size, font, c.text, right=True)
