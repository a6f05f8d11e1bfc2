"""This module holds the list widget of the start page, in which each line is a link with a figure and a bar."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import draw_elided, named, plain_tip, scaled
from inspector.ui.shell.session_list import draw_branch

Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
PAD = 8
_WIDE, _GAUGE = 440, 64


class ListedLink(NamedTuple):
    """A `ListedLink` is one line of a `LinkList`: its text, the callback for a click, and what is drawn beside it."""

    text: str
    run: Callable[[], object] | None = None
    note: str = ""
    value: str = ""
    share: float | None = None
    """`share` is the length of the line's bar, from 0 to 1, or None for no bar."""
    band: str = ""
    """`band` is the bar's colour, as a key of `Colours.bands`. If it is empty, the accent colour is used."""
    tip: str = ""
    tag: str = ""
    """`tag` is a word after the text that is never cut off, such as the mark of a saved copy."""
    lead: str = ""
    """`lead` names the speaker of a quoted passage. A line that has one is indented under its session's line."""
    matches: Sequence[tuple[int, int]] = ()
    heading: bool = False
    nested: bool = False
    """`nested` draws the line as a branch of one above it, as for a copy under its original."""


class _LinkModel(QAbstractListModel):
    lines: Sequence[ListedLink] = ()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ", ".join(filter(None, (line.lead, line.text, line.tag, line.note, line.value)))
        return plain_tip(line.tip) if role == Qt.ItemDataRole.ToolTipRole else None


class LinkList(QListView):
    shown = Signal()
    """`shown` is emitted when `show_lines` has replaced the lines."""
    left = Signal(int)
    """`left` is emitted when an arrow key moves past the last line (with 1) or the first (with -1)."""

    def __init__(self, name: str, scrolls: bool = False, painter: "type[LinkPainter] | None" = None) -> None:
        """Make an empty list. Unless `scrolls` is set, the list is always as tall as its lines."""
        super().__init__(uniformItemSizes=True)
        self.setMouseTracking(True)
        self._model, self._scrolls, self._painter = _LinkModel(self), scrolls, (painter or LinkPainter)(self)
        named(self, name).setModel(self._model)
        self.setItemDelegate(self._painter)
        if not scrolls:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._follow)
        self.entered.connect(self._point_at)

    @property
    def lines(self) -> Sequence[ListedLink]:
        return self._model.lines

    def show_lines(self, lines: Sequence[ListedLink]) -> None:
        """Replace all the lines, but keep the keyboard's position, as they may be replaced at any moment."""
        current = self.currentIndex().row()
        if len(lines) == len(self.lines):
            self._model.lines = lines
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.lines = lines
            self._model.endResetModel()
            self.setCurrentIndex(self._model.index(min(current, len(lines) - 1)))
        if not self._scrolls:
            self.setFixedHeight(len(lines) * self._painter.height)
        self.shown.emit()

    def insert(self, at: int, lines: Sequence[ListedLink]) -> None:
        """Insert lines at an index, without moving the lines on screen or the keyboard's position."""
        if lines:
            self._model.beginInsertRows(_NO_PARENT, at, at + len(lines) - 1)
            self._model.lines = [*self.lines[:at], *lines, *self.lines[at:]]
            self._model.endInsertRows()

    def unfold(self, lines: Sequence[ListedLink]) -> None:
        """Replace the current line, such as "Show more", with these lines."""
        at = self.currentIndex().row()
        self._model.lines = [*self.lines[:at], lines[0], *self.lines[at + 1 :]]
        self.insert(at + 1, lines[1:])
        self.viewport().update()

    def sizeHint(self) -> QSize:
        return QSize(160, self._painter.height)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(event.key(), 0)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._follow(self.currentIndex())
        elif step and not 0 <= self.currentIndex().row() + step < len(self.lines):
            self.left.emit(step)
        else:
            super().keyPressEvent(event)

    def _follow(self, index: QModelIndex) -> None:
        if index.isValid() and (run := self.lines[index.row()].run):
            run()

    def _point_at(self, index: QModelIndex) -> None:
        shapes = Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if self.lines[index.row()].run else shapes.ArrowCursor)


