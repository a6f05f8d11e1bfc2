"""This module tells from a model's id which of its maker's rules apply, such as limits on images and thinking.

An id may be bare, or spelled as Bedrock, Vertex or a router spells it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# A minor version is one or two digits, which tells it from the date that may follow the major one.
_VERSION = r"(?P<major>\d)(?:[-.](?P<minor>\d\d?))?(?!\d)"
_CLAUDE_IDS = (
    re.compile(rf"claude-(?P<family>[a-z]+)-{_VERSION}"),
    re.compile(rf"claude-{_VERSION}-(?P<family>[a-z]+)"),
)
_REFUSES_WITHOUT_THINKING = re.compile("deepseek|kimi")

GPT_INPUT_LIMIT = 272_000
"""Every GPT that has an input limit takes at least this many tokens."""
CLAUDES_REQUEST_BYTES = 32_000_000
_LONGEST_EDGE, _LONGEST_EDGE_AMONG_MANY, _MANY_IMAGES = 8000, 2000, 20


class Claude(NamedTuple):
    """A `Claude` holds the family of a Claude model, such as "opus", and its major and minor version."""

    family: str
    version: tuple[int, int]


def is_claude(model: str) -> bool:
    return "claude" in model.lower()


@lru_cache(maxsize=256)
def claude_of(model: str) -> Claude | None:
    """Return the family and version of a Claude model, or None if the id does not give them."""
    match = next(filter(None, (pattern.search(model[:200].lower()) for pattern in _CLAUDE_IDS)), None)
    return Claude(match["family"], (int(match["major"]), int(match["minor"] or 0))) if match else None


def is_claude_from(model: str, major: int, minor: int) -> bool:
    """Return whether the model is a Claude of this version or a later one."""
    claude = claude_of(model)
    return claude is not None and claude.version >= (major, minor)


def signs_history(model: str) -> bool:
    """Return whether the model's thinking has a signature that covers all earlier messages.

    For such a model, an edit invalidates all the thinking after it.
    """
    claude = claude_of(model)
    return claude is not None and claude.version >= ((5, 1) if claude.family in ("fable", "mythos") else (5, 5))


def needs_thinking(model: str) -> bool:
    """Return whether the model's provider refuses a past tool call that is sent without the thinking that led to it."""
    return bool(_REFUSES_WITHOUT_THINKING.search(model.lower()))


def ignores_earlier_thinking(model: str) -> bool:
    """Return whether the model is a Claude whose API discards the thinking of earlier turns.

    That holds for Opus before 4.5, and for the other families before 4.6.
    """
    claude = claude_of(model)
    return claude is not None and claude.version < ((4, 5) if claude.family == "opus" else (4, 6))


def claudes_longest_edge(images: int) -> int:
    """Return the longest image edge, in pixels, that Claude accepts in a request with this many images."""
    return _LONGEST_EDGE_AMONG_MANY if images > _MANY_IMAGES else _LONGEST_EDGE


def gpt_of(model: str) -> tuple[int, int] | None:
    """Return the major and minor version of a GPT model, or None for any other model."""
    match = re.search(rf"gpt-{_VERSION}", model[:200].lower())
    return (int(match["major"]), int(match["minor"] or 0)) if match else None


def has_input_limit(model: str) -> bool:
    """Return whether the model has a limit on its input that is separate from its whole context window.

    That holds from GPT-5 on, except for the chat and spark variants.
    """
    return (gpt_of(model) or (0, 0)) >= (5, 0) and not re.search("-chat|-spark", model.lower())
