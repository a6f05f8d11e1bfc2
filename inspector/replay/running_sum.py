"""Some agents compress on a running sum: the input and output of every call since the last compression."""

from typing import NamedTuple

import numpy as np

from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.model.edits import Pin
from inspector.model.message import Kind
from inspector.model.session import Action, Author
from inspector.replay.policy import Compressing
from inspector.tokens.timing import Ints

_BY_MODEL = (Kind.ASSISTANT, Kind.THINKING, Kind.TOOL_CALL)


class RunningSum(NamedTuple):
    """Both arrays have an entry for each call and for the next one."""

    reached: Ints
    """This is the sum that the trigger reads before the call."""
    carried: Ints
    """This is the sum that the call adds to. It is the same, unless the sum has just started again."""

    @property
    def now(self) -> int:
        return int(self.carried[-1])


class SumPerCall:
    """It tells how much each recorded call adds to the sum, also when a replay gives the call another input."""

    def __init__(self, ledger: Ledger) -> None:
        session, timing = ledger.session, ledger.counts.timing
        self._inputs: list[int] = ledger.totals.tolist()
        by_model = np.isin(timing.kinds, _BY_MODEL)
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
        """Give the tokens that a call adds if its input has this size, or else as it was recorded."""
        size = self._inputs[call] if size is None else size
        return max(size, size * self._requests[call] + self._besides[call])


def recorded_sum(ledger: Ledger, stage: Compressing) -> RunningSum:
    """Add up the session as it ran. The sum starts again at the agent's compressions, and where edits were saved."""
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
    """Give the recorded sum, started again at the next call if there are edits to save."""
    found = recorded_sum(context.ledger, stage)
    if not all(isinstance(edit, Pin) for edit in context.edits):
        found.carried[-1] = stage.sum_restarts_at
    return found
