"""Which rows of a session the list shows: its folds and filters, as one value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from inspector.context.view import Context
from inspector.model.message import State
from inspector.tokens.timing import Flags, Ints


@dataclass(frozen=True, eq=False)
class Visibility:
    folded: frozenset[int] = frozenset()
    """The rows of the dividers whose messages are hidden."""
    abandoned: bool = False
    """Whether abandoned branches are shown."""
    filters: Mapping[str, Flags] = field(default_factory=dict)
    """Each feature's flags for the rows that may show. Rows beyond the end of its flags are shown."""

    def rows(self, context: Context) -> Ints:
        """The rows that are shown, in the list's order."""
        shown: Flags = (context.states != State.ABANDONED) | self.abandoned
        for flags in self.filters.values():
            shown[: len(flags)] &= flags[: len(shown)]
        for divider in self.folded & context.dividers.keys():
            shown[np.array(context.cuts[context.dividers[divider]].rows, dtype=np.int64)] = False
        return context.order[shown[context.order]]

    def revealing(self, context: Context, row: int) -> "Visibility":
        """The same, with whatever fold hides this row opened. Filters stay."""
        cut = context.cut_of(row)
        folded = self.folded if cut is None else self.folded - {context.cuts[cut].divider}
        return replace(self, folded=folded, abandoned=self.abandoned or context.state(row) is State.ABANDONED)

    def renumbered(self, new_row: Callable[[int], int | None]) -> "Visibility":
        """The same folds in a new reading of the file. Each filter's owner works its own out again."""
        return replace(self, folded=frozenset(row for row in map(new_row, self.folded) if row is not None))
