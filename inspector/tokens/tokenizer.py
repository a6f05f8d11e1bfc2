"""Count tokens with tiktoken's `o200k_base` encoding, built from a bundled table so that no network is needed."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from inspector.tokens.vocabulary import all_ranks, ranks_for

if TYPE_CHECKING:
    import tiktoken

# This pattern is how the encoding splits text into words. tiktoken only offers it together with a download.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
WORD_PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

# tiktoken panics on a very long run of one character, so long text is counted in pieces.
_PIECE = 20_000
_MOST_FOR_A_PART = 2_000_000
"""A partial vocabulary is built only for fewer characters than this, as more would use most of it anyway."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_elsewhere: Callable[[str], int | None] | None = None
_lock = threading.Lock()
_encoding: "tiktoken.Encoding | None" = None
_part: "tuple[tiktoken.Encoding, set[str]] | None" = None
"""This holds the first `count_each`'s partial encoding and the later pieces it can count, until the whole is built."""


def count(text: str) -> int:
    """Return the number of tokens in a text. Text that spells a special token is counted as ordinary text."""
    return sum(map(_count_piece, _pieces(text)))


def count_each(texts: Sequence[str], later: Iterable[str] = ()) -> list[int]:
    """Return the `count` of each text. The first call builds only the part of the vocabulary that its texts need.

    That is all that most commands count. A program that calls again is likely to go on, so it builds the whole.
    The part also serves for a `count` of any of the `later` texts.
    """
    global _part
    if _encoding or _elsewhere or _part or not 0 < sum(map(len, texts)) < _MOST_FOR_A_PART:
        return [count(text) for text in texts]
    pieces = [list(_pieces(text)) for text in texts]
    later_pieces = {piece for text in later for piece in _pieces(text)}
    encoding = _built(ranks_for("".join(chain(*pieces, later_pieces)).encode()))
    _part = encoding, later_pieces
    return [sum(len(encoding.encode_ordinary(piece)) for piece in each) for each in pieces]


def count_with(counter: Callable[[str], int | None] | None) -> None:
    """Send all counting to this callback, which asks another process. If it returns None, this process counts."""
    global _elsewhere
    _elsewhere = counter


def load() -> "tiktoken.Encoding":
    global _encoding, _part
    with _lock:
        if _encoding is None:
            _part = None
            _encoding = _built(all_ranks())
        return _encoding


def _built(ranks: dict[bytes, int]) -> "tiktoken.Encoding":
    import tiktoken

    encoding = tiktoken.Encoding("o200k_base", pat_str=WORD_PATTERN, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # Counting uses tiktoken's own copy, and this one holds 25 MB.
    return encoding


def _pieces(text: str) -> Iterator[str]:
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    start = 0
    while len(text) - start > _PIECE:
        end = text.rfind("\n", start + _PIECE // 2, start + _PIECE) + 1 or start + _PIECE
        yield text[start:end]
        start = end
    if text:
        yield text[start:]


def _count_piece(piece: str) -> int:
    if (part := _part) and piece in part[1]:
        return len(part[0].encode_ordinary(piece))
    answer = _elsewhere(piece) if _elsewhere else None
    return len((_encoding or load()).encode_ordinary(piece)) if answer is None else answer
