"""This module shortens Markdown or plain text by whole paragraphs and list items, so that its outline stays."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from inspector.text.for_models import OMISSION

# Sizes are in UTF-8 bytes, which follow tokens across scripts far better than characters do.
_LONGEST_BLOCK = 700
_MOST_BYTES_PER_TOKEN = 8
_CODE_COST = 4
"""A code block is ranked as if it were this many times its size, because code can be read again from its file."""
_FEWEST_LINES = 4
_FADING, _ENDING = 8, 800
_TITLE_DEPTH, _TEXT_DEPTH = 7, 8
"""Depths 1 to 6 are headings. A line in bold has `_TITLE_DEPTH`, and other text has `_TEXT_DEPTH` plus its indent."""
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(?!.*`)")
_HEADING = re.compile(r"(#{1,6}) |\*\*(?:(?!\*\*).)+\*\*[:：]?\s*$")
_ITEM = re.compile(r"\s*(?:[-*+] |[•・]|\**\w{1,2}[.)]\** |\d{1,2}[、．）])")
_LEADS_IN = re.compile(r"[:：]\**\s*\Z")
_BREAKS = tuple(map(re.compile, (r"(?<=\n)", r"(?<=[^\d\s][.!?؟।] )(?![a-z])|(?<=[。！？])(?![」』）”])", r"(?<= )")))


@dataclass
class _TextBlock:
    """A `_TextBlock` is a piece of a text that is kept or dropped whole, such as a heading or a paragraph."""

    text: str
    depth: int
    """`depth` is the block's level in the outline. A block belongs to the nearest earlier block that is less deep."""
    is_code: bool = False
    parent: "_TextBlock | None" = None
    rank: int = 0
    """Blocks are kept from the lowest rank up. The rank is roughly the bytes of the block's section up to its end."""


def bulk(text: str) -> int:
    """Return the size of a text in UTF-8 bytes."""
    return len(text.encode(errors="replace"))


def fits(text: str, most: int, size: Callable[[str], int]) -> bool:
    """Return whether a text has at most `most` tokens. A text that is plainly too long is rejected without counting."""
    return len(text) <= most * _MOST_BYTES_PER_TOKEN and size(text) <= most


def shortened(text: str, most: int, size: Callable[[str], int]) -> str:
    """Shorten a text to at most `most` tokens, keeping the start of every section and the end of the text.

    The result is empty if not even the opening fits.
    """
    blocks = _ranked_blocks(text)
    ranks = sorted({block.rank for block in blocks if block.rank <= most * _MOST_BYTES_PER_TOKEN * _CODE_COST})
    fitting = bisect_right(ranks, False, key=lambda rank: not fits(_up_to(blocks, rank), most, size))
    return _up_to(blocks, ranks[fitting - 1]) if fitting else ""


