"""This module defines a fit plan, which is a list of steps that bring a context towards a target size.

No two steps share a row, so the user can leave out any of them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from inspector.compaction.cautions import cautions
from inspector.compaction.proposal import Proposal
from inspector.compaction.recall import recallable
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Edit, Snip
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural

Size = Callable[[Context], int]
"""A `Size` is a function that measures a context in tokens, for comparison with the target."""


def own_size(context: Context) -> int:
    return context.total


class Stage(StrEnum):
    """A `Stage` is one kind of cut in a fit plan. The members are listed with the gentlest first."""

    WASTE = "waste"
    THINKING = "thinking"
    HUGE = "huge"
    STALE = "stale"
    WORK = "work"
    SNIP = "snip"
    COMPRESS = "compress"
    IN_USE = "in_use"


STAGE_NAMES = {
    Stage.WASTE: "Clear repeated and superseded output",
    Stage.THINKING: "Drop old thinking",
    Stage.HUGE: "Shorten huge new output",
    Stage.STALE: "Clear stale output",
    Stage.WORK: "Drop finished work",
    Stage.SNIP: "Snip safe runs",
    Stage.COMPRESS: "Compress into summaries",
    Stage.IN_USE: "Clear output still in use",
}


class PlannedStep(NamedTuple):
    stage: Stage
    edits: tuple[Clear | Drop | Snip | Compress, ...]
    title: str
    reason: str
    saving: int
    """`saving` counts the tokens that the step frees, less those of its stubs, markers or summary. The savings of
    all steps add up to what the plan frees.
    """

    @property
    def rows(self) -> list[int]:
        return sorted(row for edit in self.edits for row in edit.rows)

    @property
    def compression(self) -> Compress | None:
        return self.edits[0] if isinstance(self.edits[0], Compress) else None

    @property
    def where(self) -> str:
        rows = self.rows
        return f"Row {rows[0] + 1}" if len(rows) == 1 else f"Rows {rows[0] + 1} to {rows[-1] + 1}"


class Obstacle(NamedTuple):
    """An `Obstacle` is one kind of content that a fit cannot cut, such as pinned messages, with its size."""

    key: str
    name: str
    tokens: int


@dataclass(frozen=True, eq=False)
class FitPlan:
    context: Context
    target: int
    steps: tuple[PlannedStep, ...] = ()
    size: Size = own_size
    obstacles: tuple[Obstacle, ...] = ()
    """`obstacles` lists what would remain after every step, largest first. It is empty if the target is reached."""

    @property
    def shortfall(self) -> str:
        """Return a message that says why the target is out of reach, or "" if the plan reaches it."""
        if not self.obstacles:
            return ""
        least = sum(obstacle.tokens for obstacle in self.obstacles)
        named = ", ".join(
            f"{name} {format_estimate(tokens)}" for _, name, tokens in self.obstacles if tokens > least // 100
        )
        target, closest = format_tokens(self.target), format_estimate(least)
        return f"{target} is out of reach; the closest is {closest}. What stays: {named}."

    def with_summaries(self, summaries: Mapping[int, str]) -> "FitPlan":
        """Return the plan with the user's own summaries, which are keyed by the position of their step."""
        steps, measure = list(self.steps), self.context.ledger.counts.measure
        for at, summary in summaries.items():
            if edit := steps[at].compression:
                saving = steps[at].saving + measure(edit.summary, Kind.SUMMARY) - measure(summary, Kind.SUMMARY)
                reason = "With your own summary."
                steps[at] = steps[at]._replace(edits=(replace(edit, summary=summary),), reason=reason, saving=saving)
        # The obstacles are dropped, because they were measured with the built-in summaries.
        return replace(self, steps=tuple(steps), obstacles=()) if summaries else self

    def in_own_size(self) -> "FitPlan":
        """Return the plan with its savings rescaled to the measure `size`, for a report whose totals use it."""
        freed = self.size(self.context) - self.size(self.proposal().after)
        savings = zip(self.steps, shared_out(freed, [step.saving for step in self.steps]), strict=True)
        return replace(self, steps=tuple(step._replace(saving=saving) for step, saving in savings))

    def proposal(self, skipped: Collection[int] = ()) -> Proposal:
        """Return a proposal that makes every step except those at the `skipped` positions."""
        context = self.context
        if self.size(context) <= self.target:
            reason = (
                f"At {format_estimate(self.size(context))}, the context already fits in {format_tokens(self.target)}."
            )
            if context.session.failures:
                reason += " Yet its last request failed; the doctor looks for the cause."
            return Proposal.nothing(context, "already_fits", reason)
        if not self.steps:
            return Proposal.nothing(context, "target_out_of_reach", self.shortfall)
        steps = [step for at, step in enumerate(self.steps) if at not in skipped]
        taken = [edit for step in steps for edit in step.edits]
        if not taken:
            return Proposal.nothing(context, "no_steps", "Every step of the plan is left out.")
        what = f"{format_tokens(self.target)} in {plural(len(steps), 'step')}"
        removed = [row for step in steps if step.stage in (Stage.WORK, Stage.SNIP, Stage.COMPRESS) for row in step.rows]
        edits, holds = merged(context, taken), tuple(cautions(context, removed))
        fitted = Proposal(context, edits, "fitted", f"Best plan to reach {what}", cautions=holds)
        return fitted if self.size(fitted.after) <= self.target else replace(fitted, title=f"Best plan towards {what}")


def merged(context: Context, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Return the edits in the form in which they are applied.

    All clears become one edit, so that they get one receipt, and each cut gets a pointer to its saved text.
    """
    cleared = sorted(pair for e in edits if isinstance(e, Clear) for pair in zip(e.rows, e.stubs, strict=True))
    clear = [Clear(tuple(row for row, _ in cleared), tuple(stub for _, stub in cleared))] if cleared else []
    return recallable(context, [*clear, *(edit for edit in edits if not isinstance(edit, Clear) and edit != Drop(()))])


def shared_out(total: int, shares: Sequence[int]) -> list[int]:
    """Split `total` into whole numbers that are in proportion to `shares`."""
    sums = list(accumulate((max(share, 1) for share in shares), initial=0))
    return [total * upper // sums[-1] - total * lower // sums[-1] for lower, upper in pairwise(sums)]
