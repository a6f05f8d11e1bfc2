"""The paths and symbols in a row, and which of them nothing else in the context would still tell the agent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from inspector.compaction.blocks import blocks_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.text.names import names_in
from inspector.tools.escapes import from_json, starts_as_json


@cached_per_row
def names_by_block(context: Context, row: int) -> tuple[Counter[str], ...]:
    first, *others = blocks_of(context, row)
    # Only the first block shows that the text is JSON.
    return tuple(map(names_in, [first, *(map(from_json, others) if starts_as_json(first) else others)]))


@cached_per_row
def names_of(context: Context, row: int) -> Counter[str]:
    return together(names_by_block(context, row))


def together(counts: Sequence[Counter[str]]) -> Counter[str]:
    return counts[0] if len(counts) == 1 else Counter(chain.from_iterable(each.elements() for each in counts))


def names_sent(context: Context, without: Iterable[int]) -> set[str]:
    """What the model would still see if these rows went. Thinking is left out, as it seldom survives an edit."""
    staying = context.is_sent & (context.kinds != Kind.THINKING)
    staying[list(without)] = False
    cleared = context.states == State.CLEARED
    stubs = (_in_stub(context.stubs[row]) for row in np.flatnonzero(staying & cleared).tolist())
    return set().union(*names_of.among(context, np.flatnonzero(staying & ~cleared)).values(), *stubs)


@lru_cache(maxsize=4096)
def _in_stub(stub: str) -> tuple[str, ...]:
    return tuple(names_in(stub))


def mentions(names: Sequence[str]) -> str:
    return f" Mentions: {' '.join(names)}" if names else ""


def worth_keeping(names: Counter[str], known: set[str], most: int, characters: int = 100_000) -> list[str]:
    """The unknown names that fit, in their original order. Paths and names that recur go first."""
    fresh = [name for name in names if name not in known]
    kept: set[str] = set()
    for name in sorted(fresh, key=lambda name: -(names[name] + ("/" in name or "\\" in name))):
        if len(kept) < most and len(name) < characters:
            kept.add(name)
            characters -= len(name) + 1
    return [name for name in fresh if name in kept]
