"""This module finds the distant rows of a context that is many times too large, as it is after undoing compactions.

Such rows end up under a summary whatever else is cut, so a fit neither ranks them nor words stubs and notes for them.
"""

from collections.abc import Collection

import numpy as np

from inspector.compaction.compress import default_budget
from inspector.compaction.fit.choice import Choice
from inspector.compaction.fit.ranking import needed_for_task
from inspector.compaction.fit.search import SMALLEST_COMPRESSION, instructions, rows_of, stretches_without
from inspector.compaction.ranges import Range
from inspector.compaction.safety import movable_rows, whole_responses
from inspector.compaction.work import is_work
from inspector.context.view import Context

_NEAR_TOKENS = 1_000_000
"""This many of the newest tokens are never distant, so a context that fits a model's window is always ranked whole."""
_NEAR_TARGETS = 8
"""The steps before a summary leave an eighth of the tokens or more, so this many times the target fills it."""


def distant_rows(context: Context, target: int, spared: Collection[int]) -> frozenset[int]:
    """Return the rows that a fit to `target` tokens is all but sure to summarise. `bears_out` checks that later."""
    if context.total <= _NEAR_TOKENS:
        return frozenset()
    # Only a summary takes what is not work, such as requests and answers.
    rows, talk = np.array(movable_rows(context), dtype=np.int64), context.tokens * ~is_work(context)
    later, later_talk = (np.cumsum(tokens[rows][::-1])[::-1] for tokens in (context.tokens, talk))
    near = rows[(later <= _NEAR_TOKENS) | ((later <= _NEAR_TARGETS * target) & (later_talk <= target))].tolist()
    staying = {*near, *spared, *needed_for_task(context), *instructions(context, rows.tolist())}
    stretches = map(rows_of, stretches_without(whole_responses(context, rows).groups(), staying))
    # Of a stretch with little talk, the gentler steps may leave less than its summary would take.
    return frozenset(rows_of(each for each in stretches if talk[each].sum() > _least_to_summarise(context, each)))


def _least_to_summarise(context: Context, rows: list[int]) -> int:
    return max(SMALLEST_COMPRESSION, default_budget(context, Range(tuple(rows))))


def bears_out(choice: Choice) -> bool:
    """Return whether a choice had to summarise all its distant rows and more, so that ranking them could not help."""
    summarised, distant = {row for edit in choice.compressions for row in edit.rows}, choice.ranking.distant
    places = choice.context.places
    return not distant or (distant <= summarised and places[list(summarised)].max() > places[list(distant)].max())
