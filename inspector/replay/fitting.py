"""This module runs the fit stage of a replay: it asks the real Fit planner, just as the hook inside an agent does."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol, cast
from weakref import WeakKeyDictionary

from inspector.compaction.proposal import Proposal
from inspector.context.beginning import Beginning
from inspector.context.derive import after, derive
from inspector.context.thinking import thinking_to_spare, waits_for_turn_to_end
from inspector.context.view import Context
from inspector.model.edits import AutomaticEdit, Pin
from inspector.model.errors import Progress
from inspector.replay.plans import fit_plan
from inspector.replay.policy import Fitting
from inspector.replay.run import Event
from inspector.replay.timeline import Timeline

_MOST_REMEMBERED = 400


class HookPlanner(Hashable, Protocol):
    """A `HookPlanner` proposes the edits of a fit stage, or none to step aside. Equal ones share their cached plans."""

    def plan(self, context: Context, progress: Progress) -> Proposal: ...


class FitPlanner(NamedTuple):
    """A `FitPlanner` is the usual `HookPlanner`, which makes the same plan as the `fit` command."""

    window: int
    stage: Fitting

    def plan(self, context: Context, progress: Progress) -> Proposal:
        return fit_plan(context, self.window, self.stage, progress)


class PlannedFit(NamedTuple):
    edits: tuple[AutomaticEdit, ...]
    """`edits` holds the fit's edits, with the row numbers of the whole session."""
    intact: int
    """`intact` counts the tokens before the first edited row, which the prompt cache still holds."""


_remembered: WeakKeyDictionary[Timeline, dict[Hashable, PlannedFit | None]] = WeakKeyDictionary()


def planned_fit(
    timeline: Timeline, events: Sequence[Event], call: int, planner: HookPlanner, check: Callable[[], object]
) -> PlannedFit | None:
    """Return the fit that would be made just before `call`, after the replay's `events`, or None if it steps aside.

    What the agent is assumed to have read again has no rows, so the planner does not see it. `check` is called often,
    and raises an error to stop the work.
    """
    known = _remembered.setdefault(timeline, {})
    history = tuple((event.call, edit) for event in events for edit in event.edits)
    key = (history, call, planner)
    try:
        return known[key]
    except KeyError:
        if len(known) >= _MOST_REMEMBERED:
            known.clear()
    beginning = Beginning.before(timeline.ledger, call)
    edits = [beginning.from_whole(edit) for _, edit in history]
    context = derive(beginning, edits, call, made_at=[moment for moment, _ in history])
    plan = known[key] = None if waits_for_turn_to_end(context) else _fit(beginning, context, planner, check)
    return plan


def _fit(
    beginning: Beginning, context: Context, planner: HookPlanner, check: Callable[[], object]
) -> PlannedFit | None:
    if thinking := thinking_to_spare(context):
        context = after(context, Pin(thinking))

    def progress(_: float) -> None:
        check()

    proposal = planner.plan(context, progress)
    if not proposal.edits:
        return None
    untouched = context.places < context.places[proposal.touched].min()
    edits = tuple(beginning.to_whole(cast(AutomaticEdit, edit)) for edit in proposal.edits)
    return PlannedFit(edits, context.overhead + int(context.tokens[untouched].sum()))
