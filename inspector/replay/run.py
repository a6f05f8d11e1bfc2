"""This module defines the outcome of a replay: a `Run`, with an `Event` for each time that a stage made edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.model.edits import AutomaticEdit
from inspector.model.session import Author
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.running_sum import RunningSum
from inspector.replay.timeline import Timeline
from inspector.tokens.timing import Ints


class Event(NamedTuple):
    """An `Event` records that a stage fired just before a call, with its edits and the size before and after them."""

    call: int
    stage: str
    edits: tuple[AutomaticEdit, ...]
    """`edits` holds the edits that the stage made. Only a fit makes more than one."""
    before: int
    after: int
    intact: int
    """`intact` counts the tokens before the first edited row, which the prompt cache still holds."""
    summary: int = 0
    """`summary` counts the tokens of the summary that a model had to write, if there was one."""

    @property
    def rows(self) -> Sequence[int]:
        """Return the rows that the edits removed or cleared."""
        return self.edits[0].rows if len(self.edits) == 1 else sorted(row for edit in self.edits for row in edit.rows)

    @property
    def is_compaction(self) -> bool:
        """Return whether the event is a summary or a fit. Snips, clears and previews count as other edits."""
        return bool(self.summary) or self.stage == "fit"


@dataclass(frozen=True, eq=False)
class Run:
    """A `Run` is one finished replay of a session under a policy: the size of each call, and the edits made."""

    timeline: Timeline
    policy: Policy
    assumptions: Assumptions
    window: int
    """`window` is the size above which a call overflows. It is the session's own if the policy's window is 0."""
    sizes: Ints
    """`sizes` holds the input tokens of each call, and then the size of the context after the last call."""
    rereads: Ints
    """`rereads` holds the part of each size that the agent is assumed to have read again after a cut."""
    events: tuple[Event, ...]
    reached_a_threshold: bool
    """`reached_a_threshold` is true if any stage reached its threshold, even if it then found no cut worth making."""
    running_sum: RunningSum | None = None
    """`running_sum` holds the sum at each call, if the policy compresses on a running sum."""

    @property
    def series(self) -> Ints:
        return self.sizes[:-1]

    def context_at(self, call: int) -> Context:
        """Return the context that the model would have had at this call of the replay.

        The tokens that the agent is assumed to have read again have no rows, so they count as unexplained.
        """
        made = [(event, edit) for event in self.events if event.call <= call for edit in event.edits]
        edits, moments = [edit for _, edit in made], [event.call for event, _ in made]
        ledger = self.timeline.ledger
        context = derive(ledger, edits, call, Author.REPLAY, made_at=moments)
        cuts = dict(context.cuts)
        for number, (event, _) in enumerate(made, len(ledger.session.cuts)):
            if len(event.edits) == 1:
                cuts[number] = replace(cuts[number], tokens_before=event.before, tokens_after=event.after)
        return replace(context, cuts=cuts, unexplained=context.unexplained + int(self.rereads[call]))
