"""A cache miss and its possible causes."""

from enum import StrEnum
from typing import NamedTuple


class MissCause(StrEnum):
    EXPIRED = "expired"
    MODEL_CHANGED = "model_changed"
    TOOLS_CHANGED = "tools_changed"
    SYSTEM_CHANGED = "system_changed"
    MESSAGES_CHANGED = "messages_changed"
    EDITED = "edited"
    SHRANK = "shrank"
    """The input was smaller than the one before, so something had left it without the file recording a cut."""
    UNKNOWN = "unknown"


class Miss(NamedTuple):
    """A miss is a call that did not find in the cache what the call before it had sent."""

    call: int
    cause: MissCause
    tokens: int
    cost: float | None
    """What it cost beyond reading those tokens from the cache, if the model has a price."""
    before: int
    """The newest earlier call that reported its usage."""
    pause: float | None
    """The seconds between the replies to those two calls, if the file has their times."""
    life: int
    """The seconds for which the cache was sure to last."""
