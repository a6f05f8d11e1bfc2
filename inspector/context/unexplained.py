"""Track the unexplained tokens, which a call held beyond its rows and the system prompt, and how edits change them.

They stand for text that the file lacks or, when negative, for text that it has and that was not sent. A summary takes
those that appeared during the calls which it covers. A snip or a clear takes none.
"""

from typing import NamedTuple

from inspector.model.message import Kind
from inspector.tokens.timing import Ints, Timing


class Unexplained(NamedTuple):
    """`Unexplained` holds the tokens of each call that neither its rows nor the overhead account for."""

    by_call: Ints
    """This array holds the unexplained tokens at every call and the next, as if no summary had taken any."""
    unsummarised: Ints
    """This array holds how many unexplained tokens appeared at each call, or 0 once a summary has covered the call."""
    gone: int = 0

    @classmethod
    def of(cls, by_call: Ints) -> "Unexplained":
        changes = by_call.copy()
        changes[1:] -= by_call[:-1]  # This is five times as quick as `np.diff` on the short arrays of a replay.
        return cls(by_call, changes)

    def at(self, call: int) -> int:
        return int(self.by_call[call]) - self.gone if call >= 0 else 0

    def summarised(self, first: int, last: int, call: int) -> "Unexplained":
        """Return the unexplained tokens that remain after the calls `first` to `last` are summarised at `call`."""
        covered = slice(first, min(last, call) + 1)
        # Some tokens that appeared in those calls may have left since, so a summary takes no more than remain.
        low, high = sorted((0, self.at(call)))
        return self._without(covered, min(max(int(self.unsummarised[covered].sum()), low), high))

    def emptied(self, call: int) -> "Unexplained":
        """Return a copy without any of the unexplained tokens up to `call`, whose context was rebuilt from nothing."""
        return self._without(slice(0, call + 1), self.at(call))

    def rewound(self, to: int, tokens: int, call: int) -> "Unexplained":
        """Return the unexplained tokens after a rewind from `call` to the call `to`, which had `tokens` of them."""
        return self._without(slice(to + 1, None), self.at(call) - tokens)

    def _without(self, calls: slice, tokens: int) -> "Unexplained":
        unsummarised = self.unsummarised.copy()
        unsummarised[calls] = 0
        return Unexplained(self.by_call, unsummarised, self.gone + tokens)


def bounded(unexplained: int, rows: int, rows_measured: int) -> int:
    """Return the unexplained tokens, with a negative figure limited so that it cannot outweigh the remaining rows.

    A negative figure means that the rows are overestimated. `rows` is their tokens now, and `rows_measured` is their
    tokens when the figure was measured.
    """
    return max(unexplained, min(unexplained + rows_measured - rows, -(rows // 2))) if unexplained < 0 else unexplained


def calls_covered(timing: Timing, rows: Ints) -> tuple[int, int]:
    """Return the first and last call at which these rows entered the context, ignoring dividers that edits added."""
    recorded = rows[rows < len(timing.first_call)]
    calls = timing.first_call[recorded]
    if not len(calls) or (timing.kinds.item(recorded[-1]) == Kind.SUMMARY and calls.min() == calls.max()):
        return 0, -1  # Rewording a summary takes nothing that came along with it.
    return int(calls.min()), int(calls.max())
