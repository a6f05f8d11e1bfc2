"""This module divides the conversation into the blocks that the reading view shows.

Each message, file edit, plan and divider is a block. All other neighbouring rows, such as tool calls and thinking, are
folded together into a "run".
"""

from collections.abc import Collection
from enum import IntEnum

import numpy as np

from inspector import tools
from inspector.context.view import Context
from inspector.model.errors import Progress
from inspector.model.message import Kind, State
from inspector.tokens.timing import Ints
from inspector.tools.changes import holds_patch

_CHARACTERS_IN_A_LINE, _LINES_OF_AN_EDIT = 70, 10


class Shape(IntEnum):
    """A `Shape` says which kind of block of the reading view a block is."""

    RUN = 0
    """A `RUN` block is the heading that folds and unfolds a run of tool calls, thinking and injected context."""
    ITEM = 1
    """An `ITEM` block is one entry of an unfolded run: a tool call with its result, thinking or injected context."""
    ACTION = 2
    """An `ACTION` block is a tool call that edits files or writes a plan. It is never folded into a run."""
    WORDS = 3
    """A `WORDS` block is something that the user or the assistant said."""
    DIVIDER = 4
    """A `DIVIDER` block is a summary or a snip marker."""


class Blocks:
    """`Blocks` is the list of the reading view's blocks, with the mapping between blocks and rows.

    It is built by array operations and reads no text, so that 100,000 rows take a few milliseconds.
    """

    def __init__(self, context: Context, order: Ints, unfolded: Collection[int], patches: Ints) -> None:
        """Group the rows in `order` into blocks.

        `unfolded` holds the first row of each unfolded run, and `patches` the rows of the commands that edit files.
        """
        self.context = context
        ledger, kinds = context.ledger, context.kinds
        shapes = np.full(len(kinds), Shape.ITEM.value)
        actions = np.concatenate((ledger.calls_for[tools.Purpose.EDIT], ledger.calls_for[tools.Purpose.PLAN], patches))
        shapes[actions[np.isin(context.states[actions], (State.LIVE, State.COMPRESSED))]] = Shape.ACTION
        shapes[(kinds == Kind.USER) | (kinds == Kind.ASSISTANT)] = Shape.WORDS
        spoken = np.flatnonzero(ledger.by_user & (context.states[: len(ledger.by_user)] != State.CLEARED))
        shapes[spoken] = Shape.WORDS
        shapes[(kinds == Kind.SUMMARY) | (kinds == Kind.SNIP_MARKER)] = Shape.DIVIDER
        listed = np.zeros(len(kinds), dtype=np.bool_)
        listed[order] = True
        hosts = np.arange(len(kinds))
        hosts[: len(ledger.call_of)] = np.where(listed[ledger.call_of], ledger.call_of, hosts[: len(ledger.call_of)])
        hosts[spoken] = spoken
        own = order[hosts[order] == order]

        in_run, sent = shapes[own] == Shape.ITEM, context.is_sent[own]
        starts_run = in_run & ~np.append(False, in_run[:-1] & (sent[:-1] == sent[1:]))[: len(own)]
        first = np.maximum.accumulate(np.where(starts_run, np.arange(len(own)), 0))
        is_shown = ~in_run | np.isin(own[first], list(unfolded))
        keys = np.sort(np.append(2 * np.flatnonzero(starts_run), 2 * np.flatnonzero(is_shown) + 1))
        self.rows: Ints = own[keys // 2]
        """`rows` gives each block's row. For the heading of a run, that is the run's first row."""
        self.shapes: Ints = np.where(keys % 2, shapes[self.rows], Shape.RUN.value)
        self.of_row: Ints = np.full(len(kinds), -1, dtype=np.int64)
        """`of_row` gives, for each row, the block that shows it or folds it away, or -1 if there is none."""
        self.of_row[own] = np.searchsorted(keys, 2 * np.arange(len(own)) + 1, side="right") - 1
        self.of_row[order] = self.of_row[hosts[order]]
        self._own, self._places = own, keys // 2
        self._is_guest = listed & (hosts != np.arange(len(kinds)))
        """`_is_guest` says for each row whether it is a tool result that is shown in the block of its tool call."""
        self._run_ends = np.append(np.flatnonzero(starts_run | ~in_run), len(own))

        sizes = np.minimum(context.sizes[self.rows] * 4 // _CHARACTERS_IN_A_LINE, 200)
        guesses = np.select([self.shapes == Shape.ACTION, self.shapes >= Shape.WORDS], [_LINES_OF_AN_EDIT, sizes], 0)
        self.lines: Ints = np.append(0, np.cumsum(guesses + 2))
        """`lines` estimates the line of text on which each block starts, for the scroll bar.

        Its last entry is the estimated end of the last block.
        """

    def __len__(self) -> int:
        return len(self.rows)

    def rows_of(self, block: int) -> tuple[int, ...]:
        """Return the rows that a block stands for: a whole run or a single row, with the results of its tool calls."""
        start = int(self._places[block])
        is_run = int(self.shapes[block]) == Shape.RUN
        end = int(self._run_ends[np.searchsorted(self._run_ends, start, side="right")]) if is_run else start + 1
        partners, rows = self.context.ledger.partners, []
        for row in self._own[start:end].tolist():
            rows.append(row)
            if partners.get(row, row) > row and self._is_guest[partners[row]]:
                rows.append(partners[row])
        return tuple(rows)

    def nearest(self, place: float) -> int:
        """Return the first block at or after a position in the session, or the last block if there is none."""
        later = np.flatnonzero(self.context.places[self.rows] >= place)
        return int(later[0]) if len(later) else max(len(self) - 1, 0)


def patching_commands(context: Context, progress: Progress) -> Ints:
    """Return the rows of the shell commands and scripts that carry a patch.

    This reads the text of every command, so call it on a worker's thread.
    """
    session, found = context.session, []
    for row in context.ledger.calls_for[tools.Purpose.COMMAND].tolist():
        progress(0)
        if holds_patch(session.messages[row].tool, session.content(row).text):
            found.append(row)
    return np.array(found, dtype=np.int64)
