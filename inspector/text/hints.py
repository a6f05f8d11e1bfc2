"""Search for a slow pattern quickly, by plain searches for the words with which its matches start."""

import re
from collections.abc import Iterable, Iterator


def hinted_matches(pattern: re.Pattern[str], text: str, hints: Iterable[str]) -> Iterator[re.Match[str]]:
    """Yield what `pattern.finditer` would, provided that every match starts with one of these lower-case hints.

    A hint may stand in any letter case, and a match may start at a hyphen just before it.
    """
    lower, starts = text.replace("İ", "I").lower(), []  # That one letter would become two.
    for hint in hints:
        at = -1
        while (at := lower.find(hint, at + 1)) >= 0:
            starts += (at - 1, at) if text[at - 1] == "-" else (at,)
    end = 0
    for start in sorted(starts):
        if start >= end and (match := pattern.match(text, start)):
            end = match.end()
            yield match
