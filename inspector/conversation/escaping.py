"""Untrusted text in Markdown. Emphasis, lists and code keep their look; HTML, images and links show as text."""

import re
from collections.abc import Iterator

from inspector.text.wording import escape_controls, one_line

_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#.-]*)[^`]*")
# What could start HTML, an image or a link, bare addresses included.
_UNSAFE = r"[\\`<>\[\]&|~$@]|:(?=//)|(?<=www)\."
_SPAN_OR_MARKUP = re.compile(rf"(?<!`)(`[^`]+`)(?!`)|{_UNSAFE}", re.IGNORECASE)
_ANY_MARKUP = re.compile(rf"{_UNSAFE}|[*#]|(?<![a-z0-9])_|_(?![a-z0-9])", re.IGNORECASE)
# A rule, a heading's underline or a table's second line. In a table, a bar would cut a code span open.
_RULE = re.compile(r"[\s:=*_+-]+")
_HEADING = re.compile(r"^( {0,3})#{1,6} +(.*\S)\s*$")


def inline(text: str) -> str:
    """For a heading or a label: one line, with no markup at all."""
    return _ANY_MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str, language: str = "") -> str:
    fence = "`" * (1 + max(map(len, re.findall("```+", text)), default=2))
    body = escape_controls(text).removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def prose(text: str) -> str:
    """As a quotation, so that nothing in it can pass for the export's own headings."""
    lines = "\n".join(_blocks(escape_controls(text).strip("\n").split("\n"))).split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def _blocks(lines: list[str]) -> Iterator[str]:
    """Code is fenced afresh, so that no renderer can take it to end anywhere else."""
    at = 0
    while at < len(lines):
        opening = _FENCE.fullmatch(lines[at])
        if opening is None:
            breaks = at + 1 < len(lines) and lines[at].strip() and lines[at + 1].strip()
            yield _line(lines[at]).rstrip() + ("  " if breaks else "")
        else:
            start = at + 1
            at = next((end for end in range(start, len(lines)) if _closes(lines[end], opening[1])), len(lines))
            yield code("\n".join(lines[start:at]), opening[2])
        at += 1


def _closes(line: str, fence: str) -> bool:
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def _line(line: str) -> str:
    if _RULE.fullmatch(line):
        return re.sub(r"\S", r"\\\g<0>", line)
    escaped = _SPAN_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[0]}", line)
    return _HEADING.sub(r"\1**\2**", escaped)
