"""These functions take typed values from JSON that nobody has validated. A value of the wrong type counts as absent."""

from datetime import UTC, datetime
from typing import Any

from inspector.model.message import Image

Record = dict[str, Any]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: Any) -> list[Record]:
    return [item for item in listed(value) if isinstance(item, dict)]


def as_count(value: Any) -> int | None:
    """Return the value as a non-negative integer, or None if it is not one or is so large that sums could pass 64 bits.

    A string of digits is accepted, because some tools write counts in quotes.
    """
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        value = int(value)
    return int(value) if type(value) in (int, float) and 0 <= value < 2**45 else None


def count(value: Any) -> int:
    return as_count(value) or 0


def iso_time(milliseconds: Any) -> str:
    if not count(milliseconds):
        return ""
    moment = datetime.fromtimestamp(count(milliseconds) / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def image_at(url: Any) -> Image:
    """Return the image that a base64 data URL holds. Any other URL gives an `Image` without data."""
    head, _, data = string(url).partition(";base64,")
    return Image(head.removeprefix("data:"), data) if head.startswith("data:") and data else Image("", "")


def seconds_of(value: Any) -> float:
    """Convert an ISO 8601 time to seconds since 1970, or to 0 if it is invalid.

    A time without a zone is read as UTC.
    """
    try:
        moment = datetime.fromisoformat(string(value))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0.0
