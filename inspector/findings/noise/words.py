"""This module normalises a text's spelling and splits it into the words and phrases of a vocabulary."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache

from inspector.storage import resource

Phrase = tuple[str, ...]
"""A phrase is a run of tokens. A token is a word, or one character of a script that has no spaces."""

_LONGEST_PHRASE = 8
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")


@cache
def _simplified() -> dict[int, str]:
    """Load the table that translates traditional Chinese characters into simplified ones."""
    lines = resource("noise/TSCharacters.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split() for line in lines if line and not line.startswith("#"))
    # Traditional writing also has a "you" of its own for a woman.
    return {ord(traditional): usual for traditional, usual, *_ in entries} | {ord("妳"): "你"}


def tokens(text: str) -> Phrase:
    """Split a text into tokens, in lower case and simplified Chinese, without apostrophes or drawn-out letters."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "").replace("'", "")
    return tuple(_TOKEN.findall(_DRAWN_OUT.sub(r"\1", plain).translate(_simplified())))


def split(words: Phrase, vocabulary: Container[Phrase]) -> Iterator[Phrase]:
    """Split tokens into the longest phrases of the vocabulary, and single tokens where it has none."""
    at = 0
    while at < len(words):
        longest_first = (words[at : at + length] for length in range(_LONGEST_PHRASE, 1, -1))
        phrase = next((phrase for phrase in longest_first if phrase in vocabulary), words[at : at + 1])
        yield phrase
        at += len(phrase)
