"""This module paints one line of the list, which is a message, a heading or a divider's card."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.context.receipts import Receipt, fate_word, receipt
from inspector.model.message import Kind, State
from inspector.text.headlines import shown_speaker
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.clear_cards import clear_receipt, cleared_rows
from inspector.ui.session.transcript.headings import (
    ARROW_WIDTH,
    Heading,
    change_in,
    halves,
    heading_at,
    paint_heading,
)
from inspector.ui.session.transcript.model import Index
from inspector.ui.session.transcript.pens import GAP, Pens, bar_width, is_narrow
from inspector.ui.session.transcript.preview import Tint

if TYPE_CHECKING:
    from inspector.ui.session.transcript.view import CardLink, TranscriptView

_FLAT_BAR_WIDTH, _HATCH_WIDTH = 48, 12
_KEPT_PICTURES = 120
_SPOKEN = (Kind.USER, Kind.ASSISTANT)


class LinePainter(QStyledItemDelegate):
    def __init__(self, view: "TranscriptView") -> None:
        super().__init__(view)
        self._view, self._pens = view, Pens(view.font())
        self._pictures: dict[object, QPixmap] = {}
        self._headings: dict[int, Heading] = {}
        view.rows.modelReset.connect(self._pictures.clear)
        for signal in (
            view.rows.modelReset,
            view.rows.text_arrived,
            view.passages_changed,
            view.workspace.costs_changed,
        ):
            signal.connect(self._headings.clear)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, c, line = self._view, colours(), index.row()
        box, clear_card = view.split_box(option.rect, line)
        context, row, span = view.rows.context, int(view.rows.rows[line]), view.rows.outline.span(line)
        selected, tint = bool(option.state & QStyle.StateFlag.State_Selected), view.preview.tint(line)
        heading = self._heading(line, span) if span else None
        background, pens = self._look(line, heading, selected)
        links = self.links(box, line)
        painter.save()
        if heading:
            largest = view.rows.largest[Level(view.rows.outline.levels[line])]
            room = sum(place.width() for place in links.values())
            self._paint_kept(
                painter,
                box,
                (heading, room, background),
                background,
                lambda on, area: paint_heading(on, area, heading, pens, largest, room),
            )
        elif row in context.dividers:
            painter.fillRect(box, QColor(background))
            right = min((place.left() for place in links.values()), default=box.right())
            self._paint_divider(painter, box, line, right)
        else:
            note = view.preview.why_added(row) or view.note(row)
            key = (line, background, note, view.rows.headline(row), view.passages.get(row))
            self._paint_kept(
                painter, box, key, background, lambda on, area: self._paint_message(on, area, line, note, pens)
            )
        for link, place in links.items():
            self._paint_link(painter, place, link.label)
        if tint is Tint.ADDED:
            margin = QRect(box.left(), box.top(), _HATCH_WIDTH, box.height())
            painter.fillRect(margin, QBrush(tinted(c.warning, 0.7), Qt.BrushStyle.BDiagPattern))
        if selected:
            painter.fillRect(QRect(box.left(), box.top(), 3, box.height()), QColor(c.accent))
        if line == view.current_line and line != view.current_card and (span or row not in context.dividers):
            painter.setPen(tinted(c.accent, 0.9 if view.hasFocus() else 0.5))
            painter.setBrush(QBrush())
            painter.drawRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5))
        if clear_card:
            self._paint_clear_card(painter, clear_card, line)
        painter.restore()

    def _look(self, line: int, heading: Heading | None, selected: bool) -> tuple[str, Pens]:
        """Return a line's background colour, and the pens that are readable on it."""
        outline, c = self._view.rows.outline, colours()
        context, row = outline.context, int(outline.rows[line])
        dimmed = heading.dimmed if heading else context.state(row) is not State.LIVE
        if heading:
            asks = heading.unfolded
        else:
            asks = not outline.visibility.by_turn and context.message(row).shown_kind is Kind.USER
        if self._view.preview.tint(line) is Tint.CHOSEN and (
            heading is None or not heading.change or heading.changes_much
        ):
            background = c.preview
        else:
            background = c.selection if selected else c.dimmed_surface if dimmed else c.spoken if asks else c.surface
        return background, self._pens.for_line(background, dimmed)

    def _heading(self, line: int, span: range) -> Heading:
        """Return a line's heading from the cache, with the preview's change worked out afresh.

        A heading with a search hit is never reused, as it shows whichever hit is current.
        """
        if line not in self._headings or self._headings[line].passage:
            self._headings[line] = heading_at(self._view, line, span)
            return self._headings[line]
        return self._headings[line]._replace(change=change_in(self._view, span))

    def _paint_kept(
        self, painter: QPainter, box: QRect, key: object, background: str, paint: Callable[[QPainter, QRect], None]
    ) -> None:
        """Paint a line from the picture that is cached under `key`, which `paint` draws if there is none.

        A growing selection repaints every line on screen, although few of them change.
        """
        ratio = self._view.devicePixelRatioF()
        key = (key, box.width(), ratio)
        if key not in self._pictures:
            if len(self._pictures) > _KEPT_PICTURES:
                del self._pictures[next(iter(self._pictures))]
            picture = self._pictures[key] = QPixmap(box.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(QColor(background))
            with QPainter(picture) as on_picture:
                paint(on_picture, QRect(0, 0, box.width(), box.height()))
        painter.drawPixmap(box.topLeft(), self._pictures[key])

    def links(self, box: QRect, line: int) -> dict["CardLink", QRect]:
        """Return the links on a line, each with its box."""
        found = {}
        is_turn = int(self._view.rows.outline.levels[line]) == Level.TURN
        box, right = (halves(box)[1], box.right() - GAP) if is_turn else (box, box.right() - 2 * GAP)
        for link in self._view.links_on(line):
            found[link] = self._link_box(box, right, link.label)
            right = found[link].left()
        return found

    def restore_link(self, card: QRect) -> QRect:
        """Return the box of the Restore link on the card of a clear."""
        return self._link_box(card, card.right() - 2 * GAP, "Restore")

    def _link_box(self, box: QRect, right: int, label: str) -> QRect:
        # Hide is as wide as Show, so that nothing moves under the pointer.
        width = max(map(QFontMetrics(self._pens.plain).horizontalAdvance, (label, "Show"))) + 14
        return QRect(right - width, box.top(), width, box.height())

    def _paint_link(self, painter: QPainter, place: QRect, label: str) -> None:
        self._pens.text(painter, place.adjusted(0, 0, -1, 0), label, self._pens.plain, colours().accent, right=True)

    def _paint_message(self, painter: QPainter, box: QRect, line: int, note: str, pens: Pens) -> None:
        rows, c = self._view.rows, colours()
        context, row = rows.context, int(rows.rows[line])
        message, state = context.message(row), context.state(row)
        kind = message.shown_kind
        dimmed, band = state is not State.LIVE, c.bands[kind.key]
        x = box.left() + 8 + pens.digit * max(3, len(str(len(context.states))))
        x = max(x, ARROW_WIDTH - 8) if rows.outline.visibility.by_turn else x
        pens.text(painter, QRect(box.left(), box.top(), x - box.left(), box.height()), str(row + 1), right=True)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(pens.ink(band)), 1))
        painter.setBrush(QBrush() if dimmed else QBrush(QColor(band)))
        painter.drawEllipse(QPointF(x + 13, box.center().y() + 1), 3.2, 3.2)

        name_box = QRect(x + 23, box.top(), pens.digit * (10 if is_narrow(box) else 15), box.height())
        is_result = kind is Kind.TOOL_RESULT
        name = ("↳ failed" if message.error else "↳ result") if is_result else shown_speaker(message)
        name = f"↳ {name}" if message.holds_users_words else name
        colour = c.text if kind in (*_SPOKEN, Kind.TOOL_CALL) else c.quiet
        colour = c.danger if is_result and message.error else c.accent if kind is Kind.USER else colour
        pens.text(
            painter, name_box, name, pens.bold if kind in _SPOKEN and not dimmed else pens.plain, pens.ink(colour)
        )

        right = self._paint_size(painter, box, line, band if context.is_sent[row] else c.muted, pens)
        for badge in filter(None, (fate_word(context, row), "pinned" if row in context.pinned else "", note)):
            right = pens.badge(painter, box, right, badge)
        font = pens.italic if dimmed else pens.bold if kind is Kind.USER else pens.plain
        text_box = QRect(name_box.right() + 6, box.top(), right - name_box.right() - 6, box.height())
        colour = pens.ink(c.text if kind in _SPOKEN else c.quiet)
        if passage := self._view.passages.get(row):
            pens.passage(painter, text_box, passage.within(rows.headline(row)), font, colour)
        else:
            pens.text(painter, text_box, rows.headline(row), font, colour)

    def _paint_size(self, painter: QPainter, box: QRect, line: int, colour: str, pens: Pens) -> int:
        """Paint a row's tokens as a figure and a bar, and return the x at which the free space ends."""
        rows = self._view.rows
        context, row = rows.context, int(rows.rows[line])
        sent, by_turn = context.is_sent[row], rows.outline.visibility.by_turn
        tokens = int(rows.outline.tokens[line] if sent else context.sizes[row])
        longest = min(_FLAT_BAR_WIDTH, bar_width(box))
        left = box.right() - GAP - (bar_width(box) if by_turn else longest)
        # The bar grows with the square root, or one huge output would leave every other bar empty.
        width = longest * math.sqrt(min(1.0, tokens / max(1, rows.largest[Level.ROW])))
        painter.fillRect(QRectF(left, box.center().y() - 2, width, 6), tinted(colour, 1 if sent else 0.35))
        figure = QRect(left - 8 - pens.digit * 7, box.top(), pens.digit * 7, box.height())
        heavy = sent and tokens >= 1000
        pens.text(
            painter,
            figure,
            format_estimate(tokens),
            colour=pens.ink(colours().text) if heavy else pens.quiet,
            right=True,
        )
        return figure.left() - 2

    def _paint_divider(self, painter: QPainter, box: QRect, line: int, right: int) -> None:
        context, row = self._view.rows.context, int(self._view.rows.rows[line])
        cut = context.cuts[context.dividers[row]]
        facts = receipt(context, cut)
        band = context.message(row).kind.key if context.is_sent[row] else None
        self._paint_card(painter, box, right, facts, band, bool(cut.rows), is_current=line == self._view.current_line)

    def _paint_clear_card(self, painter: QPainter, box: QRect, line: int) -> None:
        context, numbers = self._view.rows.context, self._view.rows.clears[line]
        painter.fillRect(box, QColor(colours().surface))
        link = self.restore_link(box) if self._view.restorable_clears(line) else None
        right = link.left() if link else box.right()
        band = Kind.SNIP_MARKER.key if context.is_sent[cleared_rows(context, numbers)].any() else None
        self._paint_card(
            painter, box, right, clear_receipt(context, numbers), band, True, is_current=line == self._view.current_card
        )
        if link:
            self._paint_link(painter, link, "Restore")

    def _paint_card(
        self,
        painter: QPainter,
        box: QRect,
        right: int,
        facts: Receipt,
        band: str | None,
        points_up: bool,
        is_current: bool = False,
    ) -> None:
        """Paint a cut's card, with its words ending before `right`.

        The card has the colour of the chart's `band`. Without one it is grey, as for a cut that a later one covers.
        """
        c, pens = colours(), self._pens
        colour = c.bands[band] if band else c.muted
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(tinted(colour, 1 if is_current else 0.5), 1))
        painter.setBrush(tinted(colour, 0.1))
        painter.drawRoundedRect(QRectF(box).adjusted(8.5, 4.5, -8.5, -4.5), 6, 6)
        left, text = box.left() + 20, f"↑  {facts}" if points_up else str(facts)
        room = QRect(left, box.top(), right - left - 6, box.height())
        room.setLeft(left + GAP + pens.text(painter, room, text, pens.bold, c.text if band else c.muted))
        if room.width() >= QFontMetrics(pens.plain).horizontalAdvance(facts.who.partition(",")[0] + "…"):
            pens.text(painter, room, facts.who, pens.plain, c.quiet if band else c.muted)
