"""Go through the stages, gentlest first, and take from each only as much as the target needs."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from inspector.compaction.compress import builtin_summary, default_budget
from inspector.compaction.fit.choice import Choice
from inspector.compaction.ranges import whole_range
from inspector.compaction.safety import Grouping, Protection, default_grouping, with_dropped_thinking
from inspector.context.thinking import droppable_thinking
from inspector.context.view import Context
from inspector.model.edits import Compress
from inspector.model.message import Kind

# A marker takes some 20 tokens, and a history full of markers is hard to follow.
_SMALLEST_SNIP = 300
_SMALLEST_COMPRESSION = 2000
_SMALLEST_SUMMARY = 150
_LONGEST_REMINDER = 500


class Search:
    def __init__(self, target: int, keep_newest: int, spared: Collection[int], check: Callable[[], None]) -> None:
        """`spared` rows are never touched. `check` raises to stop the work."""
        self.target, self.keep_newest, self.spared, self.check = target, keep_newest, spared, check

    def run(self, nothing: Choice, stale: Sequence[int], in_use: Sequence[int], lossless: Collection[int]) -> Choice:
        """`stale` and `in_use` are the rows that can be cleared, least missed first."""
        choice = self._with_clears(nothing, [row for row in stale if row in lossless])
        grouping = default_grouping(choice.context, self.keep_newest)
        groups = grouping.groups()
        needed = {*self.spared, *in_use, *_instructions(choice.context, grouping.rows)}
        stages: list[Callable[[Choice], Choice]] = [
            self._without_thinking,
            lambda so_far: self._with_clears(so_far, [row for row in stale if row not in lossless]),
            lambda so_far: self._with_snips(so_far, grouping, needed),
            lambda so_far: self._with_compressions(so_far, groups, needed, _SMALLEST_COMPRESSION),
            lambda so_far: self._with_clears(so_far, in_use),
            # With nothing left to spare, a few long summaries do better than many short ones.
            lambda so_far: self._with_compressions(replace(so_far, compressions=()), groups, self.spared, 0),
        ]
        for stage in stages:
            if choice.total > self.target:
                choice = min(choice, stage(choice), key=lambda trial: trial.total)
        return self._given_back(choice, lossless)

    def _with_clears(self, choice: Choice, rows: Sequence[int]) -> Choice:
        return self._fewest(len(rows), lambda count: replace(choice, clears=(*choice.clears, *rows[:count])))

    def _without_thinking(self, choice: Choice) -> Choice:
        """The choice with as much thinking dropped as the target needs, oldest first."""
        context = choice.context
        rows = [row for row in droppable_thinking(context) if context.tokens[row] and row not in self.spared]
        return self._fewest(len(rows), lambda count: replace(choice, thinking=tuple(rows[:count])))

    def _fewest(self, most: int, first: Callable[[int], Choice]) -> Choice:
        """The choice with the fewest parts that reaches the target, or else the one with all of them."""
        best, low, high = first(most), 0, most
        while best.total <= self.target and high - low > 1:
            self.check()
            middle = (low + high) // 2
            trial = first(middle)
            if trial.total <= self.target:
                best, high = trial, middle
            else:
                low = middle
        return best

    def _with_snips(self, choice: Choice, grouping: Grouping, needed: Collection[int]) -> Choice:
        """Oldest first. No summary makes up for a snip, so it takes no request, nor the reply that one answers."""
        context, tokens = choice.context, choice.outcome.tokens
        rows = [row for row in grouping.rows if context.kinds[row] != Kind.SYSTEM]
        talk = [row for pair in pairwise(rows) if context.kinds[pair[1]] == Kind.USER for row in pair]
        grouping.protect(dict.fromkeys([*talk, *needed], Protection.PINNED))
        runs = [run for run in grouping.safe_runs() if tokens[grouping.rows[run[0] : run[-1]]].sum() >= _SMALLEST_SNIP]
        numbered = [(number, group) for number, run in enumerate(runs) for group in grouping.groups(run)]

        def first(count: int) -> Choice:
            taken = ([group for _, group in run] for _, run in groupby(numbered[:count], key=lambda pair: pair[0]))
            return replace(choice, runs=tuple(with_dropped_thinking(context, _rows_of(run)) for run in taken))

        return self._fewest(len(numbered), first)

    def _with_compressions(
        self, choice: Choice, groups: Sequence[list[int]], spared: Collection[int], least: int
    ) -> Choice:
        """Oldest first. A summary can stand for file edits, errors, requests and earlier summaries too."""
        for barred, run in groupby(groups, key=lambda group: any(row in spared for row in group)):
            stretch = list(run)
            if not barred and choice.total > self.target and choice.outcome.tokens[_rows_of(stretch)].sum() >= least:
                choice = self._with_compression(choice, stretch)
        return choice

    def _with_compression(self, choice: Choice, stretch: Sequence[list[int]]) -> Choice:
        first = partial(self._compressed, choice, stretch)
        best = self._fewest(len(stretch), first)
        if best.total > self.target:
            tighter = first(len(stretch), shorter_by=best.total - self.target)
            best = tighter if tighter.total <= self.target else best
        return best if best.total < choice.total else choice

    def _compressed(self, choice: Choice, stretch: Sequence[list[int]], count: int, shorter_by: int = 0) -> Choice:
        self.check()
        context = choice.context
        chosen = whole_range(context, _rows_of(stretch[:count]), markers=True)
        budget = default_budget(context, chosen)
        summary = builtin_summary(context, chosen, budget)
        if shorter_by:
            size = context.ledger.counts.measure(summary, Kind.SUMMARY)
            summary = builtin_summary(context, chosen, min(budget, max(size - shorter_by, _SMALLEST_SUMMARY)))
        if not summary.strip():
            return choice
        return replace(choice, compressions=(*choice.compressions, Compress(chosen.rows, summary.strip())))

    def _given_back(self, choice: Choice, lossless: Collection[int]) -> Choice:
        """The last step usually overshoots, which leaves room to keep what would be missed most after all."""
        slack = self.target - choice.total
        back = []
        # The earliest clear may be what frees the thinking after it.
        earliest = min(choice.stubs, default=None)
        for row in reversed(choice.clears):
            if row in choice.stubs and row not in lossless and row != earliest and choice.saving(row) <= slack:
                back.append(row)
                slack -= choice.saving(row)
        while back:
            trial = replace(choice, clears=tuple(row for row in choice.clears if row not in back))
            if trial.total <= self.target:
                return trial
            del back[len(back) // 2 :]
        return choice


def _rows_of(groups: Iterable[list[int]]) -> list[int]:
    return [row for group in groups for row in group]


def _instructions(context: Context, rows: Sequence[int]) -> list[int]:
    """Injected context is either a short reminder, or instructions that the agent may still be following."""
    return [row for row in rows if context.kinds[row] == Kind.SYSTEM and context.tokens[row] > _LONGEST_REMINDER]
