"""The Clear mode of the preview bar."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from inspector.model.errors import Progress
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.queries import read_for_clearing
from inspector.operations.results import Proposal
from inspector.tokens.tally import Tally
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Workspace

MODE = "clear"
_MOST_AT_ONCE = 300


class SelectionClearer(QObject):
    """The first stub needs the names in every row, which takes a background job. Later ones keep up with a drag."""

    def __init__(self, workspace: Workspace, keep_names: Callable[[], bool]) -> None:
        super().__init__(workspace)
        self._workspace, self._keep_names = workspace, keep_names
        self._job = Job(self)
        self._read: Tally | None = None

    def plan(self) -> Proposal | None:
        workspace = self._workspace
        context, rows, snapshot = workspace.context, workspace.selection.tolist(), workspace.document.snapshot
        request = requests.ClearRows(rows, self._keep_names())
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
