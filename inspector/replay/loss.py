"""This module measures loss: how much of what the agent went on to use had already been cut from its context.

A piece is a name (a path or a symbol) or a whole line. A use is a piece in a tool call that some earlier message had
supplied. The use is lost if every such message had been cut by then. No summary or preview gets credit for keeping a
piece, so the loss is an upper bound.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from inspector import tools
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.replay.timeline import Timeline
from inspector.text.lines import lines_in
from inspector.text.names import is_name, possible_names_in
from inspector.tokens.timing import Ints

_PiecesByRow = dict[int, list[int]]
_NO_SUPPLIERS = (Kind.THINKING, Kind.SUMMARY, Kind.SNIP_MARKER)


class Loss(NamedTuple):
    lost: int
    used: int

    @property
    def share(self) -> float:
        return self.lost / max(self.used, 1)


class Uses:
    """`Uses` indexes the names and lines that tool calls took from earlier rows, to count how many a replay loses.

    Building the index reads every row once. After that, judging a replay takes a few array operations.
    """

    def __init__(self, timeline: Timeline, progress: Progress = no_progress) -> None:
        self._rows = len(timeline.ledger.session.messages)
        # Pieces and calls share one sort key: a piece's number times `_span`, plus a call.
        self._span = span = timeline.calls + 2
        first_call = timeline.ledger.counts.timing.first_call
        supplies, uses = (_pairs(pieces) for pieces in _occurrences(timeline, progress))
        keys = supplies[:, 0] * span + first_call[supplies[:, 1]]
        order = np.argsort(keys, kind="stable")
        keys, supplies = keys[order], supplies[order]
        self._suppliers, self._offsets = supplies[:, 1], supplies[:, 0] * span
        used = np.unique(uses[:, 0] * span + first_call[uses[:, 1]] - 1)
        newest = np.searchsorted(keys, used, side="right") - 1
        supplied = (newest >= 0) & (keys[newest] // span == used // span)
        self._used, self._newest = used[supplied], newest[supplied]

    def loss(self, cuts: Iterable[tuple[int, Sequence[int]]]) -> Loss:
        """Count the uses that the cuts lose. Each cut is a call, with the rows removed or cleared just before it."""
        gone = [self._span - 1] * self._rows
        for call, rows in cuts:
            for row in rows:
                if row < self._rows and call < gone[row]:
                    gone[row] = call
        last_gone = np.maximum.accumulate(self._offsets + np.array(gone, dtype=np.int64)[self._suppliers])
        return Loss(int((last_gone[self._newest] <= self._used).sum()), len(self._used))


def _occurrences(timeline: Timeline, progress: Progress) -> tuple[_PiecesByRow, _PiecesByRow]:
    """Return the numbers of the pieces that each row holds, and of those that each tool call uses.

    A piece is a name or a line. It is listed only in rows up to the last tool call that uses it.
    """
    session, numbers = timeline.ledger.session, dict[str, int]()
    rows = [row for rows in timeline.arrivals for row in rows if session.messages[row].kind not in _NO_SUPPLIERS]
    supplies, uses = _PiecesByRow(), _PiecesByRow()
    # The rows are read from the end, so that only the pieces that are used later have to be noted.
    for done, row in enumerate(reversed(rows)):
        progress(done / len(rows))
        text = session.content(row).text
        if session.messages[row].kind is Kind.TOOL_CALL:
            text = "\n".join(value for _, value in tools.strings_in(tools.arguments(text))) or text
            pieces = {*filter(is_name, possible_names_in(text)), *lines_in(text)}
            supplies[row] = uses[row] = [numbers.setdefault(piece, len(numbers)) for piece in pieces]
        else:
            pieces = numbers.keys() & {*possible_names_in(text), *lines_in(text)}
            supplies[row] = [numbers[piece] for piece in pieces]
    return supplies, uses


def _pairs(pieces: _PiecesByRow) -> Ints:
    """Return a table with a line for each occurrence of a piece, which holds the piece's number and its row."""
    rows = np.repeat(np.fromiter(pieces, np.int64), [len(each) for each in pieces.values()])
    return np.column_stack((np.fromiter(chain.from_iterable(pieces.values()), np.int64), rows))
