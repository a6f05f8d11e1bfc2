"""This module shows the shares of a context's tokens as a sortable table."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from inspector.context.breakdown import BreakdownShare, GroupBy
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.features.breakdown.treemap import colour_of
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip

NAME, SIZE, PERCENT, TOTAL_SENT = range(4)
_FIGURES = ("Size", "Share", "Total sent")
GROUPINGS = {
    GroupBy.KIND: "Kind",
    GroupBy.TURN: "Turn",
    GroupBy.TOOL: "Tool",
    GroupBy.FILE: "File",
    GroupBy.MESSAGE: "Message",
    GroupBy.OVERHEAD: "Overhead",
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class BreakdownItem(QTreeWidgetItem):
    def __init__(self, share: BreakdownShare, total: int, height: int) -> None:
        part = share.tokens / max(total, 1)
        percent = f"{part:.0%}" if abs(part) >= 0.005 else "<1%"
        total_sent = format_estimate(share.carried) if share.carried else ""
        super().__init__([share.name, format_estimate(share.tokens), percent, total_sent])
        self.share = share
        self.setIcon(NAME, _swatch(colour_of(share).name()))
        self.setSizeHint(NAME, QSize(0, height))
        rows = f"\n{plural(len(share.rows), 'message')}" if share.rows else ""
        self.setToolTip(NAME, plain_tip(share.name + rows))
        for figure in (SIZE, PERCENT, TOTAL_SENT):
            self.setTextAlignment(figure, _RIGHT)
        if not share.is_named:
            for column in range(self.columnCount()):
                self.setForeground(column, QColor(colours().muted))
        self.addChildren([BreakdownItem(child, total, height) for child in share.children])

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        table = self.treeWidget()
        assert table is not None and isinstance(other, BreakdownItem)
        mine, theirs, column = self.share, other.share, table.sortColumn()
        if mine.is_named != theirs.is_named:
            # What the grouping does not cover stays at the foot, whichever way the rest is sorted.
            return mine.is_named == (table.header().sortIndicatorOrder() == Qt.SortOrder.AscendingOrder)
        if column == NAME:
            return mine.name.casefold() < theirs.name.casefold()
        return (mine.carried or 0) < (theirs.carried or 0) if column == TOTAL_SENT else mine.tokens < theirs.tokens


class ShareTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Breakdown table")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self._grouping = GroupBy.KIND
        self._name_columns()
        titles, header = self.headerItem(), self.header()
        titles.setToolTip(SIZE, "The tokens that it takes up in this call.")
        titles.setToolTip(TOTAL_SENT, "Its size times the calls that it has stayed for, this one included.")
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for figure in (SIZE, PERCENT, TOTAL_SENT):
            titles.setTextAlignment(figure, _RIGHT)
            header.resizeSection(figure, self.fontMetrics().horizontalAdvance(_FIGURES[figure - 1]) + 34)
        self.setSortingEnabled(True)
        # The style would draw its arrow over a title that is aligned to the right.
        header.setSortIndicatorShown(False)
        header.sortIndicatorChanged.connect(self._name_columns)
        self.sortByColumn(SIZE, Qt.SortOrder.DescendingOrder)

    def _name_columns(self) -> None:
        arrow = "↑" if self.header().sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else "↓"
        titles = enumerate((GROUPINGS[self._grouping], *_FIGURES))
        self.setHeaderLabels([f"{arrow} {title}" if at == self.sortColumn() else title for at, title in titles])

    def show_shares(self, shares: Sequence[BreakdownShare], total: int, grouping: GroupBy) -> None:
        scrolled = self.verticalScrollBar().value() if grouping is self._grouping else 0
        self.clear()
        self._grouping = grouping
        self._name_columns()
        self.setTextElideMode(Qt.TextElideMode.ElideLeft if grouping is GroupBy.FILE else Qt.TextElideMode.ElideRight)
        # A turn is named by its request, which needs the room, and the overhead is measured for one call only.
        self.setColumnHidden(TOTAL_SENT, grouping in (GroupBy.TURN, GroupBy.OVERHEAD))
        self.setRootIsDecorated(any(share.children for share in shares))
        self.addTopLevelItems([BreakdownItem(share, total, self.fontMetrics().height() + 8) for share in shares])
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    @property
    def lines(self) -> list[BreakdownItem]:
        return [
            line for at in range(self.topLevelItemCount()) if isinstance(line := self.topLevelItem(at), BreakdownItem)
        ]

    @property
    def chosen(self) -> list[BreakdownShare]:
        return [line.share for line in self.selectedItems() if isinstance(line, BreakdownItem)]

    def choose(self, share: BreakdownShare) -> None:
        line = next(line for line in self.lines if line.share is share)
        line.setExpanded(True)
        self.setCurrentItem(line)


@cache
def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(8, 6, 20, 20, 5, 5)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
