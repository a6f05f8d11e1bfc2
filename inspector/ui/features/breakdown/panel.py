"""This module holds the Breakdown panel, which splits a context's tokens into shares in a treemap and a table.

It shows the context of the call that is chosen on the chart, or else the present context.
"""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from inspector.context.breakdown import BreakdownShare, GroupBy, breakdown
from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.model.errors import InspectorError, Progress
from inspector.text.numbers import format_estimate
from inspector.ui.features.breakdown.table import GROUPINGS, ShareTable
from inspector.ui.features.breakdown.treemap import Treemap
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, Switch, button, column, row, scaled
from inspector.ui.session.workspace import Workspace


class BreakdownPanel(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._job = workspace, Job(self)
        self._grouping, self._stale, self._selecting = GroupBy.KIND, True, False
        self._is_new = True
        self.setProperty("role", "surface")
        self.title, self.picture, self.table = ElidedLabel(), Treemap(), ShareTable()
        self.title.setFont(scaled(self.font(), 1.1, bold=True))
        self.present = button("Back to now", lambda: workspace.choose_call(None), "link")
        self.switch = Switch("Group by", {each.value: text for each, text in GROUPINGS.items()})
        self.switch.chosen.connect(lambda key: self._group_by(GroupBy(key)))
        heading = row(self.title, self.present, grow=self.title)
        top = column(heading, row(self.switch, STRETCH), self.picture, margins=(12, 10, 12, 4))
        self.setLayout(column(top, row(self.table, margins=(6, 0, 6, 0)), spacing=0))
        self.picture.chosen.connect(self.table.choose)
        self.table.itemSelectionChanged.connect(self._select)
        workspace.selection_changed.connect(self._let_go)
        for signal in (workspace.shown_changed, workspace.call_changed, theme().changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        workspace = self._workspace
        if self._is_new and workspace.visibility.by_turn and len(workspace.outline.turns) > 1:
            self._group_by(GroupBy.TURN)
        elif self._stale:
            self._refresh()
        self._is_new = False

    def _group_by(self, grouping: GroupBy) -> None:
        self._grouping = grouping
        self.switch.show_choice(grouping)
        self._refresh()

    def _refresh(self) -> None:
        self._stale = not self.isVisible()
        if self._stale:
            self._job.cancel()
            return
        workspace, grouping = self._workspace, self._grouping
        shown, ledger, call = workspace.shown, workspace.context.ledger, workspace.call
        self.present.setVisible(call is not None and grouping is not GroupBy.OVERHEAD)

        def work(progress: Progress) -> tuple[Context, list[BreakdownShare]]:
            context = shown if call is None else derive(ledger, call=call)
            return context, breakdown(context, grouping, progress)

        self._job.start(work, lambda result: self._show(*result), self._failed)

    def _show(self, context: Context, shares: list[BreakdownShare]) -> None:
        if self._grouping is GroupBy.OVERHEAD:
            total = sum(share.tokens for share in shares)
            self.title.setText(f"Fixed overhead of the first call: {format_estimate(total)} tokens")
            self._fill(shares, total)
            return
        when = "The next call" if context.call == context.ledger.next_call else f"Call {context.call + 1:,}"
        self.title.setText(f"{when}: {format_estimate(context.total, context.estimated)} tokens")
        self._fill(shares, context.total)

    def _failed(self, error: InspectorError) -> None:
        self.title.setText(str(error))
        self._fill([], 0)

    def _fill(self, shares: list[BreakdownShare], total: int) -> None:
        self.picture.show_shares(shares, self._grouping)
        with QSignalBlocker(self.table):
            self.table.show_shares(shares, total, self._grouping)

    def _select(self) -> None:
        chosen = self.table.chosen
        self.picture.mark(chosen)
        if self._grouping is not GroupBy.OVERHEAD and [share.key for share in chosen] == ["overhead"]:
            # The fixed overhead has no rows to select, so a click on it shows its parts instead.
            self._group_by(GroupBy.OVERHEAD)
            return
        # While a newer breakdown is on its way, these rows may be numbered for another reading of the file.
        if self._job.busy:
            return
        sizes = self._workspace.shown.sizes
        rows = sorted({row for share in chosen for row in share.rows})
        self._selecting = True
        try:
            if self._grouping is GroupBy.OVERHEAD:
                # A part of the overhead is seldom a whole row, so its row is shown and no cut is previewed.
                if rows:
                    self._workspace.look_at_line(rows[0])
            elif self._grouping is GroupBy.TURN and rows:
                self._workspace.select(self._workspace.outline.whole_lines(np.array(rows)), arm=len(chosen) > 1)
                self._workspace.look_at_line(rows[0])
            else:
                self._workspace.select_scattered(rows, max(rows, key=sizes.__getitem__, default=None))
        finally:
            self._selecting = False

    def _let_go(self) -> None:
        if not self._selecting:
            self.picture.mark(())
            with QSignalBlocker(self.table):
                self.table.clearSelection()
