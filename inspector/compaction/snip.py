"""This module plans a manual snip, which removes the rows that the user selected and leaves a marker."""

from collections.abc import Sequence

from inspector.compaction.call_notes import snip_of
from inspector.compaction.cautions import cautions
from inspector.compaction.clear import drop_thinking
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, joined, span, whole_ranges
from inspector.context.view import Context
from inspector.text.wording import plural
from inspector.tokens.timing import Ints


def snip_range(context: Context, selected: Sequence[int]) -> Proposal:
    """Propose to snip everything from the first selected row to the last."""
    return _snip(context, whole_ranges(context, span(context, selected)), hurried=False)


def snip_selection(context: Context, selected: Sequence[int] | Ints) -> Proposal:
    """Propose to snip only the selected rows and those that must go with them, with a marker for each run."""
    return _snip(context, whole_ranges(context, selected), hurried=True)


def _snip(context: Context, ranges: list[Range], hurried: bool) -> Proposal:
    whole, snips = joined(ranges), [snip_of(found.rows) for found in ranges if found.rows]
    thinking = drop_thinking(context, whole.thinking) if whole.thinking else None
    if not snips:
        return thinking or nothing_in(context, whole)
    title = f"Snip {plural(len(whole.rows), 'message')}" + (f" in {len(snips)} places" if len(snips) > 1 else "")
    edits, holds = (*snips, *(thinking.edits if thinking else ())), tuple(cautions(context, whole.rows, hurried))
    return Proposal(context, edits, "snipped", title, range_notes(context, whole), holds, whole.added)


def nothing_in(context: Context, chosen: Range) -> Proposal:
    """Return an empty proposal that tells the user why a range has no rows to cut."""
    if chosen.stays:
        return Proposal.nothing(
            context, "only_standing_context", "The agent would send this context again if it were cut."
        )
    return Proposal.nothing(
        context, "nothing_in_range", "These messages are already out of the context, so there is nothing to cut."
    )


def range_notes(context: Context, chosen: Range) -> tuple[str, ...]:
    """Return sentences that tell the user how the range differs from their selection."""
    notes, added, partners = [], set(chosen.added), context.ledger.partners
    halves = sum(partners.get(row, row) not in added for row in added)
    if halves:
        notes.append(f"Adds {plural(halves, 'message')} to keep calls with their results.")
    if len(added) > halves:
        notes.append(f"Adds {plural(len(added) - halves, 'message')} that cannot be sent without the others.")
    if chosen.stays:
        notes.append(f"Keeps {plural(chosen.stays, 'injected message')}, which would be sent again.")
    return tuple(notes)
