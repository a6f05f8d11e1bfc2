"""This module holds the Free space method that lists findings one by one: secrets, wasted tokens and noise."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal

from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.noise.scan import Scored, noise, scan
from inspector.model.errors import InspectorError
from inspector.operations import requests
from inspector.operations.queries import secret_findings, waste
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.features.space.findings.listing import FindingsTree
from inspector.ui.features.space.findings.noise_controller import NoiseController
from inspector.ui.features.space.findings.noise_pane import NoisePane
from inspector.ui.features.space.offer import Method, SpaceOffer
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import ElidedLabel, button, column, label, row
from inspector.ui.session.planning import worked_out
from inspector.ui.shell.actions import Actions

_NOTHING = "No secret, repeated or oversized output, stale read, retried failure, old thinking or screenshot, or noise."


class FindingsMethod(Method):
    """`FindingsMethod` lists the findings, and offers to remove those that the user selects, or else all the waste."""

    noticed = Signal()
    """`noticed` is emitted when the text of `notice` may have changed."""

    def __init__(self, offer: SpaceOffer, controller: NoiseController, commands: Actions) -> None:
        super().__init__(offer)
        self._controller, self._commands = controller, commands
        # A model or the secret scanner can take seconds to load, and waste does not wait for either.
        self._waste_job, self._remedy_job = Job(self), Job(self)
        self._secrets_job, self._noise_job = Job(self, patient=True), Job(self, patient=True)
        self._secrets: list[Finding] = []
        self._context: Context | None = None
        self._waste: list[Finding] | None = None
        self._scores: dict[int, Scored] | None = None
        self._is_chosen = False
        self._counts = {"secret": 0, "noisy message": 0}
        """`_counts` has the totals of the last finished scans, so the notice does not blink as a session grows."""
        self.title, self.listing, self.noise = ElidedLabel(), FindingsTree(), NoisePane(controller, commands)
        self.all_button = button("Take all", self._take_all, "link")
        self.all_button.setToolTip("Every finding but secrets and noise, which are for you to judge.")
        self.empty = label(role="muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMargin(24)
        top = row(self.title, self.all_button, margins=(12, 6, 12, 6), grow=self.title)
        body = column(self.listing, self.empty, spacing=0)
        self.setLayout(column(top, body, self.noise, spacing=0, grow=body))
        self.setFocusProxy(self.listing)
        self.listing.itemSelectionChanged.connect(self._take_chosen)
        self.noise.histogram.sliderMoved.connect(self._show)
        offer.preview.lost.connect(self._let_go)
        controller.changed.connect(self._rescore)
        controller.threshold_changed.connect(self._show)

    @property
    def notice(self) -> str:
        """Return the text of the link that says how many secrets and noisy messages were found, or "" if none.

        The panel shows it beside the other methods, as none of them deals with secrets or noise.
        """
        found = " and ".join(plural(count, noun) for noun, count in self._counts.items() if count)
        return f"{found} found: review" if found else ""

    def survey(self) -> None:
        """Look for secrets and noise in the present context, whichever method is chosen."""
        context = self.workspace.context
        if context is not self._context:
            self._context, self._waste, self._secrets = context, None, []
            self._waste_job.cancel()
            self._secrets_job.start(lambda progress: secret_findings(context, progress), self._scanned, self._failed)
            self._score()

    def start(self) -> None:
        # The selected findings belong to the previous context. Cancel their preview, or it would turn into a preview of
        # all the waste.
        if self.listing.chosen:
            self.listing.deselect_quietly()
            self._cancel_preview()
        self._is_chosen, context = True, self.workspace.context
        self.survey()
        self.offer.wait()
        self._remedy_job.cancel()
        if self._waste is None:
            self._waste_job.start(lambda progress: waste(context, progress), self._found, self._failed)
            self._show()
        else:
            self._found(self._waste)

    def stop(self) -> None:
        self._is_chosen = False
        self.listing.deselect_quietly()
        self._waste_job.cancel()
        self._remedy_job.cancel()

    def _score(self) -> None:
        self._scores = None
        if (context := self._context) is not None:
            bank, lessons = self._controller.bank, self._controller.lessons
            self._noise_job.start(lambda progress: scan(context, bank, lessons, progress), self._scored, self._failed)

    def _rescore(self) -> None:
        # The preview may be of a message that has just been called not noise.
        self._cancel_preview()
        self.noise.show_scores(None)
        self._score()

    def _cancel_preview(self) -> None:
        if self._is_chosen:
            self.offer.preview.withdraw()

    def _found(self, findings: list[Finding]) -> None:
        self._waste = findings
        self._show()
        self._offer(findings)

    def _scanned(self, findings: list[Finding]) -> None:
        self._secrets, self._counts["secret"] = findings, len(findings)
        if findings:
            self._show()
        self.noticed.emit()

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
        if self._is_chosen:
            self.offer.fail(error)

    def _noise(self) -> list[Finding]:
        return noise(self._context, self._scores, self.noise.threshold) if self._context and self._scores else []

    def _show(self) -> None:
        scores = self._scores
        if scores is not None:
            self._counts["noisy message"] = len(self._noise())
        self.noticed.emit()
        self.noise.show_scores(None if scores is None else [scored.match.score for scored in scores.values()])
        # After an edit the old list stays until the new one is there, so that it keeps its place.
        if not self._is_chosen or (self._waste is None and self.listing.groups):
            return
        findings = [*self._secrets, *(self._waste or ()), *self._noise()]
        chosen = self.listing.chosen
        self.listing.show_findings(findings)
        if self.listing.chosen != chosen:
            self._take_chosen()
        self.listing.setVisible(bool(findings))
        self.empty.setVisible(not findings)
        self.empty.setText("" if self._waste is None else _NOTHING)
        self.all_button.setEnabled(bool(self._waste))
        held = f"{format_estimate(sum(finding.tokens for finding in findings))} in {plural(len(findings), 'finding')}"
        self.title.setText("Looking…" if self._waste is None else held if findings else "No findings")

    def _take_all(self) -> None:
        self.listing.deselect_quietly()
        self._take(self._waste or [])

    def _take_chosen(self) -> None:
        if chosen := self.listing.chosen:
            self._take(chosen)
        else:
            self._cancel_preview()

    def _take(self, findings: Sequence[Finding]) -> None:
        if not findings or self._waste is None:
            self.listing.deselect_quietly()
            return
        self._offer(findings)
        self.offer.start_previewing()
        if findings[0].kind is not FindingKind.SECRET:  # The user has not asked to see its value.
            self.workspace.look_at(findings[0].rows[-1])

    def _let_go(self) -> None:
        """Deselect the chosen findings when their preview ends, and put all the waste on offer again."""
        if self._is_chosen and self.workspace.context is self._context and self._waste is not None:
            self.listing.deselect_quietly()
            self._offer(self._waste)

    def _offer(self, findings: Sequence[Finding]) -> None:
        request, snapshot = requests.Remedy(findings), self.workspace.document.snapshot
        if not findings:
            self._remedy_job.cancel()
            self.offer.put(Proposal.nothing(snapshot.context, "nothing", "No waste was found."))
            return
        self.offer.wait()
        self._remedy_job.start(
            lambda progress: worked_out(request, snapshot, progress), self.offer.put, self.offer.fail
        )
