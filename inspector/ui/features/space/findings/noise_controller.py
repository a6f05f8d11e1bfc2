"""This module holds the noise bank that all of a window's sessions share, and what the user has taught it."""

from collections import deque
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from inspector.findings.noise.bank import Bank
from inspector.findings.noise.feedback import Lessons, load_lessons, save_lessons
from inspector.findings.noise.model import embedder_for
from inspector.model.errors import InspectorError
from inspector.ui.kit.jobs import Job


class NoiseController(QObject):
    """A `NoiseController` owns the bank that recognises small talk, and stores what the user teaches it."""

    changed = Signal()
    """`changed` is emitted when the embedder or the lessons have changed, so messages must be scored again."""
    threshold_changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lessons = Lessons()
        self.problem = ""
        """`problem` says why the lessons could not be read or saved, and so last only for this run.

        It is "" if they could.
        """
        self._reread()
        self.bank = Bank(embedder_for(self.lessons.model))
        self._job = Job(self)
        self._verdicts: deque[tuple[str, bool]] = deque()

    @property
    def threshold(self) -> float:
        return self.bank.threshold(self.lessons)

    def set_threshold(self, threshold: float) -> None:
        self._keep(thresholds={**self.lessons.thresholds, self.bank.embedder.name: threshold})
        self.threshold_changed.emit()

    def use(self, model: str) -> None:
        self.bank = Bank(embedder_for(model))
        self._keep(model=model)
        self.changed.emit()

    def forget(self) -> None:
        self._keep(noise=(), not_noise=())
        self.changed.emit()

    def learn(self, text: str, is_noise: bool) -> None:
        """Queue the user's verdict that a text is noise, or is not, to be learned in the background.

        Verdicts are learned one at a time, since a model may have to be loaded and each builds on the one before.
        """
        self._verdicts.append((text, is_noise))
        if not self._job.busy:
            self._learn_next()

    def _learn_next(self) -> None:
        if self._verdicts:
            self._reread()
            (text, is_noise), lessons = self._verdicts.popleft(), self.lessons
            learn = self.bank.teach if is_noise else self.bank.overrule
            self._job.start(lambda _: learn(text, lessons), self._learned, self._not_learned)

    def _learned(self, lessons: Lessons) -> None:
        self._keep(noise=lessons.noise, not_noise=lessons.not_noise)
        self.changed.emit()
        self._learn_next()

    def _not_learned(self, error: InspectorError) -> None:
        self.failed.emit(f"The noise bank has learned nothing. {error}")
        self.changed.emit()
        self._learn_next()

    def _reread(self) -> None:
        """Load the stored lessons again, as another window may have added to them."""
        try:
            self.lessons = self.lessons if self.problem else load_lessons()
        except InspectorError as error:
            self.problem = str(error)

    def _keep(self, **changes: Any) -> None:
        self._reread()
        self.lessons = replace(self.lessons, **changes)
        try:
            save_lessons(self.lessons)
            self.problem = ""
        except InspectorError as error:
            self.problem = str(error)
