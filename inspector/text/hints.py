"""Speed up a slow regular expression by trying it only where one of its known prefixes, called hints, may start."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

_SHORT = 100
"""A text with fewer characters than this is searched with the pattern directly, which is quicker there."""
_CHUNK = 32_000
"""This many characters are searched at once, few enough to stay in the processor's cache."""


Hinted = tuple[re.Pattern[str], tuple[str, ...]]
"""A `Hinted` pairs a pattern with its hints. Every match of the pattern must start with one of the hints.

A hint is three or more ASCII characters in lower case, and is found in any case.
"""


def hinted_matches(text: str, *searches: Hinted) -> list[list[re.Match[str]]]:
    """Return for each search what `finditer` of its pattern gives. One pass over the text serves them all."""
    if len(text) < _SHORT:
        return [list(pattern.finditer(text)) for pattern, _ in searches]
    results: list[list[re.Match[str]]] = [[] for _ in searches]
    opens_any, _ = _pairs_of(sum((hints for _, hints in searches), ()))
    for offset in range(0, len(text), _CHUNK):
        data = text[offset : offset + _CHUNK + 3].encode("ascii", "replace").lower() + bytes(3)
        pairs: NDArray[np.uint16] = np.ndarray(len(data) - 1, "<u2", data, strides=(1,))
        starts = opens_any.take(pairs[: min(_CHUNK, len(pairs) - 2)]).nonzero()[0]
        firsts, seconds = pairs[starts], pairs[starts + 2]
        for (pattern, hints), found in zip(searches, results, strict=True):
            is_first, is_second = _pairs_of(hints)
            for at in starts[is_first.take(firsts) & is_second.take(seconds)].tolist():
                if (not found or offset + at >= found[-1].end()) and (match := pattern.match(text, offset + at)):
                    found.append(match)
    return results


@cache
def _pairs_of(hints: tuple[str, ...]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return two tables over all pairs of bytes: whether a hint starts with a pair, and whether one goes on with it."""
    first, second = np.zeros((2, 256, 256), dtype=np.bool_)
    for hint in map(str.encode, hints):
        first[hint[1], hint[0]] = True
        second[hint[3] if len(hint) > 3 else slice(None), hint[2]] = True
    return first.ravel(), second.ravel()
