"""Usage with a figure that is no count. It is taken as not reported, and costs the message nothing."""

from typing import Annotated, Any

import msgspec

from inspector.files import records
from inspector.files.json_values import Record, as_count, mapping

Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)] | None


def whole_input(uncached: Any, *cached: Any) -> int | None:
    """The sum of an input's parts. If one cannot be read, the rest would pass for a smaller context.

    Providers leave the cached parts null when nothing was cached; a null for the other is how JavaScript writes NaN.
    """
    parts = [as_count(part) for part in (uncached, *(part for part in cached if part is not None))]
    return None if None in parts else sum(filter(None, parts)) or None


def anthropic_input(usage: Record) -> int | None:
    cached = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    return whole_input(usage.get("input_tokens", 0), *cached)


def with_usable_usage(data: bytes, shape: type, holders: tuple[str, ...]) -> bytes:
    """The record with every `usage` emptied that is not of this shape. `holders` are the keys that lead to one."""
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
