"""This module works out which lines of the list the previewed edit touches."""

from enum import Enum, auto

import numpy as np

from inspector.operations.results import Proposal
from inspector.ui.session.outline import Outline


class Tint(Enum):
    """A `Tint` says whether the previewed edit touches a line, and whether the user chose that line."""

    NONE = auto()
    CHOSEN = auto()
    ADDED = auto()
    """`ADDED` is for a line where the edit takes only rows that the user did not choose."""


class Preview:
    """A `Preview` gives each line's tint for one proposal, and the reason why an unchosen row is taken."""

    def __init__(self, outline: Outline, proposal: Proposal | None) -> None:
        self._outline, self._proposal = outline, proposal
        is_shown = proposal is not None and len(proposal.before.states) == len(outline.lines)
        self.touched = proposal.touched if proposal and is_shown else np.zeros(0, dtype=np.bool_)
        self._added = np.zeros_like(self.touched)
        if proposal and is_shown:
            self._added[np.append(proposal.after.dropped, np.array(proposal.added, dtype=np.int64))] = True
            self._added &= self.touched
        self._chosen_lines = outline.holding(self.touched & ~self._added)
        self._added_lines = outline.holding(self._added)

    def tint(self, line: int) -> Tint:
        return Tint.CHOSEN if self._chosen_lines[line] else Tint.ADDED if self._added_lines[line] else Tint.NONE

    def why_added(self, row: int) -> str:
        """Return a few words on why the edit takes a row that was not chosen, or nothing for any other row."""
        if self._proposal is None or row >= len(self._added) or not self._added[row]:
            return ""
        if row not in self._proposal.added:
            return "invalid after the edit"
        partner = self._outline.context.ledger.partners.get(row, row)
        if self._added[partner]:
            return "goes with the same reply"
        return "goes with its call" if partner < row else "goes with its result"
