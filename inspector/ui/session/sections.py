"""This module splits turns at the cards that fall inside them, so that the list stays in the order of time."""

import numpy as np

from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.tokens.timing import Flags, Ints


class Sections:
    """`Sections` divides a session's rows into the sections that get a heading in the list.

    A section is a whole turn or, if the turn has cards inside it, its rows before, between or after those cards.
    """

    def __init__(self, context: Context) -> None:
        turns, self._end = turns_of(context.ledger), len(context.session.messages)
        dividers = np.array(list(context.dividers), dtype=np.int64)
        cuts = (context.cuts[number] for number in context.dividers.values())
        firsts = np.array([cut.rows[0] if cut.rows else cut.divider for cut in cuts], dtype=np.int64)
        places = context.places[dividers]
        turn_starts = turns.starts[np.searchsorted(turns.starts, places, side="right") - 1]
        is_card = (context.kinds[dividers] == Kind.SUMMARY) | (context.places[firsts] <= turn_starts)
        self.cards: Ints = dividers[is_card]
        """`cards` lists the dividers that stay visible between folded sections.

        They are the summaries, and the markers of snips that took a request.
        """
        after_cards = places[is_card & (places > turn_starts)].astype(np.int64) + 1
        self.starts: Ints = np.union1d(turns.starts, after_cards[after_cards < self._end])
        """`starts` holds the first row of each section."""
        opens_turn = np.isin(self.starts, turns.starts)
        self.continues: Flags = ~opens_turn
        """`continues` flags each section that is not the first of its turn."""
        self.openers: Ints = np.flatnonzero(opens_turn)[np.cumsum(opens_turn) - 1]
        """`openers` holds, for each section, the number of the first section of its turn."""
        self._turns = turns

    def number_at(self, row: int) -> int:
        return int(self.starts.searchsorted(row, side="right")) - 1

    def rows_at(self, row: int) -> range:
        """Return the rows of the section that holds one of the session's rows."""
        number = self.number_at(row)
        end = int(self.starts[number + 1]) if number + 1 < len(self.starts) else self._end
        return range(int(self.starts[number]), end)

    def have_steps(self) -> Flags:
        """Return a flag for each section that says whether it is long enough to be divided into steps."""
        inner = np.setdiff1d(self._turns.steps, self.starts, assume_unique=True)
        found = np.zeros(len(self.starts), dtype=np.bool_)
        found[np.searchsorted(self.starts, inner, side="right") - 1] = True
        return found
