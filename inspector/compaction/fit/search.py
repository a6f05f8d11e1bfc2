"""This module searches for the cuts of a fit. It tries each stage, gentlest first, until the target is reached."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

import numpy as np

from inspector.compaction.clear import PREVIEW_CHARACTERS, is_output
from inspector.compaction.compress import LARGEST_BUDGET, builtin_summary, default_budget
from inspector.compaction.fit.choice import Choice
from inspector.compaction.fit.need import Clearable, LineOrigin, source_of
from inspector.compaction.ranges import Range, whole_range
from inspector.compaction.recall import POINTER_TOKENS
from inspector.compaction.safety import Protection, RowGroups, default_grouping, with_dropped_thinking
from inspector.compaction.stubs import preview_of
from inspector.compaction.work import finished_work, step_numbers, work_in
from inspector.context.thinking import droppable_thinking
from inspector.context.view import Context
from inspector.findings.waste import OVERSIZED_TOKENS
from inspector.model.edits import Compress
from inspector.model.message import Kind, State
from inspector.text import for_models

# A marker takes some 20 tokens, and a history full of markers is hard to follow.
_SMALLEST_SNIP = 300
SMALLEST_COMPRESSION = 2000
_SMALLEST_SUMMARY = 150
_LONGEST_REMINDER = 500
_HUGE_SHARE, _HUGE_FILE_SHARE = 0.25, 0.5
"""A new output that fills this share of the target is shortened before older outputs are cleared to make room."""
_PREVIEW_SIZES = 40
_CLOSE_SHARE = 0.002
"""The search stops trying once a total is within `_CLOSE_SHARE` below the target."""
_AIMED_TRIALS = 5
_FILLER = "word"
"""`_FILLER` is a word of one token, which is repeated to make a placeholder summary of a given size."""
_Stretch = Sequence[list[int]]
"""A stretch is an unbroken run of the groups of rows that one summary may stand for."""


class Search:
    def __init__(
        self, target: int, keep_newest: int, spared: Collection[int], newest: Sequence[int], check: Callable[[], None]
    ) -> None:
        """Set up a search for cuts that bring a context down to `target` tokens.

        The `spared` rows stay, although a huge output among the `newest` rows may be shortened. `check` is called
        often, and raises an error to stop the work.
        """
        self.target, self.keep_newest, self.spared, self.newest, self.check = target, keep_newest, spared, newest, check

    def run(self, nothing: Choice) -> Choice:
        context, ranking = nothing.context, nothing.ranking
        choice = self._with_clears(nothing, ranking.wasted)
        grouping = default_grouping(context, self.keep_newest)
        groups = grouping.groups()
        needed = {*self.spared, *(piece.row for piece in ranking.in_use), *instructions(context, grouping.rows)}
        long = [row for row in self.newest if _can_be_shortened(context, row)]
        stages: list[Callable[[Choice], Choice]] = [
            self._without_thinking,
            lambda so_far: self._with_previews(so_far, [row for row in long if self._is_huge(context, row)]),
            lambda so_far: self._with_clears(so_far, ranking.stale),
            lambda so_far: self._without_work(so_far, groups, needed | ranking.distant),
            lambda so_far: self._with_snips(so_far, grouping, needed | ranking.distant),
            lambda so_far: self._with_compressions(so_far, groups, needed, SMALLEST_COMPRESSION),
            lambda so_far: self._with_clears(so_far, ranking.in_use),
            lambda so_far: self._with_previews(so_far, long),
            # With nothing left to spare, a few long summaries do better than many short ones.
            lambda so_far: self._with_compressions(replace(so_far, compressions=()), groups, self.spared, 0),
        ]
        for stage in stages:
            if choice.total > self.target:
                choice = min(choice, stage(choice), key=lambda trial: trial.total)
        return self._given_back(choice)

    def _with_clears(self, choice: Choice, pieces: Sequence[Clearable]) -> Choice:
        savings = [choice.ranking.savings[piece] for piece in pieces]
        return self._fewest(choice, savings, lambda count: replace(choice, clears=(*choice.clears, *pieces[:count])))

    def _without_thinking(self, choice: Choice) -> Choice:
        """Return the choice with as much thinking dropped as the target needs, oldest first."""
        context = choice.context
        rows = [row for row in droppable_thinking(context) if context.tokens[row] and row not in self.spared]
        savings = context.tokens[rows].tolist()
        return self._fewest(choice, savings, lambda count: replace(choice, thinking=tuple(rows[:count])))

    def _is_huge(self, context: Context, row: int) -> bool:
        share = _HUGE_FILE_SHARE if source_of(context, row) is LineOrigin.FILE else _HUGE_SHARE
        return bool(context.tokens[row] >= share * self.target)

    def _with_previews(self, choice: Choice, rows: Sequence[int]) -> Choice:
        """Return the choice with these outputs shortened to one length, which is the longest that reaches the
        target.
        """
        context = choice.context
        if not rows:
            return choice
        lengths = np.array([len(context.content(row).text) for row in rows])
        limits = np.geomspace(max(lengths.max(), PREVIEW_CHARACTERS), PREVIEW_CHARACTERS, _PREVIEW_SIZES).astype(int)
        left = [np.minimum(1, limit / lengths) @ context.tokens[list(rows)] for limit in limits]

        def first(count: int) -> Choice:
            limit = int(limits[count])
            longer = (row for row, length in zip(rows, lengths, strict=True) if length > limit)
            previews = {row: preview_of(context, row, limit) for row in longer}
            return replace(choice, previews=tuple(previews.items()))

        return self._fewest(choice, (-np.diff(left)).tolist(), first)

    def _fewest(self, start: Choice, savings: Sequence[float], first: Callable[[int], Choice]) -> Choice:
        """Return the choice with about the fewest cuts that reaches the target, or else the one with all the cuts.

        `first(n)` builds the choice with the first n cuts. Measuring a choice means counting all its stubs, so the
        rough `savings` of the cuts guide the first trials. If they mislead, the search bisects.
        """
        sums, close = np.cumsum([0, *savings]), self.target * _CLOSE_SHARE
        too_few, enough, best = 0, len(savings) + 1, None
        count, trial, trials = 0, start, 0
        while enough - too_few > 1:
            self.check()
            aimed = int(np.searchsorted(sums, sums[count] + trial.total - self.target + close / 2))
            count = min(max(aimed, too_few + 1), enough - 1) if trials < _AIMED_TRIALS else (too_few + enough) // 2
            trial, trials = first(count), trials + 1
            if trial.total > self.target:
                too_few = count
            elif self.target - trial.total <= close:
                return trial
            else:
                best, enough = trial, count
        return best or trial

    def _without_work(self, choice: Choice, groups: Sequence[list[int]], needed: Collection[int]) -> Choice:
        """Return the choice with the tool activity of finished turns and steps snipped, oldest first, as needed."""
        context, tokens = choice.context, choice.outcome.tokens
        numbers, is_finished = step_numbers(context), finished_work(context)
        free = rows_of(group for group in groups if not any(row in needed for row in group))
        by_step = defaultdict(list)
        for found in work_in(context, [row for row in free if is_finished[row]]):
            rows = list(found.rows)
            if (context.kinds[rows] == Kind.TOOL_CALL).any() and tokens[rows].sum() >= _SMALLEST_SNIP:
                by_step[numbers[rows[0]]].append(found.rows)
        steps = list(by_step.values())
        savings = [int(tokens[rows_of(runs)].sum()) for runs in steps]
        return self._fewest(choice, savings, lambda count: replace(choice, work=tuple(chain(*steps[:count]))))

    def _with_snips(self, choice: Choice, grouping: RowGroups, needed: Collection[int]) -> Choice:
        """Return the choice with as many safe runs of rows snipped as the target needs, oldest first.

        A snip leaves no summary, so it never takes a request, nor the reply that a request answers.
        """
        context, tokens = choice.context, choice.outcome.tokens
        rows = [row for row in grouping.rows if context.kinds.item(row) != Kind.SYSTEM]
        talk = [row for pair in pairwise(rows) if context.kinds.item(pair[1]) == Kind.USER for row in pair]
        grouping.protect(dict.fromkeys([*talk, *needed, *choice.removed], Protection.PINNED))
        runs = [run for run in grouping.safe_runs() if tokens[grouping.rows[run[0] : run[-1]]].sum() >= _SMALLEST_SNIP]
        numbered = [(number, group) for number, run in enumerate(runs) for group in grouping.groups(run)]

        def first(count: int) -> Choice:
            taken = ([group for _, group in run] for _, run in groupby(numbered[:count], key=lambda pair: pair[0]))
            return replace(choice, runs=tuple(with_dropped_thinking(context, rows_of(run)) for run in taken))

        return self._fewest(choice, [int(tokens[group].sum()) for _, group in numbered], first)

    def _with_compressions(
        self, choice: Choice, groups: Sequence[list[int]], spared: Collection[int], least: int
    ) -> Choice:
        """Return the choice with as many stretches of rows summarised as the target needs, oldest first.

        Unlike a snip, a summary may replace file edits, errors, requests and earlier summaries.
        """
        left = stretches_without(groups, spared)
        most_at_once = len(left)
        while choice.total > self.target:
            if not (left := [stretch for stretch in left if choice.outcome.tokens[rows_of(stretch)].sum() >= least]):
                break
            # Stretches that together hold less than the excess all have to go whole, so one trial serves for them.
            held = [_tokens_left_of(choice, rows_of(stretch)) for stretch in left[:most_at_once]]
            count = int(np.cumsum(held).searchsorted(choice.total - self.target))
            if count < 2:
                choice = self._with_compression(choice, left.pop(0))
            elif (trial := self._with_whole_stretches(choice, left[:count], held)).total > self.target:
                choice, left = min(choice, trial, key=lambda each: each.total), left[count:]
            else:
                most_at_once = count // 2  # Thinking or unexplained tokens went with them.
        return choice

    def _with_whole_stretches(self, choice: Choice, stretches: Sequence[_Stretch], held: Sequence[int]) -> Choice:
        """Return the choice with each stretch summarised whole, if the summary is smaller than its tokens in `held`."""
        context, edits = choice.context, []
        for stretch, tokens in zip(stretches, held, strict=False):
            self.check()
            chosen = whole_range(context, rows_of(stretch), markers=True)
            summary = builtin_summary(context, chosen).strip()
            if summary and context.ledger.counts.measure(summary, Kind.SUMMARY) + POINTER_TOKENS < tokens:
                edits.append(Compress(chosen.rows, summary))
        return replace(choice, compressions=(*choice.compressions, *edits))

    def _with_compression(self, choice: Choice, stretch: _Stretch) -> Choice:
        """Return the choice with a summary of as much of this stretch as the target needs, if that makes it smaller."""
        context = choice.context
        filler = " ".join([_FILLER] * int(LARGEST_BUDGET / context.ledger.counts.calibration.scale))

        def first(count: int) -> Choice:
            chosen = whole_range(context, rows_of(stretch[:count]), markers=True)
            # A long range is slow to summarise and fills its budget anyway, so its trials use a placeholder.
            is_long = default_budget(context, chosen) == LARGEST_BUDGET
            return _with_summary(choice, chosen, filler if is_long else builtin_summary(context, chosen))

        best = self._fewest(choice, [int(choice.outcome.tokens[group].sum()) for group in stretch], first)
        if best is choice:
            return choice
        chosen, summary = Range(best.compressions[-1].rows), best.compressions[-1].summary
        if summary == filler:
            best = _with_summary(choice, chosen, summary := builtin_summary(context, chosen))
        if 0 < best.total - self.target < (size := context.ledger.counts.measure(summary, Kind.SUMMARY)):
            self.check()
            budget = min(default_budget(context, chosen), max(size - best.total + self.target, _SMALLEST_SUMMARY))
            tighter = _with_summary(choice, chosen, builtin_summary(context, chosen, budget))
            best = tighter if tighter.total <= self.target else best
        return best if best.total < choice.total else choice

    def _given_back(self, choice: Choice) -> Choice:
        """Return the choice with its most needed clears undone, as far as the last cut overshot the target."""
        slack, back = float(self.target - choice.total), []
        if slack <= self.target * _CLOSE_SHARE:
            return choice
        # The earliest clear is never undone, as it may be the edit that frees the thinking after it.
        earliest = min(choice.cleared, default=None)
        for piece in reversed(choice.clears[len(choice.ranking.wasted) :]):
            if piece.row in choice.cleared and piece.row != earliest and choice.ranking.savings[piece] <= slack:
                back.append(piece)
                slack -= choice.ranking.savings[piece]
        while back:
            self.check()
            kept = set(back)
            trial = replace(choice, clears=tuple(piece for piece in choice.clears if piece not in kept))
            if trial.total <= self.target:
                return trial
            del back[len(back) * 2 // 3 :]
        return choice


def _with_summary(choice: Choice, chosen: Range, summary: str) -> Choice:
    """Return the choice with one more compression, or as it is if the summary is empty."""
    summary = summary.strip()
    return replace(choice, compressions=(*choice.compressions, Compress(chosen.rows, summary))) if summary else choice


def _tokens_left_of(choice: Choice, rows: Sequence[int]) -> int:
    """Return the tokens that a run of rows still has under a choice, with those of the markers that stand for any."""
    outcome, added = choice.outcome, slice(len(choice.context.places), None)
    places = outcome.places[added]
    among = (places > outcome.places[rows[0]]) & (places < outcome.places[rows[-1]] + 1)
    return int(outcome.tokens[list(rows)].sum() + outcome.tokens[added][among].sum())


def stretches_without(groups: Sequence[list[int]], spared: Collection[int]) -> list[_Stretch]:
    """Return the stretches between the groups that hold a spared row."""
    runs = groupby(groups, key=lambda group: any(row in spared for row in group))
    return [list(run) for barred, run in runs if not barred]


def rows_of(groups: Iterable[Sequence[int]]) -> list[int]:
    return [row for group in groups for row in group]


def _can_be_shortened(context: Context, row: int) -> bool:
    """Return whether a row is a long output of text alone, which is either whole or already a preview."""
    if context.tokens[row] < OVERSIZED_TOKENS or not is_output(context, row):
        return False
    if context.original(row).images or context.original(row).documents:
        return False
    return context.state(row) is State.LIVE or for_models.PREVIEW_MARK in context.stubs[row]


def instructions(context: Context, rows: Sequence[int]) -> list[int]:
    """Return the rows of injected context that are too long for reminders, and so may be instructions in force."""
    return [row for row in rows if context.kinds.item(row) == Kind.SYSTEM and context.tokens[row] > _LONGEST_REMINDER]
