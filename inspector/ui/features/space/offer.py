"""This module holds the cut that the Free space panel offers, and the base classes of the methods that plan one."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from inspector.model.errors import InspectorError
from inspector.operations.requests import Request
from inspector.operations.results import Proposal
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import label
from inspector.ui.session.planning import PanelPreview, worked_out
from inspector.ui.session.workspace import Workspace

MARGINS = (12, 10, 12, 10)


class SpaceOffer(QObject):
    """A `SpaceOffer` holds the proposal of the method that is chosen in the Free space panel.

    Merely opening the panel changes nothing else on screen: the proposal is previewed only once the user acts on it.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.proposal: Proposal | None = None
        self.preview = PanelPreview(workspace, self)
        self.preview.lost.connect(self.changed)

    @property
    def is_previewed(self) -> bool:
        return self.preview.showing

    @property
    def is_waiting(self) -> bool:
        return self.proposal is None or self.proposal.outcome == "working"

    def put(self, proposal: Proposal) -> None:
        self.proposal = proposal.on(self.workspace.context)
        if self.is_previewed:
            self.preview.show(self.proposal)
        self.changed.emit()

    def wait(self) -> None:
        """Withdraw the proposal while another is planned, so that an outdated one cannot be applied."""
        self.put(Proposal.nothing(self.workspace.context, "working", "Planning…"))

    def fail(self, error: InspectorError) -> None:
        self.put(Proposal.nothing(self.workspace.context, "failed", str(error)))

    def start_previewing(self) -> None:
        if self.proposal is not None and not self.is_previewed:
            self.preview.show(self.proposal)
            self.changed.emit()


class Method(QWidget):
    """A `Method` is one way to free space: a widget with its controls, which plans a cut and puts it on offer."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__()
        self.offer, self.workspace = offer, offer.workspace

    def start(self) -> None:
        """Plan for the present context, and put the result on offer."""
        raise NotImplementedError

    def stop(self) -> None:
        """Put nothing more on offer until the next `start`."""
        raise NotImplementedError


class RequestMethod(Method):
    """A `RequestMethod` is a `Method` whose controls describe one `Request`, which it plans in the background."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self._job = Job(self)
        self.outcome = label(role="muted", wrap=True)

    def request(self) -> Request:
        raise NotImplementedError

    def start(self) -> None:
        request, snapshot = self.request(), self.workspace.document.snapshot
        self.offer.wait()
        self._job.start(lambda progress: worked_out(request, snapshot, progress), self.planned, self._failed)

    def stop(self) -> None:
        self._job.cancel()

    def follow_controls(self) -> None:
        self.start()
        self.offer.start_previewing()

    def planned(self, proposal: Proposal) -> None:
        self.outcome.setText(f"{proposal.title}." if proposal.edits else proposal.title)
        self.offer.put(proposal)

    def _failed(self, error: InspectorError) -> None:
        self.outcome.setText(str(error))
        self.offer.fail(error)
