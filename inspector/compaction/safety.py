"""This module decides which messages an automatic snip must leave alone, and why."""

from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import pairwise

import numpy as np

from inspector.compaction.ranges import is_standing, rounds, sharing
from inspector.context.deeds import failure_of, purpose_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.tokens.timing import Ints
from inspector.tools import Purpose


class Protection(Enum):
    """A `Protection` is a reason why automatic edits spare a row. Each has a short label and a sentence for the
    user.
    """

    PINNED = ("pinned", "You pinned it, or a message that it cannot be parted from.")
    BEFORE_PINNED_THINKING = ("before a pin", "An edit here would invalidate thinking that you pinned.")
    FIRST_REQUEST = ("first request", "It is your first request, which sets the task.")
    LATEST_REQUEST = ("latest request", "It is your latest request.")
    USERS_WORDS = ("your words", "You answered a question of the agent's here, or said why you refused a call.")
    CURRENT_TURN = ("current turn", "It follows your latest request.")
    RECENT = ("recent", "It is among the newest messages.")
    SUMMARY = ("summary", "It is all that is left of earlier messages.")
    STANDING = ("sent again", "The agent would send it again if it were cut.")
    BEFORE_DIVIDER = ("before a cut", "These rules only look after the last system message, summary or snip.")
    UNPAIRED = ("unpaired", "A tool call must stay with its result, which does not directly follow it.")
    FILE_EDIT = ("file edit", "It records a change to a file.")
    FAILURE = ("error", "It shows what went wrong, so that the agent does not try it again.")
    ERROR_WORD = ("error word", "It holds a word such as “error” or “failed”, which is enough for these rules.")
    NEAR_FILE_EDIT = ("near an edit", "It is next to a file edit.")
    NEAR_FAILURE = ("near an error", "It is next to an error.")

    def __init__(self, label: str, sentence: str) -> None:
        self.label, self.sentence = label, sentence


class RowGroups:
    """`RowGroups` divides rows into numbered groups that are cut whole, and records which groups are protected.

    A replay builds hundreds of these, so no object is made for each group.
    """

    def __init__(self, context: Context, rows: Ints, numbers: Ints) -> None:
        """Divide `rows` into groups by `numbers`, which gives each row's group and rises from 0."""
        self.rows: list[int] = rows.tolist()
        self.edges: list[int] = [0, *np.bincount(numbers).cumsum().tolist()]
        """`edges` gives the index in `rows` at which each group starts, and then the end of the last group."""
        self.protected: dict[int, Protection] = {}
        """`protected` gives the reason for each protected group, by its number. The first reason given wins."""
        self._numbers = numbers
        self._places = np.full(len(context.kinds), -1)
        self._places[rows] = np.arange(len(rows))

    def protect(self, reasons: Mapping[int, Protection]) -> None:
        self.protected = self._by_group(reasons) | self.protected

    def protect_with_neighbours(self, reasons: Mapping[int, Protection | None]) -> None:
        own = self._by_group(reasons)
        edit, near_edit, near_failure = Protection.FILE_EDIT, Protection.NEAR_FILE_EDIT, Protection.NEAR_FAILURE
        near = {}
        for number, reason in own.items():
            near[number - 1] = near[number + 1] = near_edit if reason is edit else near_failure
        for outside in (-1, len(self.edges) - 1):
            near.pop(outside, None)
        self.protected = near | own | self.protected

    def safe_runs(self) -> list[list[int]]:
        """Return, for each unbroken run of unprotected groups, the `edges` of those groups."""
        barriers = [-1, *sorted(self.protected), len(self.edges) - 1]
        return [self.edges[before + 1 : after + 1] for before, after in pairwise(barriers) if after > before + 1]

    def groups(self, edges: Sequence[int] | None = None) -> list[list[int]]:
        """Return the rows of each group, or only of the groups within these `edges`."""
        return [self.rows[start:end] for start, end in pairwise(edges or self.edges)]

    def reasons(self) -> dict[int, Protection]:
        """Return the reason for each protected row, in reading order."""
        numbered = zip(self.rows, self._numbers.tolist(), strict=True)
        return {row: self.protected[number] for row, number in numbered if number in self.protected}

    def _by_group(self, reasons: Mapping[int, Protection | None]) -> dict[int, Protection]:
        """Convert reasons by row to reasons by group. A group gets the reason of its first row that has one."""
        rows, numbers = self.rows, self._numbers
        last_first = sorted(map(self._places.item, reasons), reverse=True)
        return {numbers.item(at): reason for at in last_first if at >= 0 and (reason := reasons[rows[at]])}


