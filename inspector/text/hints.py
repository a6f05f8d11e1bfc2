"""Search for a slow pattern quickly, by trying it only where one of the words with which it starts may stand."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

_SHORT = 100
"""In a shorter text, the pattern's own search is the quicker."""
_CHUNK = 32_000
"""The characters that are searched at once, few enough to stay in the processor's cache."""


def hinted_matches(pattern: re.Pattern[str], text: str, hints: tuple[str, ...]) -> Iterator[re.Match[str]]:
    """Yield what `pattern.finditer` would, provided that every match starts with one of these hints.

    A hint is three or more ASCII characters in lower case, and is found in any case.
    """
    if len(text) < _SHORT:
        yield from pattern.finditer(text)
        return
    (is_first, is_second), end = _pairs_of(hints), 0
    for offset in range(0, len(text), _CHUNK):
        data = text[offset : offset + _CHUNK + 3].encode("ascii", "replace").lower() + bytes(3)
        pairs: NDArray[np.uint16] = np.ndarray(len(data) - 1, "<u2", data, strides=(1,))
        found = is_first.take(pairs[: min(_CHUNK, len(pairs) - 2)]).nonzero()[0]
        for at in found[is_second.take(pairs[found + 2])].tolist():
            if offset + at >= end and (match := pattern.match(text, offset + at)):
                end = match.end()
                yield match


@cache
def _pairs_of(hints: tuple[str, ...]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return two tables over all pairs of bytes: whether a hint starts with a pair, and whether one goes on with it."""
    first, second = np.zeros((2, 256, 256), dtype=np.bool_)
    for hint in map(str.encode, hints):
        first[hint[1], hint[0]] = True
        second[hint[3] if len(hint) > 3 else slice(None), hint[2]] = True
    return first.ravel(), second.ravel()
