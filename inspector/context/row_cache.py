"""Cache facts about each row and each context, because a replay or a fit asks for the same facts hundreds of times."""

import math
import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Generic, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from inspector.context.excerpt import Excerpt
from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Content
from inspector.tokens.tally import unchanged_rows
from inspector.tokens.timing import Flags, Ints

Fact = TypeVar("Fact")
Key = TypeVarTuple("Key")
_CHARACTERS_AT_ONCE = 100_000


class _RowCache(Generic[Fact]):
    """A `_RowCache` wraps a function of a context and a row, and caches its result, called a fact, for each row.

    The key is the row's number in the whole session, because an excerpt renumbers its rows.
    """

    def __init__(self, work_out: Callable[[Context, int], Fact], outlasts_reloads: bool = False) -> None:
        self._work_out, self.outlasts_reloads = work_out, outlasts_reloads

    def __call__(self, context: Context, row: int) -> Fact:
        ledger = context.ledger
        if row >= len(ledger.session.messages):
            return self._work_out(context, row)
        known, facts = self._table(ledger)
        number = ledger.rows.item(row) if isinstance(ledger, Excerpt) else row
        if not known.item(number):
            facts[number] = self._work_out(context, row)
            known[number] = True
        fact: Fact = facts[number]
        return fact

    def among(self, context: Context, rows: Ints) -> dict[int, Fact]:
        """Return the facts of many rows by row, leaving out those that are false, empty or None."""
        ledger = context.ledger
        known, facts = self._table(ledger)
        is_added = rows >= len(ledger.session.messages)
        recorded = rows[~is_added]
        numbers = ledger.rows[recorded] if isinstance(ledger, Excerpt) else recorded
        for row in recorded[~known[numbers]].tolist():
            self(context, row)
        true = facts[numbers].nonzero()[0]
        found = dict(zip(recorded[true].tolist(), facts[numbers[true]].tolist(), strict=True))
        return found | {row: fact for row in rows[is_added].tolist() if (fact := self._work_out(context, row))}

    def fill(
        self,
        context: Context,
        rows: Ints,
        work_out_each: Callable[[Context, list[int]], Sequence[Fact]],
        progress: Progress = no_progress,
    ) -> None:
        """Cache the facts of these rows in batches, for a caller that can work out many at once more quickly."""
        ledger, recorded = context.ledger, rows[rows < len(context.session.messages)]
        (known, facts), unread = self._table(ledger), recorded[self.unread(context, recorded)].tolist()
        batch, characters = list[int](), 0
        for done, row in enumerate(unread, 1):
            batch.append(row)
            characters += context.message(row).size
            if characters >= _CHARACTERS_AT_ONCE or done == len(unread):
                progress(done / len(unread))
                numbers = ledger.rows[batch].tolist() if isinstance(ledger, Excerpt) else batch
                for number, fact in zip(numbers, work_out_each(context, batch), strict=True):
                    facts[number], known[number] = fact, True
                batch, characters = [], 0

    def unread(self, context: Context, rows: Ints) -> Flags:
        """Return, for each of these recorded rows, whether its fact is not cached yet."""
        ledger = context.ledger
        known, _ = self._table(ledger)
        return ~known[ledger.rows[rows] if isinstance(ledger, Excerpt) else rows]

    def carry_over(self, earlier: Ledger, later: Ledger) -> None:
        """Copy the cached facts of unchanged rows from an earlier ledger of a file to a later one."""
        (known, facts), (now_known, now_facts) = self._table(earlier), self._table(later)
        same = unchanged_rows(earlier.session, later.session)
        same = same[known[same]]
        now_facts[same], now_known[same] = facts[same], True

    def _table(self, ledger: Ledger) -> tuple[Flags, NDArray[np.object_]]:
        """Return the cache's two arrays for this session: whether each row is cached, and each row's fact."""
        tally = (ledger.whole if isinstance(ledger, Excerpt) else ledger).counts.tally
        table = tally.row_facts.get(self)
        if table is None:
            rows = len(tally.session.messages)
            table = tally.row_facts[self] = np.zeros(rows, dtype=np.bool_), np.empty(rows, dtype=np.object_)
        return table


@dataclass(eq=False)
class _Memory:
    room: float
    contents: dict[int, Content] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _ContextInMemory(Context):
    memory: _Memory

    def original(self, row: int) -> Content:
        memory = self.memory
        if (content := memory.contents.get(row)) is None:
            content = super().original(row)
            if memory.room > 0:
                memory.contents[row] = content
                memory.room -= sys.getsizeof(content.text) + sum(len(image.base64) for image in content.images)
        return content


def in_memory(context: Context, most_bytes: float = math.inf) -> Context:
    """Return a copy of the context that caches the texts it loads, for code that reads them more than once."""
    values = {each.name: getattr(context, each.name) for each in fields(Context)}
    return _ContextInMemory(**values, memory=_Memory(most_bytes))


def cached_per_row(work_out: Callable[[Context, int], Fact]) -> _RowCache[Fact]:
    """Decorate a function of a row's original text, which no edit changes, so that its result is cached for each row.

    The result must not hold a row number, because excerpts share the cache and renumber their rows.
    """
    return _RowCache(work_out)


def cached_across_reloads(work_out: Callable[[Context, int], Fact]) -> _RowCache[Fact]:
    """Cache a fact like `cached_per_row`, and keep it when the session grows. No other row may affect the fact."""
    return _RowCache(work_out, outlasts_reloads=True)


def cached_per_context(work_out: Callable[[Context, *Key], Fact]) -> Callable[[Context, *Key], Fact]:
    """Decorate a function whose result depends on the edits too, so that it is cached for as long as the context lives.

    The result must not hold the context, which would then never be freed.
    """
    tables: WeakKeyDictionary[Context, dict[Hashable, Fact]] = WeakKeyDictionary()

    @wraps(work_out)
    def cached(context: Context, *key: *Key) -> Fact:
        facts = tables.setdefault(context, {})
        if key not in facts:
            facts[key] = work_out(context, *key)
        return facts[key]

    return cached


def carry_facts_over(earlier: Ledger, later: Ledger) -> None:
    """Give a later reading of a file what the `cached_across_reloads` functions found in the earlier one."""
    for cache in list(earlier.counts.tally.row_facts):
        if isinstance(cache, _RowCache) and cache.outlasts_reloads:
            cache.carry_over(earlier, later)
