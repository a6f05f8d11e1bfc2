"""What could go from the present context. Choosing a finding previews its remedy."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.noise.scan import Scored, noise, scan
from inspector.model.errors import InspectorError
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.queries import secret_findings, waste
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.features.findings.listing import Listing
from inspector.ui.features.findings.noise_controller import NoiseController
from inspector.ui.features.findings.noise_pane import NoisePane
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import ElidedLabel, button, column, frame, label, row, scaled
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.actions import Actions

_NOTHING = "No secret, repeated or oversized output, stale read, retried failure, old thinking or screenshot, or noise."


class FindingsPanel(QFrame):
    def __init__(self, workspace: Workspace, controller: NoiseController, commands: Actions) -> None:
        super().__init__()
        self._workspace, self._controller, self._commands = workspace, controller, commands
        # A model or the secret scanner can take seconds to load, and waste does not wait for either.
        self._waste_job, self._noise_job, self._preview_job = Job(self), Job(self), Job(self)
        self._secrets_job = Job(self)
        self._secrets: list[Finding] = []
        self._context: Context | None = None
        self._waste: list[Finding] | None = None
        self._scores: dict[int, Scored] | None = None
        self._proposal: Proposal | None = None
        self.setProperty("role", "surface")
        self.title, self.listing, self.noise = ElidedLabel(), Listing(), NoisePane(controller, commands)
        self.title.setFont(scaled(self.font(), 1.1, bold=True))
        self.all_button = button("Preview all", lambda: self._preview(self._waste or []))
        self.all_button.setToolTip("Every finding but secrets and noise, which are for you to judge.")
        self.empty = label(role="muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMargin(24)
        top = frame(row(self.title, self.all_button, margins=(12, 6, 12, 6), grow=self.title), "top")
        body = column(self.listing, self.empty, spacing=0)
        self.setLayout(column(top, body, self.noise, spacing=0, grow=body))
        self.listing.itemSelectionChanged.connect(lambda: self._preview(self.listing.chosen))
        self.noise.histogram.sliderMoved.connect(self._show)
        workspace.changed.connect(self._refresh)
        workspace.proposal_changed.connect(self._let_go)
        controller.changed.connect(self._rescore)
        controller.threshold_changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        context = self._workspace.context
        if not self.isVisible():
            return
        if context is not self._context:
            self._context, self._waste, self._scores = context, None, None
            self._secrets = []
            self._preview_job.cancel()
            self._noise_job.cancel()
            self._secrets_job.start(lambda progress: secret_findings(context, progress), self._scanned, self._failed)
            self._waste_job.start(lambda progress: waste(context, progress), self._found, self._failed)
        if self._scores is None and not self._noise_job.busy:
            bank, lessons = self._controller.bank, self._controller.lessons
            self._noise_job.start(lambda progress: scan(context, bank, lessons, progress), self._scored, self._failed)
        if not self.listing.groups:
            self._show()

    def _rescore(self) -> None:
        # The preview may be of a message that has just been called not noise.
        if self._proposal is not None:
            self._workspace.cancel()
        self._scores = None
        self._noise_job.cancel()
        self.noise.show_scores(None)
        self._refresh()

    def _found(self, findings: list[Finding]) -> None:
        self._waste = findings
        self._show()

    def _scanned(self, findings: list[Finding]) -> None:
        self._secrets = findings
        if findings:
            self._show()

    def _scored(self, scores: dict[int, Scored]) -> None:
        self._scores = scores
        self._show()
        self._commands.refresh()

    def _failed(self, error: InspectorError) -> None:
        self._waste_job.cancel()
        self._noise_job.cancel()
        self._waste, self._scores = [], {}
        self._show()
        self.title.setText("No findings")
        self.empty.setText(str(error))

    def _show(self) -> None:
        context, scores = self._context, self._scores
        self.noise.show_scores(None if scores is None else [scored.match.score for scored in scores.values()])
        # After an edit the old list stays until the new one is there, so that it keeps its place.
        if context is None or (self._waste is None and self.listing.groups):
            return
        findings = [*self._secrets, *(self._waste or ()), *noise(context, scores or {}, self.noise.threshold)]
        self.listing.show_findings(findings)
        self.listing.setVisible(bool(findings))
        self.empty.setVisible(not findings)
        self.empty.setText("" if self._waste is None else _NOTHING)
        self.all_button.setEnabled(bool(self._waste))
        held = f"{format_estimate(sum(finding.tokens for finding in findings))} in {plural(len(findings), 'finding')}"
        self.title.setText("Looking…" if self._waste is None else held if findings else "No findings")

    def _preview(self, findings: Sequence[Finding]) -> None:
        context = self._workspace.context
        if not findings or self._waste is None or context is not self._context:
            return
        self._workspace.show_context(None)
        if findings[0].kind is not FindingKind.SECRET:  # The user has not asked to see its value.
            self._workspace.look_at(findings[0].rows[-1])
        request, snapshot = requests.Remedy(findings), self._workspace.document.snapshot
        self._preview_job.start(lambda progress: _worked_out(plan(request, snapshot, progress)), self._propose)

    def _propose(self, proposal: Proposal) -> None:
        self._proposal = proposal
        self._workspace.propose(proposal)

    def _let_go(self) -> None:
        if self._workspace.proposal is not self._proposal:
            self._proposal = None
            self._preview_job.cancel()
            with QSignalBlocker(self.listing):
                self.listing.clearSelection()


def _worked_out(proposal: Proposal) -> Proposal:
    """Off the window's thread, as a plan of many edits takes a while to derive."""
    _ = proposal.after
    return proposal
