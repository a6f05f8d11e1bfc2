"""This module holds the folds and filters that decide which of a session's rows the list shows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import State
from inspector.tokens.timing import Flags, Ints
from inspector.ui.session.sections import Sections

_FEW_TURNS = 6


@dataclass(frozen=True, eq=False)
class Visibility:
    """A `Visibility` is an immutable value with all the folds and filters of the list."""

    folded: frozenset[int] = frozenset()
    """`folded` holds the rows of the dividers whose replaced messages are hidden."""
    abandoned: bool = False
    """`abandoned` is True if the rows on abandoned branches are shown."""
    filters: Mapping[str, Flags] = field(default_factory=dict)
    """`filters` maps a feature's key to flags for the rows that may show. Rows beyond the flags are shown."""
    by_turn: bool = True
    """`by_turn` is True if the list is an outline of turns, and False if it is a flat list of rows."""
    open_turns: frozenset[int] = frozenset()
    """`open_turns` holds the first row of each unfolded turn.

    A later section of a turn is folded like that turn, unless its own first row is listed here too. A turn that an edit
    splits in two therefore stays as it was on both sides of the card.
    """
    open_steps: frozenset[int] = frozenset()
    """`open_steps` holds the first row of each unfolded step."""

    @classmethod
    def at_first(cls, context: Context) -> "Visibility":
        """Return the folds with which a session opens.

        All turns are folded, except in a session with few turns: there, long turns show their steps, and a lone short
        turn shows its rows.
        """
        turns, sections = len(turns_of(context.ledger)), Sections(context)
        unfolded = sections.have_steps() & (turns <= _FEW_TURNS)
        return cls().with_unfolded(sections, unfolded | (turns == 1 and not unfolded.any()))

    def unfolded(self, sections: Sections) -> Flags:
        """Return a flag for each section that says whether it is unfolded."""
        listed = np.isin(sections.starts, list(self.open_turns))
        unfolded: Flags = listed ^ (sections.continues & listed[sections.openers])
        return unfolded

    def with_unfolded(self, sections: Sections, unfolded: Flags) -> "Visibility":
        """Return a copy in which exactly the flagged sections are unfolded."""
        listed = unfolded ^ (sections.continues & unfolded[sections.openers])
        return replace(self, open_turns=frozenset(sections.starts[listed].tolist()))

    def rows(self, context: Context) -> Ints:
        """Return the rows that no filter or divider hides, in reading order. Rows in folded turns are included."""
        shown: Flags = (context.states != State.ABANDONED) | self.abandoned
        for divider in self.folded & context.dividers.keys():
            shown[np.array(context.cuts[context.dividers[divider]].rows, dtype=np.int64)] = False
        for flags in self.filters.values():
            shown[: len(flags)] &= flags[: len(shown)]
        return context.order[shown[context.order]]

    def shows_same_rows_as(self, other: "Visibility") -> bool:
        """Return whether `rows` gives the same for both, so that they differ at most in which turns are unfolded."""
        return (self.folded, self.abandoned) == (other.folded, other.abandoned) and self.filters is other.filters

    def revealing(self, context: Context, row: int) -> "Visibility":
        """Return a copy in which a row is not hidden by its divider or as an abandoned branch. Filters stay."""
        cut = context.cut_of(row)
        folded = self.folded if cut is None else self.folded - {context.cuts[cut].divider}
        return replace(self, folded=folded, abandoned=self.abandoned or context.state(row) is State.ABANDONED)

    def renumbered(self, new_row: Callable[[int], int | None]) -> "Visibility":
        """Return a copy with the folds renumbered for a new reading of the file.

        The filters are left as they are, because each filter's owner works its own out again.
        """
        folded, turns, steps = (
            frozenset(row for row in map(new_row, rows) if row is not None)
            for rows in (self.folded, self.open_turns, self.open_steps)
        )
        return replace(self, folded=folded, open_turns=turns, open_steps=steps)
