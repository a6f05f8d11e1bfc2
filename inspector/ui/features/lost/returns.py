"""This module previews the edits that put cut rows back into the context.

If the result would be large enough for the agent to compact it again, applying the edit opens Free space.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from inspector.context.turns import turn_at, turns_of
from inspector.model.edits import Edit
from inspector.model.message import State
from inspector.model.session import Author
from inspector.operations import requests
from inspector.operations.plan import target_if_too_large
from inspector.operations.queries import can_come_back, compactions, summary_row, why_not_editable
from inspector.operations.results import Lost, Proposal
from inspector.text.numbers import format_tokens
from inspector.tokens.timing import Ints
from inspector.ui.features.lost.dialog import RewordDialog
from inspector.ui.kit.jobs import Job
from inspector.ui.session.planning import worked_out
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.session_view import SessionView

_ROWS_AT_ONCE = 1000
_WORKING = "Working out what comes back…"


class Returns(QObject):
    """`Returns` finds what can be brought back in one session, and previews the edits that bring it back."""

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._workspace = view, view.workspace
        self._too_large: tuple[Edit, ...] = ()
        self._target, self._job = 0, Job(self)
        view.workspace.applied.connect(self._fit_if_too_large)

    def compaction_at(self, row: int) -> int | None:
        """Return the number of the agent's compaction whose summary is at `row`, or None.

        The row may also hold the user's rewording of that summary. A compaction that was undone does not count.
        """
        context = self._workspace.context
        if self._workspace.shown is not context or row not in context.dividers:
            return None
        for number in compactions(context.session):
            cut = context.cuts[number]
            if row in (cut.divider, summary_row(context, number)) and not context.is_undone(cut):
                return number
        return None

    @property
    def current_compaction(self) -> int | None:
        """Return the number of the compaction whose summary is being read, or else of the newest one in force."""
        context, row = self._workspace.context, self._workspace.current
        if row is not None and (number := self.compaction_at(row)) is not None:
            return number
        newest_first = reversed(compactions(context.session))
        return next((number for number in newest_first if not context.is_undone(context.cuts[number])), None)

    def chosen_rows(self) -> Ints:
        """Return the rows that Bring Back acts on: the selection, or else the row or turn that is being read."""
        workspace, row = self._workspace, self._workspace.current
        if row is None or workspace.shown is not workspace.context:
            return workspace.selection[:0]
        if workspace.armed or row in workspace.selection:
            return workspace.selection
        return np.array(workspace.current_span or [row], dtype=np.int64)

    def any_can_come_back(self, rows: Ints, by_agent: bool = False) -> bool:
        context = self._workspace.context
        states = context.states[rows]
        return any(
            can_come_back(context, row) and (not by_agent or self._is_agents(context.taken_by(row)))
            for row in rows[(states > State.LIVE) & (states < State.ABANDONED)].tolist()
        )

    def _is_agents(self, number: int | None) -> bool:
        return number is not None and self._workspace.context.cuts[number].author is Author.AGENT

    def was_compacted(self, row: int) -> bool:
        """Return whether the agent cut rows of this row's turn that can be brought back.

        It is False during a preview.
        """
        workspace = self._workspace
        is_idle = workspace.shown is workspace.context and workspace.proposal is None
        return is_idle and self.any_can_come_back(self._turn_of(row), by_agent=True)

    def bring_back_turn(self, row: int) -> None:
        self.bring_back(self._turn_of(row))

    def _turn_of(self, row: int) -> Ints:
        context = self._workspace.context
        return np.array(turn_at(context.ledger, int(context.places[row])).rows, dtype=np.int64)

    def plan_selection(self, workspace: Workspace) -> Proposal:
        return self._planned(requests.BringBackRows(workspace.selection), len(workspace.selection))

    def bring_back(self, rows: Sequence[int] | Ints) -> None:
        self._propose(requests.BringBackRows(rows), len(rows))

    def bring_back_essentials(self, items: Sequence[Lost]) -> None:
        self._propose(requests.BringBackLost(items), sum(len(item.rows) for item in items))

    def undo_compaction(self, number: int) -> None:
        self._propose(requests.UndoCompaction(number), len(self._workspace.context.cuts[number].rows))

    def continue_from(self, row: int) -> None:
        context = self._workspace.context
        turn = int(turns_of(context.ledger).numbers(context)[row])
        self._propose(requests.ContinueFrom(turn), len(context.states))

    def edit_summary(self, number: int) -> None:
        context = self._workspace.context
        if reason := why_not_editable(context, number):
            self._workspace.propose(Proposal.nothing(context, "cannot_edit", reason))
        else:
            RewordDialog(self._view, self._workspace, number).open()

    def _propose(self, request: requests.Request, rows: int) -> None:
        self._workspace.propose(self._planned(request, rows))

    def _planned(self, request: requests.Request, rows: int) -> Proposal:
        """Return the proposal for a request that may touch this many rows.

        For many rows, return a placeholder, which a job replaces unless the user has previewed something else by then.
        """
        workspace, snapshot = self._workspace, self._workspace.document.snapshot
        self._job.cancel()
        if rows <= _ROWS_AT_ONCE:
            return self._checked(workspace.plan(request))

        def show(proposal: Proposal) -> None:
            if workspace.proposal and workspace.proposal.title == _WORKING:
                workspace.propose(self._checked(proposal.on(workspace.context)), keep_selection=workspace.armed)

        self._job.start(
            partial(worked_out, request, snapshot),
            show,
            lambda error: show(Proposal.nothing(snapshot.context, "failed", str(error))),
        )
        return Proposal.nothing(snapshot.context, "working", _WORKING)

    def _checked(self, proposal: Proposal) -> Proposal:
        snapshot = self._workspace.document.snapshot
        self._too_large, self._target = (), target_if_too_large(proposal, snapshot) or 0
        if not self._target:
            return proposal
        self._too_large = proposal.after.edits
        agent, line = proposal.before.session.agent, format_tokens(snapshot.largest)
        return replace(
            proposal, notes=(f"{agent} compacts above {line}, so Apply goes on to Free space.", *proposal.notes)
        )

    def _fit_if_too_large(self) -> None:
        edits, self._too_large = self._too_large, ()
        if edits and edits == self._workspace.context.edits:
            self._view.gauge.target_chosen.emit(self._target)
