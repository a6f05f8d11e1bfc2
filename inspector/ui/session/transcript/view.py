"""This module holds the list widget, with its selection, scrolling, links and keys."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QModelIndex, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from inspector.operations import requests
from inspector.ui.kit.jobs import note_frame
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.headings import ARROW_WIDTH
from inspector.ui.session.transcript.model import Index, TranscriptModel
from inspector.ui.session.transcript.painter import LinePainter
from inspector.ui.session.transcript.preview import Preview
from inspector.ui.session.workspace import Workspace

if TYPE_CHECKING:
    from inspector.context.matching import Passage

_Flag = QItemSelectionModel.SelectionFlag
_CONTROL = Qt.KeyboardModifier.ControlModifier
_EXTENDING = Qt.KeyboardModifier.ShiftModifier | _CONTROL
_JUMPS = (Qt.Key.Key_Home, Qt.Key.Key_End, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_STEPS = (Qt.Key.Key_Up, Qt.Key.Key_Down)


class CardLink(NamedTuple):
    """A `CardLink` is a clickable word on a divider's card or on a turn's heading.

    Both of its functions are given the divider's row, or the turn's first row.
    """

    label: str
    applies: Callable[[int], object]
    """`applies` says whether to show the link. It is called while painting, so it must be quick."""
    run: Callable[[int], object]


class TranscriptView(QTableView):
    """A `TranscriptView` is the list of a session's turns and messages.

    It is a table with one column, as no other Qt view resets at once with 100,000 lines.
    """

    rows_on_screen = Signal(int, int)
    """`rows_on_screen` gives the first and the last row on screen, or -1 for both if the list is empty."""
    opened = Signal()
    """`opened` is emitted when the user asks to read the current row."""
    lines_changed = Signal()
    passages_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.rows = TranscriptModel(workspace)
        self._painter = LinePainter(self)
        self.preview = Preview(self.rows.outline, None)
        self.current_line = self._hovered = self._card_line = -1
        self.divider_links = [
            CardLink("Show", lambda row: row in workspace.visibility.folded and self._has_rows(row), self.toggle_fold),
            CardLink(
                "Hide", lambda row: row not in workspace.visibility.folded and self._has_rows(row), self.toggle_fold
            ),
            CardLink("Restore", self._can_restore, self._restore),
        ]
        """`divider_links` lists the links on a divider's card, from right to left. Features add their own."""
        self.turn_links: list[CardLink] = []
        """`turn_links` lists the links that are shown on the turn under the pointer."""
        self._notes: Callable[[int], str] | None = None
        self.passages: Mapping[int, Passage] = {}
        self._syncing = self._on_link = self._deliberate = False
        self._configure()
        self._size_lines()
        self.selectionModel().selectionChanged.connect(self._user_selected)
        self.verticalScrollBar().valueChanged.connect(self._announce_rows)
        self.rows.text_arrived.connect(self.viewport().update)
        workspace.costs_changed.connect(self.viewport().update)
        workspace.shown_changed.connect(self.refresh)
        workspace.visibility_changed.connect(self.refresh)
        workspace.selection_changed.connect(self._show_selection)
        workspace.current_changed.connect(self._show_current)
        workspace.proposal_changed.connect(self._show_preview)
        workspace.reveal_requested.connect(self.reveal)
        QTimer.singleShot(0, self, self.scrollToBottom)

    def _configure(self) -> None:
        self.setModel(self.rows)
        self.setItemDelegate(self._painter)
        self.setAccessibleName("Transcript")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setHighlightSections(False)
            # Sharing the view's selection, a header would walk every selected line on each change.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))

    def set_notes(self, notes: Callable[[int], str] | None) -> None:
        """Set the function that gives a row's badge of a few words.

        It is called while painting, so it must be quick.
        """
        self._notes = notes
        self.viewport().update()

    def set_passages(self, passages: Mapping[int, "Passage"]) -> None:
        """Set the search match to show in the line of each of these rows."""
        self.passages = passages
        self.passages_changed.emit()
        self.viewport().update()

    def note(self, row: int) -> str:
        return self._notes(row) if self._notes and self.workspace.shown is self.workspace.context else ""

    def is_previewed(self, row: int) -> bool:
        return row < len(self.preview.touched) and bool(self.preview.touched[row])

    def links_on(self, line: int) -> list[CardLink]:
        row, level = int(self.rows.rows[line]), int(self.rows.outline.levels[line])
        if level == Level.ROW and row in self.rows.context.dividers:
            return [link for link in self.divider_links if link.applies(row)]
        return [link for link in self.turn_links if level == Level.TURN and line == self._hovered and link.applies(row)]

    def split_box(self, box: QRect, line: int) -> tuple[QRect, QRect | None]:
        """Return the part of a line's box that is its own, and the part for the card of a clear, if it has one."""
        if line not in self.rows.clears:
            return box, None
        own = box.adjusted(0, 0, 0, -self._card_height)
        return own, box.adjusted(0, own.height(), 0, 0)

    def restorable_clears(self, line: int) -> list[int]:
        """Return the numbers of the clears that Restore lifts on the card at the foot of a line."""
        return [number for number in self.rows.clears.get(line, ()) if self._can_restore_cut(number)]

    @property
    def current_card(self) -> int | None:
        """Return the line at whose foot the keyboard has stopped on the card of a clear, or None if it is on none."""
        line = self._card_line
        return (
            line
            if line == self.current_line and line in self.rows.clears and not len(self.workspace.selection)
            else None
        )

    def toggle_fold(self, divider: int) -> None:
        """Show or hide the messages that a divider replaced, while its card stays where it is on screen."""
        above = int(self.rows.lines[divider]) - self.rowAt(0)
        self.workspace.fold(self.workspace.visibility.folded ^ {divider})
        self.verticalScrollBar().setValue(int(self.rows.lines[divider]) - above)

    def toggle_heading(self, line: int) -> None:
        """Unfold a turn or a step, or fold it. The list scrolls only if the unfolded lines would be out of sight."""
        outline, top = self.rows.outline, self.rowAt(0)
        if (span := outline.span(line)) is None:
            return
        self.workspace.set_visibility(outline.toggled(line))
        self.verticalScrollBar().setValue(top)
        self.scrollTo(self.rows.index(int(self.rows.lines[outline.rows_in(span)].max())))
        self.scrollTo(self.rows.index(line))

    def select_line(self, line: int, arm: bool = False) -> None:
        """Select a line's rows, as a click on it does."""
        outline = self.rows.outline
        rows = outline.rows_of(np.array([line]))
        self.workspace.select(rows, int(outline.rows[line]), reveal=True, span=outline.span(line), arm=arm)

    def refresh(self) -> None:
        rows, bar = self.rows, self.verticalScrollBar()
        at_end = bar.value() == bar.maximum()
        top = rows.context.places[rows.rows[bar.value()]] if bar.value() < len(rows.rows) else 0
        self._syncing = True
        rows.refresh()
        self._syncing, self._hovered = False, -1
        self._show_preview()
        self._size_lines()
        self.updateGeometries()
        bar.setValue(bar.maximum() if at_end else rows.outline.nearest_line(top))
        self._show_selection()
        self._show_current()
        self._announce_rows()
        self.lines_changed.emit()

    def reveal(self, row: int) -> None:
        """Scroll to the line that shows or holds a row, without unfolding the row's turn."""
        rows, workspace = self.rows, self.workspace
        if row >= len(rows.lines):
            return
        if rows.lines[row] < 0:
            workspace.set_visibility(workspace.visibility.revealing(rows.context, row))
        line = rows.outline.line_of(row, workspace.current_span if row == workspace.current else None)
        index = rows.index(line if line >= 0 else rows.outline.nearest_line(rows.context.places[row]))
        if not self.viewport().rect().contains(self.visualRect(index)):
            self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)

    def _has_rows(self, divider: int) -> bool:
        return bool(self.rows.context.cuts[self.rows.context.dividers[divider]].rows)

    def _can_restore(self, divider: int) -> bool:
        return self._can_restore_cut(self.rows.context.dividers[divider])

    def _can_restore_cut(self, number: int) -> bool:
        context = self.rows.context
        return context is self.workspace.context and not context.why_not_restorable(number)

    def _restore(self, divider: int) -> None:
        self._restore_cuts([self.workspace.context.dividers[divider]])

    def _restore_cuts(self, numbers: list[int]) -> None:
        self.workspace.apply(self.workspace.plan(requests.RestoreCuts(numbers)))

    @property
    def _card_height(self) -> int:
        return self.fontMetrics().height() + 24

    def _size_lines(self) -> None:
        """Set the height of each line. The commonest becomes the table's default, as the others are set one by one."""
        outline, header, text = self.rows.outline, self.verticalHeader(), self.fontMetrics().height()
        heights = np.array([2 * text + 14, text + 12, text + 8])[outline.levels]
        cards = outline.lines[list(outline.context.dividers)]
        cards = cards[cards >= 0]
        heights[cards[outline.levels[cards] == Level.ROW]] = self._card_height
        heights[list(self.rows.clears)] += self._card_height
        usual = int(np.bincount(heights, minlength=1).argmax()) or text
        header.setUpdatesEnabled(False)
        header.setDefaultSectionSize(usual)
        for line in np.flatnonzero(heights != usual).tolist():
            header.resizeSection(line, int(heights[line]))
        header.setUpdatesEnabled(True)

    def _user_selected(self) -> None:
        if self._syncing:
            return
        outline, line = self.rows.outline, self.currentIndex().row()
        spans = [np.arange(span.top(), span.bottom() + 1) for span in self.selectionModel().selection().toList()]
        lines = np.concatenate(spans) if spans else outline.rows[:0]
        self._deliberate |= len(lines) > 1
        current, span = (int(outline.rows[line]), outline.span(line)) if line >= 0 else (None, None)
        self._syncing = True
        try:
            self.workspace.select(outline.rows_of(lines), current, span=span, arm=self._deliberate)
        finally:
            self._syncing = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.hasFocus() and not self._syncing and len(self.workspace.selection):
            # Qt moves its cursor before it changes the selection.
            row, span = int(self.rows.rows[current.row()]), self.rows.outline.span(current.row())
            self.workspace.look_at(row, reveal=False, span=span, keep_selection=True)

    def _show_current(self) -> None:
        """Outline the current line, and move Qt's cursor there so that the keyboard goes on from it."""
        row, index = self.workspace.current, self.currentIndex()
        self.current_line = -1 if row is None else self.rows.outline.line_of(row, self.workspace.current_span)
        if self.current_line != self._card_line:
            self._card_line = -1
        if self.current_line >= 0 and self.current_line != index.row() and not self._syncing:
            self._syncing = True
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(self.rows.index(self.current_line), _Flag.NoUpdate)
            self.setAutoScroll(True)
            self._syncing = False
        self.viewport().update()

    def _show_selection(self) -> None:
        if self._syncing:
            return
        rows = self.workspace.selection
        chosen = np.zeros(len(self.rows.lines), dtype=np.bool_)
        chosen[rows[rows < len(chosen)]] = True
        lines = np.flatnonzero(self.rows.outline.holding(chosen))
        # A turn that was only clicked and then unfolded does not light up all its rows.
        if (span := self.workspace.current_span) and len(lines) > 1 and not self.workspace.armed:
            lines = np.array([self.rows.outline.line_of(int(rows[0]), span)])
        selection = QItemSelection()
        for run in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1) if len(lines) else ():
            selection.select(self.rows.index(int(run[0])), self.rows.index(int(run[-1])))
        self._syncing = True
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self._syncing = False

    def _show_preview(self) -> None:
        note_frame()
        self.preview = Preview(self.rows.outline, self.workspace.proposal)
        self.viewport().update()

    def _announce_rows(self) -> None:
        note_frame()
        outline, first, last = self.rows.outline, self.rowAt(0), self.rowAt(self.viewport().height() - 1)
        if outline.context is not self.workspace.shown:
            return
        if first < 0:
            self.rows_on_screen.emit(-1, -1)
            return
        span = None if outline.is_unfolded(last) else outline.span(last)
        self.rows_on_screen.emit(int(outline.rows[first]), span[-1] if span else int(outline.rows[last]))

    def _target_at(self, point: QPoint) -> Callable[[], object] | None:
        """Return the action of the link or the fold arrow at a point, or None if a click there selects."""
        index = self.indexAt(point)
        if (line := index.row()) < 0:
            return None
        box, card = self.split_box(self.visualRect(index), line)
        if card and card.contains(point):
            numbers = self.restorable_clears(line)
            on_link = numbers and self._painter.restore_link(card).contains(point)
            return partial(self._restore_cuts, numbers) if on_link else None
        for link, place in self._painter.links(box, line).items():
            if place.contains(point):
                return partial(link.run, int(self.rows.rows[line]))
        level = self.rows.outline.levels[line]
        on_arrow = level != Level.ROW and point.x() < ARROW_WIDTH + (16 if level == Level.STEP else -4)
        return partial(self.toggle_heading, line) if on_arrow else None

    def _hover(self, line: int) -> None:
        if line != self._hovered:
            self._hovered = line
            self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, is_left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        self._hover(self.rowAt(point.y()))
        self._deliberate = bool(event.modifiers() & _EXTENDING)
        target = self._target_at(point) if is_left and not self._deliberate else None
        self._on_link = target is not None
        if target:
            target()
            return
        super().mousePressEvent(event)
        # Qt emits no signal when the click leaves the same line selected.
        if self._deliberate and not self.workspace.armed:
            self._user_selected()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._on_link:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        line = self.rowAt(event.position().toPoint().y())
        if self._on_link or line < 0:
            return
        self._on_link = True
        if self.rows.outline.span(line):
            self.toggle_heading(line)
        else:
            self.opened.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pressed, point = bool(event.buttons()), event.position().toPoint()
        self._hover(-1 if pressed else self.rowAt(point.y()))
        over_link = not pressed and self._target_at(point)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over_link else Qt.CursorShape.ArrowCursor)
        if pressed and not self._on_link:
            super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, line, outline = event.key(), self.current_line, self.rows.outline
        self._deliberate = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier) or key == Qt.Key.Key_Space
        is_plain = line >= 0 and not event.modifiers() & _EXTENDING
        if is_plain and key == Qt.Key.Key_Space and outline.span(line):
            self.toggle_heading(line)
        elif is_plain and key == Qt.Key.Key_Space and int(outline.rows[line]) in outline.context.dividers:
            self.toggle_fold(int(outline.rows[line]))
        elif is_plain and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._go_sideways(line, deeper=key == Qt.Key.Key_Right)
        elif is_plain and key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._step_by_card(key == Qt.Key.Key_Down):
            return
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif key in _JUMPS or (key in _STEPS and not self.workspace.armed):
            # With Control, Qt moves only the cursor. That is of use just for adding a nearby line to a preview.
            super().keyPressEvent(QKeyEvent(event.type(), key, event.modifiers() & ~_CONTROL))
        else:
            super().keyPressEvent(event)

    def moveCursor(self, action: QAbstractItemView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Make Home and End go to the first and last line, which a table otherwise does only with Control held."""
        to_an_end = action in (QAbstractItemView.CursorAction.MoveHome, QAbstractItemView.CursorAction.MoveEnd)
        return super().moveCursor(action, modifiers | _CONTROL if to_an_end else modifiers)

    def _step_by_card(self, down: bool) -> bool:
        """Step onto the card of a clear that is next in that direction, or up off it. Return whether there was one."""
        line = self.current_line if down else self.current_line - 1
        if self.current_card is not None:
            if not down:
                self.select_line(self.current_line)
            return not down
        if line not in self.rows.clears:
            return False
        self._card_line = line
        self.workspace.select((), arm=False)
        self.workspace.look_at(int(self.rows.rows[line]), span=self.rows.outline.span(line))
        self.workspace.current_changed.emit()  # The row can be the same, as the card has none of its own.
        return True

    def _go_sideways(self, line: int, deeper: bool) -> None:
        """Handle Left and Right as a tree does: Right unfolds, and Left folds or goes up to the heading."""
        outline = self.rows.outline
        if outline.span(line) and outline.is_unfolded(line) != deeper:
            self.toggle_heading(line)
            self.scrollTo(self.rows.index(self.current_line))
        elif not deeper and (above := outline.heading_above(line)) is not None:
            self.select_line(above)

    def keyboardSearch(self, search: str) -> None:
        """Do nothing, because Qt's own search by typing would ask every line for its text."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.maximum() == bar.value()
        super().resizeEvent(event)
        # The bar below can grow during a drag, which must not move the lines under the pointer.
        if at_end and self.state() != QAbstractItemView.State.DragSelectingState:
            bar.setValue(bar.maximum())
        self._announce_rows()
