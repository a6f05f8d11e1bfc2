"""An `Excerpt` holds only some rows, so that a planner's work grows with the context and not with the session."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inspector.context.ledger import Ledger
from inspector.model.session import Session
from inspector.tokens.counts import Counts
from inspector.tokens.tally import Tally
from inspector.tokens.timing import NEVER, Flags, Ints, Timing


@dataclass(frozen=True, eq=False)
class Excerpt(Ledger):
    """An `Excerpt` is a ledger of some rows of `whole`, renumbered from 0, as a session that has made no call yet."""

    whole: Ledger
    rows: Ints
    """This array gives the number that each row of the excerpt has in `whole`."""
    size: int
    gap: int

    @classmethod
    def of(cls, whole: Ledger, rows: Ints, call: int, size: int, gap: int) -> "Excerpt":
        """Return an excerpt of these rows at `call`, where the context has `size` tokens, `gap` of them unexplained."""
        session = replace(whole.session, messages=tuple(whole.message_array[rows].tolist()), calls=(), cuts=())
        return cls(session, _Renumbered(whole.counts, session, rows, call), whole, rows, size, gap)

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

    @cached_property
    def by_user(self) -> Flags:
        return self.whole.by_user[self.rows]


class _Renumbered(Counts):
    """`_Renumbered` is the `Counts` of an excerpt. Its arrays are built lazily, as a replay seldom needs them."""

    def __init__(self, whole: Counts, session: Session, rows: Ints, call: int) -> None:
        self._whole, self._session, self._rows, self._call = whole, session, rows, call
        vars(self).update({name: vars(whole)[name] for name in ("calibration", "overhead", "measured", "measure")})

    @cached_property
    def sizes(self) -> Ints:
        return self._whole.sizes[self._rows]

    @cached_property
    def estimated(self) -> Flags:
        return self._whole.estimated[self._rows]

    @cached_property
    def tally(self) -> Tally:
        whole, rows = self._whole.tally, self._rows
        return Tally(self._session, whole.text[rows], whole.images[rows], whole.exact[rows], whole.documents[rows])

    @cached_property
    def timing(self) -> Timing:
        whole, rows = self._whole.timing, self._rows
        lapses = np.where(whole.lapses[rows] <= self._call, 0, NEVER)
        return Timing(whole.kinds[rows], whole.abandoned[rows], np.zeros_like(rows), lapses, lapses, ())
