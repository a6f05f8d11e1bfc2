"""This module plans how to drop the work of some turns, while keeping their requests and answers.

Work is what lies between a request and its answer: thinking, tool calls, their results and the remarks around them. A
long turn is divided into steps.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from inspector.compaction.call_notes import noted, with_names
from inspector.compaction.clear import drop_thinking
from inspector.compaction.names import names_sent
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, joined, sharing, whole_ranges
from inspector.compaction.safety import pin_protections
from inspector.compaction.task import briefs, commands_with_settings, remarks_on_commands
from inspector.context.row_cache import cached_per_context
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.edits import Drop, Snip
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.text.wording import plural
from inspector.tokens.timing import Flags, Ints

_WHAT_STAYS = "Requests and final answers stay word for word."
_LITTLE_OF_THE_WORK = 0.2
_NAMES_PER_ROW, _CHARACTERS_OF_NAMES = 2, 700
_SHORTEST_REPORT = 60
"""A message between tool calls with fewer tokens than this only announces the next call, and is no report."""
_CALLS_IN_A_LONG_TURN = 40
_CALLS_IN_A_STEP = 15
"""Where the agent did not say when a step was finished, this many tool calls count as one step."""


def drop_work(context: Context, rows: Sequence[int] | Ints, progress: Progress = no_progress) -> Proposal:
    """Propose to drop these rows, except the user's words, the answers and what is pinned.

    A note replaces each run of tool calls that is dropped.
    """
    ranges = work_in(context, rows)
    snips, idle, remarks = [], set(joined(ranges).thinking), remarks_on_commands(context) if ranges else {}
    for done, found in enumerate(ranges):
        progress(done / len(ranges))
        if _calls(context, found.rows):
            snips.append(noted(context, found.rows, remarks))
        else:
            idle.update(found.rows)  # Thinking alone needs no note.
    if snips:
        known = names_sent(context, without=[row for snip in snips for row in snip.rows])
        snips = with_names(context, snips, known, per_row=_NAMES_PER_ROW, characters=_CHARACTERS_OF_NAMES)
    edits = (*snips, *(drop_thinking(context, idle).edits if idle else ()))
    if not edits:
        return Proposal.nothing(context, "no_work", "There is no work left to drop here.")
    turns = turns_of(context.ledger)
    places = context.places[[row for edit in edits if isinstance(edit, Snip | Drop) for row in edit.rows]]
    numbers = np.unique(turns.starts.searchsorted(places, side="right") - 1).tolist()
    unfinished = numbers[-1] == len(turns) - 1 and not turns[-1].answer
    cautions = ("work that is not finished",) if unfinished else ()
    title = f"Drop the work of {plural(len(numbers), 'turn')}"
    return Proposal(context, edits, "snipped", title, (_WHAT_STAYS,), cautions)


def drop_old_work(context: Context, keep_turns: int) -> Proposal:
    """Propose to drop the work of all but the newest turns. If those hold nearly all of it, steps count as turns.

    What the agent needs for its current task stays: the brief, and the settings with which its commands worked.
    """
    turns = turns_of(context.ledger)
    is_old = turns.numbers(context) < len(turns) - keep_turns
    work, can_go = context.tokens * is_work(context), ~_still_needed(context)
    if keep_turns and work[is_old].sum() < _LITTLE_OF_THE_WORK * work.sum():
        in_steps = work_of_finished_steps(context, keep_turns) & ~is_old
        proposal = drop_work(context, np.flatnonzero((is_old | in_steps) & can_go))
        if proposal.edits and work[in_steps].any():
            steps = plural(len(np.unique(turns.steps.searchsorted(context.places[in_steps], side="right"))), "step")
            note = (
                f"Nearly all the work is in the newest turns, so the newest {plural(keep_turns, 'step')} stay instead."
            )
            return replace(proposal, title=f"Drop the work of {steps}", notes=(note, *proposal.notes), cautions=())
        in_silence = _before_newest_calls(context, calls := keep_turns * _CALLS_IN_A_STEP) & ~is_old
        if work[in_silence & can_go].any():
            proposal = drop_work(context, np.flatnonzero((is_old | in_silence) & can_go))
            title, note = f"Drop the work before the newest {calls} calls", "Nearly all of it is in the newest turns."
            return replace(proposal, title=title, notes=(note, *proposal.notes), cautions=())
    proposal = drop_work(context, np.flatnonzero(is_old & can_go))
    if not proposal.edits and keep_turns and work[~is_old].any():
        title = f"All the work that is left is in the newest {plural(keep_turns, 'turn')}"
        return replace(proposal, title=title, notes=("Keep fewer, or select the steps of a long turn.",))
    return proposal


def work_of_finished_steps(context: Context, keep_steps: int) -> Flags:
    """Return a flag for each row of a long turn that comes before the newest `keep_steps` steps.

    The agent's reports along the way are not flagged, because the turn may have no final answer to replace them.
    """
    turns = turns_of(context.ledger)
    starts = np.union1d(turns.starts, turns.steps)
    in_long_turn = np.isin(turns.numbers(context), turns.starts.searchsorted(turns.steps, side="right") - 1)
    is_finished = context.places < (starts[-keep_steps] if keep_steps <= len(starts) else 0)
    opens_step = np.isin(np.append(context.ledger.units, [-1] * len(context.added)), turns.steps)
    is_report = (context.kinds == Kind.ASSISTANT) & (opens_step | (context.sizes >= _SHORTEST_REPORT))
    found: Flags = in_long_turn & is_finished & ~is_report
    return found


def _before_newest_calls(context: Context, keep_calls: int) -> Flags:
    """Return a flag for each row before the newest `keep_calls` tool calls, in long turns that have no steps.

    Such a turn has no steps because the agent said too little. Any reports that it did make are not flagged.
    """
    turns = turns_of(context.ledger)
    numbers = turns.numbers(context)
    long = np.flatnonzero(np.bincount(numbers[context.kinds == Kind.TOOL_CALL]) > _CALLS_IN_A_LONG_TURN)
    silent = np.setdiff1d(long, turns.starts.searchsorted(turns.steps, side="right") - 1)
    calls = context.sent[context.kinds[context.sent] == Kind.TOOL_CALL]
    start = context.places[context.ledger.units[calls[-keep_calls]]] if len(calls) > keep_calls else 0
    is_report = (context.kinds == Kind.ASSISTANT) & (context.sizes >= _SHORTEST_REPORT)
    found: Flags = np.isin(numbers, silent) & (context.places < start) & ~is_report
    return found


def _still_needed(context: Context) -> Flags:
    """Return a flag for each row of a response that holds a brief, or a command whose settings a note cannot quote."""
    units = context.ledger.units
    rows = np.array([*briefs(context), *commands_with_settings(context)], dtype=np.int64)
    return np.append(sharing(units, rows), np.zeros(len(context.added), dtype=np.bool_))


def step_numbers(context: Context) -> Ints:
    """Return the number of each row's step. A turn that is too short to have steps counts as one step."""
    turns = turns_of(context.ledger)
    return np.union1d(turns.starts, turns.steps).searchsorted(context.places, side="right") - 1


