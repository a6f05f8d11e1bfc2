"""This module plans a replay's snips and summaries with the real planners, and caches the plans.

The cache pays because moving one threshold leaves most of a replay's planning unchanged.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from inspector.compaction.call_notes import snip_of
from inspector.context.incremental import IncrementalContext
from inspector.context.view import Context
from inspector.model.edits import Compress, Snip
from inspector.model.session import Intent
from inspector.replay import plans
from inspector.replay.assumptions import stand_in
from inspector.replay.policy import Policy
from inspector.replay.timeline import Timeline
from inspector.tokens.timing import Ints

_MOST_REMEMBERED = 4000


class StagePlan(NamedTuple):
    edit: Snip | Compress
    """`edit` is the planned edit, with the row numbers of the whole session."""
    replaced: int
    intact: int
    """`intact` counts the tokens before the edit's first row, and `replaced` counts the tokens of its rows."""
    summary: int


_Answer = tuple[Sequence[int], str, int]
"""An `_Answer` holds the rows to cut from an excerpt, the text that replaces them, and the summary's tokens (0 for a
snip).
"""
_remembered: WeakKeyDictionary[Timeline, dict[Hashable, StagePlan | None]] = WeakKeyDictionary()


class Planner:
    def __init__(
        self, timeline: Timeline, context: IncrementalContext, policy: Policy, window: int, summary: int
    ) -> None:
        self._context, self._policy, self._window, self._summary = context, policy, window, summary
        self._known = _remembered.setdefault(timeline, {})
        if window and policy.snip.on:
            timeline.read_for_snips(policy.snip.rules)

    def snip(self, size: int) -> StagePlan | None:
        def ask(context: Context) -> _Answer:
            rows = plans.snipped_rows(context, self._window, self._policy.snip)
            return rows, snip_of(rows).note, 0

        return self._plan(ask, size, self._policy.snip, self._window, size)

    def collapse(self, size: int) -> StagePlan | None:
        def ask(context: Context) -> _Answer:
            chosen = plans.range_to_collapse(context, self._window, self._policy.collapse)
            summary = plans.collapsed_size(context, chosen, self._summary)
            return chosen.rows, stand_in(summary), summary

        return self._plan(ask, size, self._policy.collapse, self._window, size, self._summary)

    def compress(self, size: int) -> StagePlan | None:
        def ask(context: Context) -> _Answer:
            return plans.range_to_compress(context, self._policy.compress).rows, stand_in(self._summary), self._summary

        # The cache key omits the threshold, because the rows that a compression keeps do not depend on it.
        return self._plan(
            ask, size, structs.replace(self._policy.compress, at=1.0, reserve=0, limit=None), self._summary
        )

    def _plan(self, ask: Callable[[Context], _Answer], size: int, *settings: Hashable) -> StagePlan | None:
        numbers = self._context.numbers()
        key = (self._context.fingerprint(numbers), *settings)
        try:
            return self._known[key]
        except KeyError:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
        context = self._context.excerpt(numbers, size)
        plan = self._known[key] = _in_session(context, numbers, *ask(context))
        return plan


def _in_session(context: Context, numbers: Ints, rows: Sequence[int], text: str, summary: int) -> StagePlan | None:
    if not rows:
        return None
    taken = np.array(rows)
    renumbered = tuple(numbers[taken].tolist())
    edit = Compress(renumbered, text) if summary else Snip(renumbered, text, Intent.SPACE)
    before = context.tokens[context.places < context.places[rows[0]]]
    return StagePlan(edit, int(context.tokens[taken].sum()), context.overhead + int(before.sum()), summary)
