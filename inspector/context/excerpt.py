"""A ledger of only some rows, so that a planner's cost follows the context's size and not the session's."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inspector.context.ledger import Ledger
from inspector.tokens.tally import Tally
from inspector.tokens.timing import NEVER, Flags, Ints, Timing


@dataclass(frozen=True, eq=False)
class Excerpt(Ledger):
    """Some rows of `whole`, as a session of their own before its first call. Everything is renumbered from 0."""

    whole: Ledger
    rows: Ints
    """The number that each row has in `whole`."""
    size: int
    gap: int

    @classmethod
    def of(cls, whole: Ledger, rows: Ints, call: int, size: int, gap: int) -> "Excerpt":
        """These rows as they are at `call`, where the context has `size` tokens, `gap` of them unexplained."""
        counts, old = whole.counts, whole.counts.tally
        session = replace(whole.session, messages=tuple(whole.message_array[rows].tolist()), calls=(), cuts=())
        tally = Tally(session, old.text[rows], old.images[rows], old.exact[rows], old.documents[rows])
        lapses, first = np.where(counts.timing.lapses[rows] <= call, 0, NEVER), np.zeros(len(rows), dtype=np.int64)
        timing = Timing(counts.timing.kinds[rows], counts.timing.abandoned[rows], first, lapses, lapses, ())
        return cls(
            session, replace(counts, tally=tally, timing=timing, sizes=counts.sizes[rows]), whole, rows, size, gap
        )

    @cached_property
    def totals(self) -> Ints:
        return np.array([self.size])

    @cached_property
    def unexplained(self) -> Ints:
        return np.array([self.gap])

    @cached_property
    def units(self) -> Ints:
        units = self.whole.units[self.rows]
        first = np.empty(len(self.whole.units), dtype=np.int64)
        first[units[::-1]] = np.arange(len(units))[::-1]
        return first[units]

    @cached_property
    def standing(self) -> Flags:
        return self.whole.standing[self.rows]
