"""A cache miss and its possible causes."""

from enum import StrEnum
from typing import NamedTuple

SHORT_LIFE, LONG_LIFE = 300, 3600
"""The seconds for which an unused cache is sure to last: usually, and when it was written for an hour."""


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
    pause: float | None
    """The seconds between its reply and that of the call before, if the file has their times."""
    life: int
    """The seconds for which the cache was sure to last."""

    @property
    def is_within_long_life(self) -> bool:
        return (self.pause or 0) <= LONG_LIFE
