"""The conversation as the blocks of a page: what was said, edits, plans, and folded runs of everything else."""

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
    RUN = 0
    """The line that folds a run."""
    ITEM = 1
    """One call with its result, or one piece of thinking or injected context, in a run that is unfolded."""
    ACTION = 2
    """An edit or a plan, which stands outside the runs."""
    WORDS = 3
    DIVIDER = 4


class Blocks:
    """Array operations only, so that 100,000 rows take a few milliseconds. No text is read here."""

    def __init__(self, context: Context, order: Ints, unfolded: Collection[int], patches: Ints) -> None:
        """`unfolded` holds the first rows of the runs that are; `patches` are commands that edit files."""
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
        """For each block its row, or a run's first."""
        self.shapes: Ints = np.where(keys % 2, shapes[self.rows], Shape.RUN.value)
        self.of_row: Ints = np.full(len(kinds), -1, dtype=np.int64)
        """For each row the block that shows it or folds it, or -1."""
        self.of_row[own] = np.searchsorted(keys, 2 * np.arange(len(own)) + 1, side="right") - 1
        self.of_row[order] = self.of_row[hosts[order]]
        self._own, self._places = own, keys // 2
        self._is_guest = listed & (hosts != np.arange(len(kinds)))
        """Whether each row is a result that is shown with its call."""
        self._run_ends = np.append(np.flatnonzero(starts_run | ~in_run), len(own))

        sizes = np.minimum(context.sizes[self.rows] * 4 // _CHARACTERS_IN_A_LINE, 200)
        guesses = np.select([self.shapes == Shape.ACTION, self.shapes >= Shape.WORDS], [_LINES_OF_AN_EDIT, sizes], 0)
        self.lines: Ints = np.append(0, np.cumsum(guesses + 2))
        """A guess at the line of text on which each block starts, for the scroll bar; then one for the end."""

    def __len__(self) -> int:
        return len(self.rows)

    def rows_of(self, block: int) -> tuple[int, ...]:
        """A run's rows or one row, with the results of the calls among them."""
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
        """The first block at or after a place in the session, or else the last."""
        later = np.flatnonzero(self.context.places[self.rows] >= place)
        return int(later[0]) if len(later) else max(len(self) - 1, 0)


def patching_commands(context: Context, progress: Progress) -> Ints:
    """The shell commands and scripts that carry a patch. It reads every one, so it belongs on a worker's thread."""
    session, found = context.session, []
    for row in context.ledger.calls_for[tools.Purpose.COMMAND].tolist():
        progress(0)
        if holds_patch(session.messages[row].tool, session.content(row).text):
            found.append(row)
    return np.array(found, dtype=np.int64)
