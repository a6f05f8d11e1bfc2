"""This module holds the labels that the window and the terminal share, and makes untrusted text safe to show."""

import re
from collections.abc import Iterable

from inspector.model.message import Kind

KIND_NAMES = {
    Kind.SYSTEM: "Injected context",
    Kind.USER: "Your messages",
    Kind.ASSISTANT: "Replies",
    Kind.THINKING: "Thinking",
    Kind.TOOL_CALL: "Tool calls",
    Kind.TOOL_RESULT: "Tool results",
    Kind.SUMMARY: "Summaries",
    Kind.SNIP_MARKER: "Snip markers",
}
OVERHEAD_NAME = "System prompt and tools"
UNEXPLAINED_NAME = "Not explained by the file"
EDITED = " (edited)"
"""This suffix ends the title of a saved copy."""

# This matches terminal controls, direction overrides and lone surrogates, but not tab or line feed.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_ASCII = bytes(code for code in range(128) if _UNSAFE.match(chr(code)))
_HEADLINE_LENGTH = 240
_SLASH_COMMAND = re.compile(r"^/[\w:-]*(?:\s+|$)")


def plural(number: int, noun: str, several: str = "") -> str:
    return f"{number:,} {noun if number == 1 else several or noun + 's'}"


def escape_controls(text: str) -> str:
    """Return the text with control characters, which could affect a terminal or the layout, replaced by
    visible ones.
    """
    if text.isascii() and len(text.encode().translate(None, _UNSAFE_ASCII)) == len(text):
        return text  # This is several times quicker than the search.
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, length: int = _HEADLINE_LENGTH) -> str:
    line = escape_controls(" ".join(text.lstrip()[: length * 4].split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def title_from(requests: Iterable[str]) -> str:
    """Return the first of these typed requests that can serve as a title, or "" if none can.

    A slash command is titled by its arguments, not by its name. A request that starts with a tag or with "!" is
    skipped.
    """
    for typed in requests:
        if (text := _SLASH_COMMAND.sub("", typed.strip())) and not text.startswith(("<", "!")):
            return text
    return ""
