"""This module defines a miss of the provider's prompt cache, and its possible causes."""

from enum import StrEnum
from typing import NamedTuple

from inspector.model.providers import gpt_of

LONG_LIFE = 3600
"""A prompt cache that was written to last an hour is sure to last this many seconds."""


def usual_life(model: str) -> int:
    """Return the seconds for which the maker of a model says that its unused prompt cache lasts at least.

    OpenAI promises 30 minutes from GPT-5.6 on, and DeepSeek says a few hours. Anthropic gives five minutes, as OpenAI
    does for its earlier models. That also stands for the makers who name no time.
    """
    if (gpt_of(model) or (0, 0)) >= (5, 6):
        return 30 * 60
    # A router puts the maker's name first, and may send the call to any host.
    return 2 * 3600 if model.lower().startswith("deepseek-") and "/" not in model else 5 * 60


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
