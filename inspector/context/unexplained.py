"""The tokens that calls held beyond their rows and the system prompt, and what edits do to them.

They stand for text that the file lacks, or when negative for text that it has and that was not sent. A summary takes
those that appeared during the calls which it covers. A snip or a clear takes none.
"""

from typing import NamedTuple

import numpy as np

from inspector.model.message import Kind
from inspector.tokens.timing import Ints, Timing


class Unexplained(NamedTuple):
    by_call: Ints
    """At every call and the next, had no summary taken any."""
    unsummarised: Ints
    """How many appeared at each call; 0 once a summary has covered it."""
    gone: int = 0

    @classmethod
    def of(cls, by_call: Ints) -> "Unexplained":
        return cls(by_call, np.diff(by_call, prepend=0))

    def at(self, call: int) -> int:
        return int(self.by_call[call]) - self.gone if call >= 0 else 0

    def summarised(self, first: int, last: int, call: int) -> "Unexplained":
        """After a summary of the calls `first` to `last`, made when the context was that of `call`."""
        covered = slice(first, min(last, call) + 1)
        # Some of what appeared then may have left since, so it takes no more than is there.
        low, high = sorted((0, self.at(call)))
        return self._without(covered, min(max(int(self.unsummarised[covered].sum()), low), high))

    def emptied(self, call: int) -> "Unexplained":
        """After the context of `call` was rebuilt from nothing."""
        return self._without(slice(0, call + 1), self.at(call))

    def rewound(self, to: int, tokens: int, call: int) -> "Unexplained":
        """After the context of `call` went back to that of the call `to`, which had `tokens`."""
        return self._without(slice(to + 1, None), self.at(call) - tokens)

    def _without(self, calls: slice, tokens: int) -> "Unexplained":
        unsummarised = self.unsummarised.copy()
        unsummarised[calls] = 0
        return Unexplained(self.by_call, unsummarised, self.gone + tokens)


def bounded(unexplained: int, rows: int, rows_measured: int) -> int:
    """A negative figure means that the rows are overestimated, so it cannot outweigh what edits leave of them."""
    return max(unexplained, min(unexplained + rows_measured - rows, -(rows // 2))) if unexplained < 0 else unexplained


def calls_covered(timing: Timing, rows: Ints) -> tuple[int, int]:
    """The first and last call at which these rows entered the context. Dividers that edits added do not count."""
    recorded = rows[rows < len(timing.first_call)]
    calls = timing.first_call[recorded]
    if not len(calls) or (timing.kinds.item(recorded[-1]) == Kind.SUMMARY and calls.min() == calls.max()):
        return 0, -1  # Rewording a summary takes nothing that came along with it.
    return int(calls.min()), int(calls.max())
