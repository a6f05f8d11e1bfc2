"""This module is the incremental form of `derive`, for a replay. A step only visits rows still in the context.

It must give the same rows and the same total as `derive` at every call.
"""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.context.derive import divider_for
from inspector.context.excerpt import Excerpt
from inspector.context.ledger import Ledger
from inspector.context.unexplained import Unexplained
from inspector.context.view import Context
from inspector.model.edits import AutomaticEdit, Clear, Compress, Drop, Snip
from inspector.model.message import Kind, Message, State
from inspector.tokens.timing import Ints

_LIVE, _CLEARED, _DROPPED, _GONE = map(int, (State.LIVE, State.CLEARED, State.SNIPPED, State.ABSENT))
_THINKING = int(Kind.THINKING)


class Stub(NamedTuple):
    text: str
    tokens: int


class IncrementalContext:
    """An `IncrementalContext` is the mutable context at the call that a replay has reached.

    Rows keep the numbers that they have in the session.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.call = -1
        self.rows = array("q")
        self.total = 0
        """This is the sum of the tokens of `rows`."""
        self.thinking = 0
        """This is the full size of the thinking that is sent, including thinking that the provider now ignores."""
        # Python arrays are quick to read one row at a time, and numpy can index many rows in them without a conversion.
        self.kinds = array("q", self.ledger.counts.timing.kinds.astype(np.int64).tobytes())
        self.tokens = array("q", self.ledger.counts.sizes.astype(np.int64).tobytes())
        self._sizes = self.tokens[:]
        self.states = array("q", [_LIVE]) * len(self.kinds)
        self._places = array("d", np.arange(len(self.kinds), dtype=np.float64).tobytes())
        self.stubs: dict[int, str] = {}
        self._recorded = len(self.kinds)
        self._dividers: dict[int, Message] = {}
        self._signed: list[int] = []
        self._first_requests: list[int] = []
        """These are the user's rows that the first summary replaced.

        They stay among `rows`, because a snip would otherwise mistake a later request for the first.
        """

    def advance(self, arrivals: Sequence[int], departures: Sequence[int]) -> None:
        """Move on to the next call, at which the rows in `arrivals` begin to count and those in `departures` stop."""
        self.call += 1
        tokens = self.tokens
        self.rows.extend(arrivals)
        for row in arrivals:
            self.total += tokens[row]
            if self.kinds[row] == _THINKING:
                self._signed.append(row)
                self.thinking += tokens[row]
        for row in departures:
            lapsed = self.ledger.counts.timing.lapses[row] <= self.call
            self._set(row, self.states[row] if lapsed else _GONE, 0)

    def clear(self, stubs: dict[int, Stub]) -> None:
        for row, stub in stubs.items():
            self._set(row, _CLEARED, stub.tokens)
            self.stubs[row] = stub.text
        self._drop_thinking(after=min(stubs))

    def apply(self, edit: AutomaticEdit) -> None:
        if isinstance(edit, Clear):
            pairs, measure = zip(edit.rows, edit.stubs, strict=True), self.ledger.measure
            self.clear({row: Stub(text, measure(text, Kind(self.kinds[row]))) for row, text in pairs})
        elif isinstance(edit, Drop):
            for row in edit.rows:
                self._set(row, _GONE, 0)
            self._drop_thinking(after=min(edit.rows))
        else:
            self.replace(edit)

    def replace(self, edit: Snip | Compress) -> None:
        places = [self._places[row] for row in edit.rows]
        for row in edit.rows:
            self._set(row, _GONE, 0)
        if isinstance(edit, Compress) and not self._first_requests:
            self._first_requests = [row for row in edit.rows if self.kinds[row] == Kind.USER]
            for row in self._first_requests:
                self.states[row] = State.COMPRESSED
        self._drop_thinking(after=min(places))
        message, place = divider_for(edit, max(places), len(self._dividers) + 1)
        divider = len(self.kinds)
        self._dividers[divider] = message
        self._places.append(place)
        self.kinds.append(message.kind)
        self.states.append(_LIVE)
        self.tokens.append(self.ledger.measure(message.ref, message.kind))
        self.total += self.tokens[divider]
        rows = np.array(self.rows)
        self.rows = array("q", rows[_taken(self.states, rows) != _GONE].tobytes())
        self.rows.append(divider)

    def is_sent(self, row: int) -> bool:
        return self.states[row] <= _CLEARED

    def tokens_from(self, first: int) -> int:
        """Return the tokens of the row `first` and of all rows that entered the context after it."""
        tokens = 0
        for row in reversed(self.rows):
            tokens += self.tokens[row]
            if row == first:
                break
        return tokens

    def numbers(self) -> Ints:
        """Return the numbers of the rows in the context: the session's own in order, then the added dividers."""
        rows = np.array(self.rows)
        rows.sort()
        present: Ints = rows[_taken(self.states, rows) != _GONE]
        return present

    def fingerprint(self, numbers: Ints) -> int:
        """Return a hash that is equal in any two replays of a session that have the same context at the same call."""
        columns = (self._places, self.kinds, self.tokens)
        return hash((self.call, numbers.tobytes(), *(_taken(column, numbers).tobytes() for column in columns)))

    def excerpt(self, numbers: Ints, size: int) -> Context:
        """Return a `Context` for the planners that holds only these rows, renumbered from 0, and totals
        `size` tokens.
        """
        rows = numbers[: numbers.searchsorted(self._recorded)]
        states, tokens = _taken(self.states, numbers), _taken(self.tokens, numbers)
        cleared = (states == _CLEARED).nonzero()[0]
        gap = size - self.total - self.ledger.counts.overhead
        return Context(
            ledger=Excerpt.of(self.ledger, rows, self.call, size, gap),
            edits=(),
            call=0,
            added=tuple([self._dividers[row] for row in numbers[len(rows) :].tolist()]),
            cuts={},
            dropped=(states == _DROPPED).nonzero()[0],
            kinds=_taken(self.kinds, numbers),
            states=states,
            sizes=tokens,
            tokens=tokens,
            places=_taken(self._places, numbers),
            stubs={at: self.stubs[row] for at, row in zip(cleared.tolist(), numbers[cleared].tolist(), strict=True)},
            pinned=frozenset(),
            gap=Unexplained.of(np.array([gap])),
            unexplained=gap,
        )

    def _set(self, row: int, state: int, tokens: int) -> None:
        self.total += tokens - self.tokens[row]
        if self.kinds[row] == _THINKING and state != self.states[row] == _LIVE:
            self.thinking -= self._sizes[row]
        self.states[row], self.tokens[row] = state, tokens

    def _drop_thinking(self, after: float) -> None:
        if not self.ledger.session.traits.edits_drop_thinking:
            return
        while self._signed and self._signed[-1] >= after:
            row = self._signed.pop()
            if self.states[row] == _LIVE:
                self._set(row, _DROPPED, 0)


def _taken(column: "array[int] | array[float]", rows: Ints) -> NDArray[Any]:
    return np.frombuffer(column, column.typecode)[rows]
