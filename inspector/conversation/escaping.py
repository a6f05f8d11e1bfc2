"""This module escapes untrusted text for Markdown.

Emphasis, lists and code keep their look, while HTML, images and links show as plain text.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from inspector.text.wording import escape_controls, one_line

_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#.-]*)[^`]*")
# This pattern matches whatever could start HTML, an image or a link, including a bare address.
_UNSAFE = r"[\\`<>\[\]&|~$@]|:(?=//)|(?<=www)\."
# Looking ahead for a sign first halves the time of the search.
_SPAN_OR_MARKUP = re.compile(rf"(?=[^\w ])(?:(?<!`)(`[^`]+`)(?!`)|{_UNSAFE})", re.IGNORECASE)
_ANY_MARKUP = re.compile(rf"{_UNSAFE}|[*#]|(?<![a-z0-9])_|_(?![a-z0-9])", re.IGNORECASE)
# This pattern matches a horizontal rule, a heading's underline or a table's second line. No table may form, because a
# bar in it would cut a code span open.
_RULE = re.compile(r"[\s:=*_+-]+")
_HEADING = re.compile(r"^( {0,3})#{1,6} +(.*\S)\s*$")


@lru_cache(maxsize=1024)
def inline(text: str) -> str:
    """Return the text on one line with all markup escaped, for a heading or a label."""
    return _ANY_MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str, language: str = "") -> str:
    fence = "`" * (1 + max(map(len, re.findall("```+", text)), default=2))
    body = escape_controls(text).removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def prose(text: str) -> str:
    """Return the text as an escaped block quotation, so that nothing in it can pass for the export's own headings."""
    lines = "\n".join(_blocks(escape_controls(text).strip("\n").split("\n"))).split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def _blocks(lines: list[str]) -> Iterator[str]:
    """Yield each line of prose escaped, and each code block in a new fence that no renderer can close early."""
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
    heading = _HEADING.match(escaped)
    return f"{heading[1]}**{heading[2]}**" if heading else escaped
