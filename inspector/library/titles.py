"""This module lists a file's sessions with their titles.

A title can be the user's own words, so the cache holds only its position in the file.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from inspector.formats.discovery import CandidateFile, listings
from inspector.formats.format import Listing
from inspector.library.cache import Cache
from inspector.model.session import Address
from inspector.text.wording import EDITED, one_line

_WORTH_CACHING = range(32 * 1024, 8 * 1024 * 1024 + 1)
"""Only the listings of JSON documents with a size in this range are cached.

A smaller document is quick to parse, and a larger one is not parsed for a list at all.
"""
_SPACE = rb"(?:\s|\\[nrt])+"


class _ListingFacts(Struct, array_like=True):
    agent: str
    project: str
    model: str
    tokens: int | None
    window: int | None
    title_at: tuple[int, int] | None
    """`title_at` is the offset and length of the title in the file, or None if the file's name is the title."""
    ending: str
    """`ending` is what we append to the title's text: an ellipsis, or the mark of a saved copy."""


class Listed(Struct, array_like=True):
    """`Listed` is the cache entry from which the listings of one file are rebuilt."""

    sessions: list[_ListingFacts]


def listed(file: CandidateFile) -> list[Listing]:
    """Return a `Listing` for each session in a file, as `discovery.listings` does.

    A JSON document has to be parsed whole, so its listings are cached.
    """
    if file.path.suffix.lower() != ".json" or file.size not in _WORTH_CACHING:
        return listings(file)
    cache, address, stamp = Cache(Listed), Address(file.path), (file.format, file.modified, file.size)
    if known := cache.get(address, stamp):
        with suppress(OSError, ValueError):
            return [_listing(file, facts) for facts in known.sessions]
    found = listings(file)
    with suppress(OSError, ValueError):
        data = file.path.read_bytes()
        facts = [_facts(listing, data) for listing in found]
        if [_listing(file, each) for each in facts] == found:
            cache.put(address, stamp, Listed(facts))
    return found


def _facts(listing: Listing, data: bytes) -> _ListingFacts:
    words = listing.title.removesuffix(EDITED).removesuffix("…").rstrip()
    spellings = ((json.dumps(word, ensure_ascii=plain)[1:-1] for word in words.split()) for plain in (False, True))
    patterns = (_SPACE.join(re.escape(word.encode()) for word in spelling) for spelling in spellings)
    match = next(filter(None, (re.search(pattern, data) for pattern in patterns)), None)
    title_at = (match.start(), len(match[0])) if match else None
    ending = listing.title[len(words) :]
    return _ListingFacts(
        listing.agent, listing.project, listing.model, listing.tokens, listing.window, title_at, ending
    )


def _listing(file: CandidateFile, facts: _ListingFacts) -> Listing:
    title = _text_at(file.path, *facts.title_at) + facts.ending if facts.title_at else file.path.name
    figures = facts.project, facts.model, facts.tokens, facts.window
    return Listing(Address(file.path), facts.agent, file.modified, file.size, title, *figures)


def _text_at(path: Path, offset: int, length: int) -> str:
    with path.open("rb") as file:
        file.seek(offset)
        return one_line(json.loads(b'"' + file.read(length) + b'"'))
