"""The sweep: cost and loss across thresholds for one session or several, with the assumptions at hand."""

from pathlib import Path
from typing import Any

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QProgressBar

from inspector.model.errors import InspectorError, Progress
from inspector.replay.policy import STAGES
from inspector.replay.settings import with_trigger
from inspector.replay.spreadsheet import sweep_csv
from inspector.replay.sweep import Sweep, sweep
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line
from inspector.ui.features.policy.assumptions import AssumptionFields
from inspector.ui.features.policy.picture import picture_makers
from inspector.ui.features.policy.saving import ask_to_save
from inspector.ui.features.policy.stages import STAGE_LABELS
from inspector.ui.features.policy.sweep_plot import draw_sweep
from inspector.ui.features.policy.sweep_sessions import SweepSessions
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import colours, theme
from inspector.ui.kit.widgets import button, column, combo_box, frame, label, named, row, set_role
from inspector.ui.shell.session_view import SessionView

_READING_SHARE = 0.3


class SweepDialog(QDialog):
    """Not modal: the chart and the panel behind it stay live."""

    def __init__(self, view: SessionView, tuning: Tuning) -> None:
        super().__init__(view)
        self.setWindowTitle("Sweep of thresholds")
        self._tuning, self._job = tuning, Job(self)
        self.sweep: Sweep | None = None
        self._asked: object = None
        self.canvas: Any = FigureCanvasQTAgg(Figure(facecolor=colours().surface))  # type: ignore[no-untyped-call]
        self.canvas.setAccessibleName("Cost and loss at each threshold")
        self.canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        self.canvas.mpl_connect("button_press_event", self._clicked)
        self.sessions = SweepSessions(view)
        self._stage = combo_box("Stage to sweep", {stage: STAGE_LABELS[stage] for stage in reversed(STAGES[1:])})
        self.verdict = label("", "heading", wrap=True)
        self._progress = named(QProgressBar(textVisible=False), "Sweeping")
        self._export, self._use = button("Export…", self._save), button("Use It", self._adopt, "primary")
        self._lay_out()
        self._job.progressed.connect(lambda share: self._progress.setValue(round(100 * share)))
        self._job.busy_changed.connect(self._show_busy)
        for signal in (tuning.settings_changed, self.sessions.changed, self._stage.currentIndexChanged):
            signal.connect(self._start)
        self._redraw = QTimer(self, singleShot=True, interval=100)
        self._redraw.timeout.connect(self._draw)
        theme().changed.connect(self._draw)

    @property
    def stage(self) -> str:
        return str(self._stage.currentData())

    def _lay_out(self) -> None:
        hint = (
            "Click the plot to try a threshold. The recommendation weighs a point of loss like 1% of cost, "
            "averaged over the whole range of assumptions."
        )
        side = column(
            row(label("Stage", "heading"), self._stage, grow=self._stage, spacing=12),
            label("Assumptions", "heading"),
            AssumptionFields(self._tuning),
            self.sessions,
            label(hint, "muted", wrap=True),
            spacing=10,
            grow=self.sessions,
        )
        plot = frame(column(self.canvas, margins=4), "card")
        body = row(plot, side, spacing=16, grow=plot)
        status = column(self.verdict, self._progress, spacing=4)
        footer = row(status, self._export, button("Close", self.reject), self._use, grow=status)
        self.setLayout(column(body, footer, margins=16, spacing=12, grow=body))
        self.resize(1060, 600)

    def _start(self) -> None:
        if not self.isVisible():
            return
        stage, assumptions, sessions = self.stage, self._tuning.assumptions, self.sessions.chosen()
        # Where the swept stage's own line stands makes no difference to the sweep.
        policy = with_trigger(self._tuning.policy, stage, 1.0)
        asked = (stage, assumptions, policy, [session.key for session in sessions])
        if asked == self._asked:
            self._redraw.start()
            return
        self._asked = asked

        def work(progress: Progress) -> Sweep:
            if not sessions:
                raise InspectorError("Tick at least one session.")
            subjects = [session.read(lambda share: progress(share * _READING_SHARE)) for session in sessions]
            return sweep(
                subjects, policy, assumptions, stage, lambda s: progress(_READING_SHARE + s * (1 - _READING_SHARE))
            )

        self._say("Replaying at every threshold…", "muted")
        self._job.start(work, self._take, self._failed)

    def _take(self, swept: Sweep) -> None:
        self.sweep = swept
        self._say(swept.verdict, "heading")
        self._use.setText("Use It" if swept.best is None else f"Use {format_tokens(swept.line(swept.best))}")
        self._draw()

    def _failed(self, error: InspectorError) -> None:
        self.sweep = None
        self._say(one_line(str(error), 400), "danger")
        self._draw()

    def _say(self, text: str, role: str) -> None:
        self.verdict.setText(text)
        set_role(self.verdict, role)

    def _show_busy(self, busy: bool) -> None:
        self._progress.setVisible(busy)
        self._export.setEnabled(not busy and self.sweep is not None)
        self._use.setEnabled(not busy and self.sweep is not None and self.sweep.recommended is not None)

    def _draw(self) -> None:
        self._drawn_on(self.canvas.figure)
        self.canvas.draw_idle()

    def _drawn_on(self, figure: Figure) -> Figure:
        if self.sweep is None:
            figure.clear()
            return figure
        line = self._tuning.lines.get(self.sweep.stage)
        return draw_sweep(figure, self.sweep, None if line is None else line / self.sweep.window)

    def _clicked(self, event: Any) -> None:
        if self.sweep and event.xdata is not None:
            self._use_share(self.sweep, min(self.sweep.shares, key=lambda share: abs(share - event.xdata)))

    def _use_share(self, swept: Sweep, share: float) -> None:
        """The sweep's shares are of the first ticked session's window, which may not be this one's."""
        self._tuning.set_trigger(swept.stage, round(share * swept.window / (self._tuning.window or swept.window), 6))

    def _adopt(self) -> None:
        if self.sweep and self.sweep.recommended is not None:
            self._use_share(self.sweep, self.sweep.recommended)
            self.accept()

    def _save(self) -> None:
        if swept := self.sweep:
            pictures = picture_makers(lambda: self._drawn_on(Figure(figsize=(8, 6))))
            makers = {**pictures, "CSV table (*.csv)": lambda _: sweep_csv(swept).encode()}
            ask_to_save(self, "Export the sweep", Path.home() / "sweep.png", makers)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.sessions.refresh()
        self._start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self._job.busy:
            self._asked = None
            self._job.cancel()
