"""Divide a session into steps, each of which is the growth of the context between two reported calls.

That growth is the provider's own count of the rows that were added in between.
"""

from dataclasses import dataclass

import numpy as np

from inspector.model.session import Session
from inspector.tokens.timing import NEVER, Flags, Floats, Ints, Timing


@dataclass(frozen=True, eq=False)
class GrowthSteps:
    """`GrowthSteps` holds how much the input grew between reported calls, and which rows arrived in each such step.

    Step `i` leads up to the reported call `calls[i]`. One more, open step holds the rows after the last reported call.
    """

    calls: Ints
    inputs: Ints
    growth: Ints
    clean: Flags
    """This array flags the steps in which only new rows changed the context, so that the growth is their size."""
    of_row: Ints
    counted: Flags
    """This array flags the rows that reached the model in their step."""

    def sums(self, values: Floats) -> Floats:
        """Return the sum of a per-row value over the counted rows of each step, without the final open step."""
        totals = np.bincount(self.of_row, weights=values * self.counted, minlength=len(self.calls) + 1)
        return totals[:-1].astype(np.float64)


def steps_of(session: Session, timing: Timing) -> GrowthSteps:
    reported = [(number, call) for number, call in enumerate(session.calls) if call.input]
    calls = np.array([number for number, _ in reported], dtype=np.int64)
    inputs = np.array([call.input for _, call in reported], dtype=np.int64)
    models = [call.model for _, call in reported]
    growth = np.diff(inputs, prepend=0)
    clean = np.array([*(a == b for a, b in zip([None, *models], models, strict=False)), False], dtype=np.bool_)
    lapsed = timing.lapses[(timing.lapses != NEVER) & (timing.lapses > timing.first_call)]
    clean[np.searchsorted(calls, [*lapsed, *(cut.call for cut in session.cuts)])] = False
    if session.saved and not session.saved.same_growth:
        clean[: np.searchsorted(calls, session.saved.call)] = False
    of_row = np.searchsorted(calls, timing.first_call)
    return GrowthSteps(calls, inputs, growth, clean[:-1] & (growth > 0), of_row, timing.ends > timing.first_call)