def movable_rows(context: Context) -> list[int]:
    rows: list[int] = _movable(context).tolist()
    return rows


def _movable(context: Context) -> Ints:
    """Return the sent rows in reading order, less the markers and standing context, which a snip passes over."""
    movable = context.is_sent & ~is_standing(context) & (context.kinds != Kind.SNIP_MARKER.value)
    rows: Ints = context.order[movable[context.order]]
    return rows


def whole_responses(context: Context, rows: Ints) -> RowGroups:
    """Group the rows so that each response is together with its results and whatever lies between them.

    Any other message is a group by itself.
    """
    return RowGroups(context, rows, rounds(context, rows))


def with_dropped_thinking(context: Context, rows: Sequence[int]) -> tuple[int, ...]:
    """Return the rows together with the thinking that an earlier edit dropped from the same responses.

    That thinking then belongs to the same cut, as it does in a manual snip.
    """
    dropped = context.dropped[sharing(context.ledger.units, np.array(rows, dtype=np.int64))[context.dropped]]
    return tuple(sorted([*rows, *dropped.tolist()]))


def pin_protections(context: Context) -> dict[int, Protection]:
    """Return the rows that pins protect from automatic edits, each with its reason.

    A pin on a tool call also protects its result, and the other way round.
    """
    if not context.pinned:
        return {}
    pinned = [row for row in context.pinned if row < len(context.states) and context.is_sent[row]]
    found: dict[int, Protection] = {}
    thinking = [context.places[row] for row in pinned if context.kinds.item(row) == Kind.THINKING]
    if thinking and context.session.traits.edits_drop_thinking:
        earlier = np.flatnonzero(context.is_sent & (context.places < max(thinking)))
        found = dict.fromkeys(earlier.tolist(), Protection.BEFORE_PINNED_THINKING)
    partners = context.ledger.partners
    return found | dict.fromkeys([*pinned, *(partners[row] for row in pinned if row in partners)], Protection.PINNED)


def essentials(context: Context, rows: Sequence[int] | Ints, keep_newest: int) -> dict[int, Protection]:
    """Return the rows that no automatic edit removes, even for a summary, each with its reason.

    These rows are the newest messages, the first and the latest request, and whatever is pinned.
    """
    among = np.asarray(rows, dtype=np.int64)
    found = dict.fromkeys(among[max(0, len(rows) - keep_newest) :].tolist(), Protection.RECENT)
    if requests := among[context.kinds[among] == Kind.USER.value].tolist():
        first, last = _first_asked(context, requests), _first_asked(context, requests[::-1])
        messages = context.session.messages
        reasons = {messages[row].id: Protection.LATEST_REQUEST for row in (requests[-1], last)}
        reasons[messages[_first_request(context, first)].id] = Protection.FIRST_REQUEST
        # A request with images is several rows.
        found |= {row: reasons[record] for row in requests if (record := messages[row].id) in reasons}
    return found | pin_protections(context)


def _first_asked(context: Context, requests: Sequence[int]) -> int:
    return next((row for row in requests if context.message(row).is_request), requests[0])


def _first_request(context: Context, oldest_sent: int) -> int:
    """Return the row of the session's first request, even if a summary has replaced it."""
    summarised = (context.kinds == Kind.USER.value) & (context.states == State.COMPRESSED.value)
    earlier = summarised[:oldest_sent].nonzero()[0].tolist()
    return next((row for row in earlier if context.message(row).is_request), oldest_sent)


def default_grouping(context: Context, keep_newest: int) -> RowGroups:
    rows = _movable(context)
    grouping, kinds = whole_responses(context, rows), context.kinds[rows]
    summaries = dict.fromkeys(rows[kinds == Kind.SUMMARY.value].tolist(), Protection.SUMMARY)
    results = rows[kinds == Kind.TOOL_RESULT.value]
    answers = dict.fromkeys(results[context.ledger.by_user[results]].tolist(), Protection.USERS_WORDS)
    grouping.protect(summaries | answers | essentials(context, rows, keep_newest))
    grouping.protect_with_neighbours(_own_protection.among(context, rows))
    return grouping


@cached_per_row
def _own_protection(context: Context, row: int) -> Protection | None:
    if context.kinds.item(row) == Kind.TOOL_CALL and purpose_of(context, row) is Purpose.EDIT:
        return Protection.FILE_EDIT
    return Protection.FAILURE if failure_of(context, row) else None
