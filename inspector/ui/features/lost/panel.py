"""This module holds the Lost panel, which lists what one compaction lost. Its tab is added when it is first opened."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QWidget

from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.operations.queries import (
    as_prompt,
    compactions,
    what_was_lost,
    why_not_compared,
    why_not_editable,
    why_not_undoable,
    why_nothing_comes_back,
)
from inspector.operations.results import ESSENTIAL, LOST_NAMES, Lost, LostKind
from inspector.text.numbers import format_estimate
from inspector.ui.features.lost.returns import Returns
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, column, frame, label, named, row, scaled
from inspector.ui.shell.session_view import SessionView

_COPY = "Copy as a Prompt"


class LostPanel(QWidget):
    def __init__(self, view: SessionView, returns: Returns) -> None:
        super().__init__(view)
        self._view, self._workspace, self._returns = view, view.workspace, returns
        self._job, self._nth = Job(self), 0
        self._found: tuple[Context, list[Lost]] | None = None
        self.items: list[Lost] = []
        """`items` holds the lost items that the panel now lists."""
        self.heading, self.remark = label(role="heading"), label(role="muted", wrap=True)
        self._list = named(QScrollArea(widgetResizable=True), "What was lost")
        self._list.setFrameShape(QFrame.Shape.NoFrame)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._edit = button("Edit the Summary…", lambda: returns.edit_summary(self._number))
        self._undo = button("Undo This Compaction", lambda: returns.undo_compaction(self._number))
        self._all = button("Bring These Back", lambda: returns.bring_back_essentials(self.items), "primary")
        self._all.setToolTip("Your rules, decisions and request, and the last edit of each file, in one step")
        self._copy = button(_COPY, self._copy_prompt)
        self._copy.setToolTip("The same things as a message, to paste into the agent while it runs")
        self._together = QWidget()
        self._together.setLayout(row(self._all, self._copy, STRETCH, margins=(0, 6, 0, 2)))
        top = column(self.heading, self.remark, self._together, margins=(12, 10, 12, 6), spacing=2)
        self.setLayout(
            column(
                top,
                self._list,
                row(self._edit, self._undo, STRETCH, margins=(12, 8, 12, 8)),
                spacing=0,
                grow=self._list,
            )
        )
        self.hide()
        self._workspace.changed.connect(self._refresh)

    @property
    def _number(self) -> int:
        return compactions(self._workspace.context.session)[self._nth]

    def open(self, number: int | None) -> None:
        if number is None:
            return
        self._nth = compactions(self._workspace.context.session).index(number)
        if self._view.panels.indexOf(self) < 0:
            self._view.add_panel(self, "Lost")
        self._view.show_panel(self)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        context = self._workspace.context
        if self._nth >= len(compactions(context.session)) and (tab := self._view.panels.indexOf(self)) >= 0:
            self._view.panels.removeTab(tab)  # The file was rewritten without that compaction.
        if not self.isVisible():
            return
        if self._found and self._found[0] is context:
            self._show(context, self._found[1])
            return
        # The rows may have been renumbered, so the old list must not be clicked until the new one arrives.
        self._list.setEnabled(False)
        self._together.setEnabled(False)
        self._describe(context, "Comparing…")
        self._job.start(
            partial(what_was_lost, context), partial(self._show, context), lambda error: self.remark.setText(str(error))
        )

    def _describe(self, context: Context, remark: str) -> None:
        count, number = len(compactions(context.session)), self._number
        self.heading.setText(
            "What was lost" if count == 1 else f"What was lost in compaction {self._nth + 1} of {count}"
        )
        self.remark.setText(f"{receipt(context, context.cuts[number])}. {remark}".strip())
        for each, reason in ((self._edit, why_not_editable), (self._undo, why_not_undoable)):
            each.setEnabled(not reason(context, number))
            each.setToolTip(reason(context, number))

    def _show(self, context: Context, found: list[Lost]) -> None:
        self._found, self.items = (context, found), [item for item in found if self._is_listed(item)]
        essential = [item for item in self.items if item.kind in ESSENTIAL]
        cannot, cut = why_nothing_comes_back(context.session), context.cuts[self._number]
        remarks = (
            [why_not_compared(context), cannot]
            if self.items
            else [why_not_compared(context) or "Nothing of weight seems to be missing."]
        )
        self._describe(context, "" if context.is_undone(cut) else " ".join(filter(None, remarks)))
        cards = [self._card(item, can_come_back=not cannot) for item in self.items]
        if 0 < len(essential) < len(cards):
            cards.insert(len(essential), label("Also gone", "muted"))
        self._together.setVisible(bool(essential))
        self._together.setEnabled(True)
        self._all.setVisible(not cannot and any(item.rows for item in essential))
        self._copy.setText(_COPY)
        self._list.setWidget(frame(column(*cards, STRETCH, margins=(12, 4, 12, 4), spacing=6), "surface"))
        self._list.setEnabled(True)

    def _is_listed(self, item: Lost) -> bool:
        """Return whether a lost item belongs in the list for the chosen compaction.

        Essential items that an earlier compaction lost, such as rules and decisions, are listed too, as they are still
        missing.
        """
        return item.cut == self._number or (item.cut < self._number and item.kind in ESSENTIAL)

    def _copy_prompt(self) -> None:
        QApplication.clipboard().setText(as_prompt(self.items))
        self._copy.setText("Copied")

    def _card(self, item: Lost, can_come_back: bool) -> QWidget:
        kind = label(LOST_NAMES[item.kind] + (f" · {format_estimate(item.tokens)}" if item.rows else ""))
        kind.setFont(scaled(kind.font(), 1.0, bold=True))
        where = f"Row {item.rows[0] + 1:,}" if len(item.rows) == 1 else f"{len(item.rows):,} rows"
        links = [button(where, partial(self._next_row, item), "link")] if item.rows else []
        # What the agent fetched again is in the context, and newer.
        if can_come_back and item.rows and item.kind is not LostKind.REFETCHED:
            links.append(button("Bring back", partial(self._bring_back, item), "link"))
        title = label(item.title, wrap=True) if item.kind in ESSENTIAL else ElidedLabel(item.title)
        reason = label(item.reason, "muted", wrap=True)
        return frame(
            column(row(kind, STRETCH, *links, spacing=12), title, reason, margins=(10, 6, 10, 8), spacing=2), "card"
        )

    def _bring_back(self, item: Lost) -> None:
        self._workspace.unfold_to(item.rows[0])
        self._returns.bring_back(item.rows)

    def _next_row(self, item: Lost) -> None:
        current = self._workspace.current
        at = item.rows.index(current) + 1 if current is not None and current in item.rows else 0
        self._workspace.unfold_to(item.rows[at % len(item.rows)])
