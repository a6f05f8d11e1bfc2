"""Tell a name that somebody chose from a key, a hash or a password that was drawn at random.

Each run of letters and digits is spelt in two ways, and the costs are compared in bits: as words, by how usual each
letter is after the two before it, and as characters drawn evenly from its alphabet.
"""

import re
from functools import cache, lru_cache
from math import log2
from string import ascii_lowercase

from inspector.storage import resource

TABLE_FILE = "letter-costs.txt"
EDGE = "^"
"""This character stands for the start and for the end of a word in the table of letter costs."""
LETTERS = EDGE + ascii_lowercase
_RUN = re.compile(r"[A-Za-z0-9]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HASH = re.compile(r"[0-9a-fA-F]{16}")
_HEXADECIMAL = re.compile(r"(?=.*\d)(?:[0-9a-f]+|[0-9A-F]+)")
# These are the bits that a name pays for each further piece, and for a piece of a rarer kind.
_NEXT_PIECE, _NUMBER, _CAPITALS, _ABBREVIATION, _COMPOUND = 1.0, 4.0, 4.0, 5.0, 2.0
_END_OF_RUN = 3.0
_EVIDENCE_FOR_A_PART = 15.0
"""A part of a name is random if its random spelling is this many bits cheaper, whatever words stand around it."""
_EVIDENCE_FOR_A_STEP = 5.0
"""A whole name is random if its random spelling is this many bits cheaper for each dot or slash that it has.

Paths have many dots and slashes, and keys have few.
"""
_LONGEST_ABBREVIATION, _SHORTEST_COMPOUND, _LONGEST_COMPOUND = 3, 7, 16


def looks_random(name: str) -> bool:
    """Return whether the name as a whole, or a long enough part of it, is more likely random than
    chosen by a person.
    """
    if _HASH.search(name):
        return True
    whole = part = 0.0
    for run in _RUN.findall(name):
        evidence = _evidence(run)
        whole, part = whole + evidence, max(0.0, part) + evidence
        if part > _EVIDENCE_FOR_A_PART:
            return True
    return whole > _EVIDENCE_FOR_A_STEP * sum(map(name.count, "./\\"))


@lru_cache(maxsize=1 << 16)
def _evidence(run: str) -> float:
    """Return how many more bits it takes to spell a run as words and numbers than as random characters."""
    if len(run) <= _LONGEST_ABBREVIATION and run in (run.lower(), run.upper()):
        return 0.0
    pieces = _PIECE.findall(run)
    as_words = sum(_piece_cost(piece, among_others=len(pieces) > 1) for piece in pieces)
    return as_words + _NEXT_PIECE * (len(pieces) - 1) - len(run) * log2(_alphabet_size(run)) - _END_OF_RUN


def _alphabet_size(run: str) -> int:
    if run.isdigit():
        return 10
    if _HEXADECIMAL.fullmatch(run):
        return 16
    is_one_case = run[1:] in (run[1:].lower(), run[1:].upper())
    return (26 if is_one_case else 52) + (0 if run.isalpha() else 10)


def _piece_cost(piece: str, among_others: bool) -> float:
    if piece.isdigit():
        return (_NUMBER if among_others else _END_OF_RUN) + len(piece) * log2(10)
    cost = _word_cost(piece.lower())
    if _SHORTEST_COMPOUND <= len(piece) <= _LONGEST_COMPOUND and not among_others:
        halves = ((piece[:at].lower(), piece[at:].lower()) for at in range(3, len(piece) - 2))
        cost = min(cost, _COMPOUND + min(_word_cost(first) + _word_cost(second) for first, second in halves))
    return cost + (_CAPITALS if among_others and piece.isupper() else 0.0)


@lru_cache(maxsize=1 << 16)
def _word_cost(word: str) -> float:
    costs, spelt = _costs(), f"{EDGE}{EDGE}{word}{EDGE}"
    cost = sum(costs[spelt[at : at + 3]] for at in range(len(spelt) - 2))
    return min(cost, _ABBREVIATION + len(word) * (log2(26) + 0.5)) if len(word) <= 5 else cost


@cache
def _costs() -> dict[str, float]:
    """Load the table that maps three letters to the cost in bits of the third after the first two.

    A line of the file holds two letters, then the cost of each next letter in half-bits, as one base-36 digit.
    """
    lines = resource(TABLE_FILE).read_text(encoding="ascii").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {pair + letter: int(cost, 36) / 2 for pair, row in rows for letter, cost in zip(LETTERS, row, strict=True)}
