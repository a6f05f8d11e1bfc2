"""This module turns a rough selection into ranges of rows that can be cut without breaking the conversation."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from inspector.context.row_cache import cached_per_context
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.tokens.timing import Flags, Ints


class Range(NamedTuple):
    """A `Range` is a run of rows that can be cut as a whole, with how it differs from the user's selection."""

    rows: tuple[int, ...] = ()
    """`rows` lists the rows to remove, in reading order."""
    added: tuple[int, ...] = ()
    """`added` lists the rows to remove that the user did not select."""
    stays: int = 0
    """`stays` counts the rows within the range that stay, because the agent would only send them again."""
    thinking: tuple[int, ...] = ()
    """`thinking` lists the selected thinking that is not among `rows`, because the reply that it led to stays."""


def whole_range(context: Context, selected: Sequence[int], markers: bool = False) -> Range:
    """Return one range from the first selected row to the last, widened as in `whole_ranges`."""
    return joined(whole_ranges(context, span(context, selected), markers))


def span(context: Context, selected: Sequence[int]) -> Ints:
    """Return every row that is shown between the first selected row and the last, including those two."""
    chosen = context.places[np.asarray(selected, dtype=np.int64)]
    return np.flatnonzero((context.places >= chosen.min(initial=np.inf)) & (context.places <= chosen.max(initial=-1)))


def joined(ranges: Sequence[Range]) -> Range:
    """Merge several ranges into one."""
    return Range(
        rows=tuple(row for found in ranges for row in found.rows),
        added=tuple(row for found in ranges for row in found.added),
        stays=sum(found.stays for found in ranges),
        thinking=tuple(row for found in ranges for row in found.thinking),
    )


def whole_ranges(context: Context, selected: Sequence[int] | Ints, markers: bool = False) -> list[Range]:
    """Return a range for each unbroken run of a selection, widened to whole responses with their tool results.

    Widening never adds what the user or the agent said. Such text stays, with its thinking, while the tool calls beside
    it are removed. Earlier snip markers stay unless `markers` is set, so that each snip can be restored on its own.
    """
    rows, numbers = context.cuttable, _cuttable_rounds(context)
    asked = np.zeros(len(context.places), dtype=np.bool_)
    asked[np.asarray(selected, dtype=np.int64)] = True
    asked, kinds, standing = asked[rows], context.kinds[rows], is_standing(context)[rows]
    touched, thinking = sharing(numbers, asked), kinds == Kind.THINKING
    spared = touched & ~asked & ((kinds == Kind.USER) | (kinds == Kind.ASSISTANT))
    # A tool that the provider ran can be filed as a part of its reply.
    spared[spared] = [not context.message(row).tool_id for row in rows[spared].tolist()]
    in_part = sharing(numbers, spared)
    taken = np.where(in_part, sharing(numbers, asked & ~thinking) & ~spared & ~thinking, touched)
    taken &= ~standing & ((kinds != Kind.SNIP_MARKER) | markers)
    # A marker stands for one run, and keeps two replies that stay from becoming neighbours.
    opens_round = np.diff(numbers, prepend=-1) > 0
    starts = np.flatnonzero(opens_round & (~touched | in_part | np.append(True, ~touched | spared)[:-1]))
    runs = zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=False)
    ranges = []
    for start, end in compress(runs, touched[starts].tolist()):
        run = slice(start, end)
        own, gone = rows[run], taken[run] & context.is_sent[rows[run][taken[run]]].any()
        parts = (own[gone], own[gone & ~asked[run]], own[in_part[run] & asked[run] & thinking[run]])
        cut, added, left = (tuple(part.tolist()) for part in parts)
        ranges.append(Range(cut, added, int(standing[run].sum()), left))
    return ranges


def is_standing(context: Context) -> Flags:
    """Return a flag for each row, including added dividers, that is set if the agent would resend the row once cut."""
    return np.concatenate((context.ledger.standing, np.zeros(len(context.added), dtype=np.bool_)))


def rounds(context: Context, rows: Ints) -> Ints:
    """Return the number of each row's round, which is a stretch of rows that no cut may divide.

    A round is a response, its tool results, and whatever lies between them.
    """
    recorded = context.ledger.units
    units = np.concatenate((recorded, np.arange(len(recorded), len(context.kinds))))[rows]
    positions = np.arange(len(rows))
    last = np.zeros(len(context.kinds), dtype=np.int64)
    last[units] = positions  # For a unit with several rows, the last position wins.
    closes = np.maximum.accumulate(last[units]) == positions
    numbers: Ints = closes.cumsum() - closes
    return numbers


def sharing(labels: Ints, chosen: Ints | Flags) -> Flags:
    """Return a flag for each entry whose label is also that of a chosen entry.

    For small labels this is far quicker than `np.isin`.
    """
    marked = np.zeros(labels.max(initial=0) + 1, dtype=np.bool_)
    marked[labels[chosen]] = True
    return marked[labels]


@cached_per_context
def _cuttable_rounds(context: Context) -> Ints:
    return rounds(context, context.cuttable)
