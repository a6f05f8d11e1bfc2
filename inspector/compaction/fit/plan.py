"""A list of steps towards a target. No two share a row, so any of them can be left out."""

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
"""How a context is measured against the target."""


def own_size(context: Context) -> int:
    return context.total


class Stage(StrEnum):
    """Gentlest first."""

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
    """Net of its stubs, markers or summary. The steps of a plan add up to what it frees."""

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
    """What would still be there after every step, largest first. Empty when the target is reached."""

    @property
    def shortfall(self) -> str:
        """A sentence on what stands in the way, if anything does."""
        if not self.obstacles:
            return ""
        least = sum(obstacle.tokens for obstacle in self.obstacles)
        named = ", ".join(
            f"{name} {format_estimate(tokens)}" for _, name, tokens in self.obstacles if tokens > least // 100
        )
        target, closest = format_tokens(self.target), format_estimate(least)
        return f"{target} is out of reach; the closest is {closest}. What stays: {named}."

    def with_summaries(self, summaries: Mapping[int, str]) -> "FitPlan":
        """The plan with the user's own text for the compressions at these positions."""
        steps, measure = list(self.steps), self.context.ledger.counts.measure
        for at, summary in summaries.items():
            if edit := steps[at].compression:
                saving = steps[at].saving + measure(edit.summary, Kind.SUMMARY) - measure(summary, Kind.SUMMARY)
                reason = "With your own summary."
                steps[at] = steps[at]._replace(edits=(replace(edit, summary=summary),), reason=reason, saving=saving)
        # What stands in the way was measured with the built-in text.
        return replace(self, steps=tuple(steps), obstacles=()) if summaries else self

    def in_own_size(self) -> "FitPlan":
        """The plan with savings that add up by its `size`, for a report that gives the totals in that measure."""
        freed = self.size(self.context) - self.size(self.proposal().after)
        savings = zip(self.steps, shared_out(freed, [step.saving for step in self.steps]), strict=True)
        return replace(self, steps=tuple(step._replace(saving=saving) for step, saving in savings))

    def proposal(self, skipped: Collection[int] = ()) -> Proposal:
        """A proposal of every step but those at the `skipped` positions."""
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
    """The edits as they are applied: the clears become one, with one receipt, and each cut points to its saved text."""
    cleared = sorted(pair for e in edits if isinstance(e, Clear) for pair in zip(e.rows, e.stubs, strict=True))
    clear = [Clear(tuple(row for row, _ in cleared), tuple(stub for _, stub in cleared))] if cleared else []
    return recallable(context, [*clear, *(edit for edit in edits if not isinstance(edit, Clear) and edit != Drop(()))])


def shared_out(total: int, shares: Sequence[int]) -> list[int]:
    """Whole numbers in proportion to `shares` that add up to `total`."""
    sums = list(accumulate((max(share, 1) for share in shares), initial=0))
    return [total * upper // sums[-1] - total * lower // sums[-1] for lower, upper in pairwise(sums)]
