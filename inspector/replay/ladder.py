"""This module runs a replay. Before each call, the policy's stages run in order, like the rungs of a ladder.

Each stage sees the context that the previous stage left.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from inspector.context.incremental import IncrementalContext, Stub
from inspector.context.unexplained import Unexplained, bounded, calls_covered
from inspector.model.edits import AutomaticEdit, Clear, Compress
from inspector.model.errors import Progress, no_progress
from inspector.replay.aging import Aging
from inspector.replay.assumptions import Assumptions
from inspector.replay.fitting import FitPlanner, HookPlanner, PlannedFit, planned_fit
from inspector.replay.planner import Planner, StagePlan
from inspector.replay.plans import SMALLEST_SAVING
from inspector.replay.policy import Policy, Triggered
from inspector.replay.run import Event, Run
from inspector.replay.running_sum import RunningSum, SumPerCall
from inspector.replay.timeline import Timeline

# A stage that could not get below its threshold is tried again once the context has grown by this share, and by enough
# to be worth an edit.
_PATIENCE = 0.05
# However much the agent is assumed to read again, it is never more than this share of what it lost.
_MOST_REREAD = 0.5
_CALLS_PER_REPORT = 32


def replay(
    timeline: Timeline,
    policy: Policy,
    session_window: int,
    assumptions: Assumptions | None = None,
    progress: Progress = no_progress,
    fitter: HookPlanner | None = None,
) -> Run:
    """Run a session again under a policy. A `fitter` plans the fit stage in place of the Fit planner."""
    assumptions = assumptions or Assumptions()
    call = 0
    fitter = fitter or FitPlanner(policy.window_for(session_window), policy.fit)
    fit = partial(planned_fit, timeline, planner=fitter, check=lambda: progress(call / (timeline.calls + 1)))
    ladder = _Ladder(timeline, policy, session_window, assumptions, fit)
    sizes, rereads = np.zeros((2, timeline.calls + 1), dtype=np.int64)
    for call in range(len(sizes)):
        if call % _CALLS_PER_REPORT == 0:
            progress(call / len(sizes))
        sizes[call], rereads[call] = ladder.climb(), ladder.reread
    window = ladder.window or session_window
    events = tuple(ladder.events)
    return Run(
        timeline, policy, assumptions, window, sizes, rereads, events, ladder.reached_a_threshold, ladder.running_sum
    )


class _Ladder:
    """A `_Ladder` holds the state of one replay in progress, and runs the policy's stages before each call."""

    def __init__(
        self,
        timeline: Timeline,
        policy: Policy,
        session_window: int,
        assumptions: Assumptions,
        plan_fit: Callable[[Sequence[Event], int], PlannedFit | None],
    ) -> None:
        self.timeline, self.policy, self.assumptions = timeline, policy, assumptions
        self.window = policy.window_for(session_window)
        self.events: list[Event] = []
        self.reached_a_threshold = False
        self._context = IncrementalContext(timeline.ledger)
        self._aging = Aging(timeline, self._context, policy.clear)
        self._summary = min(assumptions.summary, policy.compress.longest_summary or assumptions.summary)
        self._put_back = assumptions.put_back_under(policy)
        self._planner = Planner(timeline, self._context, policy, self.window, self._summary)
        self._previews = timeline.previews(policy.budget) if self.window else {}
        # The methods are unbound. Bound ones would make a reference cycle, which would keep the whole session in memory
        # until a full garbage collection.
        own = type(self)
        steps = {
            "snip": own._snip,
            "clear": own._clear,
            "collapse": own._collapse,
            "fit": own._fit,
            "compress": own._compress,
        }
        thresholds = policy.thresholds(session_window)
        self.running_sum: RunningSum | None = None
        if policy.compress.running_sum and "compress" in thresholds:
            self.running_sum = RunningSum(*np.zeros((2, timeline.calls + 1), dtype=np.int64))
            self._spending, self._sum_threshold = SumPerCall(timeline.recorded), thresholds.pop("compress")
        self._stages = [
            (name, policy.triggered[name], threshold, steps[name]) for name, threshold in thresholds.items()
        ]
        self._wait_for = dict.fromkeys(thresholds, 0)
        self._overhead = timeline.ledger.counts.overhead
        self._gap = timeline.ledger.unexplained_at(0)
        self._gaps: list[int] = self._gap.by_call.tolist()
        self._rereads: deque[tuple[int, int]] = deque()
        self.reread = 0
        """`reread` counts the tokens in the context that the agent is assumed to have read again after a cut."""
        self._reread_next = 0
        self._earlier_thinking = 0
        self._plan_fit, self._compress_threshold = plan_fit, thresholds.get("compress")
        self._has_stepped_aside = False
        """`_has_stepped_aside` is true once the fit stage has given up for the rest of this turn."""

    def climb(self) -> int:
        """Advance to the next call, run the stages that are due, and return the call's input size in tokens."""
        context = self._context
        context.advance(self.timeline.arrivals[context.call + 1], self.timeline.departures[context.call + 1])
        if self._reread_next:
            self._rereads.append((context.call, self._reread_next))
            self.reread, self._reread_next = self.reread + self._reread_next, 0
        if context.call == self.timeline.calls:
            return self._size()
        if self._previews:
            self._cut_oversized()
        turn_start = self.timeline.turn_starts[context.call]
        if turn_start:
            self._earlier_thinking, self._has_stepped_aside = context.thinking, False
        size = self._size()
        for name, stage, threshold, step in self._stages:
            if self._believed(size, stage) < threshold:
                self._wait_for[name] = 0
            elif (turn_start or not stage.turn_start) and size >= self._wait_for[name]:
                self.reached_a_threshold = True
                step(self)
                size = self._size()
                stuck = name not in ("clear", "fit") and self._believed(size, stage) >= threshold
                self._wait_for[name] = _grown(size) if stuck else 0
        return size if self.running_sum is None else self._add_up(self.running_sum, turn_start)

    def _add_up(self, running_sum: RunningSum, turn_start: bool) -> int:
        """Add this call to the running sum, and return the call's input size.

        If the sum has reached its threshold, the context is compressed first, however little that saves.
        """
        call, stage = self._context.call, self.policy.compress
        is_due = running_sum.reached[call] >= self._sum_threshold and (turn_start or not stage.turn_start)
        self.reached_a_threshold |= bool(is_due)
        if is_due and (plan := self._planner.compress(self._size())):
            self._summarise("compress", plan, whatever_it_saves=True)
            running_sum.carried[call] = stage.sum_restarts_at
        size = self._size()
        total = running_sum.carried[call] + self._spending.of(call, size)
        running_sum.reached[call + 1] = running_sum.carried[call + 1] = total
        return size

    def _believed(self, size: int, stage: Triggered) -> int:
        """Return the size that the stage compares with its threshold, which may count earlier thinking twice."""
        return size + min(self._earlier_thinking, self._context.thinking) if stage.recount_thinking else size

    def _size(self) -> int:
        rows, call = self._context.total, self._context.call
        gap = self._gaps[call] - self._gap.gone
        if gap < 0:
            gap = bounded(gap, rows, self.timeline.ledger.rows_measured(call))
        return self._overhead + rows + gap + self.reread

    def _cut_oversized(self) -> None:
        context = self._context
        new = [row for row in self.timeline.arrivals[context.call] if row in self._previews]
        self._replace_by_stubs("budget", {row: self._previews[row] for row in new})

    def _clear(self) -> None:
        self._replace_by_stubs("clear", self._aging.take_due())

    def _snip(self) -> None:
        size = self._size()
        if plan := self._planner.snip(size):
            self._remove("snip", plan, size)

    def _collapse(self) -> None:
        self._summarise("collapse", self._planner.collapse(self._size()))

    def _fit(self) -> None:
        """Fit, or step aside until the next turn. A fit that has stepped aside is tried once more before a summary."""
        before, context = self._size(), self._context
        if self._has_stepped_aside and not self._is_summary_due(before):
            return
        plan = self._plan_fit(self.events, context.call)
        self._has_stepped_aside = plan is None
        if plan:
            for edit in plan.edits:
                context.apply(edit)
                if isinstance(edit, Compress):
                    self._gap = self._gap_after(edit)
            self._aging.start_over()
            self._record("fit", plan.edits, before, plan.intact)

    def _is_summary_due(self, size: int) -> bool:
        threshold = self._compress_threshold
        return (
            threshold is not None
            and self._believed(size, self.policy.compress) >= threshold
            and size >= self._wait_for["compress"]
        )

    def _compress(self) -> None:
        # Under a low threshold this runs at almost every call, so skip planning when no summary could save enough.
        most = self._context.total - self.policy.compress.keep_tokens + max(0, self._gap.at(self._context.call))
        if most - self._summary >= SMALLEST_SAVING:
            self._summarise("compress", self._planner.compress(self._size()))

    def _summarise(self, stage: str, plan: StagePlan | None, whatever_it_saves: bool = False) -> None:
        if plan is None:
            return
        gap = self._gap_after(plan.edit)
        if whatever_it_saves or plan.replaced + gap.gone - self._gap.gone - plan.summary >= SMALLEST_SAVING:
            before, self._gap = self._size(), gap
            self._remove(stage, plan, before)

    def _gap_after(self, summary: AutomaticEdit) -> Unexplained:
        """Return the unexplained tokens once this summary has taken those of the calls that it covers."""
        covered = calls_covered(self.timeline.ledger.counts.timing, np.array(summary.rows))
        return self._gap.summarised(*covered, self._context.call)

    def _remove(self, stage: str, plan: StagePlan, before: int) -> None:
        self._context.replace(plan.edit)
        self._aging.start_over()
        self._record(stage, (plan.edit,), before, plan.intact, plan.summary)

    def _replace_by_stubs(self, stage: str, stubs: dict[int, Stub]) -> None:
        if stubs:
            before = self._size()
            intact = before - self._context.tokens_from(min(stubs))
            self._context.clear(stubs)
            edit = Clear(tuple(stubs), tuple(stub.text for stub in stubs.values()))
            self._record(stage, (edit,), before, intact)

    def _record(self, stage: str, edits: tuple[AutomaticEdit, ...], before: int, intact: int, summary: int = 0) -> None:
        # Text that the agent read again is ordinary history, so it is cut together with the rows around it.
        reached = max(self._newest_call(edit.rows) for edit in edits) if self._rereads and stage != "budget" else -1
        while self._rereads and self._rereads[0][0] <= reached:
            self.reread -= self._rereads.popleft()[1]
        lost = max(0, before - self._size() + summary)
        if stage == "compress" and (put_back := round(min(self._put_back, _MOST_REREAD * (lost - summary)))) > 0:
            self._rereads.append((self._context.call, put_back))
            self.reread += put_back
        after = self._size()
        for name, size in self._wait_for.items():
            self._wait_for[name] = min(size, _grown(after))
        self.events.append(Event(self._context.call, stage, edits, before, after, intact, summary))
        share = min(1.0, lost / max(1, before - self._overhead))
        self._reread_next += round(min(self.assumptions.reread * share, _MOST_REREAD * lost))

    def _newest_call(self, rows: tuple[int, ...]) -> int:
        first_call = self.timeline.ledger.counts.timing.first_call
        return next((first_call.item(row) for row in reversed(rows) if row < len(first_call)), 0)


def _grown(size: int) -> int:
    return size + max(round(_PATIENCE * size), SMALLEST_SAVING)
