"""This module computes the figures by which replays are compared, such as peak size, cost and loss."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from inspector.context.ledger import Ledger
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Action
from inspector.replay.assumptions import Assumptions
from inspector.replay.cost import Charges, Meter
from inspector.replay.ladder import replay
from inspector.replay.loss import Loss, Uses
from inspector.replay.policy import Policy
from inspector.replay.run import Run
from inspector.replay.thrashing import thrashes
from inspector.replay.timeline import Timeline
from inspector.tokens.timing import Ints


class Result(NamedTuple):
    peak: int
    overflows: int
    """`overflows` counts the calls whose input would not have fitted the window."""
    compactions: int
    """`compactions` counts the fits, and the summaries of collapsing or compressing."""
    other_edits: int
    charges: Charges
    loss: Loss
    thrashes: bool = False
    fits: int = 0
    """`fits` is how many of the compactions were made by the fit stage."""

    @property
    def cost(self) -> float | None:
        return self.charges.dollars.total if self.charges.dollars else None


class Outlook(NamedTuple):
    """An `Outlook` holds the results of one policy under every case of the assumptions, with the expected case
    first.
    """

    cases: Sequence[Result]

    @property
    def expected(self) -> Result:
        return self.cases[0]

    def span(self, figure: Callable[[Result], float]) -> tuple[float, float]:
        figures = [figure(case) for case in self.cases]
        return min(figures), max(figures)


class ReplayEvaluator:
    """A `ReplayEvaluator` holds one session ready to be replayed, and computes the `Result` of each replay.

    Building it is slow. Any thread may use it afterwards.
    """

    def __init__(self, ledger: Ledger, progress: Progress = no_progress) -> None:
        self.timeline = Timeline(ledger)
        self._uses = Uses(self.timeline, progress)
        self._meter = Meter(self.timeline)

    def recorded(self, window: int, assumptions: Assumptions) -> Result:
        ledger, cuts = self.timeline.recorded, self.timeline.taken_out
        actions = Counter(cut.action for cut in cuts)
        return Result(
            *_heights(ledger.totals[:-1], window),
            compactions=actions[Action.COMPRESS],
            other_edits=actions[Action.SNIP] + actions[Action.CLEAR],
            charges=self._meter.recorded(assumptions),
            loss=self._uses.loss((cut.call, cut.rows) for cut in cuts),
        )

    def result(self, run: Run) -> Result:
        compactions = sum(event.is_compaction for event in run.events)
        return Result(
            *_heights(run.series, run.window),
            compactions=compactions,
            other_edits=len(run.events) - compactions,
            charges=self._meter.replayed(run),
            loss=self._uses.loss((event.call, event.rows) for event in run.events),
            thrashes=thrashes(run),
            fits=sum(event.stage == "fit" for event in run.events),
        )

    def outlook(
        self, policy: Policy, window: int, assumptions: Assumptions, progress: Progress = no_progress
    ) -> Outlook:
        """Replay the policy under each case of the assumptions, and return exactly one result for each."""
        first = replay(
            self.timeline, policy, window, assumptions, lambda share: progress(share / len(assumptions.cases()))
        )
        return self.outlook_from(first, progress)

    def outlook_from(self, first: Run, progress: Progress = no_progress) -> Outlook:
        """Return the `outlook` of a policy that has already been replayed under the expected assumptions."""
        cases, results = first.assumptions.cases(), [self.result(first)]
        if not first.reached_a_threshold:
            # The assumptions play no part until a threshold is reached, so every case would give this result.
            return Outlook(results * len(cases))
        for case in cases[1:]:
            run = replay(
                self.timeline,
                first.policy,
                first.window,
                case,
                lambda share: progress((len(results) + share) / len(cases)),
            )
            results.append(self.result(run))
        return Outlook(results)


def _heights(series: Ints, window: int) -> tuple[int, int]:
    return int(series.max(initial=0)), int((series > window).sum())
