"""This module defines a miss of the provider's prompt cache, and its possible causes."""

from enum import StrEnum
from typing import NamedTuple

SHORT_LIFE, LONG_LIFE = 300, 3600
"""An unused prompt cache is sure to last this many seconds: by default, and when it was written to last an hour."""


class MissCause(StrEnum):
    EXPIRED = "expired"
    MODEL_CHANGED = "model_changed"
    TOOLS_CHANGED = "tools_changed"
    SYSTEM_CHANGED = "system_changed"
    MESSAGES_CHANGED = "messages_changed"
    EDITED = "edited"
    SHRANK = "shrank"
    """The input was smaller than the previous call's, so something had left it without the file recording a cut."""
    UNKNOWN = "unknown"


class Miss(NamedTuple):
    """A `Miss` is a model call that did not find in the prompt cache what the previous call had sent."""

    call: int
    cause: MissCause
    tokens: int
    cost: float | None
    """`cost` is what the miss cost beyond reading those tokens from the cache, or None if the model has no price."""
    pause: float | None
    """`pause` is the time in seconds between the previous call's reply and this call's, if the file has times."""
    life: int
    """`life` is the time in seconds for which the cache was sure to last."""

    @property
    def is_within_long_life(self) -> bool:
        """Return whether the pause before the call was short enough for a one-hour cache to have outlasted it."""
        return (self.pause or 0) <= LONG_LIFE
