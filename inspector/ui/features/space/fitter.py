"""This module holds the state behind Best plan: the target size, the plan that reaches it, and the unticked steps."""

from collections.abc import Collection

from PySide6.QtCore import QObject, Signal

from inspector.context.view import Context
from inspector.model.edits import Compress, Edit, Pin
from inspector.model.errors import InspectorError
from inspector.operations import requests
from inspector.operations.plan import steps_to_fit
from inspector.operations.queries import KEEP_NEWEST
from inspector.operations.results import FitPlan, PlannedStep, Proposal
from inspector.text.numbers import Size
from inspector.ui.features.space.offer import SpaceOffer
from inspector.ui.kit.jobs import Job
from inspector.ui.session.summary.user_summaries import MessageKey, RangeKey, UserSummaries, message_key

_USUAL_SHARE, _OF_THE_PRESENT = 0.5, 0.7


class Fitter(QObject):
    """A `Fitter` plans in the background how to bring the context down to a target size, and offers that plan.

    It keeps the plan and the user's choices while the user looks at other things.
    """

    changed = Signal()
    planned = Signal()
    """`planned` is emitted when `plan` has been replaced or dropped."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self.offer = offer
        self.workspace = workspace = offer.workspace
        self.keep_newest = KEEP_NEWEST
        self.plan: FitPlan | None = None
        """`plan` is the current plan, with the user's summaries in place of the built-in ones, or None."""
        self._found: FitPlan | None = None
        self.proposal: Proposal | None = None
        self.problem = ""
        self.job = Job(self)
        self._target: int | None = None
        self._cuts, self._window = _cuts(workspace.context), workspace.window
        # These choices are keyed by message, so that they outlast a new plan and a reload of the file.
        self._unticked: set[MessageKey] = set()
        self._spared: set[MessageKey] = set()
        self.summaries = UserSummaries()
        workspace.changed.connect(self._drop_if_outdated)

    @property
    def target(self) -> int:
        """Return the size in tokens that the plan aims for.

        Until the user chooses one, it is half the context window or 70% of the present context, whichever is less.
        """
        if self._target is not None:
            return self._target
        window = self.workspace.window
        share = min(_USUAL_SHARE, _OF_THE_PRESENT * self.workspace.context.total / window)
        return window * max(1, round(100 * share)) // 100

    @property
    def skipped(self) -> set[int]:
        plan = self.plan
        steps = enumerate(plan.steps) if plan and self._unticked else ()
        return {at for at, step in steps if plan and _keys(plan.context, step) & self._unticked}

    @property
    def spared(self) -> int:
        """Return the number of messages that the user unticked and that later plans must leave alone."""
        return len(self._spared)

    @property
    def can_make_up(self) -> bool:
        return bool(self.plan and self.proposal and self.plan.size(self.proposal.after) > self.target and self.skipped)

    @property
    def compressions(self) -> dict[int, Compress]:
        """Return the plan's edits that write a summary, keyed by the index of their step."""
        steps = enumerate(self.plan.steps if self.plan else ())
        return {at: step.compression for at, step in steps if step.compression}

    @property
    def has_unused_summary(self) -> bool:
        """Return whether the user wrote a summary for a range of messages that this plan does not summarise."""
        return self.plan is not None and len(self._user_summaries(self.plan)) < len(self.summaries)

    def rewrite(self, key: RangeKey, summary: str | None) -> None:
        if self.summaries.rewrite(key, summary) and self._found:
            self._adopt(self._found)

    def start(self) -> None:
        """Offer a plan for the present context, planning again only if the last plan is out of date."""
        self._drop_if_outdated()
        plan = self.plan
        if plan and plan.context is self.workspace.context and plan.target == self.target and not self.job.busy:
            self._propose()
        else:
            self._replan()

    def stop(self) -> None:
        if self.job.busy:
            self.job.cancel()
            self._forget()

    def aim(self, tokens: int) -> None:
        if tokens == self._target:
            return
        if self.job.busy and self._found is None:
            # The first plan ranks the whole context, which every later one uses, so a drag lets it finish.
            self._target = tokens
            self.changed.emit()
        else:
            self._target = tokens
            self._replan()

    def keep(self, newest: int) -> None:
        self.keep_newest = newest
        self._replan()

    def untick(self, positions: Collection[int]) -> None:
        if plan := self.plan:
            self._unticked = {key for at in positions for key in _keys(plan.context, plan.steps[at])}
            self._propose()

    def make_up(self) -> None:
        """Plan again without touching the unticked messages, so that other cuts make up for them."""
        self._spared |= self._unticked
        self._unticked = set()
        self._replan()

    def start_over(self) -> None:
        self._spared, self._unticked = set(), set()
        self.summaries.clear()
        self._replan()

    def _replan(self) -> None:
        context, snapshot = self.workspace.context, self.workspace.document.snapshot
        spared, apart = _rows(context, self._spared), _rows(context, self._unticked)
        self.proposal, self.problem = None, ""
        self.offer.wait()
        request = requests.Fit(Size(self.target), keep_messages=self.keep_newest, spared=spared, apart=apart)
        self.job.start(lambda progress: steps_to_fit(request, snapshot, progress), self._adopt, self._fail)
        self.changed.emit()

    def _adopt(self, plan: FitPlan) -> None:
        self._found = plan
        if plan.target != self.target:
            self._replan()
            return
        self.plan = plan.with_summaries(self._user_summaries(plan))
        self.planned.emit()
        self._propose()

    def _user_summaries(self, plan: FitPlan) -> dict[int, str]:
        return self.summaries.among(plan.context, [step.edits[0] for step in plan.steps])

    def _fail(self, error: InspectorError) -> None:
        self.problem = str(error)
        self.offer.fail(error)
        self._forget()

    def _propose(self) -> None:
        if self.plan and not self.job.busy:
            self.proposal = self.plan.proposal(self.skipped).on(self.workspace.context)
            self.offer.put(self.proposal)
            self.changed.emit()

    def _drop_if_outdated(self) -> None:
        context = self.workspace.context
        self.summaries.drop_unusable(context)
        plan, cuts, self._cuts = self.plan, self._cuts, _cuts(context)
        # Compare the number of edits and not the edits, as a reload of the file renumbers their rows.
        if len(cuts) != len(self._cuts):
            self._unticked, self._spared = set(), set()
            # The target is held from now on, or each plan that is applied would be followed by an offer to cut deeper.
            if plan and self._target is None:
                self._target = plan.target
        if self._window != self.workspace.window:
            self._window, self._target = self.workspace.window, None
        if plan and (plan.context.edits != context.edits or plan.context.session is not context.session):
            self._forget()
        self.changed.emit()

    def _forget(self) -> None:
        self.plan = self._found = self.proposal = None
        self.planned.emit()
        self.changed.emit()


def _cuts(context: Context) -> list[Edit]:
    return [edit for edit in context.edits if not isinstance(edit, Pin)]


def _rows(context: Context, keys: set[MessageKey]) -> frozenset[int]:
    return frozenset(row for row in (context.sent.tolist() if keys else ()) if message_key(context, row) in keys)


def _keys(context: Context, step: PlannedStep) -> set[MessageKey]:
    return {message_key(context, row) for row in step.rows}
