"""Turn a rough selection into ranges that can be cut without breaking the conversation."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.tokens.timing import Flags, Ints

_ROUNDS: WeakKeyDictionary[Context, Ints] = WeakKeyDictionary()


class Range(NamedTuple):
    rows: tuple[int, ...]
    """The rows to remove, in reading order."""
    grown: int
    """How many of them lie outside the selection."""
    stays: int
    """How many rows within it stay, because the agent would only send them again."""


def whole_range(context: Context, selected: Sequence[int], markers: bool = False) -> Range:
    """Everything sent from the first selected row to the last, grown to whole responses with their results.

    Earlier snip markers stay unless `markers` is set, so that each snip can be restored on its own.
    """
    if not len(selected):
        return Range((), 0, 0)
    chosen = context.places[np.asarray(selected)]
    ranges = _grown(context, (context.places >= chosen.min()) & (context.places <= chosen.max()), markers)
    return ranges[0] if ranges else Range((), 0, 0)


def whole_ranges(context: Context, selected: Sequence[int] | Ints) -> list[Range]:
    """One for each unbroken run of a scattered selection. What lies between the runs stays."""
    asked = np.zeros(len(context.places), dtype=np.bool_)
    asked[np.asarray(selected, dtype=np.int64)] = True
    return _grown(context, asked, markers=False)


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


def _held_rounds(context: Context) -> Ints:
    """Kept, as every step of a drag asks about the same context."""
    if context not in _ROUNDS:
        _ROUNDS[context] = rounds(context, context.cuttable)
    return _ROUNDS[context]


def _grown(context: Context, asked: Flags, markers: bool) -> list[Range]:
    rows = context.cuttable
    standing = is_standing(context)[rows]
    stays = standing | ((context.kinds[rows] == Kind.SNIP_MARKER) & (not markers))
    inside = sharing(_held_rounds(context), asked[rows])
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).tolist()
    ranges = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        taken = rows[start:end][~stays[start:end]]
        taken = taken if context.is_sent[taken].any() else taken[:0]
        ranges.append(Range(tuple(taken.tolist()), int((~asked[taken]).sum()), int(standing[start:end].sum())))
    return ranges
