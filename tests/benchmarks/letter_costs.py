"""Count how words are spelt in the source of Python's standard library, and write the table to resources/.

usage: python -m tests.benchmarks.letter_costs
"""

import re
import sysconfig
from collections import Counter
from itertools import product
from math import log2
from pathlib import Path

import numpy as np

from inspector.storage import resource
from inspector.text.randomness import EDGE, LETTERS, TABLE_FILE

WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
FEWEST_FILES = 2
"""A word that only one file has may be encoded data."""
TRUST_IN_PAIRS = 30
"""Two letters that were seen fewer times than this say less about the next than the last of them does alone."""
HEAD = """\
# After the two letters that start a line, the cost of each of ^ and a to z, in half-bits, as one digit of base 36.
# A ^ is the edge of a word. Written by `python -m tests.benchmarks.letter_costs`.
"""


def main():
    library = Path(sysconfig.get_path("stdlib"))
    files = (path for path in library.rglob("*.py") if not {"test", "site-packages"} & set(path.parts))
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in files)
    words = Counter(word for text in texts for word in set(map(str.lower, WORD.findall(text))))
    counts = np.zeros((len(LETTERS),) * 3)
    for word, times in words.items():
        spelt = [LETTERS.index(letter) for letter in f"{EDGE}{EDGE}{word}{EDGE}"]
        for at in range(len(spelt) - 2) if times >= FEWEST_FILES else ():
            counts[tuple(spelt[at : at + 3])] += log2(times)
    pairs = counts.sum(axis=0) + 1
    after_one = pairs / pairs.sum(axis=1, keepdims=True)
    chances = (counts + TRUST_IN_PAIRS * after_one) / (counts.sum(axis=2, keepdims=True) + TRUST_IN_PAIRS)
    costs = np.minimum(np.rint(-2 * np.log2(chances)), 26).astype(int).reshape(-1, len(LETTERS))
    rows = ("".join(np.base_repr(cost, 36) for cost in row) for row in costs)
    lines = (f"{first}{second} {row}\n" for (first, second), row in zip(product(LETTERS, repeat=2), rows, strict=True))
    resource(TABLE_FILE).write_text(HEAD + "".join(lines), encoding="ascii")


if __name__ == "__main__":
    main()
