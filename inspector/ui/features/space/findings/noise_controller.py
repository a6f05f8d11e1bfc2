"""The one noise bank that a window's sessions share, with the user's feedback."""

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
    changed = Signal()
    """Scores may differ now."""
    threshold_changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lessons = Lessons()
        self.problem = ""
        """Why lessons hold for this run only."""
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
        """Queue a verdict. A model may have to be loaded, and each verdict builds on the one before."""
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
        """Another window may have been taught meanwhile."""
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
