"""This module builds a `Session` from the records that a reader finds in a file.

The reader refers to records by id. The builder numbers the rows, works out which call each cut follows, and pairs tool
calls with their results.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

from msgspec import structs

from inspector.model.message import Kind, Message
from inspector.model.pairing import pairs
from inspector.model.session import Action, Author, Call, Cut, Failure, Session
from inspector.tools.users_words import may_hold_words, users_words

DIVIDER_ACTIONS = {Kind.SUMMARY: Action.COMPRESS, Kind.SNIP_MARKER: Action.SNIP}


class SessionBuilder:
    """A `SessionBuilder` collects a file's records in reading order, then their calls, then the cuts.

    Each `when` argument says when an event was written, on one scale of the reader's choice, such as the line number.
    Reading order cannot tell that, because a summary is often shown long before the place where it was written.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.calls: list[Call] = []
        self._discarded: list[Call] = []
        self._cuts: list[Cut] = []
        self._records: dict[Hashable, range] = {}
        self._moments: list[int] = []
        self._failures: list[tuple[int, Failure]] = []
        self._compacted = 0

    def add_record(self, record: Hashable, rows: Iterable[Message], abandoned: bool = False) -> range:
        """Add a record's rows, and return their numbers."""
        start = len(self.messages)
        self.messages += [structs.replace(row, abandoned=True) for row in rows] if abandoned else rows
        numbers = self._records[record] = range(start, len(self.messages))
        return numbers

    def add_call(self, reply: Hashable, call: Call, when: int, **details: Any) -> None:
        """Add the model call that the record `reply` answers. `call.row` counts from that record's first row.

        `details` are other fields of `Call` to set.
        """
        self.calls.append(structs.replace(call, row=self._records[reply].start + call.row, **details))
        insort(self._moments, when)

    def add_discarded_call(self, reply: Hashable, call: Call) -> None:
        """Add a model call whose reply is no part of the conversation. A call with no reported input is ignored."""
        if call.input:
            self._discarded.append(structs.replace(call, row=self._records[reply].start))

    def add_failure(self, message: str, when: int) -> None:
        """Add a model call that failed after the records added so far. Do not add one that the user interrupted."""
        self._failures.append((when, Failure(message.strip() or "The request failed.", len(self.messages))))

    def add_cut(
        self,
        action: Action,
        records: Iterable[Hashable],
        when: int,
        *,
        divider: Hashable = None,
        adds: Iterable[Hashable] = (),
        **details: Any,
    ) -> None:
        """Add a cut that takes whole records.

        `divider` is the record that holds its summary or marker, and `details` are other fields of `Cut`.
        """
        row = next((row for row in self._records.get(divider, ()) if self.messages[row].kind in DIVIDER_ACTIONS), None)
        self.add_cut_of_rows(action, self.rows_of(records), when, divider=row, adds=self.rows_of(adds), **details)

    def add_cut_of_rows(self, action: Action, rows: Iterable[int], when: int, **details: Any) -> None:
        self._cuts.append(Cut(action, tuple(rows), self.calls_before(when), **details))
        if action is Action.COMPRESS:
            self._compacted = max(self._compacted, when)

    def add_cleared_outputs(self, outputs: Iterable[tuple[int, str, int]]) -> None:
        """Add the tool outputs that the agent cleared by itself, each given as its row, its stub and its `when`.

        The outputs that were cleared before the same model call become one cut.
        """
        replies = [call.row for call in self.calls]
        by_call: dict[int, dict[int, str]] = defaultdict(dict)
        for row, stub, when in outputs:
            by_call[max(self.calls_before(when), bisect_left(replies, row))][row] = stub
        for call, stubs in by_call.items():
            self._cuts.append(Cut(Action.CLEAR, tuple(stubs), call, stubs=tuple(stubs.values()), automatic=True))

    def add_lone_dividers(self, origin: Callable[[Message], tuple[Author, int]]) -> None:
        """Add a cut for each summary or marker that has none yet, because the rows that it replaced are not in the
        file.

        `origin` returns a divider's author and the number of rows that it replaced.
        """
        known, replies = {cut.divider for cut in self._cuts}, [call.row for call in self.calls]
        for row, message in enumerate(self.messages):
            if message.kind in DIVIDER_ACTIONS and row not in known and not message.abandoned:
                action, (author, missing) = DIVIDER_ACTIONS[message.kind], origin(message)
                self._cuts.append(Cut(action, (), bisect_left(replies, row), author, row, missing=missing))

    def rows_of(self, records: Iterable[Hashable]) -> tuple[int, ...]:
        """Return the numbers of these records' rows, leaving out abandoned rows."""
        rows = (row for record in records for row in self._records.get(record, ()))
        return tuple(row for row in rows if not self.messages[row].abandoned)

    def calls_before(self, when: int) -> int:
        return bisect_left(self._moments, when)

    @property
    def model(self) -> str:
        """Return the model of the newest call that names one, or an empty string."""
        return next((call.model for call in reversed(self.calls) if call.model), "")

    def build(self, session: Session, drops_unpaired: bool = False) -> Session:
        """Return the session with the collected rows, calls, cuts and failures.

        Set `drops_unpaired` for an agent that does not send a tool call without its result, or the reverse.
        """
        messages, discarded = paired(self.messages, drops_unpaired), tuple(self._discarded)
        cuts = settled(self._cuts)
        since = max([self._compacted, *(moment + 1 for moment in self._moments[-1:])])
        failures = tuple(failure for when, failure in self._failures if when >= since)
        calls = tuple(self.calls)
        built = replace(
            session, messages=messages, calls=calls, cuts=cuts, discarded_calls=discarded, failures=failures
        )
        return _with_users_words(built)


