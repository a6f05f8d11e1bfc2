"""Bring back what one of the user's own edits took."""

from collections.abc import Collection

from inspector.compaction.proposal import Proposal
from inspector.context.view import Context
from inspector.model.edits import Clear, Edit, Restore
from inspector.model.message import State
from inspector.model.session import Author
from inspector.text.wording import plural


def restore_cut(context: Context, number: int) -> Proposal:
    if reason := context.why_not_restorable(number):
        return Proposal.nothing(context, "not_restorable", reason)
    title = f"Restore {plural(context.cuts[number].count, 'message')}"
    return Proposal(context, (Restore(number),), "restored", title)


def restore_cleared(context: Context, rows: Collection[int]) -> Proposal:
    """Only these rows. Each clear that holds one is restored, and made again without it."""
    wanted = {row: context.cut_of(row) for row in rows if context.states[row] == State.CLEARED}
    numbers = sorted({n for n in wanted.values() if n is not None and not context.why_not_restorable(n)})
    if not numbers:
        return Proposal.nothing(context, "not_restorable", "None of these is a clear of yours that can be restored.")
    held = [row for number in numbers for row in context.cleared_by(number).tolist()]
    rest = tuple(sorted(row for row in held if row not in wanted))
    edits: list[Edit] = [Restore(number) for number in numbers]
    edits += [Clear(rest, tuple(context.stubs[row] for row in rest))] if rest else []
    title = f"Restore {plural(len(held) - len(rest), 'message')}"
    covering = [
        context.cut_of(row) for number in numbers for row in context.cuts[number].rows if not context.is_sent[row]
    ]
    covered = sum(number is not None and context.cuts[number].author is Author.USER for number in covering)
    note = f"It also lifts the clear from {plural(covered, 'message')} inside a later cut, which stays in force."
    return Proposal(context, tuple(edits), "restored", title, (note,) * bool(covered))
