"""This module replays any policy the way that the hook inside an agent runs it, for the figures shown before its use.

An ordinary replay runs each stage by itself. The hook runs all that are due as one step, at the first of their
thresholds, and only if that gets well below it.
"""

from typing import NamedTuple

from inspector.compaction.proposal import Proposal
from inspector.context.view import Context
from inspector.library.comparing import more_or_less, percent_more
from inspector.model.errors import Progress
from inspector.operations.policies import edits_inside
from inspector.replay.assumptions import Assumptions
from inspector.replay.inside import first_threshold
from inspector.replay.ladder import replay
from inspector.replay.policy import Fitting, Policy
from inspector.replay.results import ReplayEvaluator, Result
from inspector.replay.session_policy import beside_agents_summary, session_policy
from inspector.replay.table import percent
from inspector.text.numbers import format_estimate, format_money
from inspector.text.wording import plural
from inspector.tokens.windows import Window


class _AllStages(NamedTuple):
    """`_AllStages` is a `HookPlanner` that runs each of a policy's stages that is due, but for the agent's summary."""

    policy: Policy
    window: int

    def plan(self, context: Context, progress: Progress) -> Proposal:
        return edits_inside(context, self.policy, self.window, progress)


class InsideTrial(NamedTuple):
    """An `InsideTrial` has one session's results with our policy inside its agent, and with the agent alone."""

    agent: str
    ours: Result
    alone: Result

    @property
    def sentences(self) -> str:
        ours, alone = self.ours, self.alone
        if ours.cost is not None and alone.cost is not None:
            amounts = f"{format_money(ours.cost)} against {format_money(alone.cost)}"
            cost = f"costs {more_or_less(ours.cost, alone.cost)}"
        else:
            amounts = f"{format_estimate(ours.charges.sent)} tokens against {format_estimate(alone.charges.sent)}"
            cost = f"sends {more_or_less(ours.charges.sent, alone.charges.sent)}"
        runs = f"runs {plural(ours.fits, 'time')}" if ours.fits else "never runs"
        summaries = plural(ours.compactions - ours.fits, "time")
        return (
            f"On this session it {cost} {self.agent} alone ({amounts}). It {runs}, and {self.agent} summarises "
            f"{summaries} ({alone.compactions:,} alone). Of what was needed later, up to {percent(ours.loss.share)} "
            f"is cut ({percent(alone.loss.share)} alone)."
        )

    @property
    def costs_more(self) -> bool:
        ours, alone = (result.cost or result.charges.sent for result in (self.ours, self.alone))
        return percent_more(ours, alone) > 0


def try_inside(
    evaluator: ReplayEvaluator, policy: Policy, window: Window, assumptions: Assumptions, progress: Progress
) -> InsideTrial:
    """Replay a session under a policy from `for_agent`. Each time that the hook runs counts as one fit."""
    timeline, ledger, size = evaluator.timeline, evaluator.timeline.recorded, window.size
    due = Policy(fit=Fitting(on=True, at=1.0, limit=first_threshold(policy, size)))
    inside = beside_agents_summary(due, ledger, window)
    ours = replay(timeline, inside, size, assumptions, progress, _AllStages(policy, size))
    alone = replay(timeline, session_policy(ledger, window), size, assumptions, lambda _: progress(1.0))
    return InsideTrial(ledger.session.agent, evaluator.result(ours), evaluator.result(alone))
