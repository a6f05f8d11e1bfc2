"""Thinking can leave the context with no record, as after a login. Only the fall in the reported input shows it."""

import numpy as np

from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.tokens.steps import GrowthSteps
from inspector.tokens.timing import Flags, Ints, Timing, timing_of

# A smaller fall in the reported input cannot be told from the error of the counts.
_SMALLEST_FALL = 1000
_TOLERANCE = 0.15


def with_silent_lapses(session: Session, timing: Timing, steps: GrowthSteps, sizes: Ints, estimated: Flags) -> Timing:
    """Return the timing, updated for thinking that left the context with no record, as it can after a login.

    The only sign is that the reported input fell by the size of all the thinking, and stayed down.
    """
    missing = steps.sums(sizes.astype(np.float64)) - steps.growth
    # A fall that is smaller than the estimated rows of its step may be no more than their error.
    is_clear = missing >= steps.sums((sizes * estimated).astype(np.float64))
    judged = is_clear & ~np.isin(steps.calls, [cut.call for cut in session.cuts])
    thinking = timing.kinds == Kind.THINKING
    for step in np.flatnonzero(judged & (missing >= _SMALLEST_FALL)).tolist():
        call, before = int(steps.calls[step]), int(steps.calls[step - 1]) if step else 0
        fall = missing[step] - sizes[timing.counted_at(before) & ~timing.counted_at(call)].sum()
        came_back = (missing[step + 1 : step + 2] <= -fall / 2).any()
        live = thinking & timing.counted_at(call)
        # The newest reply's thinking may have stayed, or have gone with the rest.
        rows = min((live, live & (timing.first_call < call)), key=lambda rows: abs(sizes[rows].sum() - fall))
        if fall >= _SMALLEST_FALL and abs(sizes[rows].sum() - fall) <= _TOLERANCE * fall and not came_back:
            timing = timing_of(session, np.where(rows, call, timing.lapses))
    return timing
