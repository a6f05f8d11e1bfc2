"""This module defines `Proposal`, which every planner returns, and which the preview bar and the commands show."""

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
    """A `Proposal` is a set of edits that has not been applied yet, with the words that describe it to the user."""

    before: Context
    edits: tuple[Edit, ...]
    """`edits` are applied, and undone, as one step. There are none when there is nothing to do."""
    outcome: str
    """`outcome` is a code for scripts, such as `snipped`, `cleared` or `fitted`, or one for why nothing can be done."""
    title: str
    """`title` is the text for people, such as "Snip 12 messages", or a sentence on why nothing can be done."""
    notes: tuple[str, ...] = ()
    """`notes` holds sentences that the user should read before applying the proposal."""
    cautions: tuple[str, ...] = ()
    """`cautions` holds a noun phrase for each removed thing that the agent may miss."""
    added: tuple[int, ...] = ()
    """`added` lists the rows that the proposal includes although the user did not select them."""

    @classmethod
    def nothing(cls, context: Context, outcome: str, reason: str) -> "Proposal":
        """Return a proposal with no edits, whose title says why nothing can be done."""
        return cls(context, (), outcome, reason)

    def on(self, context: Context) -> "Proposal":
        """Return the same edits as a proposal on another context of the same session, such as a recounted one."""
        return self if context is self.before else replace(self, before=context)

    @cached_property
    def after(self) -> Context:
        return after(self.before, *self.edits) if self.edits else self.before

    @property
    def freed(self) -> int:
        """Return the tokens that the edits free, less those of the markers, stubs and summaries that they add."""
        return self.before.total - self.after.total

    @cached_property
    def rows(self) -> tuple[int, ...]:
        """Return the rows that the proposal removes or clears, in reading order."""
        taken = np.zeros(len(self.after.places), dtype=np.bool_)
        for edit in self.edits:
            if isinstance(edit, CUTTING):
                taken[list(edit.rows)] = True
        return tuple(self.after.order[taken[self.after.order]].tolist())

    @cached_property
    def returned(self) -> tuple[int, ...]:
        """Return the rows that the proposal brings back or restores in full, in reading order."""
        order, after = self.before.order, self.after
        return tuple(order[(after.states[order] < self.before.states[order]) & after.is_sent[order]].tolist())

    @cached_property
    def touched(self) -> Flags:
        """Return a flag for each present row, which is set if the proposal changes how that row is sent."""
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
        """Return the notes, followed by sentences on side effects such as masked secrets or invalidated thinking."""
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