def _with_users_words(session: Session) -> Session:
    """Return the session with `holds_users_words` set on each tool result in which the user answers or refuses.

    Only results whose tool or error flag makes that possible are loaded. Each reader marks any other result in which a
    person speaks, such as one whose whole text the file attributes to the user.
    """
    rows, strict = list(session.messages), replace(session, said_in_result=users_words)
    for row, message in enumerate(rows):
        if message.kind is Kind.TOOL_RESULT and may_hold_words(message.tool, message.error) and strict.typed(row):
            rows[row] = structs.replace(message, holds_users_words=True)
    return replace(session, messages=tuple(rows), said_in_result=_words_or_whole)


def _words_or_whole(tool: str, arguments: str, output: str) -> str:
    return users_words(tool, arguments, output) or output.strip()


def paired(messages: Iterable[Message], drops_unpaired: bool) -> tuple[Message, ...]:
    """Return the rows with each tool result given the tool name of its call.

    With `drops_unpaired`, a call without a result, a result without a call and a repeated call are marked abandoned.
    The newest response may still be waiting for its results, so its calls stay until the user speaks again.
    """
    rows = list(messages)
    whole: set[int] = set()
    calls: dict[tuple[str, str, bool], int] = {}
    for row, message in enumerate(rows) if drops_unpaired else ():
        is_call = message.kind is Kind.TOOL_CALL and message.response
        if is_call and calls.setdefault((message.response, message.tool_id, message.abandoned), row) != row:
            rows[row] = structs.replace(message, abandoned=True)
    for call, result, is_extra in pairs(rows):
        if not is_extra:
            if not rows[result].tool:
                rows[result] = structs.replace(rows[result], tool=rows[call].tool)
            whole.update((call, result))
    ends = (message for message in reversed(rows) if message.response or message.kind is Kind.USER)
    newest = next((message.response for message in ends if not message.abandoned), "")
    for row, message in enumerate(rows) if drops_unpaired else ():
        needs_partner = message.kind is Kind.TOOL_RESULT or (
            message.kind is Kind.TOOL_CALL and message.response != newest
        )
        if needs_partner and row not in whole:
            rows[row] = structs.replace(message, abandoned=True)
    return tuple(rows)


def settled(cuts: Iterable[Cut]) -> tuple[Cut, ...]:
    """Return the cuts in the order made, each without the rows that an earlier cut had already removed.

    A cut that is left with neither rows nor a divider is dropped.
    """
    gone: set[int] = set()
    result = []
    for cut in sorted(cuts, key=lambda cut: cut.call):
        if not gone.isdisjoint(cut.rows):
            stubs = tuple(stub for row, stub in zip(cut.rows, cut.stubs, strict=False) if row not in gone)
            cut = replace(cut, rows=tuple(row for row in cut.rows if row not in gone), stubs=stubs)
        if cut.action is not Action.CLEAR:
            gone.update(cut.rows)
        if cut.rows or cut.divider is not None:
            result.append(cut)
    return tuple(result)


def abandoning_uncut(session: Session, rows: Iterable[int]) -> Session:
    """Return the session with these rows, which the agent never sends, marked abandoned unless a cut removed them."""
    idle = set(rows).difference(*(cut.rows for cut in session.cuts if cut.action is not Action.CLEAR))
    if not idle:
        return session
    messages = (structs.replace(m, abandoned=True) if row in idle else m for row, m in enumerate(session.messages))
    return replace(session, messages=tuple(messages), cuts=tuple(c for c in session.cuts if c.divider not in idle))
