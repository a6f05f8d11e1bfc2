"""Snip a range that a person chose."""

from collections.abc import Sequence
from itertools import chain

from inspector.compaction.cautions import cautions
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, whole_range, whole_ranges
from inspector.context.view import Context
from inspector.model.edits import Snip
from inspector.text import for_models
from inspector.text.wording import plural
from inspector.tokens.timing import Ints


def snip_of(rows: Sequence[int]) -> Snip:
    """A snip of these rows. Its marker quotes nothing from them, as they may be cut for holding a secret."""
    return Snip(tuple(rows), for_models.SNIP_MARKER.format(messages=plural(len(rows), "message")))


def snip_range(context: Context, selected: Sequence[int]) -> Proposal:
    """Everything from the first selected row to the last."""
    return _snip(context, [whole_range(context, selected)], hurried=False)


def snip_selection(context: Context, selected: Sequence[int] | Ints) -> Proposal:
    """Only the selected rows and what must go with them, with a marker for each run."""
    return _snip(context, whole_ranges(context, selected), hurried=True)


def _snip(context: Context, ranges: list[Range], hurried: bool) -> Proposal:
    rows = tuple(chain.from_iterable(found.rows for found in ranges))
    together = Range(rows, sum(found.grown for found in ranges), sum(found.stays for found in ranges))
    if not rows:
        return nothing_in(context, together)
    edits = tuple(snip_of(found.rows) for found in ranges if found.rows)
    title = f"Snip {plural(len(rows), 'message')}" + (f" in {len(edits)} places" if len(edits) > 1 else "")
    return Proposal(context, edits, "snipped", title, range_notes(together), tuple(cautions(context, rows, hurried)))


def nothing_in(context: Context, chosen: Range) -> Proposal:
    if chosen.stays:
        return Proposal.nothing(
            context, "only_standing_context", "The agent would send this context again if it were cut."
        )
    return Proposal.nothing(
        context, "nothing_in_range", "These messages are already out of the context, so there is nothing to cut."
    )


def range_notes(chosen: Range) -> tuple[str, ...]:
    notes = []
    if chosen.grown:
        notes.append(f"Grew by {plural(chosen.grown, 'message')} to keep calls with their results.")
    if chosen.stays:
        notes.append(f"Keeps {plural(chosen.stays, 'injected message')}, which would be sent again.")
    return tuple(notes)
