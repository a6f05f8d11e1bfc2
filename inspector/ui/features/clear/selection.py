"""The Clear mode of the preview bar."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from inspector.compaction.clear import clear_rows, clearable
from inspector.compaction.names import names_sent
from inspector.compaction.proposal import Proposal
from inspector.model.errors import Progress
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
        context, rows, keep_names = workspace.context, workspace.selection.tolist(), self._keep_names()
        self._job.cancel()
        if self._read is context.ledger.counts.tally and len(rows) <= _MOST_AT_ONCE:
            return clear_rows(context, rows, keep_names)
        waiting = Proposal.nothing(context, "working", "Working it out…")

        def work(progress: Progress) -> Proposal:
            for row in context.sent.tolist():
                progress(0)
                clearable(context, [row])
            names_sent(context, without=())
            return clear_rows(context, rows, keep_names)

        def done(proposal: Proposal) -> None:
            self._read = context.ledger.counts.tally
            if workspace.proposal is not None and workspace.proposal.outcome == waiting.outcome and self._is_on(rows):
                workspace.propose(proposal.on(workspace.context), keep_selection=True)

        self._job.start(work, done, lambda error: done(Proposal.nothing(context, "failed", str(error))))
        return waiting

    def _is_on(self, rows: list[int]) -> bool:
        return self._workspace.mode == MODE and self._workspace.selection.tolist() == rows
