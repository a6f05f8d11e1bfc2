"""What the newest compaction left of the conversation, and what was said after it, as words to compare."""

import math
import re
from collections import Counter
from collections.abc import Set
from functools import cached_property

import numpy as np

from inspector.context.view import Context
from inspector.model.message import Kind

# Chinese and Japanese have no spaces, so each pair of neighbouring characters counts as a word.
_UNSPACED = "\u3400-\u9fff\u30a1-\u30ff"
_WORD = re.compile(rf"[^\W{_UNSPACED}\u3040-\u309f]{{2,60}}")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s|ly)$")
_FILLERS = frozenset(
    "the and for are but not you your our can could would should will was were has have had this that these those "  # noqa: SIM905
    "with from into about there their them they then than what when which who why how its all any also just let "
    "lets please now does did don doesn isn one some more very here been being only too yes okay thanks like want "
    "need think to of in on is it be do we me my so if or as at an by no ok up us ll re ve".split()
)
_MOST_READ = 60_000
_TALK = (Kind.USER, Kind.ASSISTANT, Kind.SUMMARY, Kind.SNIP_MARKER)


def terms(text: str) -> set[str]:
    """The words that carry a text's meaning, less their endings."""
    text = text[:_MOST_READ].lower()
    words = (word for word in set(_WORD.findall(text)) - _FILLERS if not word.isdigit())
    return {_ENDING.sub("", word) for word in words} | set(_PAIR.findall(text))


class Remains:
    def __init__(self, context: Context, call: int) -> None:
        """`call` is the first that was made after the newest compaction."""
        self.context = context
        first_call = context.ledger.counts.timing.first_call
        self.call = call
        self._kept = [row for row in context.sent.tolist() if row >= len(first_call) or first_call[row] <= call]
        self.is_readable = not any(
            context.kinds[row] == Kind.SUMMARY and (context.message(row).hidden or not context.message(row).size)
            for row in self._kept
        )
        self._terms: dict[int, set[str]] = {}

    def terms_of(self, row: int) -> set[str]:
        if row not in self._terms:
            text = self.context.original(row).text
            is_typed = self.context.kinds[row] == Kind.USER
            self._terms[row] = terms(self.context.session.as_typed(text) if is_typed else text)
        return self._terms[row]

    @cached_property
    def held(self) -> set[str]:
        """The terms of the summary and of the kept talk. A file's text has every word, and says none of it."""
        return set().union(*(self.terms_of(row) for row in self._kept if self.context.kinds[row] in _TALK))

    @cached_property
    def text(self) -> str:
        """All that was kept, but for thinking."""
        context = self.context
        return "\n".join(context.content(row).text for row in self._kept if context.kinds[row] != Kind.THINKING)

    @cached_property
    def _messages_with(self) -> tuple[Counter[str], int]:
        rows = np.flatnonzero((self.context.kinds == Kind.USER) | (self.context.kinds == Kind.ASSISTANT)).tolist()
        return Counter(term for row in rows for term in self.terms_of(row)), len(rows)

    def rarity(self, words: Set[str]) -> float:
        """How much these terms say: one that few messages have says more."""
        having, count = self._messages_with
        return sum(math.log((count + 2) / (having[term] + 1)) for term in words)

    def missing(self, words: Set[str]) -> float:
        """The share of what these terms say that nothing kept says."""
        return self.rarity(words - self.held) / (self.rarity(words) or 1)

    def requests_after(self, call: int) -> list[int]:
        timing, messages = self.context.ledger.counts.timing, self.context.session.messages
        rows = np.flatnonzero((timing.kinds == Kind.USER) & (timing.first_call >= call) & ~timing.abandoned)
        return [row for row in rows.tolist() if messages[row].is_request]
