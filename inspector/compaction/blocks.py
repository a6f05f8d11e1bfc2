"""This module divides a long tool output into blocks of whole lines, so that some can be cleared while others stay."""

import re
from collections.abc import Collection
from itertools import groupby, pairwise

from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.text import for_models
from inspector.text.pointers import without_pointers

_USUAL_CHARACTERS = 800
_MOST_BLOCKS = 60
_BLANK_LINE = re.compile(r"\n(?:[ \t]*\d+[→\t|:])?[ \t\r]*\n")
_LINE_END = re.compile(r"\n")
_ESCAPED_LINE_END = re.compile(r"(?<!\\)\\n(?:\\n)*")
_GAP = re.compile(rf"\n?{re.escape(for_models.GAP_MARK)}.*\]\n?")


def block_edges(text: str) -> list[int]:
    """Return the offset at which each block starts, and then the text's length. Blocks end at blank lines if
    possible.
    """
    usual, edges = max(_USUAL_CHARACTERS, len(text) // _MOST_BLOCKS), [0]
    while len(text) - edges[-1] > 2 * usual:
        start, reach = edges[-1], edges[-1] + 2 * usual
        end = (
            _BLANK_LINE.search(text, start + usual * 3 // 4, reach)
            or _LINE_END.search(text, start + usual, reach)
            # A line this long may be a whole output inside JSON.
            or _ESCAPED_LINE_END.search(text, start + usual, reach)
            or _LINE_END.search(text, reach)
        )
        if end is None or len(text) - end.end() < usual // 2:
            break
        edges.append(end.end())
    return [*edges, len(text)]


@cached_per_row
def edges_of(context: Context, row: int) -> list[int]:
    """Return the `block_edges` of a row. Only a tool result that is all text has more than one block."""
    content = context.original(row)
    is_text = context.message(row).kind is Kind.TOOL_RESULT and not (content.images or content.documents)
    return block_edges(content.text) if is_text else [0, len(content.text)]


def blocks_of(context: Context, row: int) -> list[str]:
    text = context.original(row).text
    return [text[start:end] for start, end in pairwise(edges_of(context, row))]


def blocks_in_stub(context: Context, row: int) -> list[int]:
    """Return the numbers of the blocks that a partly cleared row's stub still holds. Any other stub holds none."""
    stub, at, kept = without_pointers(context.stubs[row]), 0, []
    if for_models.GAP_MARK not in stub:
        return []
    for number, block in enumerate(blocks_of(context, row)):
        if stub.startswith(block, at):
            kept.append(number)
            at += len(block)
        elif gap := _GAP.match(stub, at):
            at = gap.end()
    return kept if at == len(stub) else []


def gaps_between(kept: Collection[int], blocks: int) -> list[range]:
    """Return each unbroken range of the block numbers that are not in `kept`."""
    runs = (list(run) for stays, run in groupby(range(blocks), key=kept.__contains__) if not stays)
    return [range(run[0], run[-1] + 1) for run in runs]
