"""Drop the work of some turns, and keep what was asked and what was answered."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from inspector.compaction.clear import drop_thinking
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, joined, sharing, whole_ranges
from inspector.compaction.safety import pin_protections
from inspector.context.deeds import files_of
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.edits import Drop, Snip
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.text import for_models
from inspector.text.wording import one_line, plural
from inspector.tokens.timing import Flags, Ints

_MOST_FILES_NAMED = 12
_WORK: WeakKeyDictionary[Context, Flags] = WeakKeyDictionary()
"""Kept, as every step of a drag asks about the same context."""


def drop_work(context: Context, rows: Sequence[int] | Ints, progress: Progress = no_progress) -> Proposal:
    """Of these rows, all but the requests, the answers and what is pinned. A note stands for each run that goes."""
    ranges = work_in(context, rows)
    snips, idle = [], set(joined(ranges).thinking)
    for done, found in enumerate(ranges):
        progress(done / len(ranges))
        if _calls(context, found.rows):
            snips.append(work_snip(context, found))
        else:
            idle.update(found.rows)  # Thinking alone needs no note.
    edits = (*snips, *(drop_thinking(context, idle).edits if idle else ()))
    if not edits:
        return Proposal.nothing(context, "no_work", "There is no work left to drop here.")
    turns = turns_of(context.ledger)
    places = context.places[[row for edit in edits if isinstance(edit, Snip | Drop) for row in edit.rows]]
    numbers = np.unique(turns.starts.searchsorted(places, side="right") - 1).tolist()
    unfinished = numbers[-1] == len(turns) - 1 and not turns[-1].answer
    cautions = ("work that is not finished",) if unfinished else ()
    return Proposal(context, edits, "snipped", f"Drop the work of {plural(len(numbers), 'turn')}", (), cautions)


def drop_old_work(context: Context, keep_turns: int) -> Proposal:
    """Of all but the newest turns."""
    turns = turns_of(context.ledger)
    return drop_work(context, np.flatnonzero(turns.numbers(context) < len(turns) - keep_turns))


def finished_turns(context: Context) -> set[int]:
    """The numbers of the turns before the newest whose answer is still sent, and so can speak for their work."""
    turns = turns_of(context.ledger)
    *earlier, _ = np.unique(turns.numbers(context)[context.sent]).tolist() or [0]
    return {number for number in earlier if context.is_sent[list(turns[number].answer)].any()}


def work_in(context: Context, rows: Sequence[int] | Ints) -> list[Range]:
    """Each unbroken run of work among these rows."""
    chosen = np.zeros(len(context.kinds), dtype=np.bool_)
    chosen[np.asarray(rows, dtype=np.int64)] = True
    if context not in _WORK:
        _WORK[context] = _is_work(context)
    return whole_ranges(context, np.flatnonzero(chosen & _WORK[context]))


def work_snip(context: Context, work: Range) -> Snip:
    changed, removed = files_of(context, work.rows)
    files = _named(for_models.FILES_CHANGED, changed) + _named(for_models.FILES_REMOVED, removed)
    calls = plural(len(_calls(context, work.rows)), "tool call")
    return Snip(work.rows, for_models.WORK_MARKER.format(calls=calls, files=files))


def _named(sentence: str, files: Sequence[str]) -> str:
    names = [one_line(path, 120) for path in files[:_MOST_FILES_NAMED]]
    if len(files) > len(names):
        names.append(f"and {len(files) - len(names)} more")
    return sentence.format(files=", ".join(names)) if names else ""


def _calls(context: Context, rows: Iterable[int]) -> list[int]:
    return [row for row in rows if context.message(row).kind is Kind.TOOL_CALL]


def _is_work(context: Context) -> Flags:
    """For every row. A reply that calls no tool is an answer, also where the agent then went on by itself."""
    ledger = context.ledger
    kinds, units = context.kinds[: len(ledger.units)], ledger.units
    rows, calls = np.arange(len(units)), np.flatnonzero(kinds == Kind.TOOL_CALL)
    last_call = np.full(len(units), -1)
    last_call[units[calls]] = calls
    is_work = (kinds >= Kind.THINKING) & (kinds <= Kind.TOOL_RESULT) | (kinds == Kind.ASSISTANT) & (
        rows < last_call[units]
    )
    # What is injected with a request, such as the text of a slash command, is part of the request.
    newest = np.maximum.accumulate(np.where(kinds == Kind.SYSTEM, 0, rows))
    is_work |= (kinds == Kind.SYSTEM) & is_work[newest]
    pinned = np.array([row for row in pin_protections(context) if row < len(units)], dtype=np.int64)
    is_work &= ~sharing(units, pinned)
    found: Flags = context.kinds == Kind.SNIP_MARKER
    found[: len(units)] |= is_work
    return found
