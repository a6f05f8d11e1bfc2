"""This module detects thrashing, in which an agent compacts again and again because its threshold is too low."""

from itertools import pairwise

from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.run import Run

_ROOM = 1.5
"""A safe threshold is at least `_ROOM` times the size that a compaction leaves."""
_FEWEST_CALLS_BETWEEN = 8


def lowest_safe_threshold(overhead: int, policy: Policy, assumptions: Assumptions) -> int:
    """Return the lowest threshold at which compressing does not thrash, given the size of the system prompt."""
    # An agent puts back the files that it would otherwise read again, so it needs at least the larger of the two.
    comes_back = max(assumptions.put_back_under(policy), assumptions.reread)
    return round(_ROOM * (overhead + policy.compress.keep_tokens + assumptions.summary + comes_back))


def thrashes(run: Run) -> bool:
    """Return whether the replay's compactions typically came within a few calls of each other."""
    calls = [event.call for event in run.events if event.is_compaction]
    pauses = sorted(later - earlier for earlier, later in pairwise(calls))
    return len(pauses) > 1 and pauses[len(pauses) // 2] < _FEWEST_CALLS_BETWEEN


def lowest_tried(window: int) -> float:
    """Return the lowest threshold that is worth replaying in a window of this size."""
    return min(0.2 * window, 50_000)
