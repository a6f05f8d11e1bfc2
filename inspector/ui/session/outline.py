"""This module works out the lines of the list: turns, the steps of long turns, and the rows that are unfolded."""

from dataclasses import replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.tokens.timing import Flags, Ints
from inspector.tools import Purpose
from inspector.ui.session.sections import Sections
from inspector.ui.session.visibility import Visibility

_LARGEST_STOCK_RESULT = 300


class Level(IntEnum):
    """A `Level` says whether a line of the list is a turn's heading, a step's heading or a row."""

    TURN = 0
    STEP = 1
    ROW = 2


class Outline:
    """An `Outline` maps between a context's rows and the lines of the list, under given folds and filters.

    A line is a position in the list. A row is the session's own number, which folding and filters never change. The
    line for a turn or a step is called a heading. A turn with cards inside it has a heading for each section.
    """

    def __init__(self, context: Context, visibility: Visibility, earlier: "Outline | None" = None) -> None:
        """Work out the lines. If `earlier` lists the same rows, its grouping is reused, which makes folding quick."""
        self.context, self.visibility, self.turns = context, visibility, turns_of(context.ledger)
        if earlier and earlier.context is context and earlier.visibility.shows_same_rows_as(visibility):
            self._grouping: _Grouping = earlier._grouping
        else:
            self._grouping = _Grouping(context, visibility)
        self.sections, order = self._grouping.sections, self._grouping.order
        self._unfolded = visibility.unfolded(self.sections)
        self._order = order
        self.rows: Ints = order
        """`rows` holds the row of each line, which for a heading is the first row under it."""
        self.levels: Ints = np.full(len(order), Level.ROW.value)
        self.lines: Ints = np.full(len(context.states), -1, dtype=np.int64)
        """`lines` holds, for each row, the line that shows it or that it is folded into, or -1 if it is hidden."""
        self.lines[order] = np.arange(len(order))
        self._members, self._places, self._starts = order, self._grouping.places, self.sections.starts
        if visibility.by_turn and len(order):
            self._fold()
        self.tokens: Ints = np.bincount(self.lines[order], self._grouping.tokens, len(self.rows)).astype(np.int64)
        """`tokens` holds, for each line, the tokens that its rows add to the context, folded ones included."""

    def __len__(self) -> int:
        return len(self.rows)

    def span(self, line: int) -> range | None:
        """Return the session's rows that a heading stands for, or None if the line is not a heading."""
        if (level := int(self.levels[line])) == Level.ROW:
            return None
        starts = self.sections.starts if level == Level.TURN else self._starts
        # The place is made an int, or numpy would convert every start to a float to compare it.
        after = int(starts.searchsorted(int(self.context.places[self.rows[line]]), side="right"))
        end = int(starts[after]) if after < len(starts) else len(self.context.session.messages)
        return range(int(starts[after - 1]), end)

    def rows_in(self, span: range) -> Ints:
        """Return the rows of a span that are not hidden, with any snip markers among them.

        In the outline of turns, cards are left out, as each has a line of its own.
        """
        return self._members[slice(*self._places.searchsorted((span.start, span.stop)))]

    def section_at(self, row: int) -> range:
        """Return the session's rows in the turn, or the section of a turn, in which a row is shown."""
        return self.sections.rows_at(int(self.context.places[row]))

    def turn_number(self, row: int) -> int:
        """Return the number, counted from 0, of the turn in which a row is shown."""
        return int(self.turns.starts.searchsorted(int(self.context.places[row]), side="right")) - 1

    def is_unfolded(self, line: int) -> bool:
        if (span := self.span(line)) is None:
            return False
        if self.visibility.filters:
            return True
        if int(self.levels[line]) == Level.TURN:
            return bool(self._unfolded[self.sections.number_at(span.start)])
        return span.start in self.visibility.open_steps

    def toggled(self, line: int) -> Visibility:
        """Return the visibility with this heading unfolded if it was folded, and folded if it was not."""
        span, visibility = self.span(line), self.visibility
        if span is None:
            return visibility
        if self.levels[line] == Level.TURN:
            return visibility.with_unfolded(self.sections, self._unfolded ^ (self.sections.starts == span.start))
        return replace(visibility, open_steps=visibility.open_steps ^ {span.start})

    def heading_above(self, line: int) -> int | None:
        """Return the line of the heading that a line is under, or None if it is under none."""
        above = np.flatnonzero(self.levels[:line] < self.levels[line])
        span = self.span(int(above[-1])) if len(above) else None
        return int(above[-1]) if span and int(self.context.places[self.rows[line]]) in span else None

    def line_of(self, row: int, span: range | None = None) -> int:
        """Return the line that shows or holds a row, or -1 if the row is hidden.

        If `span` is given, return the line of the heading for that span instead.
        """
        line = int(self.lines[row]) if row < len(self.lines) else -1
        while span and line >= 0 and self.span(line) != span and (above := self.heading_above(line)) is not None:
            line = above
        return line

    def nearest_line(self, place: float) -> int:
        """Return the first line at or after a position in reading order, or else the last line."""
        return min(int(np.searchsorted(self.context.places[self.rows], place)), len(self) - 1)

    def rows_of(self, lines: Ints) -> Ints:
        """Return the rows that are selected by selecting these lines.

        An unfolded heading stands for all its rows, unless some of those are among the lines.
        """
        if not self.visibility.by_turn:
            return self.rows[lines]
        chosen = np.zeros(len(self), dtype=np.bool_)
        chosen[lines] = True
        last_picked = chosen & ~np.append(chosen[1:], False) & (self.levels != Level.ROW)
        for line in np.flatnonzero(last_picked).tolist():
            if span := self.span(line):
                under = self.lines[self.rows_in(span)]
                chosen[under] |= not chosen[under].any()
        rows: Ints = self._order[chosen[self.lines[self._order]]]
        return rows

    def whole_lines(self, rows: Ints) -> Ints:
        """Return these rows together with all the others that are folded into the same lines."""
        lines = self.lines[rows]
        return self.rows_of(lines[lines >= 0]) if self.visibility.by_turn else rows

    def holding(self, flags: Flags) -> Flags:
        """Return a flag for each line that says whether it shows a flagged row or has one folded into it."""
        found = np.zeros(len(self) + 1, dtype=np.bool_)
        found[self.lines[: len(flags)][flags[: len(self.lines)]]] = True
        return found[:-1]

    def _fold(self) -> None:
        """Turn the flat list of rows into headings, cards and the rows of the unfolded headings."""
        grouping, order, filtered = self._grouping, self._order, bool(self.visibility.filters)
        self._members, self._places, self._starts = grouping.member_rows, grouping.member_places, grouping.step_starts
        in_open_turn = self._unfolded[grouping.section] | filtered
        is_long = grouping.is_in_long_section & (not filtered)
        in_open_step = np.isin(self._starts, list(self.visibility.open_steps))[grouping.step]
        is_open = in_open_turn & (~is_long | in_open_step)
        hosts = order if filtered or not is_open.any() else grouping.hosts
        guests = np.flatnonzero(is_open & (hosts != order))
        guests = guests[self.lines[hosts[guests]] >= 0]
        is_open[guests] = False
        turn_heads, step_heads = grouping.section_heads, grouping.step_heads
        step_heads = step_heads[(is_long & in_open_turn)[step_heads]]
        own = np.flatnonzero(grouping.is_card | is_open)

        keys = np.sort(np.concatenate((3 * turn_heads, 3 * step_heads + Level.STEP, 3 * own + Level.ROW)))
        self.rows, self.levels = order[keys // 3], keys % 3
        headings = np.zeros(len(order), dtype=np.int64)
        for level, heads in ((Level.TURN, turn_heads), (Level.STEP, step_heads)):
            headings[heads] = np.flatnonzero(self.levels == level)
        self.lines[order] = np.maximum.accumulate(headings)
        self.lines[order[own]] = np.flatnonzero(self.levels == Level.ROW)
        self.lines[order[guests]] = self.lines[hosts[guests]]


class _Grouping:
    """A `_Grouping` assigns the listed rows to their sections and steps, which folding a turn does not change.

    Its arrays have one entry for each row of `order`, and a head is a position in `order`.
    """

    def __init__(self, context: Context, visibility: Visibility) -> None:
        self._context = context
        self.sections = sections = Sections(context)
        self.order = order = visibility.rows(context)
        self.places = places = context.places[order]
        self.tokens = np.where(context.is_sent, context.tokens, 0)[order]
        self.is_card = np.isin(order, sections.cards)
        members = np.flatnonzero(~self.is_card)
        self.member_rows, self.member_places = order[members], places[members]
        self.step_starts = np.union1d(sections.starts, turns_of(context.ledger).steps)
        self.section = np.searchsorted(sections.starts, places, side="right") - 1
        self.step = np.searchsorted(self.step_starts, places, side="right") - 1
        self.is_in_long_section = sections.have_steps()[self.section]
        self.section_heads = members[np.diff(self.section[members], prepend=-1) > 0]
        self.step_heads = members[np.diff(self.step[members], prepend=-1) > 0]

    @cached_property
    def hosts(self) -> Ints:
        return _hosts(self._context)[self.order]


def _hosts(context: Context) -> Ints:
    """Return, for each row, the row whose line shows it.

    A row has its own line unless it has nothing to say. A blank result, or one that only confirms an edit or a plan,
    shares its tool call's line, and hidden thinking shares the line of the reply that follows.
    """
    ledger, hosts = context.ledger, np.arange(len(context.kinds))
    calls = ledger.call_of
    kinds, states, sizes = (column[: len(calls)] for column in (context.kinds, context.states, context.sizes))
    confirms = np.zeros(len(calls), dtype=np.bool_)
    confirms[np.append(ledger.calls_for[Purpose.EDIT], ledger.calls_for[Purpose.PLAN])] = True
    is_stock = ledger.blank | confirms[calls] & (sizes <= _LARGEST_STOCK_RESULT)
    results = np.flatnonzero(is_stock & ~ledger.failed & ~ledger.by_user & (states == states[calls]))
    hosts[results] = calls[results]
    # Thinking that the provider hides shares the line of the next row, if that is of the same response.
    silent = ledger.blank & (kinds == Kind.THINKING)
    thinking, others = np.flatnonzero(silent), np.flatnonzero(~silent)
    if len(others):
        following = others.take(np.searchsorted(others, thinking), mode="clip")
        together = (ledger.units[following] == ledger.units[thinking]) & (states[following] != State.ABANDONED)
        hosts[thinking[together]] = hosts[following[together]]
    return hosts
