"""This module draws the shares of a context as a treemap, in which each tile's area is proportional to its tokens."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.context.breakdown import BreakdownShare, GroupBy
from inspector.text.numbers import format_estimate
from inspector.tools.paths import base_name
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip, scaled

_MOST_TILES = 300
# Above this luminance black has more contrast than white; either then has more than 4.5:1.
_LIGHT_ENOUGH = 0.179


def tiles(sizes: Sequence[int], area: QRectF) -> list[QRectF]:
    """Divide an area into one rectangle for each size, in proportion.

    The sizes must come largest first. They are split into two groups of about equal sum, the area is cut across its
    longer side in the same ratio, and each part is then divided in the same way.
    """
    if len(sizes) <= 1:
        return [area] * len(sizes)
    total, count, first = sum(sizes), 1, sizes[0]
    while count < len(sizes) - 1 and first + sizes[count] / 2 < total / 2:
        first, count = first + sizes[count], count + 1
    before, after = QRectF(area), QRectF(area)
    # Labels are wide, so tiles should be too.
    if area.width() > 1.6 * area.height():
        before.setWidth(area.width() * first / total)
        after.setLeft(before.right())
    else:
        before.setHeight(area.height() * first / total)
        after.setTop(before.bottom())
    return tiles(sizes[:count], before) + tiles(sizes[count:], after)


def colour_of(share: BreakdownShare) -> QColor:
    return QColor(colours().bands.get(share.key, colours().border))


class Treemap(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._shares: list[BreakdownShare] = []
        self._grouping = GroupBy.KIND
        self._marked: Sequence[BreakdownShare] = ()
        self.setFixedHeight(140)
        self.setFont(scaled(self.font(), 0.92))
        self.setAccessibleName("Picture of the breakdown")
        self.setAccessibleDescription("The table below holds the same figures.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_shares(self, shares: Sequence[BreakdownShare], grouping: GroupBy) -> None:
        self._shares = sorted((share for share in shares if share.tokens > 0), key=lambda share: -share.tokens)
        self._grouping = grouping
        self.update()

    def mark(self, shares: Sequence[BreakdownShare]) -> None:
        self._marked = shares
        self.update()

    def placed(self) -> list[tuple[BreakdownShare, QRectF]]:
        """Return each share that is drawn, with its rectangle. Shares too small to see leave their room empty."""
        sizes = [share.tokens for share in self._shares]
        rest = [sum(sizes[_MOST_TILES:])] if len(sizes) > _MOST_TILES else []
        places = tiles([*sizes[:_MOST_TILES], *rest], QRectF(self.rect()))
        return list(zip(self._shares[:_MOST_TILES], places, strict=False))

    def _share_at(self, point: QPointF) -> BreakdownShare | None:
        return next((share for share, place in self.placed() if place.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for share, place in self.placed():
                tile = place.adjusted(0.75, 0.75, -0.75, -0.75)
                marked = any(share is each for each in self._marked)
                painter.setPen(QPen(QColor(colours().text), 1.5) if marked else Qt.PenStyle.NoPen)
                painter.setBrush(colour_of(share))
                if tile.isValid():
                    painter.drawRoundedRect(tile, 3, 3)
                self._label(painter, share, tile.adjusted(5, 3, -3, -1))

    def _label(self, painter: QPainter, share: BreakdownShare, room: QRectF) -> None:
        metrics = self.fontMetrics()
        if room.width() < 2 * metrics.height() or room.height() < metrics.height():
            return
        name = base_name(share.name) if self._grouping is GroupBy.FILE else share.name
        lines = [
            metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(room.width())),
            format_estimate(share.tokens),
        ]
        # The token count is left out if it does not fit, as a clipped number would read as a different one.
        lines = lines[: 1 + (metrics.horizontalAdvance(lines[1]) <= room.width())]
        painter.setPen(_ink_on(colour_of(share)))
        painter.drawText(room, "\n".join(lines[: int(room.height() // metrics.height())]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if share := self._share_at(event.position()):
            self.chosen.emit(share)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (share := self._share_at(QPointF(event.pos()))):
            QToolTip.showText(
                event.globalPos(), plain_tip(f"{share.name}\n{format_estimate(share.tokens)} tokens"), self
            )
            return True
        return super().event(event)


def _ink_on(ground: QColor) -> Qt.GlobalColor:
    luminance = 0.2126 * ground.redF() ** 2.2 + 0.7152 * ground.greenF() ** 2.2 + 0.0722 * ground.blueF() ** 2.2
    return Qt.GlobalColor.black if luminance > _LIGHT_ENOUGH else Qt.GlobalColor.white
