"""This module guards against an embedder that cannot tell texts apart, which would make every message noise."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.text.wording import one_line

ALIKE = 0.98
_BATCH = 32
_MOST_KEPT = 20_000


Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """An `Embedder` turns texts into vectors, so that texts of similar meaning get similar vectors."""

    name: str
    """`name` is the embedder's name, under which the user's noise threshold for it is stored."""
    threshold: float
    """`threshold` is the embedder's default noise threshold. Each has its own, as their cosines are not comparable."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a matrix with one vector for each text. The vectors need not be normalised."""
        ...


class DegenerateError(InspectorError):
    """A `DegenerateError` is raised when an embedder fails or cannot tell texts apart. Its message says why."""


class _Script(NamedTuple):
    """A `_Script` is a writing system, with sample texts that test whether an embedder can read it."""

    name: str
    letters: str
    probes: str
    """`probes` holds sample texts, separated by `|`, that are unrelated in meaning but alike in length.

    Their lengths are alike because a model that cannot read the script still sees how many unknown tokens it got.
    """


_SCRIPTS = (
    _Script("English", "a-zA-Z", "a ripe banana|the tax return|some heavy snow|my broken piano"),
    _Script("Chinese", "\u3400-\u9fff", "香蕉|税款|暴雪|钢琴|你好|继续"),
    _Script("Japanese", "\u3040-\u30ff", "バナナ|ぜいきん|ふぶき|ピアノ"),
    _Script("Korean", "\uac00-\ud7af", "바나나|세금|눈보라|피아노"),
    _Script("Cyrillic", "\u0400-\u04ff", "банан|налог|метель|пианино"),
    _Script("Greek", "\u0370-\u03ff", "μπανάνα|φόρος|χιόνι|πιάνο"),
    _Script("Arabic", "\u0600-\u06ff", "موز|ضريبة|ثلج|بيانو"),
    _Script("Hebrew", "\u0590-\u05ff", "בננה|מסים|שלג|פסנתר"),
    _Script("Devanagari", "\u0900-\u097f", "केला|आयकर|बर्फ|पियानो"),
    _Script("Thai", "\u0e00-\u0e7f", "กล้วย|ภาษี|หิมะ|เปียโน"),
)


class Guarded:
    """`Guarded` wraps an embedder, caches its vectors and raises `DegenerateError` if they cannot be trusted."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._unprobed = list(_SCRIPTS)
        self._known: dict[str, Vectors] = {}
        self._width: int | None = None

    def vectors(self, texts: Sequence[str], progress: Progress = no_progress) -> Vectors:
        """Return a unit vector for each text, embedding only the texts that are not cached."""
        known = {text: self._known[text] for text in texts if text in self._known}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        self._probe_scripts_of("".join(new))
        if len(self._known) > _MOST_KEPT:
            self._known = {}
        for start in range(0, len(new), _BATCH):
            progress(start / len(new))
            batch = new[start : start + _BATCH]
            embedded = dict(zip(batch, self._embed(batch), strict=True))
            known |= embedded
            self._known |= embedded
        return np.array([known[text] for text in texts], dtype=np.float32).reshape(len(texts), self._width or 0)

    def _probe_scripts_of(self, text: str) -> None:
        """Raise `DegenerateError` if the embedder cannot tell samples apart in a writing system that the text uses."""
        for script in [script for script in self._unprobed if re.search(f"[{script.letters}]", text)]:
            probes = script.probes.split("|")
            vectors = self._embed(probes)
            cosines = np.triu(vectors @ vectors.T, 1)
            first, second = np.unravel_index(cosines.argmax(), cosines.shape)
            if cosines.max() > ALIKE:
                raise DegenerateError(
                    f"The embedder cannot tell unrelated {script.name} texts apart: “{probes[first]}” and "
                    f"“{probes[second]}” have a cosine of {cosines.max():.2f}."
                )
            self._unprobed.remove(script)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        try:
            vectors = np.asarray(self.embedder.embed(texts), dtype=np.float64)
        except Exception as error:  # Somebody else's model can fail in any way at all.
            raise DegenerateError(f"The embedder failed: {one_line(str(error) or type(error).__name__)}") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or self._width not in (None, vectors.shape[1]):
            raise DegenerateError("The embedder does not give one vector of the same length for each text.")
        self._width = vectors.shape[1]
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise DegenerateError("The embedder gives vectors that are not numbers.")
        if not lengths.all():
            raise DegenerateError("The embedder gives vectors of zeros.")
        units: Vectors = (vectors / lengths).astype(np.float32)
        return units
