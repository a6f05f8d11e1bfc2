"""This module decides which text of a row is searched, and what counts as a match in that text.

Find in the window, its highlighting and the search of all sessions all use this module, so they agree.
"""

import json
import math
import re
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector import tools
from inspector.model.errors import InspectorError
from inspector.model.message import Kind
from inspector.text.wording import escape_controls
from inspector.tools.escapes import starts_as_json
from inspector.tools.output import unwrap

if TYPE_CHECKING:
    import regex

Span = tuple[int, int]

SECONDS_PER_TEXT = 2.0
_REPEAT = re.compile(r"([)}]?)\s*\{(\d{1,30})")
_MOST_REPEATS = 100_000
_BEFORE, _LONGEST_MATCH, _AFTER = 28, 120, 160
_SPACES = re.compile(r"\s+")
_ESCAPE = re.compile(r"""\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[\\/"'`nrt])""")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t"}
_TERM = re.compile(r'["“]([^"“”]+)["”](?!\S)|(\S+)')
_DOT_ABOVE = "\u0307"
"""The combining dot above is the only character that `folded` removes."""
_MOST_PLACES_TRIED = 200
_MOST_ESCAPINGS = 2
"""Escapes are undone at most this many times, because a script's string inside JSON is escaped twice."""


class SearchError(InspectorError):
    """A `SearchError` means that a regular expression is invalid or too slow."""


class Passage(NamedTuple):
    """A `Passage` is a match with the words around it. Each part is safe to show on one line."""

    before: str
    match: str
    after: str

    def within(self, headline: str) -> "Passage":
        """Return the match within the row's headline if it appears early there, and otherwise this passage.

        A headline reads better than raw text.
        """
        before, match, after = headline.partition(self.match) if self.match else ("", "", "")
        return Passage(before, match, after) if match and len(before) <= 2 * _BEFORE else self


class RowMatches(NamedTuple):
    matches: int
    first: Passage


class Matcher:
    """A `Matcher` finds one string or regular expression in a text, both as the text stands and unescaped.

    Scripts and JSON write a quote or a backslash with a backslash before it, and a person types it without.
    """

    def __init__(self, wanted: str, is_pattern: bool = False, match_case: bool = False) -> None:
        self._pattern = _compiled(wanted, match_case) if is_pattern else None
        self._match_case = match_case
        self._wanted = wanted if match_case else folded(wanted)

    def in_row(self, kind: Kind, text: str) -> RowMatches | None:
        """Return a row's number of matches and its first passage, or None. A slow pattern raises `TimeoutError`."""
        reading, spans = self._best(searched_text(kind, text), SECONDS_PER_TEXT)
        return RowMatches(len(spans), _passage(reading.text, *self._quoted(reading.text, spans))) if spans else None

    def spans(self, shown: str, seconds: float) -> list[Span]:
        """Return the spans that match in a text on screen.

        A pattern that takes over `seconds` raises `TimeoutError`.
        """
        reading, spans = self._best(shown, seconds)
        return [reading.in_original(span) for span in spans]

    def _quoted(self, text: str, spans: list[Span]) -> Span:
        """Return the match that the row's passage shows, which is the first."""
        return spans[0]

    def _best(self, text: str, seconds: float) -> tuple["_Reading", list[Span]]:
        """Return the version of the text, raw or unescaped, that has the most matches, together with those matches.

        In a tie, JSON is taken unescaped and other text as it stands, because those read best.
        """
        readings = [_Reading(text)]
        while len(readings) <= _MOST_ESCAPINGS and _ESCAPE.search(readings[-1].text):
            readings.append(readings[-1].respelt(_ESCAPE, _meaning))
        if len(readings) > 1 and (starts_as_json(text) or starts_as_json(unwrap(text).text)):
            readings[:2] = readings[1], readings[0]
        found = [(reading, list(self._spans(reading.text, seconds))) for reading in readings]
        return max(found, key=lambda pair: len(pair[1]))

    def _spans(self, text: str, seconds: float) -> Iterator[Span]:
        if self._pattern:
            deadline = time.monotonic() + seconds
            for match in self._pattern.finditer(text, concurrent=True, timeout=seconds):
                if time.monotonic() > deadline:
                    raise TimeoutError
                if match.end() > match.start():
                    yield match.span()
        elif self._wanted and self._wanted in (compared := text if self._match_case else folded(text)):
            aligned = _Reading(text) if self._match_case else _aligned(text, compared)
            for literal in re.finditer(re.escape(self._wanted), compared):
                yield aligned.in_original(literal.span())


