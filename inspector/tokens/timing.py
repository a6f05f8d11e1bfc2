"""Work out which calls each row was part of. Call number `len(session.calls)` is the next, not yet made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inspector.model.message import Kind
from inspector.model.session import Action, Session

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Timing:
    """A `Timing` holds, for each row, the calls at which it entered and left the context."""

    kinds: Ints
    abandoned: Flags
    first_call: Ints
    """This array holds, for each row, the first call whose input held it."""
    lapses: Ints
    """This array holds the first call at which the provider ignored each row although it was sent, or `NEVER`."""
    ends: Ints
    """This array holds the first call at which each row no longer counted, for any recorded reason, or `NEVER`."""
    cut_rows: tuple[Ints, ...]
    """These arrays hold the rows of each recorded cut."""

    def counted_at(self, call: int) -> Flags:
        return (self.first_call <= call) & (call < self.ends)


def timing_of(session: Session, known_lapses: Ints | None = None) -> Timing:
    """Work out the calls at which each row of the session entered and left the context.

    `known_lapses`, if given, replaces `Timing.lapses`. It lets a caller add lapses that only the reported usage shows.
    """
    messages = session.messages
    kinds = np.array([message.kind for message in messages], dtype=np.int64)
    abandoned = np.array([message.abandoned for message in messages], dtype=np.bool_)
    replies = np.array([call.row for call in session.calls], dtype=np.int64)
    first_call = np.searchsorted(replies, np.arange(len(messages)), side="right")
    lapses = np.full(len(messages), NEVER, dtype=np.int64)
    if session.traits.thinking_lapses:
        requests = np.flatnonzero((kinds == Kind.USER) & ~abandoned)
        if session.traits.thinking_outlasts_interruptions:
            # A marker whose messages the file no longer holds stands in for any request among them.
            lone = [cut.divider for cut in session.cuts if cut.divider is not None and not cut.rows]
            requests = np.union1d(requests, np.array(lone, dtype=np.int64))
            work = np.flatnonzero((kinds >= Kind.ASSISTANT) & (kinds <= Kind.TOOL_RESULT) & ~abandoned)
            before = np.append(kinds[work], Kind.ASSISTANT)[np.searchsorted(work, requests) - 1]
            requests = requests[before == Kind.ASSISTANT]
        thinking = np.flatnonzero(kinds == Kind.THINKING)
        lapses[thinking] = np.append(first_call[requests], NEVER)[np.searchsorted(requests, thinking)]
    lapses = lapses if known_lapses is None else known_lapses
    ends = np.where(abandoned, 0, lapses)
    cut_rows = tuple(np.array(cut.rows, dtype=np.int64) for cut in session.cuts)
    for cut, rows in zip(session.cuts, cut_rows, strict=True):
        first_call[[*cut.adds, *([] if cut.divider is None else [cut.divider])]] = cut.call
        if cut.action is not Action.CLEAR:
            ends[rows] = np.minimum(ends[rows], cut.call)
    return Timing(kinds, abandoned, first_call, lapses, ends, cut_rows)


def rounded(sizes: Floats) -> Ints:
    """Round sizes to whole tokens. It is their running sum that is rounded, so any run of them keeps its total."""
    return np.diff(np.round(np.cumsum(sizes)), prepend=0).astype(np.int64)
