"""Divide a long output into runs of whole lines, so that some can be cleared while the others stay."""

import re
from typing import NamedTuple

from inspector.tools.escapes import from_json
from inspector.tools.output import LINE_NUMBER

_USUAL, _LONGEST = 800, 1600
_MOST_BLOCKS = 60
_SHORTEST_LINE = 12
_LINE_PREFIX = re.compile(rf"{LINE_NUMBER.pattern}|^[ \t]*[+-]", re.MULTILINE)
_LINE_END = re.compile(r"\n|(?<!\\)\\n")
_BLANK_LINE = re.compile(r"\n(?:[ \t]*\d+[→\t|:])?[ \t\r]*\n|(?<!\\)\\n\\n")


def block_edges(text: str) -> list[int]:
    """Where each block starts, and the end of the text. A block ends at a blank line where one is near."""
    scale = max(1, len(text) // (_USUAL * _MOST_BLOCKS))
    usual, longest, edges = _USUAL * scale, _LONGEST * scale, [0]
    while len(text) - edges[-1] > longest:
        start = edges[-1]
        end = _BLANK_LINE.search(text, start + usual * 3 // 4, start + longest) or _LINE_END.search(text, start + usual)
        if end is None or len(text) - end.end() < usual // 2:
            break
        edges.append(end.end())
    return [*edges, len(text)]


def distinct_lines(text: str, escaped: bool) -> dict[int, int]:
    """The length of each distinct line, by its hash. Indents, line numbers and a diff's signs do not count."""
    lines = map(str.strip, _LINE_PREFIX.sub("", from_json(text) if escaped else text).splitlines())
    return {hash(line): len(line) for line in lines if len(line) >= _SHORTEST_LINE}
