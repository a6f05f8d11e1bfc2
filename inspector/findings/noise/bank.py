"""Judge texts by their cosine with the prototypes, and learn from the user's verdicts."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.findings.noise.feedback import Lessons
from inspector.findings.noise.guard import DegenerateError, Embedder, Guarded, Vectors
from inspector.findings.noise.prototypes import LONGEST, clauses, has_particulars, is_testable, prototypes
from inspector.model.errors import InspectorError, Progress, no_progress

DUPLICATE = 0.90
MOST_LEARNED = 200
# Below this a clause resembles no example of substance, and which side is nearer is chance.
_RESEMBLES = 0.5


class NoiseMatch(NamedTuple):
    score: float
    prototype: str
    """The nearest one."""


class Bank:
    """Holds no lessons itself, so that a background job can judge by a snapshot of them."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.why_off = ""
        """A sentence, once the guard has tripped. The bank then stays off."""
        self._guarded = Guarded(embedder)
        self._lock = threading.Lock()

    def threshold(self, lessons: Lessons) -> float:
        return lessons.thresholds.get(self.embedder.name, self.embedder.threshold)

    def judge(self, texts: Sequence[str], lessons: Lessons, progress: Progress = no_progress) -> dict[str, NoiseMatch]:
        """Texts that are not noise at any threshold are left out, as is every text while the bank is off."""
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
        match = self.judge([text], lessons).get(text)
        return match is not None and match.score >= self.threshold(lessons)

    def teach(self, text: str, lessons: Lessons) -> Lessons:
        """The lessons after "this is noise". A near copy of a prototype joins only if it would not be flagged."""
        _require_testable(text)
        lessons = replace(lessons, not_noise=self._unlike(text, lessons.not_noise))
        known = (*prototypes().noise, *lessons.noise)
        if self._unlike(text, known) != known and self.flags(text, lessons):
            return lessons
        return replace(lessons, noise=(*lessons.noise, text)[-MOST_LEARNED:])

    def overrule(self, text: str, lessons: Lessons) -> Lessons:
        """The lessons after "not noise", which also holds for near copies of the text."""
        _require_testable(text)
        lessons = replace(lessons, noise=self._unlike(text, lessons.noise))
        if self._unlike(text, lessons.not_noise) != lessons.not_noise:
            return lessons
        return replace(lessons, not_noise=(*lessons.not_noise, text)[-MOST_LEARNED:])

    def _unlike(self, text: str, others: tuple[str, ...]) -> tuple[str, ...]:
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
    """A message is as much noise as its least noisy clause, so a greeting does not carry a request away with it."""
    cosines = parts @ examples.T
    scores, rivals = cosines.max(axis=1), (parts @ substance.T).max(axis=1)
    if ((rivals >= scores) & (rivals >= _RESEMBLES)).any():
        return None
    weakest = scores.argmin()
    return NoiseMatch(_rounded(scores[weakest]), names[cosines[weakest].argmax()])


def _rounded(cosine: float) -> float:
    """To the places shown, so that a score of 0.80 meets a threshold of 0.80 and a copy scores exactly 1."""
    return round(max(float(cosine), 0.0), 2)
