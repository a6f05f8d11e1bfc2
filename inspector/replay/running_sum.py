"""This module computes the running sum on which some agents compress.

The sum adds up the input and output tokens of every call since the last compression.
"""

from typing import NamedTuple

import numpy as np

from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.model.edits import Pin
from inspector.model.message import WRITTEN_BY_MODEL
from inspector.model.session import Action, Author
from inspector.replay.policy import Compressing
from inspector.tokens.timing import Ints


class RunningSum(NamedTuple):
    """A `RunningSum` holds, for each call and for the next one, the tokens used since the last compression."""

    reached: Ints
    """`reached` is the sum that is compared with the threshold before the call."""
    carried: Ints
    """`carried` is the sum that the call adds to. It equals `reached`, unless the sum has just started again."""

    @property
    def now(self) -> int:
        return int(self.carried[-1])


class SumPerCall:
    """`SumPerCall` tells how much each call adds to the running sum, even if a replay changes the call's input."""

    def __init__(self, ledger: Ledger) -> None:
        session, timing = ledger.session, ledger.counts.timing
        self._inputs: list[int] = ledger.totals.tolist()
        by_model = np.isin(timing.kinds, WRITTEN_BY_MODEL)
        replies = np.bincount(timing.first_call[by_model], ledger.counts.sizes[by_model], ledger.next_call + 1)[1:]
        self._besides = [call.output or int(replies[number]) for number, call in enumerate(session.calls)]
        self._requests = [1] * ledger.next_call
        # A request that left no reply, such as a round of tool calls that is not stored, sent the same history.
        rows = [call.row for call in session.calls]
        for call in session.discarded_calls if rows else ():
            number = min(int(np.searchsorted(rows, call.row)), len(rows) - 1)
            self._besides[number] += (call.input or 0) - self._inputs[number] + call.output
            self._requests[number] += 1

    def of(self, call: int, size: int | None = None) -> int:
        """Return the tokens that a call adds to the sum if its input has this size, by default the recorded size."""
        size = self._inputs[call] if size is None else size
        return max(size, size * self._requests[call] + self._besides[call])


def recorded_sum(ledger: Ledger, stage: Compressing) -> RunningSum:
    """Return the running sum of the session as it really ran.

    The sum starts again at each of the agent's compressions, and wherever edits were saved.
    """
    session, spending = ledger.session, SumPerCall(ledger)
    restarts = {cut.call for cut in session.cuts if cut.action is Action.COMPRESS or cut.author is not Author.AGENT}
    if session.saved and not session.saved.complete:
        restarts.add(session.saved.call)
    reached, carried = np.zeros((2, ledger.next_call + 1), dtype=np.int64)
    for call in range(ledger.next_call + 1):
        if call:
            reached[call] = carried[call - 1] + spending.of(call - 1)
        carried[call] = stage.sum_restarts_at if call in restarts else reached[call]
    return RunningSum(reached, carried)


def present_sum(context: Context, stage: Compressing) -> RunningSum:
    """Return the recorded running sum, started again at the next call if the context has edits to save."""
    found = recorded_sum(context.ledger, stage)
    if not all(isinstance(edit, Pin) for edit in context.edits):
        found.carried[-1] = stage.sum_restarts_at
    return found
