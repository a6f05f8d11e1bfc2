"""Build a `Session` from records. A reader names records by id; this numbers rows, dates cuts and pairs calls."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

from inspector.model.message import Kind, Message
from inspector.model.pairing import pairs
from inspector.model.session import Action, Author, Call, Cut, Failure, Session
from inspector.tools.users_words import may_hold_words, users_words

DIVIDER_ACTIONS = {Kind.SUMMARY: Action.COMPRESS, Kind.SNIP_MARKER: Action.SNIP}


class SessionBuilder:
    """Takes records in reading order, then their calls, then the cuts.

    Each `when` is a moment on one clock of the reader's choice, such as the line number. It is needed because a
    summary is often shown long before the place where it was written.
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
        self.messages += [row._replace(abandoned=True) for row in rows] if abandoned else rows
        numbers = self._records[record] = range(start, len(self.messages))
        return numbers

    def add_call(self, reply: Hashable, call: Call, when: int) -> None:
        """Add the request that a record answers. `call.row` counts from that record's first row."""
        self.calls.append(call._replace(row=self._records[reply].start + call.row))
        insort(self._moments, when)

    def add_discarded_call(self, reply: Hashable, call: Call) -> None:
        """Add a request whose reply is no part of the conversation, if it was paid for."""
        if call.input:
            self._discarded.append(call._replace(row=self._records[reply].start))

    def add_failure(self, message: str, when: int) -> None:
        """Add a request that failed after the records added so far. One that the user stopped is no failure."""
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
        """Add a cut of whole records. `divider` holds its summary or marker; `details` are other fields of `Cut`."""
        row = next((row for row in self._records.get(divider, ()) if self.messages[row].kind in DIVIDER_ACTIONS), None)
        self.add_cut_of_rows(action, self.rows_of(records), when, divider=row, adds=self.rows_of(adds), **details)

    def add_cut_of_rows(self, action: Action, rows: Iterable[int], when: int, **details: Any) -> None:
        self._cuts.append(Cut(action, tuple(rows), self.calls_before(when), **details))
        if action is Action.COMPRESS:
            self._compacted = max(self._compacted, when)

    def add_cleared_outputs(self, outputs: Iterable[tuple[int, str, int]]) -> None:
        """Add what the agent cleared by itself, each as its row, its stub and when. A cut is those of one call."""
        replies = [call.row for call in self.calls]
        by_call: dict[int, dict[int, str]] = defaultdict(dict)
        for row, stub, when in outputs:
            by_call[max(self.calls_before(when), bisect_left(replies, row))][row] = stub
        for call, stubs in by_call.items():
            self._cuts.append(Cut(Action.CLEAR, tuple(stubs), call, stubs=tuple(stubs.values()), automatic=True))

    def add_lone_dividers(self, origin: Callable[[Message], tuple[Author, int]]) -> None:
        """Add a cut for each divider that outlived what it replaced. `origin` gives its author and row count."""
        known, replies = {cut.divider for cut in self._cuts}, [call.row for call in self.calls]
        for row, message in enumerate(self.messages):
            if message.kind in DIVIDER_ACTIONS and row not in known and not message.abandoned:
                action, (author, missing) = DIVIDER_ACTIONS[message.kind], origin(message)
                self._cuts.append(Cut(action, (), bisect_left(replies, row), author, row, missing=missing))

    def rows_of(self, records: Iterable[Hashable]) -> tuple[int, ...]:
        """The rows of these records that are not abandoned."""
        rows = (row for record in records for row in self._records.get(record, ()))
        return tuple(row for row in rows if not self.messages[row].abandoned)

    def calls_before(self, when: int) -> int:
        return bisect_left(self._moments, when)

    @property
    def model(self) -> str:
        """The model of the newest call that names one."""
        return next((call.model for call in reversed(self.calls) if call.model), "")

    def build(self, session: Session, drops_unpaired: bool = False) -> Session:
        """The session with the rows, calls and cuts added. `drops_unpaired` is as for `paired`."""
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
    """The session with its answers and refusals marked. Only the few results that may be such are read.

    A reader marks the others in which a person speaks, such as one whose whole text its file calls the user's.
    """
    rows, strict = list(session.messages), replace(session, said_in_result=users_words)
    for row, message in enumerate(rows):
        if message.kind is Kind.TOOL_RESULT and may_hold_words(message.tool, message.error) and strict.typed(row):
            rows[row] = message._replace(holds_users_words=True)
    return replace(session, messages=tuple(rows), said_in_result=_words_or_whole)


def _words_or_whole(tool: str, arguments: str, output: str) -> str:
    return users_words(tool, arguments, output) or output.strip()


def paired(messages: Iterable[Message], drops_unpaired: bool) -> tuple[Message, ...]:
    """The rows with each result named after its tool, and if the agent drops half a pair, with those abandoned.

    The newest response may still be waiting for its results, so its calls stay until the user speaks again.
    """
    rows = list(messages)
    whole: set[int] = set()
    calls: dict[tuple[str, str, bool], int] = {}
    for row, message in enumerate(rows) if drops_unpaired else ():
        is_call = message.kind is Kind.TOOL_CALL and message.response
        if is_call and calls.setdefault((message.response, message.tool_id, message.abandoned), row) != row:
            rows[row] = message._replace(abandoned=True)
    for call, result, is_extra in pairs(rows):
        if not is_extra:
            rows[result] = rows[result]._replace(tool=rows[result].tool or rows[call].tool)
            whole.update((call, result))
    ends = (message for message in reversed(rows) if message.response or message.kind is Kind.USER)
    newest = next((message.response for message in ends if not message.abandoned), "")
    for row, message in enumerate(rows) if drops_unpaired else ():
        needs_partner = message.kind is Kind.TOOL_RESULT or (
            message.kind is Kind.TOOL_CALL and message.response != newest
        )
        if needs_partner and row not in whole:
            rows[row] = message._replace(abandoned=True)
    return tuple(rows)


def settled(cuts: Iterable[Cut]) -> tuple[Cut, ...]:
    """The cuts in the order made, each less the rows that an earlier one had already taken."""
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
    """The session with these rows abandoned, unless a cut took them. They are rows that the agent never sends."""
    idle = set(rows).difference(*(cut.rows for cut in session.cuts if cut.action is not Action.CLEAR))
    if not idle:
        return session
    messages = (m._replace(abandoned=True) if row in idle else m for row, m in enumerate(session.messages))
    return replace(session, messages=tuple(messages), cuts=tuple(c for c in session.cuts if c.divider not in idle))
