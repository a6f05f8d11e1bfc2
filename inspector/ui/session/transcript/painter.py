"""Paint one line of the list: a message, or a divider's card."""

import math
from enum import Enum, auto
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.context.receipts import receipt
from inspector.model.message import Kind, State
from inspector.text.headlines import speaker
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, scaled
from inspector.ui.session.transcript.model import Index

if TYPE_CHECKING:
    from inspector.context.search import Passage
    from inspector.ui.session.transcript.view import Transcript

_BAR_WIDTH, _GAP = 48, 10
_KEPT_PICTURES = 120
_SPOKEN = (Kind.USER, Kind.ASSISTANT)


class Link(Enum):
    """A clickable word on a divider's card."""

    SHOW = auto()
    HIDE = auto()
    RESTORE = auto()


_LINK_LABELS = {Link.SHOW: "Show", Link.HIDE: "Hide", Link.RESTORE: "Restore"}


class LinePainter(QStyledItemDelegate):
    def __init__(self, view: "Transcript") -> None:
        super().__init__(view)
        self._view = view
        self._plain, self._bold, self._small = view.font(), scaled(view.font(), 1, True), scaled(view.font(), 0.88)
        self._italic = QFont(self._plain)
        self._italic.setItalic(True)
        self._digit = QFontMetrics(self._small).horizontalAdvance("0")
        self._pictures: dict[object, QPixmap] = {}
        view.rows.modelReset.connect(self._pictures.clear)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, c = self._view, colours()
        context, row, box = view.rows.context, int(view.rows.rows[index.row()]), option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        spoken = context.kinds[row] == Kind.USER and context.is_sent[row]
        plain = c.selection if selected else c.spoken if spoken else c.surface
        background = c.preview if view.is_previewed(row) else plain
        if row in context.dividers:
            painter.save()
            painter.fillRect(box, QColor(background))
            self._paint_divider(painter, box, row)
            painter.restore()
        else:
            painter.drawPixmap(box.topLeft(), self._picture(row, box, background))
        if selected:
            painter.fillRect(QRect(box.left(), box.top(), 3, box.height()), QColor(c.accent))
        if row == view.workspace.current and row not in context.dividers:
            painter.setPen(tinted(c.accent, 0.9 if view.hasFocus() else 0.5))
            painter.drawRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5))

    def _picture(self, row: int, box: QRect, background: str) -> QPixmap:
        """Kept, because a growing selection repaints every line on screen though few of them change."""
        view, ratio = self._view, self._view.devicePixelRatioF()
        key = (row, box.width(), ratio, background, view.note(row), view.rows.headline(row), view.passages.get(row))
        if key not in self._pictures:
            if len(self._pictures) > _KEPT_PICTURES:
                del self._pictures[next(iter(self._pictures))]
            picture = self._pictures[key] = QPixmap(box.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(QColor(background))
            with QPainter(picture) as painter:
                self._paint_message(painter, QRect(0, 0, box.width(), box.height()), row)
        return self._pictures[key]

    def links(self, box: QRect, row: int) -> dict[Link, QRect]:
        """Where each link on a divider's card is."""
        rows = self._view.rows
        number = rows.context.dividers[row]
        folded = row in self._view.workspace.visibility.folded
        links = [Link.SHOW if folded else Link.HIDE] if rows.context.cuts[number].rows else []
        if rows.context is self._view.workspace.context and not rows.context.why_not_restorable(number):
            links.append(Link.RESTORE)
        found, right = {}, box.right() - 14
        for link in links:
            # Hide is as wide as Show, so that nothing moves under the pointer.
            width = (
                QFontMetrics(self._plain).horizontalAdvance(_LINK_LABELS[Link.SHOW if link is Link.HIDE else link]) + 14
            )
            found[link] = QRect(right - width, box.top(), width, box.height())
            right -= width
        return found

    def _paint_message(self, painter: QPainter, box: QRect, row: int) -> None:
        rows, c = self._view.rows, colours()
        context = rows.context
        message, state = context.message(row), context.state(row)
        dimmed, band = state is not State.LIVE, c.bands[message.kind.key]
        x = box.left() + 8 + self._digit * max(3, len(str(len(context.states))))
        self._text(painter, QRect(box.left(), box.top(), x - box.left(), box.height()), str(row + 1), right=True)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(c.muted if dimmed else band), 1))
        painter.setBrush(QBrush() if dimmed else QBrush(QColor(band)))
        painter.drawEllipse(QPointF(x + 13, box.center().y() + 1), 3.2, 3.2)

        name_box = QRect(x + 23, box.top(), self._digit * (15 if box.width() > 700 else 12), box.height())
        is_result = message.kind is Kind.TOOL_RESULT
        name = ("↳ failed" if message.error else "↳ result") if is_result else speaker(message)
        quiet = dimmed or message.kind not in (*_SPOKEN, Kind.TOOL_CALL)
        colour = c.danger if message.error else c.muted if quiet else c.accent if message.kind is Kind.USER else c.text
        self._text(painter, name_box, name, self._bold if message.kind in _SPOKEN else self._plain, colour)

        right = self._paint_size(painter, box, row, band if context.is_sent[row] else c.muted)
        fate = "not sent" if state is State.ABANDONED else "dropped" if context.is_dropped(row) else state.key
        badges = [fate] if dimmed else []
        badges += ["pinned"] if row in context.pinned else []
        for badge in (*badges, *filter(None, [self._view.note(row)])):
            right = self._paint_badge(painter, box, right, badge)
        font = self._italic if dimmed else self._bold if message.kind is Kind.USER else self._plain
        text_box = QRect(name_box.right() + 6, box.top(), right - name_box.right() - 6, box.height())
        colour = c.text if message.kind in _SPOKEN and not dimmed else c.muted
        if passage := self._view.passages.get(row):
            self._paint_passage(painter, text_box, passage.within(rows.headline(row)), font, colour)
        else:
            self._text(painter, text_box, rows.headline(row), font, colour)

    def _paint_passage(self, painter: QPainter, box: QRect, passage: "Passage", font: QFont, colour: str) -> None:
        metrics, c = QFontMetrics(font), colours()
        # In a narrow list the words before the match give way to it.
        room = max(box.width() // 4, box.width() - metrics.horizontalAdvance(passage.match + "……"))
        before = metrics.elidedText(passage.before, Qt.TextElideMode.ElideLeft, room)
        self._text(painter, box, before, font, colour)
        rest = box.adjusted(metrics.horizontalAdvance(before), 0, 0, 0)
        width = min(metrics.horizontalAdvance(passage.match) + 1, rest.width())
        painter.fillRect(QRect(rest.left(), rest.top() + 3, width, rest.height() - 6), QColor(c.accent))
        self._text(painter, rest, passage.match, font, c.on_accent)
        self._text(painter, rest.adjusted(width, 0, 0, 0), passage.after, font, colour)

    def _paint_size(self, painter: QPainter, box: QRect, row: int, colour: str) -> int:
        """Returns where the space to its left ends."""
        rows, c = self._view.rows, colours()
        context = rows.context
        tokens = int(context.tokens[row] if context.is_sent[row] else context.sizes[row])
        left = box.right() - _GAP - _BAR_WIDTH
        # By square root, or one huge output would leave every other bar empty.
        width = _BAR_WIDTH * math.sqrt(min(1.0, tokens / rows.largest))
        painter.fillRect(
            QRectF(left, box.center().y() - 2, width, 6), tinted(colour, 1 if context.is_sent[row] else 0.35)
        )
        figure = QRect(left - 6 - self._digit * 7, box.top(), self._digit * 7, box.height())
        heavy = context.is_sent[row] and tokens >= 1000
        self._text(painter, figure, format_estimate(tokens), colour=c.text if heavy else c.muted, right=True)
        return figure.left() - 2

    def _paint_badge(self, painter: QPainter, box: QRect, right: int, text: str) -> int:
        width = min(QFontMetrics(self._small).horizontalAdvance(text) + 14, box.width() // 3)
        pill = QRect(right - width, box.top() + 4, width, box.height() - 8)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours().raised))
        painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
        self._text(painter, pill.adjusted(7, 0, -4, 0), text)
        return pill.left() - 6

    def _paint_divider(self, painter: QPainter, box: QRect, row: int) -> None:
        view, c = self._view, colours()
        context = view.rows.context
        facts, sent = receipt(context, context.cuts[context.dividers[row]]), bool(context.is_sent[row])
        colour = c.bands[context.message(row).kind.key] if sent else c.muted
        card = QRectF(box).adjusted(8.5, 4.5, -8.5, -4.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(tinted(colour, 1 if row == view.workspace.current else 0.5), 1))
        painter.setBrush(tinted(colour, 0.1))
        painter.drawRoundedRect(card, 6, 6)
        links = self.links(box, row)
        for link, place in links.items():
            self._text(painter, place.adjusted(7, 0, 0, 0), _LINK_LABELS[link], self._plain, c.accent)
        right = min((place.left() for place in links.values()), default=box.right() - 14) - 6
        left, text = box.left() + 20, f"↑  {facts}" if context.cuts[context.dividers[row]].rows else str(facts)
        self._text(
            painter, QRect(left, box.top(), right - left, box.height()), text, self._bold, c.text if sent else c.muted
        )
        left += QFontMetrics(self._bold).horizontalAdvance(text) + _GAP
        self._text(painter, QRect(left, box.top(), max(0, right - left), box.height()), facts.who, self._plain)

    def _text(
        self, painter: QPainter, box: QRect, text: str, font: QFont | None = None, colour: str = "", right: bool = False
    ) -> None:
        draw_elided(painter, box, text, font or self._small, colour or colours().muted, right)
