"""Describe prompt cache misses to the user, in the same words in the window and in the terminal."""

import math

from inspector.model.misses import Miss, MissCause
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import plural

CAUSE_NAMES = {
    MissCause.EXPIRED: "A pause outlasted the cache",
    MissCause.MODEL_CHANGED: "The model changed",
    MissCause.TOOLS_CHANGED: "The tools changed",
    MissCause.SYSTEM_CHANGED: "The system prompt changed",
    MissCause.MESSAGES_CHANGED: "An earlier message changed",
    MissCause.EDITED: "The session was edited",
    MissCause.SHRANK: "The context got smaller",
    MissCause.UNKNOWN: "No known cause",
}
_REASONS = {
    MissCause.MODEL_CHANGED: "Each model has a cache of its own, and the call before went to another.",
    MissCause.TOOLS_CHANGED: "The provider reports that the tools changed, as when an MCP server connects. "
    "Their definitions come first in a request, so everything after them was paid for again.",
    MissCause.SYSTEM_CHANGED: "The provider reports that the system prompt changed, "
    "so everything after it was paid for again.",
    MissCause.MESSAGES_CHANGED: "The provider reports that an earlier message changed, "
    "so everything after it was paid for again.",
    MissCause.EDITED: "This was the first call after an edit, so everything after the edit was paid for again.",
    MissCause.SHRANK: "This call was smaller than the one before, so something earlier had been left out or changed. "
    "The file does not say what.",
    MissCause.UNKNOWN: "The file shows no long pause, no other model and no edit, and records no reason.",
}


def miss_headline(miss: Miss) -> str:
    price = "" if miss.cost is None else f", {format_money(miss.cost)} extra"
    return f"Cache miss on {format_tokens(miss.tokens)} tokens at call {miss.call + 1:,}{price}"


def miss_reason(miss: Miss) -> str:
    if miss.cause is not MissCause.EXPIRED:
        return _REASONS[miss.cause]
    pause, life = _duration(miss.pause or 0), _duration(miss.life)
    return f"It came {pause} after the call before, and the cache is only sure to last {life}."


def _duration(seconds: float) -> str:
    """Format a duration. Minutes are rounded up, so that a pause just over the cache's lifetime reads as longer."""
    if seconds in (3600, 2 * 3600):
        return "an hour" if seconds == 3600 else "two hours"
    if seconds < 3 * 3600:
        return plural(math.ceil(seconds / 60), "minute")
    return plural(round(seconds / 3600), "hour") if seconds < 2 * 86400 else plural(round(seconds / 86400), "day")


def long_cache_advice(text: str, where: str, saving: float, over: str) -> str:
    """Return the advice to switch to a one-hour cache, with the dollars that it would have saved.

    `text` is the setting, `where` is the file that takes it, and `over` names the sessions that the saving is for.
    """
    return (
        f"A cache that lasts an hour would have saved {format_money(saving)} in {over}, after its dearer writes. "
        f"To ask for one, put {text} in {where}."
    )