class TermsMatcher(Matcher):
    """A `TermsMatcher` finds the rows that hold all of several words or phrases, in any order."""

    def __init__(self, terms: Sequence[str], match_case: bool = False) -> None:
        self._each = [Matcher(term, match_case=match_case) for term in terms]

    def spans(self, shown: str, seconds: float) -> list[Span]:
        """Return the spans of each term, even if others are missing, as the text on screen may be only part
        of a row.
        """
        return _joined(span for matcher in self._each for span in matcher.spans(shown, seconds))

    def _quoted(self, text: str, spans: list[Span]) -> Span:
        """Return the first of the matches that have the most search terms close after them."""

        def terms_near(span: Span) -> int:
            near = text[span[0] : span[1] + _AFTER // 2]
            return sum(any(matcher._spans(near, SECONDS_PER_TEXT)) for matcher in self._each)

        return max(spans[:_MOST_PLACES_TRIED], key=terms_near) if len(self._each) > 1 else spans[0]

    def _spans(self, text: str, seconds: float) -> Iterator[Span]:
        found: list[Span] = []
        for matcher in self._each:
            if not (spans := list(matcher._spans(text, seconds))):
                return
            found += spans
        yield from _joined(found)


def terms_in(query: str) -> list[str]:
    """Split a query into its distinct terms. Words between quotation marks form one term."""
    return list(dict.fromkeys(phrase or word for phrase, word in _TERM.findall(query)))


def _joined(spans: Iterable[Span]) -> list[Span]:
    """Return the spans sorted, with overlapping ones merged."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def searched_text(kind: Kind, text: str) -> str:
    """Return the text of a row that is searched: a tool call's argument values, or any other row's whole text."""
    if kind is Kind.TOOL_CALL and (arguments := tools.arguments(text)):
        return "\n".join(_values(arguments))
    return text


def folded(text: str) -> str:
    """Return the text case-folded. All four Turkish i's become "i", as Turkish pairs them unlike other languages."""
    return text.lower() if text.isascii() else text.casefold().replace(_DOT_ABOVE, "").replace("ı", "i")


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if not key.replace("-", "_").isidentifier():  # A key that is a path or a question is data.
                yield key
            yield from _values(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


@dataclass(frozen=True)
class _Reading:
    """A `_Reading` is a version of a text, such as its unescaped form, that can map positions back to the original."""

    text: str
    source: "_Reading | None" = None
    parts: re.Pattern[str] = _ESCAPE
    respell: Callable[[str], str] = str

    def respelt(self, parts: re.Pattern[str], respell: Callable[[str], str]) -> "_Reading":
        return _Reading(parts.sub(lambda part: respell(part[0]), self.text), self, parts, respell)

    def in_original(self, span: Span) -> Span:
        """Map a span back to the original text.

        A span that starts or ends inside a replaced part takes the whole part.
        """
        if self.source is None:
            return span
        return self.source.in_original((self._source_of(span[0])[0], self._source_of(span[1] - 1)[1]))

    def _source_of(self, place: int) -> Span:
        """Return the span of `source` that became the character at this position."""
        start, end, source_start, source_end = self._changes[bisect_right(self._changes, place, key=itemgetter(0)) - 1]
        if start <= place < end:
            return source_start, source_end
        return source_end + place - end, source_end + place - end + 1

    @cached_property
    def _changes(self) -> list[tuple[int, int, int, int]]:
        """Return the start and end of each replaced part in this text, followed by its start and end in `source`."""
        changes = [(0, 0, 0, 0)]
        for part in self.parts.finditer(self.source.text if self.source else ""):
            _, end, _, source_end = changes[-1]
            start = end + part.start() - source_end
            changes.append((start, start + len(self.respell(part[0])), *part.span()))
        return changes


def _aligned(text: str, folded_text: str) -> _Reading:
    """Return a reading that maps positions in the folded text back to `text`. Folding can add or remove letters."""
    if len(text) == len(folded_text) and _DOT_ABOVE not in text:
        return _Reading(text)
    uneven = "".join(letter for letter in set(text) if len(folded(letter)) != 1)
    return _Reading(text).respelt(re.compile(f"[{uneven}]"), folded)


def _meaning(escape: str) -> str:
    return str(json.loads(f'"{escape}"')) if escape[1] == "u" else _MEANINGS.get(escape[1], escape[1])


def _passage(text: str, start: int, end: int) -> Passage:
    end = min(end, start + _LONGEST_MATCH)
    parts = (text[max(0, start - _BEFORE) : start], text[start:end], text[end : end + _AFTER])
    before, match, after = (escape_controls(_SPACES.sub(" ", part)) for part in parts)
    return Passage("…" * (start > _BEFORE) + before.lstrip(), match, after.rstrip() + "…" * (end + _AFTER < len(text)))


def _compiled(pattern: str, match_case: bool) -> "regex.Pattern[str]":
    import regex  # Unlike `re`, it has a timeout. It is slow to import, so plain searches do without it.

    if _repeats(pattern) > _MOST_REPEATS:
        raise SearchError("This pattern repeats too many times.")
    try:
        return regex.compile(pattern, regex.MULTILINE | (0 if match_case else regex.IGNORECASE))
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise SearchError(f"This is not a pattern: {error}.") from error


def _repeats(pattern: str) -> int:
    """Return an upper bound on how many copies compiling makes of counted repeats such as `a{1000}`.

    Compiling has no timeout, so this is checked beforehand.
    """
    counts = [(bool(group), max(int(count), 1)) for group, count in _REPEAT.findall(pattern)]
    innermost = max((count for group, count in counts if not group), default=1)
    return innermost * math.prod(count for group, count in counts if group)
