"""Search the full text of every row. A pattern is given only so much time, and other threads run meanwhile."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from inspector.context.breakdown import tool_name
from inspector.context.view import Context
from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.model.message import Kind, State
from inspector.text.wording import escape_controls

SECONDS_PER_ROW = 2.0
_REPEAT = regex.compile(r"([)}]?)\s*\{(\d{1,30})")
_MOST_REPEATS = 100_000
_BEFORE, _LONGEST_MATCH, _AFTER = 28, 120, 120
_SPACES = regex.compile(r"\s+")


class SearchError(InspectorError):
    """The pattern is wrong, or too slow."""


@dataclass(frozen=True)
class Query:
    text: str = ""
    """When empty, every row that passes the filters is a hit."""
    is_pattern: bool = False
    match_case: bool = False
    kinds: frozenset[Kind] = frozenset()
    """Empty for any kind."""
    tool: str = ""
    state: State | None = None

    def __bool__(self) -> bool:
        return bool(self.text or self.tool or self.kinds) or self.state is not None


class Passage(NamedTuple):
    """A match with the words around it, each part safe to show on one line."""

    before: str
    match: str
    after: str

    def within(self, headline: str) -> "Passage":
        """The row's usual line if that shows the match early on, as it reads better than raw text; else this one."""
        before, match, after = headline.partition(self.match) if self.match else ("", "", "")
        return Passage(before, match, after) if match and len(before) <= 2 * _BEFORE else self


class Hits(NamedTuple):
    rows: tuple[int, ...] = ()
    """In reading order."""
    matches: int = 0
    """How often the text occurs in them."""
    passages: Mapping[int, Passage] = {}
    """Each row's first match."""


def search(context: Context, query: Query, progress: Progress = no_progress) -> Hits:
    """A cleared row is searched by the text that it had."""
    order = context.order
    if query.kinds:
        order = order[np.isin(context.kinds[order], list(query.kinds))]
    if query.state is not None:
        order = order[context.states[order] == query.state]
    rows = [row for row in order.tolist() if not query.tool or tool_name(context, row) == query.tool]
    if not query.text:
        return Hits(tuple(rows))
    pattern, matches, passages = compiled(query), 0, {}
    for done, row in enumerate(rows):
        progress(done / len(rows))
        text = context.original(row).text
        try:
            found = spans(pattern, text, SECONDS_PER_ROW)
            if first := next(found, None):
                passages[row] = _passage(text, *first)
                matches += 1 + sum(1 for _ in found)
        except (TimeoutError, MemoryError) as error:
            raise SearchError(f"This pattern is too slow: it was stopped at row {row + 1:,}.") from error
    return Hits(tuple(passages), matches, passages)


def _passage(text: str, start: int, end: int) -> Passage:
    end = min(end, start + _LONGEST_MATCH)
    parts = (text[max(0, start - _BEFORE) : start], text[start:end], text[end : end + _AFTER])
    before, match, after = (escape_controls(_SPACES.sub(" ", part)) for part in parts)
    return Passage("…" * (start > _BEFORE) + before.lstrip(), match, after + "…" * (end + _AFTER < len(text)))


def spans(pattern: regex.Pattern[str], text: str, seconds: float) -> Iterator[tuple[int, int]]:
    """The matches that are not empty. Raises `TimeoutError`."""
    deadline = time.monotonic() + seconds
    for match in pattern.finditer(text, concurrent=True, timeout=seconds):
        if time.monotonic() > deadline:
            raise TimeoutError
        if match.end() > match.start():
            yield match.span()


def compiled(query: Query) -> regex.Pattern[str]:
    if query.is_pattern and _repeats(query.text) > _MOST_REPEATS:
        raise SearchError("This pattern repeats too many times.")
    flags = regex.MULTILINE | (0 if query.match_case else regex.IGNORECASE)
    try:
        return regex.compile(query.text if query.is_pattern else regex.escape(query.text), flags)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise SearchError(f"This is not a pattern: {error}.") from error


def _repeats(pattern: str) -> int:
    """At most how far compiling, which cannot be stopped, would unroll the counted repeats."""
    counts = [(bool(group), max(int(count), 1)) for group, count in _REPEAT.findall(pattern)]
    innermost = max((count for group, count in counts if not group), default=1)
    return innermost * math.prod(count for group, count in counts if group)
