"""Compute the context's size at every call for the chart, and map between calls and rows.

The last point of the chart is the next call, with the edits applied.
"""

from typing import NamedTuple

import numpy as np

from inspector.context.parts import parts
from inspector.context.view import Context
from inspector.model.message import State
from inspector.tokens.timing import Flags, Ints


class UsageHistory(NamedTuple):
    parts: Ints
    """This table holds the tokens of each entry of `parts`, in that order, with a column for each call."""
    totals: Ints
    reported: Flags


def history(context: Context) -> UsageHistory:
    ledger = context.ledger
    lines = np.vstack([np.full(ledger.next_call + 1, context.overhead), ledger.by_kind, ledger.unexplained])
    lines[:, -1] = [part.tokens for part in parts(context)]
    return UsageHistory(lines, lines.sum(axis=0), ledger.reported)


def without_edited_rows(unedited: Context, edited: Context) -> tuple[int, Ints] | None:
    """Return the curve that the context's size would have followed had the edits been in force all along.

    The result is the call at which the curve starts and the sizes from there on, or None if the edits change no tokens.
    """
    ledger, count = edited.ledger, len(unedited.tokens)
    change = edited.tokens.copy()
    change[:count] -= unedited.tokens
    rows = np.flatnonzero(change)
    if not len(rows):
        return None
    first_call = ledger.counts.timing.first_call[np.minimum(edited.places[rows].astype(np.int64), count - 1)]
    # Restored rows were part of the recorded curve until they were cut, so they are added only from the last cut on.
    last_cut = max((cut.call for cut in ledger.session.cuts), default=0)
    first_call = np.where(change[rows] > 0, np.maximum(first_call, last_cut), first_call)
    curve = ledger.totals + np.cumsum(np.bincount(first_call, change[rows], ledger.next_call + 1)).astype(np.int64)
    curve[-1] = edited.total
    first = max(int(first_call.min()) - 1, 0)
    return first, curve[first:]


def calls_of(context: Context, first_row: int, last_row: int) -> tuple[int, int]:
    """Return the two calls between which the rows from `first_row` to `last_row` entered the context."""
    first_call = context.ledger.counts.timing.first_call
    first, last = (int(first_call[min(int(context.places[row]), len(first_call) - 1)]) for row in (first_row, last_row))
    return max(min(first, last) - 1, 0), max(first, last)


def stretches_of(context: Context, rows: Ints, most: int) -> list[tuple[int, int]]:
    """Return the ranges of calls in which these scattered rows entered the context.

    If there are more than `most` ranges, those that lie closest together are joined.
    """
    if not len(rows):
        return []
    first_call = context.ledger.counts.timing.first_call
    added = rows[rows >= len(first_call)]
    rows = np.append(rows[rows < len(first_call)], context.places[added].astype(np.int64)) if len(added) else rows
    grew = np.zeros(context.ledger.next_call + 1, dtype=np.bool_)
    grew[first_call.take(rows, mode="clip")] = True
    calls = np.flatnonzero(grew)
    gaps = np.diff(calls)
    breaks = np.flatnonzero(gaps > 1)
    breaks = np.sort(breaks[np.argsort(-gaps[breaks], kind="stable")[: most - 1]])
    firsts, lasts = calls[np.append(0, breaks + 1)], calls[np.append(breaks, -1)]
    return [(max(first - 1, 0), last) for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)]


def rows_between(context: Context, first_call: int, last_call: int) -> Ints:
    """Return the rows that entered the context between two calls, in reading order."""
    calls, order = context.session.calls, context.order
    start, end = (calls[call].row if call < len(calls) else len(context.places) for call in (first_call, last_call))
    places = context.places[order]
    rows: Ints = order[(places >= start) & (places < end) & (context.states[order] != State.ABANDONED)]
    return rows
