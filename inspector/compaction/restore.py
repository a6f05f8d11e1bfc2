"""This module plans how to restore what the user's own edits removed or cleared."""

from collections.abc import Collection, Sequence

from inspector.compaction.proposal import Proposal
from inspector.context.view import Context
from inspector.model.edits import Clear, Edit, Restore, Reword
from inspector.model.message import State
from inspector.model.session import Author, Intent
from inspector.text.wording import plural


def restore_cuts(context: Context, numbers: Sequence[int]) -> Proposal:
    if reason := next(filter(None, map(context.why_not_restorable, numbers)), ""):
        return Proposal.nothing(context, "not_restorable", reason)
    title = f"Restore {plural(sum(context.cuts[number].count for number in numbers), 'message')}"
    return Proposal(context, tuple(map(Restore, numbers)), "restored", title)


def restore_cleared(context: Context, rows: Collection[int]) -> Proposal:
    """Propose to restore just these cleared rows. Each clear that holds one is undone, and made again without it."""
    wanted = {row: context.cut_of(row) for row in rows if context.states.item(row) == State.CLEARED}
    numbers = sorted({n for n in wanted.values() if n is not None and not context.why_not_restorable(n)})
    if not numbers:
        return Proposal.nothing(context, "not_restorable", "None of these is a clear of yours that can be restored.")
    held = [row for number in numbers for row in context.cleared_by(number).tolist()]
    rest = tuple(sorted(row for row in held if row not in wanted))
    edits: list[Edit] = [Restore(number) for number in numbers]
    repairs = (context.cuts[number] for number in numbers if context.cuts[number].intent is Intent.REPAIR)
    repaired = {row for cut in repairs for row in cut.rows}
    for kind in (Clear, Reword):
        if again := tuple(row for row in rest if (row in repaired) == (kind is Reword)):
            edits.append(kind(again, tuple(context.stubs[row] for row in again)))
    title = f"Restore {plural(len(held) - len(rest), 'message')}"
    covering = [
        context.cut_of(row) for number in numbers for row in context.cuts[number].rows if not context.is_sent[row]
    ]
    covered = sum(number is not None and context.cuts[number].author is Author.USER for number in covering)
    note = f"It also lifts the clear from {plural(covered, 'message')} inside a later cut, which stays in force."
    return Proposal(context, tuple(edits), "restored", title, (note,) * bool(covered))
