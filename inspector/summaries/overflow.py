"""This module detects a prompt that was too long for a model, from a server's error or from how little it read."""

import re

_WORDINGS = (
    r"context.(?:size|length|window|limit)|too long|too large|too many tokens",
    r"input token count.{0,40}exceeds",  # Gemini
    r"token limit",  # Kimi
    r"range of input length",  # Qwen
    r"maximum (?:prompt|allowed input|input) length",  # xAI and others
    r"reduce the length of the messages",  # Groq
    r"token count of \d+ exceeds|tokens exceed the configured limit",  # Copilot, OpenAI
    r"exceeds max length",  # GLM
)
_TOO_LONG = re.compile("|".join(_WORDINGS), re.IGNORECASE)
THROTTLING = r"rate.limit|throttl|too many requests|too many tokens(?:, please wait| per )|resource.?exhausted"
"""This pattern matches how providers word a rate limit, such as Bedrock's "Too many tokens, please wait"."""
# Under status 429, most talk of tokens is about the rate, which waiting mends. These words mean it would never fit.
_NEVER_FITS = re.compile(r"request too large|context.(?:size|length|window)", re.IGNORECASE)
_LEAST_SHARE = 0.7
"""A server that read less than this share of our token count has cut the prompt.

Tokenizers hardly differ by so much.
"""
_LEAST_WINDOW = 500
"""A server's token count below this is ignored, as it is a placeholder or leaves out a cached part."""
_USUAL_WINDOWS = tuple(2**power for power in range(11, 19))
_NEAR = 8
_ROUND_SIZES, _NEAR_A_ROUND_SIZE = (1000, 1024), 2
"""A window that a user set is a multiple of one of these. A whole prompt has such a size about once in a hundred."""


def says_too_long(status: int, message: str) -> bool:
    """Return whether a server's error says that the prompt is too long for the model, and is not just a rate limit.

    An agent may pass on a message without its status, so the words of a rate limit count as status 429 too.
    """
    is_about_the_rate = status == 429 or re.search(rf"\b429\b|{THROTTLING}", message, re.IGNORECASE)
    return status == 413 or (_NEVER_FITS if is_about_the_rate else _TOO_LONG).search(message) is not None


def was_cut_short(read: int, sent: int) -> bool:
    """Return whether a server silently truncated the prompt, as Ollama does with one that exceeds its window.

    `read` is the server's token count of the prompt, and `sent` is ours. A server that truncates has read far too
    little, or almost exactly a window's worth.
    """
    fills_a_window = any(abs(read - window) <= _NEAR for window in _USUAL_WINDOWS)
    is_round = any(min(read % size, -read % size) <= _NEAR_A_ROUND_SIZE for size in _ROUND_SIZES)
    return read >= _LEAST_WINDOW and (read < sent * _LEAST_SHARE or fills_a_window or is_round)
