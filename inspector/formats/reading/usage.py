"""This module reads token usage that may hold invalid numbers.

Invalid usage counts as not reported, and the message that carries it is still read.
"""

from typing import Annotated, Any

import msgspec

from inspector.files import records
from inspector.files.json_values import Record, as_count, mapping

Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)] | None


def whole_input(uncached: Any, *cached: Any) -> int | None:
    """Return the sum of the uncached and cached input tokens, or None if a part is invalid or the sum is 0.

    A sum without one part would pass for a smaller context. A null cached part counts as 0, as providers write that
    when nothing was cached. A null uncached part is invalid, as that is how JavaScript writes NaN.
    """
    parts = [as_count(part) for part in (uncached, *(part for part in cached if part is not None))]
    return None if None in parts else sum(filter(None, parts)) or None


def anthropic_input(usage: Record) -> int | None:
    cached = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    return whole_input(usage.get("input_tokens", 0), *cached)


def with_usable_usage(data: bytes, shape: type, holders: tuple[str, ...]) -> bytes:
    """Return a JSON record's bytes with every `usage` object that does not fit `shape` replaced by an empty one.

    `holders` are the keys under which to look for nested objects with a `usage`.
    """
    record = records.parse(data)
    _empty_unusable(mapping(record), shape, holders)
    return records.dump(record)


def _empty_unusable(record: Record, shape: type, holders: tuple[str, ...]) -> None:
    try:
        if record.get("usage") is not None:
            msgspec.convert(record["usage"], shape, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        record["usage"] = {}
    for key in holders:
        if inner := mapping(record.get(key)):
            _empty_unusable(inner, shape, holders)
