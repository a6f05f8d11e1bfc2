"""This module lays out and paints the reading view: which blocks are shown, where each is, and how it looks."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRect, QTimer, Signal
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QHideEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QShowEvent,
    QTextCursor,
    QTextDocument,
)

from inspector.context.turns import turns_of
from inspector.model.message import Kind, State
from inspector.tokens.timing import Ints
from inspector.ui.features.reading.blocks import Blocks, Shape, patching_commands
from inspector.ui.features.reading.pages import ReadingBlock
from inspector.ui.features.reading.scroller import Placed, Scroller
from inspector.ui.features.reading.sheets import Sheets
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import colours, theme, tinted
from inspector.ui.kit.widgets import draw_elided, scaled
from inspector.ui.shell.session_view import SessionView

_WIDEST, _MARGIN, _INDENT = 900, 96, 18
_GAP, _GAP_BEFORE_A_TURN = 4, 22
_MOST_MARKS = 100


class Selected(NamedTuple):
    """`Selected` is the range of characters in one block that the user has dragged over."""

    block: ReadingBlock
    start: int
    end: int


class _Slot(NamedTuple):
    """A `_Slot` is a block with its layout in the column: its turn number, the gap above it and its indent."""

    block: ReadingBlock
    turn: int
    """`turn` is the number of the turn that the block begins, counted from 1, or 0 if it begins none."""
    above: int
    indent: int


class Column(Scroller):
    """A `Column` paints the conversation as a scrolling column of blocks, and keeps it in step with the workspace."""

    rebuilt = Signal()

    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self._view, self._workspace, self._job = view, view.workspace, Job(self, patient=True)
        self._as_sent, self._searched = False, False
        self._patches: Ints = np.zeros(0, dtype=np.int64)
        self._open_runs: set[int] = set()
        self._open_rows: set[int] = set()
        self._selected: Selected | None = None
        self._outlined: int | None = None
        self._slots: dict[int, _Slot] = {}
        self._heights: dict[int, int] = {}
        self._left, self._width = _MARGIN, _WIDEST
        self._resting = QTimer(self, singleShot=True, interval=150)
        self.blocks = Blocks(view.workspace.shown, self._patches, (), self._patches)
        self.sheets, self._small = Sheets(self, scaled(self.font(), 1.1)), scaled(self.font(), 0.9)
        self.setAccessibleName("Conversation")
        self.viewport().setMouseTracking(True)
        workspace = self._workspace
        workspace.shown_changed.connect(self._rebuild)
        workspace.visibility_changed.connect(self._rebuild)
        workspace.proposal_changed.connect(self._show_preview)
        workspace.renumbered.connect(self._forget)
        workspace.reveal_requested.connect(self._reveal)
        view.transcript.passages_changed.connect(self.viewport().update)
        theme().changed.connect(self._recolour)
        self.sheets.arrived.connect(self.settle)
        self.scrolled.connect(self._resting.start)
        self._resting.timeout.connect(self._follow)

    def show_as_sent(self, as_sent: bool) -> None:
        self._as_sent = as_sent
        self._rebuild()

    def block(self, number: int) -> ReadingBlock:
        return self._slot(number).block

    def sheet(self, number: int) -> QTextDocument | None:
        """Return the laid-out text of a block, or None while it is being read in the background."""
        slot = self._slot(number)
        return self.sheets.get(self.blocks.context, slot.block, self._width - slot.indent)

    def height_of(self, block: int) -> int:
        if block not in self._heights:
            margins = self._slot(block).above + (_GAP_BEFORE_A_TURN if block == self.count - 1 else _GAP)
            if (sheet := self.sheet(block)) is None:
                return margins + 2 * self.fontMetrics().height()
            self._heights[block] = margins + round(sheet.size().height())
        return self._heights[block]

    def origin(self, placed: Placed) -> QPoint:
        """Return the point in the viewport at which a block's text starts."""
        slot = self._slot(placed.block)
        return QPoint(self._left + slot.indent, placed.top + slot.above)

    def toggle(self, number: int) -> None:
        block = self.block(number)
        (self._open_runs if block.shape is Shape.RUN else self._open_rows).symmetric_difference_update(block.rows[:1])
        y = next((placed.top for placed in self.on_screen() if placed.block == number), 0)
        outlined = self._outlined
        self._rebuild()
        self._outlined = outlined
        self.go_to(number, -max(y, 0))

    def _slot(self, number: int) -> _Slot:
        if number not in self._slots:
            blocks, starts = self.blocks, turns_of(self.blocks.context.ledger).starts
            shape, row = Shape(blocks.shapes[number]), int(blocks.rows[number])
            unfolded = row in (self._open_runs if shape is Shape.RUN else self._open_rows)
            block = ReadingBlock(shape, blocks.rows_of(number), unfolded, self._as_sent)
            count = int(starts.searchsorted(row, side="right"))
            turn = count if starts[count - 1] == row and blocks.context.message(row).kind is Kind.USER else 0
            above = _GAP_BEFORE_A_TURN if turn or not number else _GAP
            self._slots[number] = _Slot(block, 0, 0, _INDENT) if shape is Shape.ITEM else _Slot(block, turn, above, 0)
        return self._slots[number]

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width()
        self._width = max(min(_WIDEST, room - _MARGIN - 24), 200)
        self._left = max(_MARGIN, (room - self._width) // 2)
        self._heights.clear()
        super().resizeEvent(event)

    def _rebuild(self) -> None:
        if not self.isVisible():
            return
        workspace, before = self._workspace, self.blocks
        context, proposal = workspace.shown, workspace.proposal
        if self._as_sent:
            context = proposal.after if proposal and proposal.before is context else context
            order = context.sent
        else:
            order = workspace.visibility.rows(context)
            is_silent = context.ledger.blank.take(order, mode="clip") & (context.kinds[order] == Kind.THINKING)
            order = order[~is_silent]
        if context is not before.context:
            self.sheets.forget()
            self._selected = None
        self._outlined, self._slots, self._heights = None, {}, {}
        self.blocks = Blocks(context, order, self._open_runs, self._patches)
        self.set_lines(self.blocks.lines)
        self._keep_place(before)
        self.rebuilt.emit()
        if not self._searched:
            self._searched = True
            self._job.start(lambda progress: patching_commands(context, progress), self._show_patches, lambda _: None)

    def _show_preview(self) -> None:
        if self._as_sent:
            self._rebuild()
        self.viewport().update()

    def _keep_place(self, before: Blocks) -> None:
        if self.top >= len(before) or not self.count:
            self.go_to(0)
            return
        if self._at_end and self.top:
            self.go_to(self.count)
            return
        row, shape = int(before.rows[self.top]), before.shapes[self.top]
        same = np.flatnonzero((self.blocks.rows == row) & (self.blocks.shapes == shape))
        if len(same) and row < len(before.context.session.messages):
            self.go_to(int(same[0]), self.offset)
        else:
            self.go_to(self.blocks.nearest(before.context.places[row]))

    def _show_patches(self, rows: Ints) -> None:
        self._patches = rows
        if len(rows):
            self._rebuild()

    def _forget(self) -> None:
        """Drop what is cached by row number, after the session's file was read again.

        The unfolded blocks are kept, because a file that only grew keeps its row numbers.
        """
        calls = self._workspace.context.ledger.counts.timing.kinds == Kind.TOOL_CALL
        self._patches = np.intersect1d(self._patches, np.flatnonzero(calls))
        self._searched = False
        self._job.cancel()
        if not self.isVisible():
            # Drop the blocks, or the session as it was before would stay in memory until this view is next shown.
            self.blocks = Blocks(self._workspace.shown, self._patches[:0], (), self._patches)
            self.set_lines(self.blocks.lines)
            self.sheets.forget()

    def _recolour(self) -> None:
        self.sheets.forget()
        self.viewport().update()

    def _reveal(self, row: int) -> None:
        """Scroll a row to the top of the view. If the row is a search hit, its block is unfolded to show the match."""
        shown = self._workspace.shown
        if not self.isVisible() or not self.count or row >= len(shown.places):
            return
        number = int(self.blocks.of_row[row]) if row < len(self.blocks.of_row) else -1
        if number >= 0 and row in self._view.transcript.passages:
            if self.blocks.shapes[number] == Shape.RUN:
                self.toggle(number)
                number = int(self.blocks.of_row[row])
            if self.blocks.shapes[number] != Shape.WORDS and not self.block(number).unfolded:
                self.toggle(number)
        self.go_to(number if number >= 0 else self.blocks.nearest(shown.places[row]))

    def _follow(self) -> None:
        """Make a block near the top of the view current, if the current row has been scrolled off the screen.

        Next Turn and the other views then go on from what the user is reading.
        """
        self._resting.stop()
        row, numbers = self._workspace.current, [placed.block for placed in self.on_screen()]
        if numbers and (row is None or row >= len(self.blocks.of_row) or self.blocks.of_row[row] not in numbers):
            self._make_current(numbers[min(bool(self.offset), len(numbers) - 1)])

    def _make_current(self, number: int) -> None:
        workspace = self._workspace
        self._resting.stop()
        # What was last clicked in the list is out of sight here, and must not be what an action takes.
        if len(workspace.selection) and not workspace.armed:
            workspace.select((), arm=False)
        row = int(self.blocks.rows[number])
        # A marker that is only previewed is no row of the session yet.
        row = row if row < len(workspace.shown.states) else int(self.blocks.context.places[row])
        workspace.look_at(row, reveal=False, keep_selection=True)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._rebuild()
            if self._workspace.current is not None:
                self._reveal(self._workspace.current)

    def hideEvent(self, event: QHideEvent) -> None:
        self._resting.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours().surface))
            for placed in self.on_screen():
                self._paint_margin(painter, placed)
                if sheet := self.sheet(placed.block):
                    self._paint_sheet(painter, placed, sheet)

    def _paint_margin(self, painter: QPainter, placed: Placed) -> None:
        """Paint a block's margin: the turn's number, and a bar if the block is no longer sent or would be cut."""
        c, context, number = colours(), self.blocks.context, placed.block
        slot, y, left, fate = self._slot(number), self.origin(placed).y(), self._left, self._fate(number)
        rows, turn = slot.block.rows, slot.turn
        words = [f"Turn {turn:,}"] if turn else []
        if fate:
            colour = tinted(c.warning, 0.8) if context.is_sent[rows[0]] else tinted(c.muted, 0.35)
            painter.fillRect(QRect(left - 12, placed.top, 3, placed.height), colour)
            words += [fate] if turn or number == self.top or fate != self._fate(number - 1) else []
        font, line = self._small, self.fontMetrics().height()
        # A turn's number is level with its request, and a word for a long block stays in sight.
        y = y + 11 if turn else max(y + 1, min(4, placed.top + placed.height - line))
        for at, word in enumerate(words):
            draw_elided(painter, QRect(0, y + at * line, left - 18, line), word, font, c.muted, right=True)
        if number == self._outlined and self.hasFocus():
            painter.setPen(tinted(c.accent, 0.9))
            top, bottom = self.origin(placed).y() - 2, placed.top + placed.height - 2
            painter.drawRect(QRect(QPoint(left - 5, top), QPoint(left + self._width + 4, bottom)))

    def _fate(self, number: int) -> str:
        context, rows = self.blocks.context, self.block(number).rows
        if not context.is_sent[rows[0]]:
            return "not sent" if context.state(rows[0]) is State.ABANDONED else context.state(rows[0]).key
        is_previewed = not self._as_sent and any(map(self._view.transcript.is_previewed, rows))
        return "to be cut" if is_previewed else ""

    def _paint_sheet(self, painter: QPainter, placed: Placed, sheet: QTextDocument) -> None:
        c, origin, block = colours(), self.origin(placed), self.block(placed.block)
        settings = QAbstractTextDocumentLayout.PaintContext()
        palette = self.palette()
        is_sent = self.blocks.context.is_sent[block.rows[0]]
        palette.setColor(QPalette.ColorRole.Text, QColor(c.text if is_sent else c.muted))
        settings.palette = palette
        settings.clip = self.viewport().rect().translated(-origin).toRectF()
        marks = []
        for cursor in self._marked(block, sheet):
            marks.append(mark := QAbstractTextDocumentLayout.Selection())
            mark.cursor = cursor
            mark.format.setBackground(QColor(c.accent))
            mark.format.setForeground(QColor(c.on_accent))
        settings.selections = marks
        painter.save()
        painter.translate(origin)
        sheet.documentLayout().draw(painter, settings)
        painter.restore()

    def _marked(self, block: ReadingBlock, sheet: QTextDocument) -> list[QTextCursor]:
        """Return the ranges of a block to highlight: the text that was dragged over, then the search's matches."""
        passages, found = self._view.transcript.passages, []
        if self._selected and self._selected.block == block:
            found.append(cursor := QTextCursor(sheet))
            cursor.setPosition(self._selected.start)
            cursor.setPosition(self._selected.end, QTextCursor.MoveMode.KeepAnchor)
        for match in {passages[row].match for row in block.rows[:2] if row in passages}:
            cursor = QTextCursor(sheet)
            while len(found) < _MOST_MARKS and not (cursor := sheet.find(match, cursor)).isNull():
                found.append(cursor)
        return found
