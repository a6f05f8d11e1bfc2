"""Divide a session into turns. A turn is a person's request, with the work and the answer that follow it."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.text.headlines import headline
from inspector.text.wording import one_line, title_from
from inspector.tokens.timing import Flags, Ints
from inspector.tools import Purpose, purpose

# A turn of more than twice this many rows divides into steps of about this many to twice as many.
_STEP_ROWS = 40
_SHORTEST_PROGRESS = 30
_TURNS: WeakKeyDictionary[Ledger, "Turns"] = WeakKeyDictionary()


class Turn(NamedTuple):
    """A `Turn` lists the rows of one request, its work and its answer, whether or not they have since been cut."""

    rows: range
    request: tuple[int, ...]
    """These rows hold the person's request. There are none in the turn that precedes the first request."""
    answer: tuple[int, ...]
    """These rows hold the agent's final reply. There are none if the agent was interrupted or is still at work."""
    interjections: tuple[int, ...] = ()
    """These are the rows in which the person spoke during the work: answers, refusals, and words typed in mid-turn."""


class Turns:
    """`Turns` is the sequence of a session's turns, which no edit changes. `turns_of` returns the cached instance."""

    def __init__(self, ledger: Ledger) -> None:
        timing, self._session = ledger.counts.timing, ledger.session
        self._kinds, self._units = np.where(timing.abandoned, Kind.SYSTEM, timing.kinds), ledger.units
        self._talk = np.flatnonzero((self._kinds != Kind.SYSTEM) & (self._kinds != Kind.THINKING))
        self._by_user = ledger.by_user & ~timing.abandoned
        asked = self._kinds[self._talk] == Kind.USER
        openings = self._talk[asked & ~np.append(False, asked)[:-1]]
        self.starts: Ints = np.union1d(openings[self._is_free[openings]], np.arange(min(1, len(self._kinds))))
        """This array holds the first row of each turn."""
        self._found: dict[int, Turn] = {}

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, number: int) -> Turn:
        if number not in self._found:
            self._found[number] = self._find(number)
        return self._found[number]

    def _find(self, number: int) -> Turn:
        start, number = int(self.starts[number]), number % len(self)
        end = int(self.starts[number + 1]) if number + 1 < len(self) else len(self._kinds)
        talk = self._talk[slice(*np.searchsorted(self._talk, (start, end)))]
        kinds = self._kinds[talk]
        request = talk[np.logical_and.accumulate(kinds == Kind.USER)]
        written = talk[(kinds >= Kind.ASSISTANT) & (kinds <= Kind.TOOL_RESULT)][::-1]
        is_last_reply = (self._kinds[written] == Kind.ASSISTANT) & (self._units[written] == self._units[written[:1]])
        answer = written[np.logical_and.accumulate(is_last_reply)][::-1]
        later = np.setdiff1d(start + np.flatnonzero(self._by_user[start:end]), request, assume_unique=True)
        return Turn(range(start, end), tuple(request.tolist()), tuple(answer.tolist()), tuple(later.tolist()))

    def numbers(self, context: Context) -> Ints:
        """Return the turn number of every row of a context.

        A divider that an edit added is in the turn that shows it.
        """
        return np.searchsorted(self.starts, context.places, side="right") - 1

    def tokens(self, context: Context) -> Ints:
        """Return the tokens that each turn adds to the context."""
        return np.bincount(self.numbers(context), context.tokens, minlength=len(self)).astype(np.int64)

    @cached_property
    def steps(self) -> Ints:
        """Return the rows at which long turns divide into steps: the agent's progress messages and plan updates."""
        edges = pairwise([*self.starts.tolist(), len(self._kinds)])
        long = ((start, end) for start, end in edges if end - start > 2 * _STEP_ROWS)
        return np.array([row for start, end in long for row in self._divided(start, end)], dtype=np.int64)

    @cached_property
    def _is_free(self) -> Flags:
        """Return whether a turn or a step can start at each row without separating a tool call from its result."""
        rows = np.arange(len(self._units))
        is_free: Flags = np.minimum.accumulate(self._units[::-1])[::-1] >= rows
        return is_free

    def _divided(self, start: int, end: int) -> list[int]:
        weights: dict[int, float] = {}
        for row in range(start + _STEP_ROWS, end - _STEP_ROWS // 2):
            message, first = self._session.messages[row], int(self._units[row])
            if self._kinds.item(row) == Kind.TOOL_CALL and purpose(message.tool) is Purpose.PLAN:
                weights[first] = np.inf
            elif self._kinds.item(row) == Kind.ASSISTANT and message.size >= _SHORTEST_PROGRESS:
                weights[first] = max(message.size, weights.get(first, 0))
        marks, found = np.array([row for row in sorted(weights) if self._is_free[row]], dtype=np.int64), [start]
        while len(marks := marks[np.searchsorted(marks, found[-1] + _STEP_ROWS) :]):
            near = marks[: max(1, int(np.searchsorted(marks, found[-1] + 2 * _STEP_ROWS)))]
            found.append(max(near.tolist(), key=weights.__getitem__))
        return found[1:]


def turns_of(ledger: Ledger) -> Turns:
    if ledger not in _TURNS:
        _TURNS[ledger] = Turns(ledger)
    return _TURNS[ledger]


def turn_at(ledger: Ledger, row: int) -> Turn:
    turns = turns_of(ledger)
    return turns[int(np.searchsorted(turns.starts, row, side="right")) - 1]


def turn_title(session: Session, turn: Turn) -> str:
    """Return a one-line title for the turn, taken from its request."""
    if not turn.request:
        return "Before the first request"
    first = turn.request[0]
    return one_line(request_title(session, turn)) or headline(session.messages[first], session.content(first))


def request_text(session: Session, turn: Turn) -> str:
    """Return all that the person typed in the turn's request, with slash commands written as they were typed."""
    return "\n\n".join(filter(None, map(session.typed, turn.request)))


def interjection_texts(session: Session, turn: Turn) -> dict[int, str]:
    """Return what the person said during the turn's work, keyed by row."""
    return {row: text for row in turn.interjections if (text := session.typed(row))}


def request_title(session: Session, turn: Turn) -> str:
    """Return the first message of the turn's request that makes a useful title, or else all its messages joined."""
    typed = [text for text in map(session.typed, turn.request) if text]
    return next((text for text in typed if title_from([text])), "") or " ".join(typed)


def answer_text(session: Session, turn: Turn) -> str:
    return "\n\n".join(session.content(row).text for row in turn.answer)