class LinkPainter(QStyledItemDelegate):
    def __init__(self, view: LinkList) -> None:
        super().__init__(view)
        self.view = view

    @property
    def height(self) -> int:
        return self.view.fontMetrics().height() + 14

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, self.height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, c = self.view.lines[index.row()], colours()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_HasFocus:
            fill(painter, QRectF(option.rect), QColor(c.selection), 4)
        elif option.state & QStyle.StateFlag.State_MouseOver and line.run:
            fill(painter, QRectF(option.rect), QColor(c.window), 4)
        self.paint_line(painter, option, index)
        painter.restore()

    def paint_line(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, c, font = self.view.lines[index.row()], colours(), option.font
        if line.heading and index.row():
            painter.fillRect(option.rect.adjusted(PAD, 0, -PAD, 1 - option.rect.height()), QColor(c.border))
        box, small = option.rect.adjusted(PAD, 0, -PAD, 0), scaled(font, 0.92)
        wide, colour = box.width() > _WIDE, QColor(c.bands.get(line.band, c.accent))
        if line.share is not None and not wide:
            behind = QRectF(option.rect).adjusted(2, 2, -2, -2)
            behind.setWidth(behind.width() * min(line.share, 1))
            fill(painter, behind, tinted(colour.name(), 0.13), 4)
        taken = draw_elided(painter, box, line.value, font, c.text, right=True)
        if line.share is not None:
            # Reserve a fixed width for the figure, so that the bars and notes of all the lines are aligned.
            taken = max(taken, option.fontMetrics.horizontalAdvance("100% full" if wide else "~$0.00"))
        box.adjust(0, 0, -taken - PAD * bool(taken), 0)
        if line.share is not None and wide:
            paint_bar(painter, QRectF(box.right() - _GAUGE, box.center().y() - 2, _GAUGE, 6), line.share, colour)
            box.adjust(0, 0, -_GAUGE - 2 * PAD, 0)
        if wide or option.fontMetrics.horizontalAdvance(line.text + line.tag + line.note) < box.width():
            room = box.adjusted(box.width() * 3 // 5 if wide else 0, 0, 0, 0)
            note = _fitting(line.note, QFontMetrics(small), room.width())
            box.adjust(0, 0, -draw_elided(painter, room, note, small, c.muted, right=True) - PAD, 0)
        if line.lead:
            lead = QRect(
                box.left() + 2 * PAD,
                box.top(),
                min(9 * option.fontMetrics.height(), option.rect.width() // 5),
                box.height(),
            )
            draw_elided(painter, lead, line.lead, small, c.muted)
            box.setLeft(lead.right() + PAD)
        if line.nested:
            box.setLeft(box.left() + draw_branch(painter, box))
        self.paint_words(painter, box, line, option)

    def paint_words(self, painter: QPainter, box: QRect, line: ListedLink, option: QStyleOptionViewItem) -> None:
        c, font = colours(), scaled(option.font, 1, bold=line.heading)
        for start, end in line.matches:
            left, right = (option.fontMetrics.horizontalAdvance(line.text[:at]) for at in (start, end))
            marked = QRectF(box.left() + left - 1, box.top() + 5, right - left + 2, box.height() - 10)
            fill(painter, marked.intersected(QRectF(box.adjusted(-1, 0, 0, 0))), tinted(c.bands["tool_call"], 0.4), 2)
        room = option.fontMetrics.horizontalAdvance(line.tag) + 2 * PAD if line.tag else 0
        taken = draw_elided(painter, box.adjusted(0, 0, -room, 0), line.text, font, c.text)
        draw_elided(painter, box.adjusted(taken + PAD, 0, 0, 0), line.tag, scaled(option.font, 0.92), c.warning)


def _fitting(note: str, metrics: QFontMetrics, width: int) -> str:
    """Shorten a note of several facts to fit a width, by dropping the middle facts and then the first."""
    facts = note.split(" · ")
    choices = (note, " · ".join(dict.fromkeys((facts[0], facts[-1]))))
    return next((choice for choice in choices if metrics.horizontalAdvance(choice) < width), facts[-1])


def paint_bar(painter: QPainter, box: QRectF, share: float, colour: QColor) -> None:
    fill(painter, box, QColor(colours().raised), box.height() / 2)
    if share > 0:
        level = QRectF(box)
        level.setWidth(max(box.height(), box.width() * min(share, 1)))
        fill(painter, level, colour, box.height() / 2)


def fill(painter: QPainter, box: QRectF, colour: QColor, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)