def start_of_code(text: str, most: int, size: Callable[[str], int]) -> str:
    """Return as many of the first lines of code as fit in `most` tokens, ending at a blank line if one is near.

    The result is empty if too few lines fit to tell much.
    """
    lines = text[: most * _MOST_BYTES_PER_TOKEN].split("\n")[:-1]

    def up_to(end: int) -> str:
        return "\n".join([*lines[:end], OMISSION])

    end = bisect_right(range(1, len(lines) + 1), most, key=lambda end: size(up_to(end)))
    end = next((at for at in range(end - 1, end * 2 // 3, -1) if not lines[at].strip()), end)
    return up_to(end) if end >= _FEWEST_LINES else ""


@lru_cache(maxsize=256)
def _ranked_blocks(text: str) -> list[_TextBlock]:
    """Return the blocks of a text with their ranks. They are cached, as a summary tries a text at several lengths."""
    blocks = list(_blocks(text))
    _rank(blocks)
    _tie(blocks)
    return blocks


def _up_to(blocks: list[_TextBlock], rank: int) -> str:
    """Join the blocks of this rank or lower, with an omission mark in place of each run of other blocks."""
    text = ""
    for is_kept, run in groupby(blocks, lambda block: block.rank <= rank):
        whole = "".join(block.text for block in run)
        indent, spacing = whole[: len(whole) - len(whole.lstrip(" "))], whole[len(whole.rstrip()) :]
        text += whole if is_kept else indent + OMISSION + spacing
    return text.rstrip()


def _rank(blocks: list[_TextBlock]) -> None:
    """Rank each block by the bytes that its section holds up to the block's end, so that all sections grow together."""
    parents, said, offset = [_TextBlock("", 0)], [0], 0
    length = sum(bulk(block.text) for block in blocks)
    for block in blocks:
        while parents[-1].depth >= block.depth:
            parents.pop()
            said.pop()
        block.parent, size = parents[-1], bulk(block.text)
        if block.depth >= _TITLE_DEPTH and not block.is_code:
            said[-1] += size
        block.rank = block.parent.rank + said[-1] + (_CODE_COST * size if block.is_code else 0)
        if block.parent.depth == _TITLE_DEPTH:
            # Of a series of titled points, the first are kept whole and the last by their titles.
            block.rank += offset // _FADING
        parents.append(block)
        said.append(0)
        offset += size
        # The end of a text is favoured, as that is where someone asks, offers or says what they will do next.
        if (rest := length - offset + size) <= _ENDING and block.depth >= _TEXT_DEPTH and not block.is_code:
            block.rank = min(block.rank, rest // 4)
    if prose := [block for block in blocks if block.depth >= _TEXT_DEPTH and not block.is_code]:
        prose[0].rank = 0


def _tie(blocks: list[_TextBlock]) -> None:
    """Adjust the ranks so that no block is kept without its parents, and no heading or lead-in without its text."""
    for block, following in pairwise(blocks):
        if following.parent is block and (block.depth < _TITLE_DEPTH or _LEADS_IN.search(block.text)):
            block.rank = sys.maxsize
    for block in reversed(blocks):
        if block.parent:
            block.parent.rank = min(block.parent.rank, block.rank)


def _blocks(text: str) -> Iterator[_TextBlock]:
    """Split a text into blocks, each with its depth in the outline. Joined together, the blocks give the text back."""
    for paragraph in _paragraphs(text):
        indent = len(paragraph) - len(paragraph.lstrip(" "))
        if _FENCE.match(paragraph):
            yield _TextBlock(paragraph, _TEXT_DEPTH + indent + 1, is_code=True)
        elif (heading := _HEADING.match(paragraph)) and bulk(paragraph) < _LONGEST_BLOCK:
            yield _TextBlock(paragraph, len(heading[1]) if heading[1] else _TITLE_DEPTH)
        else:
            depth = _TEXT_DEPTH + indent + bool(_ITEM.match(paragraph) or paragraph.startswith("|"))
            yield from (_TextBlock(part, depth) for part in _parts(paragraph))


def _paragraphs(text: str) -> Iterator[str]:
    """Split a text into paragraphs, headings, list items and fenced blocks, each with the blank lines after it."""
    lines: list[str] = []
    fence, is_closed = "", False
    for line in text.splitlines(keepends=True):
        opening = _FENCE.match(line)
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif not any(map(str.isalnum, line)) and not opening and not line.startswith("|"):
            is_closed = is_closed or line.strip() in ("", "---")
        else:
            heading = _HEADING.match(line)
            if lines and (is_closed or opening or heading or _ITEM.match(line)):
                yield "".join(lines)
                lines = []
            fence, is_closed = opening[1] if opening else "", bool(opening or heading)
        lines.append(line)
    yield "".join(lines)


def _parts(paragraph: str, level: int = 0) -> Iterator[str]:
    """Split a paragraph that is too long to keep or drop whole: at lines, or else at sentences, or else at spaces."""
    if bulk(paragraph) <= _LONGEST_BLOCK or level == len(_BREAKS):
        yield paragraph
        return
    part = ""
    for piece in _BREAKS[level].split(paragraph):
        if bulk(part) + bulk(piece) > _LONGEST_BLOCK // 2 and part.strip() and piece.strip():
            yield from _parts(part, level + 1)
            part = ""
        part += piece
    yield from _parts(part, level + 1)
