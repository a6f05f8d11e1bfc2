"""This module is the built-in embedder, which turns texts into vectors for the noise check and needs no download.

Character n-grams alone cannot tell that "cheers" means "thanks", so a small lexicon gives the vocabulary of small talk
one dimension for each meaning. Every other word is hashed, and weighs more: one word of substance should be enough to
pull a text away from every greeting.
"""

import json
import zlib
from collections.abc import Sequence

import numpy as np

from inspector.findings.noise.guard import Vectors
from inspector.findings.noise.words import split, tokens
from inspector.storage import resource

BUILT_IN = "built-in"
_HASHED = 512
_LIGHT, _UNKNOWN = 0.15, 1.6


class BuiltInEmbedder:
    name = BUILT_IN
    threshold = 0.85

    def __init__(self) -> None:
        lexicon = json.loads(resource("noise/lexicon.json").read_bytes())
        self._meanings = len(lexicon["meanings"])
        self._phrases: dict[tuple[str, ...], int | None] = dict.fromkeys(map(tokens, lexicon["light"].split("|")))
        for dimension, phrases in enumerate(lexicon["meanings"].values()):
            self._phrases.update(dict.fromkeys(map(tokens, phrases.split("|")), dimension))

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), _HASHED + self._meanings), dtype=np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for phrase in split(tokens(text) or (text,), self._phrases):
                word = " ".join(phrase)
                if phrase not in self._phrases:
                    _hash(vector, word, _UNKNOWN)
                elif (dimension := self._phrases[phrase]) is None:
                    _hash(vector, word, _LIGHT)
                else:
                    vector[_HASHED + dimension] = 1
        return vectors


def _hash(vector: Vectors, word: str, weight: float) -> None:
    """Add a word to a vector by hashing its character trigrams, so that forms of one word stay close."""
    padded = f"<<{word}>>"
    grams = [padded[at : at + 3] for at in range(len(padded) - 2)]
    for gram in grams:
        code = zlib.crc32(gram.encode(errors="replace"))
        vector[code % _HASHED] += (weight if code & 0x10000 else -weight) / len(grams) ** 0.5