def finished_work(context: Context) -> Flags:
    """Return a flag for each row of a finished step, or of an earlier turn whose answer is still sent."""
    turns = turns_of(context.ledger)
    *earlier, _ = np.unique(turns.numbers(context)[context.sent]).tolist() or [0]
    answered = [number for number in earlier if context.is_sent[list(turns[number].answer)].any()]
    return np.isin(turns.numbers(context), answered) | work_of_finished_steps(context, keep_steps=1)


def work_in(context: Context, rows: Sequence[int] | Ints) -> list[Range]:
    """Return a range for each unbroken run of work among these rows."""
    chosen = np.zeros(len(context.kinds), dtype=np.bool_)
    chosen[np.asarray(rows, dtype=np.int64)] = True
    return whole_ranges(context, np.flatnonzero(chosen & is_work(context)))


def _calls(context: Context, rows: Iterable[int]) -> list[int]:
    return [row for row in rows if context.message(row).kind is Kind.TOOL_CALL]


@cached_per_context
def is_work(context: Context) -> Flags:
    """Return a flag for each row that is work, as opposed to a request, an answer or something pinned.

    A reply that calls no tool is an answer, even if the agent then went on by itself.
    """
    ledger = context.ledger
    kinds, units = context.kinds[: len(ledger.units)], ledger.units
    rows, calls = np.arange(len(units)), np.flatnonzero(kinds == Kind.TOOL_CALL)
    last_call = np.full(len(units), -1)
    last_call[units[calls]] = calls
    work = (kinds >= Kind.THINKING) & (kinds <= Kind.TOOL_RESULT) | (kinds == Kind.ASSISTANT) & (
        rows < last_call[units]
    )
    # What is injected with a request, such as the text of a slash command, is part of the request.
    newest = np.maximum.accumulate(np.where(kinds == Kind.SYSTEM, 0, rows))
    work |= (kinds == Kind.SYSTEM) & work[newest]
    pinned = np.array([row for row in pin_protections(context) if row < len(units)], dtype=np.int64)
    # An answer to the agent's question is the user's, and means nothing without the call that asked it.
    work &= ~(sharing(units, pinned) | sharing(units, ledger.by_user & (kinds == Kind.TOOL_RESULT)))
    found: Flags = context.kinds == Kind.SNIP_MARKER
    found[: len(units)] |= work
    return found
