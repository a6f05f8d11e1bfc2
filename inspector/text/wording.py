"""Numbers and untrusted text as people read them, the same in the window and the terminal."""

import re
from collections.abc import Iterable

from inspector import tools
from inspector.model.message import Content, Kind, Message
from inspector.tools.paths import relative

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
"""Ends the title of a saved copy."""

_SPEAKERS = {
    Kind.SYSTEM: "Context",
    Kind.USER: "You",
    Kind.ASSISTANT: "Agent",
    Kind.THINKING: "Thinking",
    Kind.TOOL_CALL: "Tool",
    Kind.TOOL_RESULT: "Result",
    Kind.SUMMARY: "Summary",
    Kind.SNIP_MARKER: "Snip",
}
# Terminal controls, direction overrides and halves of surrogate pairs; not tab or line feed.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Some shell tools begin every result with the same few lines about the run.
_RUN_PREAMBLE = re.compile(r".{0,2000}?^Wall time.{0,300}?^Output:\s*(?=\S)", re.DOTALL | re.MULTILINE)
_OUTPUT_IN_JSON = re.compile(r'\{[^{}]{0,400}?"output": ?"((?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4}){1,1000})')
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"^/[\w:-]*(?:\s+|$)")
_EMPHASIS = re.compile(r"\*\*|`")
_HEADLINE_LENGTH = 240


def format_tokens(tokens: float) -> str:
    """812, 8.2k, 168k, 1.05M."""
    size = abs(tokens)
    if size < 999.5:
        return str(round(tokens))
    if size < 999_500:
        return f"{tokens / 1000:.{1 if size < 9950 else 0}f}".removesuffix(".0") + "k"
    return f"{tokens / 1e6:.2f}".rstrip("0").rstrip(".") + "M"


def parse_tokens(text: str) -> int | None:
    """The other way: from 128000, 128,000, 128k or 1.5M. Not from 0.5 or 1,5k, which would have to be guessed at."""
    match = re.fullmatch(r"(\d{1,10})(?:\.(\d{1,10}))? ?([km]?)", ungrouped(text.strip().lower()))
    if not match:
        return None
    decimals, places = match[2] or "", {"": 0, "k": 3, "m": 6}[match[3]]
    # 128.000 is how much of the world writes 128,000.
    if (len(decimals) == 3 and not places) or len(decimals.rstrip("0")) > places:
        return None
    return int(match[1] + decimals.ljust(places, "0")[:places])


def ungrouped(text: str) -> str:
    """Without the marks that group thousands. Any other comma stays, as it may be meant as a decimal one."""
    return re.sub(r"(?<=\d)(?<!\b0),(?=(?:\d\d,)*\d{3}(?!\d))|_", "", text)


def format_estimate(tokens: float, estimated: bool = True) -> str:
    """Estimates wear a tilde; reported figures do not."""
    return ("~" if estimated else "") + format_tokens(tokens)


def plural(number: int, noun: str, several: str = "") -> str:
    return f"{number:,} {noun if number == 1 else several or noun + 's'}"


def escape_controls(text: str) -> str:
    """The text with characters that would act, rather than show, replaced by visible ones."""
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, length: int = _HEADLINE_LENGTH) -> str:
    line = escape_controls(" ".join(text.lstrip()[: length * 4].split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def title_from(requests: Iterable[str]) -> str:
    """The first of these typed requests that says something about the work. Of a slash command, its arguments do."""
    for typed in requests:
        if (text := _SLASH_COMMAND.sub("", typed.strip())) and not text.startswith(("<", "!")):
            return text
    return ""


def speaker(message: Message) -> str:
    if message.kind is Kind.TOOL_CALL and message.tool:
        return one_line(message.tool.rpartition("__")[2], 40)
    return _SPEAKERS[message.kind]


def headline(message: Message, content: Content, project: str = "") -> str:
    """One line that tells a row from its neighbours."""
    text = _subject(content.text, project) if message.kind is Kind.TOOL_CALL else content.text
    if message.kind is Kind.TOOL_RESULT and (preamble := _RUN_PREAMBLE.match(text)):
        text = text[preamble.end() :]
    if message.kind is Kind.TOOL_RESULT and (wrapped := _OUTPUT_IN_JSON.match(text)):
        text = tools.arguments(f'{{"output":"{wrapped[1]}"}}').get("output", text)
    if message.kind is Kind.TOOL_RESULT and _LINE_NUMBER.match(text):
        text = _LINE_NUMBER.sub("", text[: _HEADLINE_LENGTH * 8])
    if message.kind in (Kind.ASSISTANT, Kind.THINKING):
        text = _EMPHASIS.sub("", text.lstrip()[: _HEADLINE_LENGTH * 8])
    parts = [f"{message.label}:"] if message.label else []
    if content.images:
        parts.append(f"[{plural(len(content.images), 'image')}]")
    parts.append(one_line(text) or ("" if content.images else "(hidden)" if message.hidden else "(empty)"))
    return one_line(" ".join(parts))


def _subject(arguments: str, project: str) -> str:
    given = tools.arguments(arguments)
    words = [value for value in given.values() if isinstance(value, str)]
    pattern = given.get("pattern")
    named = ([pattern] if isinstance(pattern, str) else []) + tools.files_named(arguments)
    command = tools.command(arguments)
    if not given:
        command = command.replace("\n", "; ")  # A script has a line for each call.
    subject = "  ".join(named) or command or "  ".join(words) or arguments
    return relative(subject, project)
