"""Which rows of a session the list shows: its folds and filters, as one value."""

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
    folded: frozenset[int] = frozenset()
    """The rows of the dividers whose messages are hidden."""
    abandoned: bool = False
    """Whether abandoned branches are shown."""
    filters: Mapping[str, Flags] = field(default_factory=dict)
    """Each feature's flags for the rows that may show. Rows beyond the end of its flags are shown."""
    by_turn: bool = True
    """Whether the list is an outline of turns, or flat."""
    open_turns: frozenset[int] = frozenset()
    """The first rows of the turns that are unfolded, and of the later sections that are not folded as their turn is.

    So a turn that an edit splits in two stays as it was on both sides of the card.
    """
    open_steps: frozenset[int] = frozenset()
    """The first rows of the steps that are unfolded."""

    @classmethod
    def at_first(cls, context: Context) -> "Visibility":
        """Folded, except that where the turns are few, long ones show their steps and a lone one its rows."""
        turns, sections = len(turns_of(context.ledger)), Sections(context)
        unfolded = sections.have_steps() & (turns <= _FEW_TURNS)
        return cls().with_unfolded(sections, unfolded | (turns == 1 and not unfolded.any()))

    def unfolded(self, sections: Sections) -> Flags:
        """For each section, whether it is unfolded."""
        listed = np.isin(sections.starts, list(self.open_turns))
        unfolded: Flags = listed ^ (sections.continues & listed[sections.openers])
        return unfolded

    def with_unfolded(self, sections: Sections, unfolded: Flags) -> "Visibility":
        listed = unfolded ^ (sections.continues & unfolded[sections.openers])
        return replace(self, open_turns=frozenset(sections.starts[listed].tolist()))

    def rows(self, context: Context) -> Ints:
        """The rows that are shown, in the list's order."""
        shown: Flags = (context.states != State.ABANDONED) | self.abandoned
        for divider in self.folded & context.dividers.keys():
            shown[np.array(context.cuts[context.dividers[divider]].rows, dtype=np.int64)] = False
        for row, before in context.ledger.heard_once.items():
            shown[row] = shown[before]
        for flags in self.filters.values():
            shown[: len(flags)] &= flags[: len(shown)]
        return context.order[shown[context.order]]

    def shows_same_rows_as(self, other: "Visibility") -> bool:
        """Return whether `rows` gives the same for both, so that they differ at most in which turns are unfolded."""
        return (self.folded, self.abandoned) == (other.folded, other.abandoned) and self.filters is other.filters

    def revealing(self, context: Context, row: int) -> "Visibility":
        """The same, with whatever fold hides this row opened. Filters stay."""
        row = context.ledger.heard_once.get(row, row)
        cut = context.cut_of(row)
        folded = self.folded if cut is None else self.folded - {context.cuts[cut].divider}
        return replace(self, folded=folded, abandoned=self.abandoned or context.state(row) is State.ABANDONED)

    def renumbered(self, new_row: Callable[[int], int | None]) -> "Visibility":
        """The same folds in a new reading of the file. Each filter's owner works its own out again."""
        folded, turns, steps = (
            frozenset(row for row in map(new_row, rows) if row is not None)
            for rows in (self.folded, self.open_turns, self.open_steps)
        )
        return replace(self, folded=folded, open_turns=turns, open_steps=steps)
