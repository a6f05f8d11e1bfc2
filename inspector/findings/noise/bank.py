"""This module scores texts as noise (small talk) by their similarity to known examples, and learns from the user."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.findings.noise.feedback import Lessons
from inspector.findings.noise.guard import DegenerateError, Embedder, Guarded, Vectors
from inspector.findings.noise.prototypes import LONGEST, clauses, has_particulars, is_testable, prototypes
from inspector.model.errors import InspectorError, Progress, no_progress

DUPLICATE = 0.90
"""Two texts count as near copies of each other if the cosine of their vectors is at least this."""
MOST_LEARNED = 200
# Below this cosine a clause resembles no example of substance, and whether it is nearer to noise is chance.
_RESEMBLES = 0.5


class NoiseMatch(NamedTuple):
    """A `NoiseMatch` gives a text's noise score, from 0 to 1, and the example of noise that gave that score."""

    score: float
    prototype: str
    """`prototype` is the example of noise that the text is nearest to."""


class Bank:
    """A `Bank` scores texts as noise (small talk) by comparing their embeddings with those of known examples.

    The bank does not hold the user's `Lessons` itself, so that a background job can judge by a snapshot of them.
    """

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.why_off = ""
        """This sentence says why the embedder was found unusable.

        It is empty until then, and the bank then stays off.
        """
        self._guarded = Guarded(embedder)
        self._lock = threading.Lock()

    def threshold(self, lessons: Lessons) -> float:
        """Return the score from which a text counts as noise: the user's choice, or else the embedder's default."""
        return lessons.thresholds.get(self.embedder.name, self.embedder.threshold)

    def judge(self, texts: Sequence[str], lessons: Lessons, progress: Progress = no_progress) -> dict[str, NoiseMatch]:
        """Return the noise score and the nearest example for each of the texts that could be noise.

        Texts that are not noise at any threshold are left out, as is every text while the bank is off.
        """
        parts = {text: clauses(text) for text in texts if is_testable(text)}
        known = [*prototypes().noise, *lessons.noise]
        try:
            examples, substance = self._vectors(known), self._vectors(prototypes().substance)
            learned, overruled = examples[len(prototypes().noise) :], self._vectors(lessons.not_noise)
            # Whole texts matter only for comparing with lessons.
            wholes = list(parts) if lessons.noise or lessons.not_noise else []
            self._vectors([*wholes, *(part for each in parts.values() for part in each)], progress)
            matches = {}
            for text, each in parts.items():
                whole = self._vectors([text] if wholes else [])
                taught, refused = _nearest(whole, learned, lessons.noise), _nearest(whole, overruled, lessons.not_noise)
                if refused.score >= max(DUPLICATE, taught.score):
                    continue
                match = None if has_particulars(text) else _weakest(self._vectors(each), examples, known, substance)
                if taught.score >= DUPLICATE:
                    match = max(taught, match or taught)
                if match:
                    matches[text] = match
        except DegenerateError:
            return {}
        return matches

    def flags(self, text: str, lessons: Lessons) -> bool:
        """Return whether a text counts as noise at the present threshold."""
        match = self.judge([text], lessons).get(text)
        return match is not None and match.score >= self.threshold(lessons)

    def teach(self, text: str, lessons: Lessons) -> Lessons:
        """Return the lessons updated with the user's verdict that a text is noise.

        A near copy of a known example is added only if it would not be flagged already.
        """
        _require_testable(text)
        lessons = replace(lessons, not_noise=self._unlike(text, lessons.not_noise))
        known = (*prototypes().noise, *lessons.noise)
        if self._unlike(text, known) != known and self.flags(text, lessons):
            return lessons
        return replace(lessons, noise=(*lessons.noise, text)[-MOST_LEARNED:])

    def overrule(self, text: str, lessons: Lessons) -> Lessons:
        """Return the lessons updated with the user's verdict that a text is not noise, which covers near copies too."""
        _require_testable(text)
        lessons = replace(lessons, noise=self._unlike(text, lessons.noise))
        if self._unlike(text, lessons.not_noise) != lessons.not_noise:
            return lessons
        return replace(lessons, not_noise=(*lessons.not_noise, text)[-MOST_LEARNED:])

    def _unlike(self, text: str, others: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of the other texts that are not near copies of `text`."""
        # Embedding the prototypes has the guard probe their scripts, even if nothing has been judged yet.
        self._vectors(prototypes().noise)
        cosines = self._vectors(others) @ self._vectors([text])[0]
        return tuple(other for other, cosine in zip(others, cosines, strict=True) if cosine < DUPLICATE)

    def _vectors(self, texts: Sequence[str], progress: Progress = no_progress) -> Vectors:
        with self._lock:
            if self.why_off:
                raise DegenerateError(self.why_off)
            try:
                return self._guarded.vectors(texts, progress)
            except DegenerateError as error:
                self.why_off = str(error)
                raise


def _require_testable(text: str) -> None:
    if not is_testable(text):
        raise InspectorError(f"The noise bank only learns from messages in words, of up to {LONGEST} characters.")


def _nearest(vector: Vectors, examples: Vectors, names: Sequence[str]) -> NoiseMatch:
    if not names:
        return NoiseMatch(0.0, "")
    cosines = (vector @ examples.T)[0]
    return NoiseMatch(_rounded(cosines.max()), names[cosines.argmax()])


def _weakest(parts: Vectors, examples: Vectors, names: Sequence[str], substance: Vectors) -> NoiseMatch | None:
    """Return the match of a message's least noisy clause, or None if any clause is nearer to an example of substance.

    A message is scored in this way so that a greeting does not take the request after it for noise.
    """
    cosines = parts @ examples.T
    scores, rivals = cosines.max(axis=1), (parts @ substance.T).max(axis=1)
    if ((rivals >= scores) & (rivals >= _RESEMBLES)).any():
        return None
    weakest = scores.argmin()
    return NoiseMatch(_rounded(scores[weakest]), names[cosines[weakest].argmax()])


def _rounded(cosine: float) -> float:
    """Round a cosine to the two places shown, so that 0.80 meets a threshold of 0.80 and a copy scores exactly 1."""
    return round(max(float(cosine), 0.0), 2)
