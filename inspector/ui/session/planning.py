"""Previews that follow some controls instead of the selection, and are worked out in the background."""

from PySide6.QtCore import QObject, Signal

from inspector.operations.queries import agents_warning
from inspector.operations.results import Proposal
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

    def withdraw(self) -> None:
        """Cancel the preview if it is this one, even while the file is being read again."""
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


def cautions_of(proposal: Proposal, workspace: Workspace) -> str:
    """The warnings that the user should read before a proposal is applied, or nothing."""
    holds = f"Holds {', '.join(proposal.cautions)}" if proposal.cautions else ""
    warning = agents_warning(proposal, workspace.document.window)
    return "  ".join(f"⚠ {text}" for text in (holds, warning) if text)
