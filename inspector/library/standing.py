"""This module works out a session's present state: its size, the calls left until it compacts, and any failure."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise

from msgspec import Struct

from inspector.doctor.diagnosis import diagnose
from inspector.document.document import NEARLY_FULL, Document
from inspector.document.loading import load
from inspector.model.errors import Progress
from inspector.model.session import Address, Call
from inspector.text.failures import providers_words
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural

_PACE_CALLS, _FEWEST_PACE_CALLS = 30, 3
_FEW_CALLS, _MANY_CALLS = 10, 500
_ALMOST_DUE = 0.95
"""A compaction counts as near once the context has reached this share of the threshold."""


class Trouble(StrEnum):
    STUCK = "stuck"
    """`STUCK` means that the last request failed, and the next one would be refused too."""
    FAILING = "failing"
    """`FAILING` means that the last request failed, but the next one may succeed."""


class Standing(Struct, array_like=True, frozen=True):
    """A `Standing` says how full a session is, how soon it will compact, and whether its requests fail.

    It holds none of the session's text, so it may be cached.
    """

    tokens: int
    estimated: bool
    window: int
    compacts_at: int | None
    """`compacts_at` is the agent's threshold in tokens, or None if it does not compact by the context's size."""
    calls_left: int | None
    trouble: Trouble | None

    @property
    def share(self) -> float:
        return self.tokens / self.window

    @property
    def size(self) -> str:
        return f"{format_estimate(self.tokens, self.estimated)} of {format_tokens(self.window)}"

    @property
    def is_near_compaction(self) -> bool:
        if self.compacts_at is None:
            return False
        few_calls = self.calls_left is not None and self.calls_left <= _FEW_CALLS
        return few_calls or self.tokens >= _ALMOST_DUE * self.compacts_at

    @property
    def is_nearly_full(self) -> bool:
        return self.is_near_compaction or self.tokens >= NEARLY_FULL * (self.compacts_at or self.window)

    @property
    def outlook(self) -> str:
        """Return words for how soon the agent will compact, such as "about 20 calls to compaction"."""
        if self.compacts_at is None:
            return ""
        if self.calls_left is None:
            return f"compacts at {format_tokens(self.compacts_at)}"
        if self.calls_left == 0:
            return "compaction is due"
        if self.calls_left > _MANY_CALLS:
            return f"over {_MANY_CALLS} calls to compaction"
        return f"about {plural(int(float(f'{self.calls_left:.2g}')), 'call')} to compaction"


def standing_of(document: Document) -> tuple[Standing, str]:
    """Return a session's `Standing`, and the reason why its requests fail, which is empty if they do not."""
    context, session = document.context, document.session
    compacts_at = None if document.policy.compress.running_sum else document.compacts_at
    left = None if compacts_at is None else calls_left(session.calls, compacts_at - context.total)
    trouble, cause = None, ""
    # While a tool runs its call has no result yet, which is a fault only if a request has failed.
    if session.failures:
        diagnosis = diagnose(context, document.compacts_at)
        blocking = [fault.message for fault in diagnosis.faults if fault.blocks]
        trouble = Trouble.STUCK if blocking else Trouble.FAILING
        cause = next(iter(blocking), providers_words(session.failures[-1].message))
    return Standing(context.total, context.estimated, document.window.size, compacts_at, left, trouble), cause


def read_standing(address: Address, progress: Progress) -> Standing:
    return standing_of(Document(load(address, progress)))[0]


def calls_left(calls: Sequence[Call], room: int) -> int | None:
    """Estimate how many more calls will add `room` tokens, from the growth of the newest calls, or return None.

    A call that is smaller than the one before follows a cut, and is left out of the average.
    """
    if room <= 0:
        return 0
    pairs = pairwise(call.input for call in calls)
    steps = [later - earlier for earlier, later in pairs if earlier and later and later >= earlier][-_PACE_CALLS:]
    return max(1, round(room * len(steps) / sum(steps))) if len(steps) >= _FEWEST_PACE_CALLS and any(steps) else None
