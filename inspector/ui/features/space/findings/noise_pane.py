"""This module holds the noise controls under the list of findings. If the noise bank is off, they say why."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QPushButton

from inspector.text.wording import plural
from inspector.ui.features.space.findings.embedders import name_in_use
from inspector.ui.features.space.findings.histogram import Histogram
from inspector.ui.features.space.findings.noise_controller import NoiseController
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, column, disclosure, frame, label, plain_tip, row
from inspector.ui.shell.actions import Actions


class NoisePane(QFrame):
    def __init__(self, controller: NoiseController, commands: Actions) -> None:
        super().__init__()
        self._controller = controller
        self.setProperty("role", "bottom")
        self.count, self.warning = ElidedLabel(role="muted"), label(role="warning", wrap=True)
        self.histogram = Histogram()
        self.teach = _ActionButton("This is noise", commands["noise"], "Flag the current message and those like it.")
        self.overrule = _ActionButton("Not noise", commands["not-noise"], "Never flag the current message again.")
        self.embedder = button("Embedder", self._offer_embedders, "link")
        self._embedders = QMenu(self)
        self._embedders.addActions([commands[f"embedder-{name}"] for name in ("built-in", "hub", "folder")])
        self._embedders.addSeparator()
        self._embedders.addAction(commands["noise-forget"])
        buttons = row(self.teach, self.overrule, STRETCH, self.embedder, spacing=6)
        body = frame(column(self.warning, self.histogram, buttons, margins=(2, 0, 0, 4), spacing=4))
        self.opener, self._called_for = disclosure("Noise controls", body, "Noise"), False
        heading = row(self.opener, self.count, grow=self.count)
        self.setLayout(column(heading, body, margins=(10, 4, 12, 4), spacing=4))
        self.histogram.valueChanged.connect(lambda value: controller.set_threshold(value / 100))
        self.show_scores(None)

    @property
    def threshold(self) -> float:
        """Return the noise threshold. During a drag that is the slider's position, which has not been stored yet."""
        return self.histogram.sliderPosition() / 100 if self.histogram.isSliderDown() else self._controller.threshold

    def show_scores(self, scores: Sequence[float] | None) -> None:
        """Show the messages' scores, which are None while they are being worked out."""
        controller, off = self._controller, self._controller.bank.why_off
        if not self.histogram.isSliderDown():
            with QSignalBlocker(self.histogram):
                self.histogram.setValue(round(controller.threshold * 100))
        self.histogram.show_scores(scores or ())
        self.histogram.setVisible(not off)
        self.warning.setText(
            f"The bank is off: it flags nothing and learns nothing. {off}" if off else controller.problem
        )
        self.warning.setVisible(bool(self.warning.text()))
        self.count.setText("" if off else "Scoring…" if scores is None else self._flagged(scores))
        has_news = bool(self.warning.text()) or any(score >= self.threshold for score in scores or ())
        # The controls unfold by themselves only once, so that they stay shut if the user shuts them.
        if has_news and not self._called_for:
            self._called_for = True
            self.opener.setChecked(True)
        self.embedder.setText(name_in_use(controller))
        self.embedder.setToolTip(plain_tip(controller.lessons.model))

    def _flagged(self, scores: Sequence[float]) -> str:
        if not scores:
            return "No short message here to score"
        flagged = sum(score >= self.threshold for score in scores)
        return f"{flagged:,} flagged of {plural(len(scores), 'message')} scored"

    def _offer_embedders(self) -> None:
        self._embedders.popup(self.embedder.mapToGlobal(self.embedder.rect().bottomLeft()))


class _ActionButton(QPushButton):
    def __init__(self, text: str, action: QAction, tip: str) -> None:
        super().__init__(text)
        self.setAccessibleName(text)
        self.setToolTip(tip)
        self.setEnabled(action.isEnabled())
        self.clicked.connect(action.trigger)
        action.enabledChanged.connect(self.setEnabled)
