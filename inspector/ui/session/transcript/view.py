"""The list itself: selection and scrolling. A table, as only that resets at once with 100,000 lines."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from inspector.compaction.restore import restore_cut
from inspector.tokens.timing import Flags
from inspector.ui.kit.jobs import note_frame
from inspector.ui.session.transcript.model import Index, Rows
from inspector.ui.session.transcript.painter import LinePainter, Link
from inspector.ui.session.workspace import Workspace

if TYPE_CHECKING:
    from inspector.context.search import Passage

_Flag = QItemSelectionModel.SelectionFlag


class Transcript(QTableView):
    rows_on_screen = Signal(int, int)
    """The first and last, or -1 for both."""
    opened = Signal()
    """The user asked to read the current row."""
    lines_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.rows = Rows(workspace)
        self._painter = LinePainter(self)
        self._previewed: Flags = np.zeros(0, dtype=np.bool_)
        self._notes: Callable[[int], str] | None = None
        self.passages: Mapping[int, Passage] = {}
        self._syncing = self._on_link = False
        self._cards: set[int] = set()
        self._configure()
        self._size_dividers()
        self.selectionModel().selectionChanged.connect(self._user_selected)
        self.verticalScrollBar().valueChanged.connect(self._announce_rows)
        self.rows.headline_arrived.connect(self.viewport().update)
        self.doubleClicked.connect(self.opened)
        workspace.shown_changed.connect(self.refresh)
        workspace.visibility_changed.connect(self.refresh)
        workspace.selection_changed.connect(self._show_selection)
        workspace.current_changed.connect(self.viewport().update)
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
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setHighlightSections(False)
            # Sharing the view's selection, a header would walk every selected line on each change.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))

    def set_notes(self, notes: Callable[[int], str] | None) -> None:
        """A few words to show on each row that has any. Asked for while painting, so it must be quick."""
        self._notes = notes
        self.viewport().update()

    def set_passages(self, passages: Mapping[int, "Passage"]) -> None:
        """Matches to show in their rows' lines."""
        self.passages = passages
        self.viewport().update()

    def note(self, row: int) -> str:
        return self._notes(row) if self._notes and self.workspace.shown is self.workspace.context else ""

    def is_previewed(self, row: int) -> bool:
        return row < len(self._previewed) and bool(self._previewed[row])

    def toggle_fold(self, divider: int) -> None:
        """The card stays where it is on screen, and the messages above it come and go."""
        above = int(self.rows.lines[divider]) - self.rowAt(0)
        self.workspace.fold(self.workspace.visibility.folded ^ {divider})
        self.verticalScrollBar().setValue(int(self.rows.lines[divider]) - above)

    def refresh(self) -> None:
        rows, bar = self.rows, self.verticalScrollBar()
        at_end = bar.value() == bar.maximum()
        top = rows.context.places[rows.rows[bar.value()]] if bar.value() < len(rows.rows) else 0
        self._syncing = True
        rows.refresh()
        self._syncing = False
        self._size_dividers()
        self.updateGeometries()
        bar.setValue(bar.maximum() if at_end else int(np.searchsorted(rows.context.places[rows.rows], top)))
        self._show_selection()
        self._announce_rows()
        self.lines_changed.emit()

    def reveal(self, row: int) -> None:
        rows = self.rows
        if row >= len(rows.lines):
            return
        if rows.lines[row] < 0:
            self.workspace.set_visibility(self.workspace.visibility.revealing(rows.context, row))
        line = int(rows.lines[row])
        if line < 0:
            line = min(
                int(np.searchsorted(rows.context.places[rows.rows], rows.context.places[row])), len(rows.rows) - 1
            )
        index = rows.index(line)
        if not self.viewport().rect().contains(self.visualRect(index)):
            self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)
        self.selectionModel().setCurrentIndex(index, _Flag.NoUpdate)

    def _size_dividers(self) -> None:
        """A table keeps each line's height when its model is reset."""
        usual = self.verticalHeader().defaultSectionSize()
        cards = set(self.rows.lines[list(self.rows.context.dividers)].tolist()) - {-1}
        for line in self._cards | cards:
            self.setRowHeight(line, usual + 16 if line in cards else usual)
        self._cards = cards

    def _user_selected(self) -> None:
        if self._syncing:
            return
        spans = [self.rows.rows[span.top() : span.bottom() + 1] for span in self.selectionModel().selection().toList()]
        line = self.currentIndex().row()
        self._syncing = True
        try:
            rows = spans[0] if len(spans) == 1 else np.concatenate(spans) if spans else self.rows.rows[:0]
            self.workspace.select(rows, int(self.rows.rows[line]) if line >= 0 else None)
        finally:
            self._syncing = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.hasFocus() and not self._syncing and len(self.workspace.selection):
            self.workspace.look_at(int(self.rows.rows[current.row()]), reveal=False)

    def _show_selection(self) -> None:
        if self._syncing:
            return
        rows = self.workspace.selection
        lines = self.rows.lines[rows[rows < len(self.rows.lines)]]
        lines = np.sort(lines[lines >= 0])
        selection = QItemSelection()
        for run in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1) if len(lines) else ():
            selection.select(self.rows.index(int(run[0])), self.rows.index(int(run[-1])))
        self._syncing = True
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self._syncing = False

    def _show_preview(self) -> None:
        note_frame()
        proposal = self.workspace.proposal
        self._previewed = proposal.touched if proposal else self._previewed[:0]
        self.viewport().update()

    def _announce_rows(self) -> None:
        note_frame()
        rows, first, last = self.rows.rows, self.rowAt(0), self.rowAt(self.viewport().height() - 1)
        if self.rows.context is self.workspace.shown:
            self.rows_on_screen.emit(*((int(rows[first]), int(rows[last])) if first >= 0 else (-1, -1)))

    def _link_at(self, point: QPoint) -> tuple[Link, int] | None:
        index = self.indexAt(point)
        row = int(self.rows.rows[index.row()]) if index.isValid() else -1
        links = self._painter.links(self.visualRect(index), row) if row in self.rows.context.dividers else {}
        return next(((link, row) for link, place in links.items() if place.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        link = self._link_at(event.position().toPoint()) if event.button() == Qt.MouseButton.LeftButton else None
        self._on_link = link is not None
        if link is None:
            super().mousePressEvent(event)
        elif link[0] is Link.RESTORE:
            context = self.workspace.context
            self.workspace.apply(restore_cut(context, context.dividers[link[1]]))
        else:
            self.toggle_fold(link[1])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._on_link:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pressed = bool(event.buttons())
        over_link = not pressed and self._link_at(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over_link else Qt.CursorShape.ArrowCursor)
        if pressed and not self._on_link:
            super().mouseMoveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.workspace.current
        if event.key() == Qt.Key.Key_Space and row is not None and row in self.rows.context.dividers:
            self.toggle_fold(row)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            # In a table these move along the line unless Control is held.
            super().keyPressEvent(
                QKeyEvent(event.type(), event.key(), event.modifiers() | Qt.KeyboardModifier.ControlModifier)
            )
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would ask every line for its text."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.maximum() == bar.value()
        super().resizeEvent(event)
        if at_end:
            bar.setValue(bar.maximum())
        self._announce_rows()
