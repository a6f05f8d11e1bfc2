"""Turn a rough selection into ranges that can be cut without breaking the conversation."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.tokens.timing import Flags, Ints

_ROUNDS: WeakKeyDictionary[Context, Ints] = WeakKeyDictionary()


class Range(NamedTuple):
    rows: tuple[int, ...] = ()
    """The rows to remove, in reading order."""
    added: tuple[int, ...] = ()
    """Those of them that were not selected."""
    stays: int = 0
    """How many rows within it stay, because the agent would only send them again."""
    thinking: tuple[int, ...] = ()
    """Selected thinking that is not among `rows`, as the reply that it led to stays."""


def whole_range(context: Context, selected: Sequence[int], markers: bool = False) -> Range:
    """Everything sent from the first selected row to the last, grown as `whole_ranges` grows it."""
    return joined(whole_ranges(context, span(context, selected), markers))


def span(context: Context, selected: Sequence[int]) -> Ints:
    """Every row from the first selected one to the last, in reading order."""
    chosen = context.places[np.asarray(selected, dtype=np.int64)]
    return np.flatnonzero((context.places >= chosen.min(initial=np.inf)) & (context.places <= chosen.max(initial=-1)))


def joined(ranges: Sequence[Range]) -> Range:
    return Range(
        rows=tuple(row for found in ranges for row in found.rows),
        added=tuple(row for found in ranges for row in found.added),
        stays=sum(found.stays for found in ranges),
        thinking=tuple(row for found in ranges for row in found.thinking),
    )


def whole_ranges(context: Context, selected: Sequence[int] | Ints, markers: bool = False) -> list[Range]:
    """One for each unbroken run of a selection, grown to whole responses with their results.

    What a person or the agent said is never added: it stays, with its thinking, while the calls beside it go. Earlier
    snip markers stay unless `markers` is set, so that each snip can be restored on its own.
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
    """Whether the agent would send each row again if it were cut. The dividers that edits added have an entry too."""
    return np.concatenate((context.ledger.standing, np.zeros(len(context.added), dtype=np.bool_)))


def rounds(context: Context, rows: Ints) -> Ints:
    """Number the stretches of `rows` that no cut may divide: a response, its results, and whatever lies between."""
    recorded = context.ledger.units
    units = np.concatenate((recorded, np.arange(len(recorded), len(context.kinds))))[rows]
    positions = np.arange(len(rows))
    last = np.zeros(len(context.kinds), dtype=np.int64)
    last[units] = positions  # Of several for one unit, the last stays.
    closes = np.maximum.accumulate(last[units]) == positions
    numbers: Ints = closes.cumsum() - closes
    return numbers


def sharing(labels: Ints, chosen: Ints | Flags) -> Flags:
    """Which entries have the same label as a chosen one. For small labels this is far quicker than `np.isin`."""
    marked = np.zeros(labels.max(initial=0) + 1, dtype=np.bool_)
    marked[labels[chosen]] = True
    return marked[labels]


def _cuttable_rounds(context: Context) -> Ints:
    """Kept, as every step of a drag asks about the same context."""
    if context not in _ROUNDS:
        _ROUNDS[context] = rounds(context, context.cuttable)
    return _ROUNDS[context]
