"""This module plans compressions, which replace a range of rows by a summary."""

import numpy as np

from inspector.compaction.cautions import cautions
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, is_standing, rounds, sharing
from inspector.compaction.snip import nothing_in, range_notes
from inspector.context.view import Context
from inspector.findings.secrets.found import masks_for, secrets_around
from inspector.model.edits import Compress
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.summaries.builtin import summarise
from inspector.text.numbers import format_estimate
from inspector.text.pointers import without_pointers
from inspector.text.wording import plural
from inspector.tokens.timing import Flags, Ints

KEEP_MESSAGES = 6
_NO_RANGE = Range()
_SMALLEST_BUDGET, LARGEST_BUDGET = 400, 8000
_FRAME = 40
"""`_FRAME` is the number of tokens allowed for a summary's first line and a heading."""


def all_but_newest(context: Context, keep_messages: int = KEEP_MESSAGES, keep_tokens: int = 0) -> Range:
    """Return the largest range to compress that avoids pinned rows and leaves the newest messages alone.

    At least `keep_messages` messages and `keep_tokens` tokens stay after the range, which never parts a tool call from
    its result.
    """
    rows = context.cuttable
    standing, kinds = is_standing(context)[rows], context.kinds[rows]
    movable = context.is_sent[rows] & ~standing
    tokens = context.tokens[rows] * movable
    kept = (_sums_after(movable) < keep_messages) | (_sums_after(tokens) < keep_tokens)
    if context.pinned:
        kept |= movable & np.isin(rows, list(context.pinned))
    if sealed := _sealed(context, rows):
        kept |= np.isin(rows, sealed)
    free = ~sharing(rounds(context, rows), kept)
    runs = (~free).cumsum()
    # A run of nothing but earlier dividers has nothing new to summarise.
    fresh = runs[free & movable & (kinds != Kind.SUMMARY.value) & (kinds != Kind.SNIP_MARKER.value)]
    if not len(fresh):
        return _NO_RANGE
    best = free & (runs == fresh[np.bincount(runs, weights=tokens * free)[fresh].argmax()])
    return Range(tuple(rows[best & ~standing].tolist()), stays=int(np.count_nonzero(best & standing)))


def _sealed(context: Context, rows: Ints) -> list[int]:
    """Return the encrypted summaries among these rows. Only the provider can read them, so ours cannot include them."""
    return [row for row in rows[context.kinds[rows] == Kind.SUMMARY.value].tolist() if context.message(row).hidden]


def _sums_after(values: Ints | Flags) -> Ints:
    so_far = values.cumsum()
    sums: Ints = so_far[-1:] - so_far
    return sums


def range_tokens(context: Context, chosen: Range) -> int:
    return int(context.tokens[list(chosen.rows)].sum())


def default_budget(context: Context, chosen: Range) -> int:
    """Return the default size in tokens for the summary of a range.

    The size is a tenth of a small range, and less of a large one. An earlier summary in the range is dense already, so
    it counts in full.
    """
    size = range_tokens(context, chosen)
    rows = list(chosen.rows)
    earlier = int(context.tokens[rows][context.kinds[rows] == Kind.SUMMARY].sum())
    wanted = min((size - earlier) / 10 + earlier, 3000 + size / 80)
    return round(
        min(
            max(round(wanted, -2), _SMALLEST_BUDGET),
            LARGEST_BUDGET,
            max(0.6 * size, min(earlier + _FRAME, 0.95 * size)),
        )
    )


def builtin_summary(
    context: Context, chosen: Range, budget: int | None = None, progress: Progress = no_progress
) -> str:
    """Summarise a range without a model. The summary omits the rows' secrets and their pointers to saved text."""
    summary = summarise(context, chosen.rows, default_budget(context, chosen) if budget is None else budget, progress)
    return masks_for(secrets_around(context, chosen.rows)).applied(without_pointers(summary))


def compress_range(context: Context, chosen: Range, summary: str, hurried: bool = False) -> Proposal:
    if not chosen.rows:
        return nothing_in(context, chosen)
    summary = summary.strip()
    if not summary:
        return Proposal.nothing(context, "empty_summary", "The summary is empty; to keep nothing, snip the range.")
    messages = plural(len(chosen.rows), "message")
    edits, holds = (Compress(chosen.rows, summary),), tuple(cautions(context, chosen.rows, hurried))
    notes = range_notes(context, chosen) + _held_back_by_pin(context, chosen)
    if _sealed(context, np.array(chosen.rows)):
        notes += ("An earlier summary here is encrypted, so it cannot be folded in and what it says is lost.",)
    proposal = Proposal(context, edits, "compressed", f"Compress {messages}", notes, holds, chosen.added)
    size, replaced = context.ledger.counts.measure(summary, Kind.SUMMARY), range_tokens(context, chosen)
    # The sizes are compared as well, because thinking that any edit would drop is no saving of the summary's.
    if size >= replaced or proposal.freed <= 0:
        new, old = format_estimate(size), format_estimate(replaced)
        reason = f"A summary of {new} tokens would not shrink the context: it replaces {old}."
        return Proposal.nothing(context, "summary_not_smaller", reason)
    return proposal


def _held_back_by_pin(context: Context, chosen: Range) -> tuple[str, ...]:
    """Return a note for each end of the range that a pinned message stopped, with the tokens left beyond it.

    A summary replaces one unbroken range, so a small pin can keep much else out of it.
    """
    if not context.pinned:
        return ()
    rows = context.cuttable
    rows = rows[~is_standing(context)[rows]]
    pinned = sharing(rounds(context, rows), np.isin(rows, list(context.pinned)))
    inside = np.flatnonzero(np.isin(rows, chosen.rows))
    sides = {"starts after": np.arange(inside[0])[::-1], "ends before": np.arange(inside[-1] + 1, len(rows))}
    return tuple(
        f"It {where} a pinned message, which leaves {format_estimate(context.tokens[rows[side]].sum())} on that side."
        for where, side in sides.items()
        if pinned[side[:1]].any()
    )


def nothing_older(context: Context) -> Proposal:
    """Return an empty proposal that tells the user why `all_but_newest` found no range."""
    spared = "the newest or pinned" if context.pinned else "the newest"
    return Proposal.nothing(context, "nothing_to_compress", f"Nothing to compress: every message is among {spared}.")
