"""Previews that follow some controls instead of the selection, and are worked out in the background."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame, QWidget

from inspector.model.errors import InspectorError
from inspector.operations.plan import plan
from inspector.operations.requests import Request
from inspector.operations.results import Proposal
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Workspace


class PanelPreview(QObject):
    """Knows whether the workspace still previews what its owner proposed."""

    lost = Signal()
    """It was applied, cancelled or replaced."""
    outdated = Signal()
    """The file was read again while it was previewed."""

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
        """Holds the place meanwhile, so that it can be cancelled and no outdated preview can be applied."""
        self.show(Proposal.nothing(self._workspace.context, "working", text))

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


class Strip(QFrame):
    """A line of controls above the list, which is there for as long as its preview is."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self.workspace = workspace
        self.setProperty("role", "notice")
        self.setAccessibleName(name)
        self._job, self._preview = Job(self), PanelPreview(workspace, self)
        self._preview.lost.connect(self._close)
        self._preview.outdated.connect(self._start)
        self.hide()

    def request(self) -> Request:
        """The request that the controls stand for."""
        raise NotImplementedError

    def open(self, focus: QWidget) -> None:
        self._start()
        self.show()
        focus.setFocus()

    def replan(self) -> None:
        if self._preview.showing:
            self._start()

    def planned(self, proposal: Proposal) -> None:
        self._preview.show(proposal)

    def _start(self) -> None:
        request, snapshot = self.request(), self.workspace.document.snapshot
        self._preview.wait()

        def failed(error: InspectorError) -> None:
            self._preview.show(Proposal.nothing(snapshot.context, "failed", str(error)))

        self._job.start(lambda progress: plan(request, snapshot, progress), self.planned, failed)

    def _close(self) -> None:
        self._job.cancel()
        self.hide()
