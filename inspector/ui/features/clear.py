"""Clear the outputs in the selection, which leaves a stub in the place of each."""

import numpy as np
from PySide6.QtCore import QObject

from inspector.context.deeds import is_users_output
from inspector.model.errors import Progress
from inspector.model.message import Kind
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.queries import read_for_clearing
from inspector.operations.results import Proposal
from inspector.tokens.tally import Tally
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Mode, Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView, has_selection
from inspector.ui.shell.window import MainWindow

MODE = "clear"
_MOST_AT_ONCE = 300


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction(
            "clear",
            "edit",
            "C&lear the Outputs",
            lambda view: view.workspace.set_mode(MODE),
            "Ctrl+L",
            2,
            lambda view: has_selection(view) and _applies(view.workspace),
            on_rows=True,
        )
    )


def _add_to(view: SessionView) -> None:
    clearer, tip = SelectionClearer(view.workspace), "Replace the selected outputs and images by short stubs"
    view.workspace.add_mode(Mode(MODE, "Clear", tip, lambda _: clearer.plan(), applies=_applies))


def _applies(workspace: Workspace) -> bool:
    """Whether the selection holds a tool's call or output, an image, or the output of the user's own command."""
    context = workspace.context
    rows = workspace.selection if workspace.shown is context else workspace.selection[:0]
    rows = rows[context.is_sent[rows]]
    if np.isin(context.kinds[rows], (Kind.TOOL_CALL, Kind.TOOL_RESULT)).any():
        return True
    return any(context.message(row).images or is_users_output(context, row) for row in rows[:_MOST_AT_ONCE].tolist())


class SelectionClearer(QObject):
    """The first stub needs the names in every row, which takes a background job. Later ones keep up with a drag."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._job = Job(self)
        self._read: Tally | None = None

    def plan(self) -> Proposal | None:
        workspace = self._workspace
        context, rows, snapshot = workspace.context, workspace.selection.tolist(), workspace.document.snapshot
        request = requests.ClearRows(rows, workspace.keeps_names)
        self._job.cancel()
        if self._read is context.ledger.counts.tally and len(rows) <= _MOST_AT_ONCE:
            return plan(request, snapshot)
        waiting = Proposal.nothing(context, "working", "Working it out…")

        def work(progress: Progress) -> Proposal:
            read_for_clearing(context, progress)
            return plan(request, snapshot)

        def done(proposal: Proposal) -> None:
            self._read = context.ledger.counts.tally
            if workspace.proposal is not None and workspace.proposal.outcome == waiting.outcome and self._is_on(rows):
                workspace.propose(proposal.on(workspace.context), keep_selection=True)

        self._job.start(work, done, lambda error: done(Proposal.nothing(context, "failed", str(error))))
        return waiting

    def _is_on(self, rows: list[int]) -> bool:
        return self._workspace.mode == MODE and self._workspace.selection.tolist() == rows
