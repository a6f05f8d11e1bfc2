"""This module shows a plan as a checklist: each stage, and under it each step with its reason and its saving."""

from collections.abc import Collection, Iterator

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from inspector.operations.results import STAGE_NAMES, FitPlan, PlannedStep
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import draw_elided, plain_tip, scaled
from inspector.ui.session.transcript.model import Index

_POSITION, _REASON, _SAVING, _STAGE = (Qt.ItemDataRole.UserRole + offset for offset in range(4))
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_LONGEST_TIP = 1200
_SHORT_STAGE = 4


class StepList(QTreeWidget):
    ticked = Signal()
    pointed = Signal(int)
    """`pointed` is emitted with the first row of a step when the user moves to that step."""
    opened = Signal(int)
    """`opened` is emitted with a step's index in the plan when the user double-clicks it or presses Enter."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: tuple[PlannedStep, ...] = ()
        self._opened: dict[str, bool] = {}
        """`_opened` says, for each stage that the user has expanded or collapsed, whether it is expanded."""
        self.setAccessibleName("Steps of the plan")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHeaderHidden(True)
        self.setIndentation(16)
        self.setUniformRowHeights(True)
        self.setItemDelegate(_StepPainter(self))
        # Ticking a stage changes each of its steps in turn, and that is one gesture.
        self._settled = QTimer(self, singleShot=True, interval=0)
        self._settled.timeout.connect(self._announce)
        self.itemChanged.connect(lambda: self._settled.start())
        self.currentItemChanged.connect(self._point)
        for signal in (self.itemExpanded, self.itemCollapsed):
            signal.connect(lambda heading: self._opened.update({heading.data(0, _STAGE): heading.isExpanded()}))
        self.itemActivated.connect(lambda: self.opened.emit(self.position))

    def show_plan(self, plan: FitPlan | None, skipped: Collection[int]) -> None:
        self._settled.stop()
        # Editing a summary leaves the steps as they were, so the current step and the scroll position are kept.
        same = plan is not None and [s.rows for s in plan.steps] == [s.rows for s in self._steps]
        current, scrolled = (self.position, self.verticalScrollBar().value()) if same else (-1, 0)
        self.blockSignals(True)
        self.clear()
        self._steps = plan.steps if plan else ()
        for stage, name in STAGE_NAMES.items():
            # Unticked steps come first, where they can be found again in a new plan.
            positions = sorted(
                (at for at, s in enumerate(self._steps) if s.stage is stage), key=lambda at: at not in skipped
            )
            items = [_item(at, self._steps[at], at in skipped) for at in positions]
            if items:
                heading = QTreeWidgetItem(self, [name])
                heading.setData(0, _STAGE, stage.name)
                heading.setFlags(heading.flags() | Qt.ItemFlag.ItemIsAutoTristate)
                heading.setCheckState(0, _TICKED)
                heading.addChildren(items)
                for item in (item for item in items if item.data(0, _POSITION) == current):
                    self.setCurrentItem(item)
        for heading in self.headings:
            # A long stage would push the harsher ones after it out of sight.
            usual = heading.childCount() <= _SHORT_STAGE or heading is self.headings[-1]
            heading.setExpanded(self._opened.get(heading.data(0, _STAGE), usual or heading.checkState(0) != _TICKED))
        self.blockSignals(False)
        self._add_up()
        self.verticalScrollBar().setValue(scrolled)

    @property
    def position(self) -> int:
        """Return the index in the plan of the current step, or -1 if no step is current."""
        item = self.currentItem()
        return int(item.data(0, _POSITION)) if item and item.parent() else -1

    @property
    def skipped(self) -> set[int]:
        items = (item for heading in self.headings for item in _children(heading))
        return {item.data(0, _POSITION) for item in items if item.checkState(0) == _UNTICKED}

    @property
    def headings(self) -> list[QTreeWidgetItem]:
        return list(_children(self.invisibleRootItem()))

    def _add_up(self) -> None:
        self.blockSignals(True)
        for heading in self.headings:
            taken = [item.data(0, _POSITION) for item in _children(heading) if item.checkState(0) == _TICKED]
            steps = plural(heading.childCount(), "step")
            heading.setData(0, _REASON, f"{len(taken):,} of {steps}" if len(taken) < heading.childCount() else steps)
            heading.setData(0, _SAVING, format_estimate(sum(self._steps[at].saving for at in taken)) if taken else "")
        self.blockSignals(False)

    def _announce(self) -> None:
        self._add_up()
        self.ticked.emit()

    def _point(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and item.parent() is not None:
            self.pointed.emit(self._steps[item.data(0, _POSITION)].rows[0])


def _children(parent: QTreeWidgetItem) -> Iterator[QTreeWidgetItem]:
    return (item for at in range(parent.childCount()) if (item := parent.child(at)))


def _item(position: int, step: PlannedStep, skipped: bool) -> QTreeWidgetItem:
    item = QTreeWidgetItem([step.title])
    reason = one_line(f"{step.where} · {step.reason}")
    summary = step.compression.summary[:_LONGEST_TIP] if step.compression else ""
    item.setCheckState(0, _UNTICKED if skipped else _TICKED)
    item.setToolTip(0, plain_tip(f"{step.title}\n{reason}\n\n{summary}".strip()))
    item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, f"{reason} Frees {format_estimate(step.saving)} tokens.")
    for role, value in ((_POSITION, position), (_REASON, reason), (_SAVING, format_estimate(step.saving))):
        item.setData(0, role, value)
    return item


class _StepPainter(QStyledItemDelegate):
    """`_StepPainter` paints an entry of the plan on two lines: its title and its saving, and then its reason."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 8)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bare, c = QStyleOptionViewItem(option), colours()
        self.initStyleOption(bare, index)
        bare.text, style = "", option.widget.style()
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, bare, painter, option.widget)
        box = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, bare, option.widget)
        top = QRect(box.left() + 4, option.rect.top() + 4, 0, option.fontMetrics.height())
        top.setRight(option.rect.right() - 10)
        font = scaled(option.font, 1, bold=not index.parent().isValid())
        colour = c.muted if bare.checkState == _UNTICKED else c.text
        painter.save()
        # The style's own outline all but vanishes in the dark theme.
        painter.setPen(QColor(c.muted))
        tick = style.subElementRect(QStyle.SubElement.SE_ItemViewItemCheckIndicator, bare, option.widget)
        painter.drawRect(tick.adjusted(0, 0, -1, -1))
        taken = draw_elided(painter, top, index.data(_SAVING) or "", font, colour, right=True)
        draw_elided(painter, top.adjusted(0, 0, -taken - 10, 0), index.data(), font, colour)
        draw_elided(painter, top.translated(0, top.height()), index.data(_REASON), scaled(option.font, 0.88), c.muted)
        painter.restore()
