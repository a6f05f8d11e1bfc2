"""This module cuts a session off just before one of its calls, so that a planner cannot see what came later."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inspector.context.excerpt import Excerpt
from inspector.context.ledger import Ledger
from inspector.context.unexplained import Unexplained
from inspector.model.edits import AutomaticEdit
from inspector.tokens.tally import Tally
from inspector.tokens.timing import Flags, Ints, Timing


@dataclass(frozen=True, eq=False)
class Beginning(Excerpt):
    """A `Beginning` is the ledger of a session as it stood just before one call, with all its rows and their ages.

    Rows and calls keep their numbers. Only the dividers that edits add are numbered differently, as they follow the
    session's last row.
    """

    @classmethod
    def before(cls, whole: Ledger, call: int) -> "Beginning":
        timing, tally = whole.counts.timing, whole.counts.tally
        count = int(np.flatnonzero(timing.first_call <= call).max(initial=-1)) + 1
        made = [number for number, cut in enumerate(whole.session.cuts) if cut.call <= call]
        session = replace(
            whole.session,
            messages=whole.session.messages[:count],
            calls=whole.session.calls[:call],
            cuts=tuple(whole.session.cuts[number] for number in made),
        )
        counts = replace(
            whole.counts,
            tally=Tally(
                session, tally.text[:count], tally.images[:count], tally.exact[:count], tally.documents[:count]
            ),
            timing=Timing(
                timing.kinds[:count],
                timing.abandoned[:count],
                timing.first_call[:count],
                timing.lapses[:count],
                timing.ends[:count],
                tuple(timing.cut_rows[number] for number in made),
            ),
            sizes=whole.counts.sizes[:count],
        )
        return cls(session, counts, whole, np.arange(count), int(whole.totals[call]), int(whole.unexplained[call]))

    @cached_property
    def totals(self) -> Ints:
        return self.whole.totals[: self.next_call + 1]

    @cached_property
    def unexplained(self) -> Ints:
        return self.whole.unexplained[: self.next_call + 1]

    @cached_property
    def reported(self) -> Flags:
        return self.whole.reported[: self.next_call + 1]

    def unexplained_at(self, call: int, restored: Collection[int] = ()) -> Unexplained:
        return self.whole.unexplained_at(call, restored)

    def rows_measured(self, call: int) -> int:
        return self.whole.rows_measured(call)

    def from_whole(self, edit: AutomaticEdit) -> AutomaticEdit:
        """Return an edit of the whole session with the row numbers that it has in this beginning."""
        return _with_dividers_moved(edit, len(self.whole.session.messages), len(self.rows))

    def to_whole(self, edit: AutomaticEdit) -> AutomaticEdit:
        """Return an edit of this beginning with the row numbers that it has in the whole session."""
        return _with_dividers_moved(edit, len(self.rows), len(self.whole.session.messages))


def _with_dividers_moved(edit: AutomaticEdit, old_first: int, new_first: int) -> AutomaticEdit:
    if max(edit.rows) < old_first:
        return edit
    return replace(edit, rows=tuple(row if row < old_first else row - old_first + new_first for row in edit.rows))
