"""How the previewed edit shows in the list."""

from enum import Enum, auto

import numpy as np

from inspector.operations.results import Proposal
from inspector.ui.session.outline import Outline


class Tint(Enum):
    NONE = auto()
    CHOSEN = auto()
    ADDED = auto()
    """The edit takes something here that was not chosen."""


class Preview:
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
        """A few words on a row that the edit takes although it was not chosen."""
        if self._proposal is None or row >= len(self._added) or not self._added[row]:
            return ""
        if row not in self._proposal.added:
            return "invalid after the edit"
        partner = self._outline.context.ledger.partners.get(row, row)
        if self._added[partner]:
            return "goes with the same reply"
        return "goes with its call" if partner < row else "goes with its result"
