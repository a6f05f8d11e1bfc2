"""What came of a replay."""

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
    """A stage fired, just before a call."""

    call: int
    stage: str
    edits: tuple[AutomaticEdit, ...]
    """Only a fit makes more than one edit."""
    before: int
    after: int
    intact: int
    """The tokens at the start of the context that it left as they were, and that the cache still holds."""
    summary: int = 0
    """The tokens that a model had to write for it."""

    @property
    def rows(self) -> Sequence[int]:
        """The rows that the edits removed or cleared."""
        return self.edits[0].rows if len(self.edits) == 1 else sorted(row for edit in self.edits for row in edit.rows)

    @property
    def is_compaction(self) -> bool:
        """Whether the event is a summary or a fit. Snips, clears and previews count as other edits."""
        return bool(self.summary) or self.stage == "fit"


@dataclass(frozen=True, eq=False)
class Run:
    timeline: Timeline
    policy: Policy
    assumptions: Assumptions
    window: int
    """What counts as an overflow, also when the policy's own window is 0."""
    sizes: Ints
    """The input of each call, and the context after the last."""
    rereads: Ints
    """The part of each size that the agent is assumed to have read again."""
    events: tuple[Event, ...]
    reached_a_line: bool
    """A stage reached its line. It may still have made no event, if its cut would not have paid."""
    running_sum: RunningSum | None = None
    """This is what the trigger read, for a policy that compresses on a running sum."""

    @property
    def series(self) -> Ints:
        return self.sizes[:-1]

    def context_at(self, call: int) -> Context:
        """What the model would have had. Tokens that it is assumed to have read again count as unexplained."""
        made = [(event, edit) for event in self.events if event.call <= call for edit in event.edits]
        edits, moments = [edit for _, edit in made], [event.call for event, _ in made]
        ledger = self.timeline.ledger
        context = derive(ledger, edits, call, Author.REPLAY, made_at=moments)
        cuts = dict(context.cuts)
        for number, (event, _) in enumerate(made, len(ledger.session.cuts)):
            if len(event.edits) == 1:
                cuts[number] = replace(cuts[number], tokens_before=event.before, tokens_after=event.after)
        return replace(context, cuts=cuts, unexplained=context.unexplained + int(self.rereads[call]))
