"""This module lists findings grouped by kind, each with its row, its reason and its tokens."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from inspector.findings.finding import FINDING_NAMES, Finding, FindingKind, by_kind
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip, scaled

_Index = QModelIndex | QPersistentModelIndex
_RIGHT = Qt.AlignmentFlag.AlignRight
_PADDING = 4
# Each group lists only a few findings at first, so that one long group does not hide the others.
_FIRST, _MORE = 3, 100


class FindingItem(QTreeWidgetItem):
    """A `FindingItem` is an entry of the list: either one finding, or the heading for all findings of one kind."""

    def __init__(self, text: str, findings: Sequence[Finding]) -> None:
        super().__init__([text])
        self.findings = findings
        tokens = sum(finding.tokens for finding in findings)
        self.size = format_estimate(tokens) if tokens else ""
        self.setToolTip(0, plain_tip(text))
        self.setData(0, Qt.ItemDataRole.AccessibleTextRole, f"{text} {self.size} tokens" if tokens else text)


class _More(QTreeWidgetItem):
    def __init__(self, kind: FindingKind, hidden: int) -> None:
        super().__init__([f"Show {min(hidden, _MORE):,} more"])
        self.kind = kind
        self.setFlags(Qt.ItemFlag.ItemIsEnabled)


class FindingsTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("List of findings")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setItemsExpandable(False)
        self.setItemDelegate(_FindingPainter(self))
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.groups: dict[FindingKind, FindingItem] = {}
        self._findings: Sequence[Finding] = ()
        self._listed = dict.fromkeys(FindingKind, _FIRST)
        self.itemClicked.connect(self._show_more)
        self.itemActivated.connect(self._show_more)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        """Fill the list with findings. A finding that was selected stays selected if it is still listed."""
        scrolled, selected = self.verticalScrollBar().value(), [e.findings for e in self._selected_entries()]
        self._findings, self.groups = findings, {}
        with QSignalBlocker(self):
            self.clear()
        for kind, group in by_kind(findings).items():
            # If only one finding would be hidden, list it: the "Show more" link would take the same room.
            listed = group if len(group) == self._listed[kind] + 1 else group[: self._listed[kind]]
            self.groups[kind] = heading = FindingItem(f"{FINDING_NAMES[kind]} ({len(group):,})", group)
            heading.addChildren([FindingItem(finding.reason, [finding]) for finding in listed])
            if len(listed) < len(group):
                heading.addChild(_More(kind, len(group) - len(listed)))
            self.addTopLevelItem(heading)
            with QSignalBlocker(self):
                for item in (heading, *map(heading.child, range(heading.childCount()))):
                    if isinstance(item, FindingItem) and item.findings in selected:
                        item.setSelected(True)
        self.expandAll()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    @property
    def chosen(self) -> list[Finding]:
        return list(dict.fromkeys(finding for entry in self._selected_entries() for finding in entry.findings))

    def deselect_quietly(self) -> None:
        with QSignalBlocker(self):
            self.clearSelection()

    def _selected_entries(self) -> list[FindingItem]:
        return [entry for entry in self.selectedItems() if isinstance(entry, FindingItem)]

    def _show_more(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _More):
            self._listed[item.kind] += _MORE
            self.show_findings(self._findings)


class _FindingPainter(QStyledItemDelegate):
    def __init__(self, listing: FindingsTree) -> None:
        super().__init__(listing)
        self._listing = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        is_finding = index.parent().isValid() and isinstance(self._listing.itemFromIndex(index), FindingItem)
        return QSize(0, (1 + is_finding) * self._listing.fontMetrics().height() + 2 * _PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        item, c, state = self._listing.itemFromIndex(index), colours(), option.state
        is_heading = not index.parent().isValid()
        marked = state & (
            QStyle.StateFlag.State_Selected if isinstance(item, FindingItem) else QStyle.StateFlag.State_HasFocus
        )
        painter.save()
        painter.fillRect(option.rect, QColor(c.selection if marked else c.raised if is_heading else c.surface))
        room = option.rect.adjusted(12, _PADDING, -12, 0)
        painter.setFont(scaled(self._listing.font(), 1.0, bold=is_heading))
        painter.setPen(QColor(c.text if isinstance(item, FindingItem) else c.accent))
        if isinstance(item, FindingItem):
            painter.drawText(room, _RIGHT, item.size)
        if isinstance(item, FindingItem) and not is_heading:
            self._paint_finding(painter, item.findings[0], room)
        else:
            painter.drawText(room.adjusted(0 if is_heading else self._gutter, 0, 0, 0), 0, index.data())
        painter.restore()

    @property
    def _gutter(self) -> int:
        return self._listing.fontMetrics().horizontalAdvance("88888") + 6

    def _paint_finding(self, painter: QPainter, finding: Finding, room: QRect) -> None:
        metrics = self._listing.fontMetrics()
        first = room.adjusted(self._gutter, 0, -metrics.horizontalAdvance("~8.8k") - 8, 0)
        second = room.adjusted(self._gutter, metrics.height(), 0, 0)
        painter.drawText(first, 0, metrics.elidedText(finding.subject, Qt.TextElideMode.ElideMiddle, first.width()))
        painter.setPen(QColor(colours().muted))
        why = finding.why[0].upper() + finding.why[1:]
        painter.drawText(second, 0, metrics.elidedText(why, Qt.TextElideMode.ElideRight, second.width()))
        painter.drawText(room, 0, str(finding.rows[0] + 1))
