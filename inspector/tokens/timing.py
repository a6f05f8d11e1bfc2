"""Which calls each row was part of. Call number `len(session.calls)` is the next one, not yet made."""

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
    kinds: Ints
    abandoned: Flags
    first_call: Ints
    """The first call whose input held the row."""
    lapses: Ints
    """The first call at which the provider ignored the row although the agent sent it, or `NEVER`."""
    ends: Ints
    """The first call at which it no longer counted, for whatever recorded reason, or `NEVER`."""
    cut_rows: tuple[Ints, ...]
    """The rows of each recorded cut."""

    def counted_at(self, call: int) -> Flags:
        return (self.first_call <= call) & (call < self.ends)


def timing_of(session: Session, known_lapses: Ints | None = None) -> Timing:
    """`known_lapses` are those of an earlier `Timing` of the same rows, which usage may have added to."""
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
