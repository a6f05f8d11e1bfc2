"""Find the size of a session's context window, and say where that figure came from."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from inspector.model.providers import GPT_INPUT_LIMIT, claude_of, gpt_of, has_input_limit, is_claude
from inspector.model.session import Session
from inspector.text.numbers import format_tokens
from inspector.tokens.prices import listed_model

DEFAULT_WINDOW = 128_000
SMALL_CLAUDE_WINDOW, LARGE_CLAUDE_WINDOW = 200_000, 1_000_000
# The price list lacks the windows of these models, or has an outdated figure.
_OTHER_MODELS = (
    (r"gpt-.*-(?:chat|spark)|deepseek-(?:chat|reasoner)$", 128_000),
    ("codex", GPT_INPUT_LIMIT),
    (r"gemma-4-e\d", 128_000),
    ("gemma-4", 256_000),
    ("gemini", 1_048_576),
)
# An unlisted model gets the smallest window of its maker's current generation. Older ones have about 128k.
_CURRENT_GENERATIONS = (
    (r"kimi-(?:k2[.p]\d|k[3-9]|for-coding)|qwen-?(?:3[.p]\d|3-(?:coder|max)|[4-9](?!\d*b))|grok-[4-9]", 256_000),
    (r"deepseek-v[4-9]|glm-(?:4[.p][6-9]|[5-9])|minimax-m", 200_000),
)
_USUAL_SIZES = (128_000, 200_000, 272_000, 400_000, 1_000_000, 1_048_576, 2_000_000)


class Window(NamedTuple):
    size: int
    source: str
    """This says where the size came from: `user`, `file`, `model`, `usage` or `default`."""
    reason: str
    """This explains the source to the user, as in "from the file"."""


def window_of(session: Session, chosen: int | None = None) -> Window:
    """Return the session's context window: the size that the user chose, else the file's, the agent's
    or the model's.
    """
    peak = session.peak_tokens
    if session.window_since:
        peak = max((call.input or 0 for call in session.calls[session.window_since :]), default=0)
    if chosen:
        # A chosen size is kept even if a larger call succeeded, as the user may be moving to a smaller model.
        doubt = f", although a call of {format_tokens(peak)} succeeded" if peak > chosen else ""
        return Window(chosen, "user", f"set by you{doubt}")
    return window_for(session.model, session.window, peak, session.traits.window)


@lru_cache(maxsize=256)
def window_for(model: str, in_file: int | None, peak: int, in_agent: int | None = None) -> Window:
    if in_file:
        window = Window(in_file, "file", "from the file")
    elif size := in_agent or model_window(model):
        window = Window(size, "model", "the usual in this agent" if in_agent else "the usual for this model")
    else:
        window = Window(DEFAULT_WINDOW, "default", "assumed, as the model's own is not known")
    if window.size >= peak:
        return window
    sizes = (SMALL_CLAUDE_WINDOW, LARGE_CLAUDE_WINDOW) if is_claude(model) else _USUAL_SIZES
    size = next((size for size in sizes if size >= peak), peak)
    return Window(
        size, "usage", f"raised from {format_tokens(window.size)} because a call of {format_tokens(peak)} succeeded"
    )


@lru_cache(maxsize=256)
def model_window(model: str) -> int | None:
    """Return the most input tokens that a model takes, or None if that is unknown.

    The commonest models are decided by rule, because the price list takes 0.4 s to import.
    """
    name = model.lower()
    if "[1m]" in name:
        return LARGE_CLAUDE_WINDOW
    if is_claude(name):
        claude = claude_of(name)
        return LARGE_CLAUDE_WINDOW if claude and claude.version >= (4, 6) else SMALL_CLAUDE_WINDOW
    if (gpt := gpt_of(name)) and has_input_limit(name):
        # Their listed windows include 128,000 tokens that only the reply can use.
        return 922_000 if gpt >= (5, 4) and not re.search("mini|nano|codex", name) else GPT_INPUT_LIMIT
    if size := _size_in(_OTHER_MODELS, name):
        return size
    listed = listed_model(model)
    return (listed and listed.context_window) or _size_in(_CURRENT_GENERATIONS, name)


def _size_in(table: Iterable[tuple[str, int]], name: str) -> int | None:
    return next((size for pattern, size in table if re.search(pattern, name)), None)
