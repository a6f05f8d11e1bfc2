"""This module helps panels and modes to preview edits that are planned in the background."""

from collections.abc import Callable
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from inspector.context.view import Context
from inspector.document.document import Snapshot
from inspector.model.errors import InspectorError, Progress
from inspector.operations.plan import plan
from inspector.operations.queries import agents_warning
from inspector.operations.requests import Request
from inspector.operations.results import Proposal
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Workspace

_QUICK_TO_READ = 50_000
"""A context of up to `_QUICK_TO_READ` tokens can be read within a frame or two, so it needs no job."""


class PanelPreview(QObject):
    """A `PanelPreview` previews a panel's proposal in the workspace, and tells the panel when that preview ends."""

    lost = Signal()
    """`lost` is emitted when the preview has been applied, cancelled or replaced."""
    outdated = Signal()
    """`outdated` is emitted when the file was read again while the proposal was previewed."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._proposal: Proposal | None = None
        self._renumbered = False
        workspace.renumbered.connect(self._note_renumbering)
        workspace.proposal_changed.connect(self._compare)

    @property
    def showing(self) -> bool:
        return self._proposal is not None

    def show(self, proposal: Proposal) -> None:
        if self._workspace.shown is not self._workspace.context:
            self._workspace.show_context(None)
        self._proposal = proposal
        self._workspace.propose(proposal)

    def wait(self, text: str = "Working it out…") -> None:
        """Show a placeholder while the plan is made, so that it can be cancelled and no outdated plan is applied."""
        self.show(Proposal.nothing(self._workspace.context, "working", text))

    def fail(self, error: InspectorError) -> None:
        """Show why the plan could not be made, in place of its preview."""
        self.show(Proposal.nothing(self._workspace.context, "failed", str(error)))

    def withdraw(self) -> None:
        """Cancel the workspace's preview if it is this panel's, even while the file is being read again."""
        if self.showing:
            self._renumbered = False
            self._workspace.cancel()

    def _note_renumbering(self) -> None:
        self._renumbered = self.showing

    def _compare(self) -> None:
        ours, shown = self._proposal, self._workspace.proposal
        if self._renumbered:
            self._renumbered = False
            self.outdated.emit()
        elif ours and shown and shown.before is not ours.before and shown.title == ours.title:
            # Better counts give the workspace a copy of the proposal.
            self._proposal = shown
        elif ours and shown is not ours:
            self._proposal = None
            self.lost.emit()


class SelectionPlanner(QObject):
    """A `SelectionPlanner` makes the proposals of a mode whose first plan must read the whole context.

    The first plan runs in a job. Later plans of small selections are made at once, so that they follow a drag.
    """

    def __init__(self, workspace: Workspace, mode: str, read: Callable[[Context, Progress], object]) -> None:
        """Make a planner for the mode with this key. `read` does the slow reading, which one context's plans share."""
        super().__init__(workspace)
        self._workspace, self._mode, self._read = workspace, mode, read
        self._job = Job(self, patient=True)
        self._was_read: WeakSet[Context] = WeakSet()

    def plan(self, request: Request, is_small: bool) -> Proposal:
        """Return the proposal for the selection, or a placeholder while a job makes it.

        `is_small` says that the selection has few enough rows to be planned on the window's thread.
        """
        workspace = self._workspace
        context, selection, snapshot = workspace.context, workspace.selection, workspace.document.snapshot
        self._job.cancel()
        if is_small and (context in self._was_read or context.total <= _QUICK_TO_READ):
            return plan(request, snapshot)

        def work(progress: Progress) -> Proposal:
            self._read(context, progress)
            return worked_out(request, snapshot, progress)

        def show(proposal: Proposal) -> None:
            self._was_read.add(context)
            if workspace.selection is selection and workspace.armed and workspace.mode == self._mode:
                workspace.propose(proposal.on(workspace.context), keep_selection=True)

        self._job.start(work, show, lambda error: show(Proposal.nothing(context, "failed", str(error))))
        return Proposal.nothing(context, "working", "Working it out…")


def worked_out(request: Request, snapshot: Snapshot, progress: Progress) -> Proposal:
    """Plan a request and derive its effects, which after many edits is too slow for the window's thread."""
    proposal = plan(request, snapshot, progress)
    _ = proposal.touched
    return proposal


def cautions_of(proposal: Proposal, workspace: Workspace) -> str:
    """Return the warnings that the user should read before a proposal is applied, or an empty string."""
    holds = f"Holds {', '.join(proposal.cautions)}" if proposal.cautions else ""
    warning = agents_warning(proposal, workspace.document.window)
    return "  ".join(f"⚠ {text}" for text in (holds, warning) if text)
