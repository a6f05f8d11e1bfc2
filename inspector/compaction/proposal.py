"""What every planner returns, and so what the preview bar and the command line both show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inspector.context.derive import after
from inspector.context.view import Context
from inspector.model.edits import CUTTING, Compress, Edit, Mask, ReplaceImage
from inspector.model.masking import REDACTED
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.timing import Flags


@dataclass(frozen=True, eq=False)
class Proposal:
    before: Context
    edits: tuple[Edit, ...]
    """Applied, and undone, as one step. Empty when there is nothing to do."""
    outcome: str
    """For scripts: `snipped`, `cleared`, `compressed`, `fitted`, or a code for why nothing can be done."""
    title: str
    """For people: "Snip 12 messages", or a sentence on why nothing can be done."""
    notes: tuple[str, ...] = ()
    """Sentences worth reading before it is applied."""
    cautions: tuple[str, ...] = ()
    """Noun phrases for what it removes that the agent may miss."""
    added: tuple[int, ...] = ()
    """The rows that it takes although they were not selected."""

    @classmethod
    def nothing(cls, context: Context, outcome: str, reason: str) -> "Proposal":
        return cls(context, (), outcome, reason)

    def on(self, context: Context) -> "Proposal":
        """The same edits on the same session, counted afresh."""
        return self if context is self.before else replace(self, before=context)

    @cached_property
    def after(self) -> Context:
        return after(self.before, *self.edits) if self.edits else self.before

    @property
    def freed(self) -> int:
        """Net of markers, stubs and summaries."""
        return self.before.total - self.after.total

    @cached_property
    def rows(self) -> tuple[int, ...]:
        """The rows that it removes or clears, in reading order."""
        taken = np.zeros(len(self.after.places), dtype=np.bool_)
        for edit in self.edits:
            if isinstance(edit, CUTTING):
                taken[list(edit.rows)] = True
        return tuple(self.after.order[taken[self.after.order]].tolist())

    @cached_property
    def returned(self) -> tuple[int, ...]:
        """The rows that it sends again, or in full again, in reading order."""
        order, after = self.before.order, self.after
        return tuple(order[(after.states[order] < self.before.states[order]) & after.is_sent[order]].tolist())

    @cached_property
    def touched(self) -> Flags:
        """For each row as it is now, whether it would be sent differently."""
        count = len(self.before.states)
        differs: Flags = (self.before.states != self.after.states[:count]) | (
            self.before.tokens != self.after.tokens[:count]
        )
        for edit in self.edits:
            if isinstance(edit, ReplaceImage | Mask):
                differs[[row for row in edit.rows if row < count]] = True
        return differs

    @cached_property
    def remarks(self) -> tuple[str, ...]:
        """The notes, and the side effects that follow from the agent's rules."""
        is_masked = any(isinstance(edit, Compress) and REDACTED in edit.summary for edit in self.edits)
        notes = (*self.notes, f"Secrets in the summary are masked as {REDACTED}.") if is_masked else self.notes
        lost = self.after.dropped[self.before.is_sent[self.after.dropped]]
        if not len(lost):
            is_in_vain = self.rows and self.freed <= 0 and self.outcome not in ("mended", "restored", "redacted")
            return (*notes, "It frees nothing.") if is_in_vain else notes
        tokens = int(self.before.tokens[lost].sum())
        size = f" ({format_estimate(tokens)})" if tokens else ""
        thinking = f"Also drops {plural(len(lost), 'later thinking block')}{size}, which it makes invalid."
        return (*notes, thinking)
