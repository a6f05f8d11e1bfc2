"""Find reported usage that cannot be the size of the context, and set it aside before any count is based on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import cached_property
from itertools import accumulate, pairwise

from msgspec import structs

from inspector.model.session import Call, Problem, Session
from inspector.text.wording import plural
from inspector.tokens.windows import model_window

LARGEST_WINDOW = 10_500_000
_SMALLEST_WINDOW = 200_000
_LARGEST_OVERHEAD = 100_000
# An input that is the sum over two calls is nearly twice the size of one call.
_JUMP, _SMALLEST_JUMP = 1.8, 2000
# These rates overestimate the rows, so that a true figure is never mistaken for a jump.
_CHARACTERS_PER_TOKEN, _TOKENS_PER_IMAGE = 2.5, 4800
_UNMISSABLE_GROWTH = 1000


class Doubt(Enum):
    """A `Doubt` is a reason to set a call's usage aside. Its value completes the warning's sentence."""

    CACHE_TWICE = "it counts the cached tokens twice"
    TOTAL = "its parts add up to far more than its own total"
    SUMMED = "it is far more than the messages explain, as a sum over several calls would be"
    BEYOND = "it is beyond the model's window"
    REPEATED = "it repeats an earlier figure although the context had grown"
    UNDONE = "it is of a compacted context, while a resume sends the whole history again"


def doubting(call: Call, true_input: int | None = None) -> Call:
    """Return the call with its reported input moved to `doubted`, and `true_input` in its place."""
    return structs.replace(call, input=true_input, doubted=call.doubted or call.input or 0)


def warning(doubt: Doubt, calls: Sequence[int]) -> Problem:
    which = f"call {calls[0] + 1:,}" if len(calls) == 1 else f"{plural(len(calls), 'call')} from call {calls[0] + 1:,}"
    return Problem(None, f"The usage of {which} was set aside, as {doubt.value}.")


def with_sound_usage(session: Session) -> Session:
    """Return the session with each impossible input size corrected or made unknown, and a warning for each cause."""
    calls, found = list(session.calls), dict[Doubt, list[int]]()

    def set_aside(number: int, doubt: Doubt, true_input: int | None = None) -> None:
        calls[number] = doubting(calls[number], true_input)
        found.setdefault(doubt, []).append(number)

    if _counts_cache_twice([call for call in calls if call.input]):
        for number, call in enumerate(calls):
            if call.input and _uncached(call) > call.cache_read + call.cache_write > 0:
                set_aside(number, Doubt.CACHE_TWICE, _uncached(call))
    # In a saved copy, the total of earlier calls is our own figure for the edited context, so those are skipped.
    for number in range(session.saved.call if session.saved else 0, len(calls)):
        call = calls[number]
        if call.input and call.output < call.total and call.input > _JUMP * call.total:
            set_aside(number, Doubt.TOTAL, call.total - call.output)
    _Sequence(session, calls).check(set_aside)
    if not found:
        return session
    problems = (warning(doubt, numbers) for doubt, numbers in found.items())
    return replace(session, calls=tuple(calls), problems=(*session.problems, *problems))


def _uncached(call: Call) -> int:
    return (call.input or 0) - call.cache_read - call.cache_write


def _counts_cache_twice(calls: Sequence[Call]) -> bool:
    """Return whether the calls count cached tokens twice, because their "uncached" input is really the whole input.

    The sign is that each call reads about as much from the cache as the call before reported as uncached.
    """
    pairs = [(before, call) for before, call in pairwise(calls) if call.cache_read]
    reads = [
        call.cache_read
        for before, call in pairs
        if 0.8 * _uncached(before) <= call.cache_read <= _uncached(before) + before.output
        and _uncached(call) > call.cache_read + call.cache_write + 1
    ]
    return len(set(reads)) > 1 and len(reads) >= 0.8 * len(pairs)


class _Sequence:
    """A `_Sequence` checks each reported input against the last trusted one and the rows that were added since."""

    def __init__(self, session: Session, calls: list[Call]) -> None:
        self.session, self.calls = session, calls
        self.cut_at = {cut.call for cut in session.cuts}

    def check(self, set_aside: Callable[[int, Doubt], None]) -> None:
        saved, calls = self.session.saved, self.calls
        reported = [number for number, call in enumerate(calls) if call.input]
        sound: int | None = None
        for number, following in zip(reported, [*reported[1:], None], strict=False):
            if saved and not saved.complete and sound is not None and sound < saved.call <= number:
                sound = None  # Rows were brought back or left out in between.
            doubt = self._doubt(sound, number, following)
            if doubt:
                set_aside(number, doubt)
            else:
                sound = number

    def _doubt(self, sound: int | None, number: int, following: int | None) -> Doubt | None:
        size = self.calls[number].input or 0
        if size > LARGEST_WINDOW:
            return Doubt.BEYOND
        if sound is None:
            if size <= _SMALLEST_WINDOW or size <= self._window(number):
                return None
            expected = _LARGEST_OVERHEAD + self._growth(None, number)
            return Doubt.BEYOND if size > _JUMP * expected and not self._lasts(number, following, expected) else None
        before = self.calls[sound].input or 0
        if size == before and self.cut_at.isdisjoint(range(sound + 1, number + 1)):
            return Doubt.REPEATED if self._growth(sound, number) > _UNMISSABLE_GROWTH else None
        if size < _JUMP * before:
            return None
        expected = before + self._growth(sound, number)
        if size < _JUMP * expected or size - expected < _SMALLEST_JUMP or self._lasts(number, following, expected):
            return None
        return None if self._could_have_grown(sound, number, following, expected) else Doubt.SUMMED

    def _window(self, number: int) -> int:
        return self.session.window or model_window(self.calls[number].model or self.session.model) or LARGEST_WINDOW

    def _lasts(self, number: int, following: int | None, expected: float) -> bool:
        """Return whether the next call continued from this call's size, as when tools that the file lacks
        were loaded.
        """
        if following is None:
            return False
        step = (self.calls[following].input or 0) - (self.calls[number].input or 0)
        return -expected / 2 <= step <= self._growth(number, following) + expected / 2

    def _could_have_grown(self, sound: int, number: int, following: int | None, expected: float) -> bool:
        """Return whether a jump in the input could be real growth, when no later call can confirm it.

        It could be if a PDF arrived, or if the extra tokens were not read from the cache, as new text cannot have been.
        """
        call = self.calls[number]
        if following is not None and self.cut_at.isdisjoint(range(number + 1, following + 1)):
            return False
        if any(self.session.content(row).documents for row in range(self.calls[sound].row, call.row)):
            return True
        is_new = bool(call.cache_read or call.cache_write) and call.cache_read < 1.3 * expected
        return is_new and (call.input or 0) <= max(self._window(number), 1_000_000)

    def _growth(self, first: int | None, last: int) -> float:
        """Return a generous estimate of the tokens added between two calls, or before `last` if `first` is None."""
        start = 0 if first is None else self.calls[first].row
        outputs = 0 if first is None else self.calls[first].output
        return self._sizes[self.calls[last].row] - self._sizes[start] + outputs

    @cached_property
    def _sizes(self) -> list[float]:
        sizes = (
            (row.size + row.hidden) / _CHARACTERS_PER_TOKEN + row.images * _TOKENS_PER_IMAGE + row.implied
            for row in self.session.messages
        )
        return list(accumulate(sizes, initial=0.0))
