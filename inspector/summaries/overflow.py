"""Tell that a prompt was too long for a model, from a server's refusal or from how little of it the server read."""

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
"""How providers word a rate limit. Bedrock's "Too many tokens, please wait" is one."""
# Under a 429 most talk of tokens is about the rate, which waiting mends. This request would never pass.
_NEVER_FITS = re.compile(r"request too large|context.(?:size|length|window)", re.IGNORECASE)
_LEAST_SHARE = 0.7
"""Of our own count. Another tokenizer can need fewer tokens for a text, but hardly so many fewer."""
_LEAST_WINDOW = 500
"""A smaller figure is a placeholder, or leaves out a cached part."""
_USUAL_WINDOWS = tuple(2**power for power in range(11, 19))
_NEAR = 8


def says_too_long(status: int, message: str) -> bool:
    """An agent may pass on a message without its status, so the words of a rate limit count as a 429 too."""
    is_about_the_rate = status == 429 or re.search(rf"\b429\b|{THROTTLING}", message, re.IGNORECASE)
    return status == 413 or (_NEVER_FITS if is_about_the_rate else _TOO_LONG).search(message) is not None


def was_cut_short(read: int, sent: int) -> bool:
    """Ollama drops what exceeds its window without a word. Then it has read far too little, or just a window's worth.

    `read` is the server's count of the prompt, and `sent` is ours.
    """
    fills_a_window = any(abs(read - window) <= _NEAR for window in _USUAL_WINDOWS)
    return read >= _LEAST_WINDOW and (read < sent * _LEAST_SHARE or fills_a_window)
