"""The rows that a replayed agent holds at the call that it has reached.

This is `derive` in incremental form: no step here costs more than the rows that are still held.
"""

from array import array
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.compaction.excerpt import Excerpt
from inspector.context.derive import divider_place
from inspector.context.unexplained import Unexplained
from inspector.context.view import Context
from inspector.model.edits import Compress, Snip
from inspector.model.message import Kind, Message, State
from inspector.replay.timeline import Stub, Timeline
from inspector.tokens.timing import Ints

_LIVE, _CLEARED, _DROPPED, _GONE = map(int, (State.LIVE, State.CLEARED, State.SNIPPED, State.ABSENT))
_THINKING = int(Kind.THINKING)


class Held:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.ledger = timeline, timeline.ledger
        self.call = -1
        self.rows = array("q")
        self.total = 0
        """The tokens of `rows`."""
        self.thinking = 0
        """The full size of the thinking that is sent, also where the provider has come to ignore it."""
        # These are quick to read one row at a time, and numpy can take many rows from them without a conversion.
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
        """They stay among `rows` once summarised, or a snip would take a later request for the first."""

    def advance(self) -> None:
        """Take in the rows of the next call."""
        self.call += 1
        arrivals, tokens = self.timeline.arrivals[self.call], self.tokens
        self.rows.extend(arrivals)
        for row in arrivals:
            self.total += tokens[row]
            if self.kinds[row] == _THINKING:
                self._signed.append(row)
                self.thinking += tokens[row]
        for row in self.timeline.departures[self.call]:
            lapsed = self.ledger.counts.timing.lapses[row] <= self.call
            self._set(row, self.states[row] if lapsed else _GONE, 0)

    def clear(self, stubs: dict[int, Stub]) -> None:
        for row, stub in stubs.items():
            self._set(row, _CLEARED, stub.tokens)
            self.stubs[row] = stub.text
        self._drop_thinking(after=min(stubs))

    def replace(self, edit: Snip | Compress) -> None:
        kind, text = (Kind.SNIP_MARKER, edit.note) if isinstance(edit, Snip) else (Kind.SUMMARY, edit.summary)
        places = [self._places[row] for row in edit.rows]
        for row in edit.rows:
            self._set(row, _GONE, 0)
        if kind is Kind.SUMMARY and not self._first_requests:
            self._first_requests = [row for row in edit.rows if self.kinds[row] == Kind.USER]
            for row in self._first_requests:
                self.states[row] = State.COMPRESSED
        self._drop_thinking(after=min(places))
        divider, number = len(self.kinds), len(self._dividers) + 1
        self._dividers[divider] = Message(f"edit-{number}", kind, text, len(text))
        self._places.append(divider_place(max(places), number))
        self.kinds.append(kind)
        self.states.append(_LIVE)
        self.tokens.append(self.ledger.counts.measure(text, kind))
        self.total += self.tokens[divider]
        rows = np.array(self.rows)
        self.rows = array("q", rows[_taken(self.states, rows) != _GONE].tobytes())
        self.rows.append(divider)

    def is_sent(self, row: int) -> bool:
        return self.states[row] <= _CLEARED

    def tokens_from(self, first: int) -> int:
        """The tokens of a row and of those that came after it."""
        tokens = 0
        for row in reversed(self.rows):
            tokens += self.tokens[row]
            if row == first:
                break
        return tokens

    def numbers(self) -> Ints:
        """The rows that are held: the session's in order, then the dividers."""
        rows = np.array(self.rows)
        rows.sort()
        held: Ints = rows[_taken(self.states, rows) != _GONE]
        return held

    def fingerprint(self, numbers: Ints) -> int:
        """Equal in any two replays of a session that hold the same at the same call."""
        columns = (self._places, self.kinds, self.tokens)
        return hash((self.call, numbers.tobytes(), *(_taken(column, numbers).tobytes() for column in columns)))

    def excerpt(self, numbers: Ints, size: int) -> Context:
        """A context for the planners with only these rows."""
        rows = numbers[: numbers.searchsorted(self._recorded)]
        messages = tuple(self.timeline.messages[rows].tolist())
        session = replace(self.ledger.session, messages=messages, calls=(), cuts=())
        states, tokens = _taken(self.states, numbers), _taken(self.tokens, numbers)
        cleared = (states == _CLEARED).nonzero()[0]
        gap = size - self.total - self.ledger.counts.overhead
        return Context(
            ledger=Excerpt(session, self.ledger.counts, self.ledger, rows, size, gap),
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
