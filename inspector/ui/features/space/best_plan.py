"""This module holds Best plan, the default Free space method.

It shows a slider for the target size, the size that the plan reaches, and the plan's steps, which can be unticked.
"""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural
from inspector.ui.features.space.fitter import Fitter
from inspector.ui.features.space.offer import Method
from inspector.ui.features.space.steps import StepList
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, button, column, frame, label, named, row, sentence, set_role
from inspector.ui.session.summary.dialog import SummaryDialog
from inspector.ui.session.summary.user_summaries import UNUSED_SUMMARY, range_key

_ABOUT = "The plan takes what the agent is least likely to need, and summarises last."


class BestPlan(Method):
    def __init__(self, fitter: Fitter) -> None:
        super().__init__(fitter.offer)
        self._fitter, workspace = fitter, fitter.workspace
        self.target = named(QSlider(Qt.Orientation.Horizontal), "Target, as a share of the window")
        self.target.setRange(1, 100)
        self.target.setPageStep(5)
        self.keep = NumberBox("Newest messages to keep", fitter.keep_newest, 999)
        self._tokens, self.status = label(), label(wrap=True)
        self._tokens.setMinimumWidth(self.fontMetrics().horizontalAdvance("100% (888k)"))
        self.make_up = button("Make up for it elsewhere", fitter.make_up, "link")
        # The hidden link keeps its room, or the steps would move under the pointer that unticks them.
        policy = self.make_up.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.make_up.setSizePolicy(policy)
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.start_over = button("Start over", fitter.start_over, "link")
        self.summary_button = button("Edit the summary…", self.edit_summary, "link")
        self.steps = StepList()
        aiming = row(label("Down to"), self.target, self._tokens, grow=self.target)
        keeping = row(*sentence("Keep the newest {count} messages", count=self.keep), STRETCH)
        choices = row(self.make_up, self.start_over, STRETCH, self.summary_button, spacing=12)
        top = frame(column(aiming, keeping, self.status, choices, margins=(12, 8, 12, 2), spacing=4))
        self.setLayout(column(top, self.steps, spacing=0, grow=self.steps))

        self.setFocusProxy(self.target)
        self.keep.setKeyboardTracking(False)
        self.target.valueChanged.connect(lambda percent: fitter.aim(workspace.window * percent // 100))
        self.keep.valueChanged.connect(fitter.keep)
        self.steps.ticked.connect(lambda: fitter.untick(self.steps.skipped))
        self.steps.pointed.connect(workspace.look_at)
        for touched in (self.target.valueChanged, self.keep.valueChanged, self.steps.ticked, self.steps.pointed):
            touched.connect(self.offer.start_previewing)
        self.steps.opened.connect(self._open_summary)
        fitter.planned.connect(self._show_steps)
        fitter.changed.connect(self._refresh)
        self._refresh()

    def start(self) -> None:
        self._fitter.start()

    def stop(self) -> None:
        self._fitter.stop()

    def edit_summary(self) -> bool:
        """Open the current step's summary for editing, or else the plan's first. Return whether the plan has one."""
        positions = self._fitter.compressions
        self._open_summary(self.steps.position if self.steps.position in positions else min(positions, default=-1))
        return bool(positions)

    def _open_summary(self, position: int) -> None:
        fitter = self._fitter
        if fitter.plan and not fitter.job.busy and (edit := fitter.compressions.get(position)):
            self.offer.start_previewing()
            # The range is keyed by its messages, as the file can be reloaded and planned again while the dialog is
            # open.
            key = range_key(context := fitter.plan.context, edit)
            SummaryDialog(self, context, edit, key in fitter.summaries, lambda text: fitter.rewrite(key, text)).open()

    def _show_steps(self) -> None:
        """List the plan's steps. While there is no plan the old steps stay, so that the list does not blink."""
        if self._fitter.plan or self._fitter.problem:
            self.steps.show_plan(self._fitter.plan, self._fitter.skipped)

    def _refresh(self) -> None:
        fitter = self._fitter
        with QSignalBlocker(self.target):
            self.target.setValue(round(100 * fitter.target / fitter.workspace.window))
        self._tokens.setText(f"{self.target.value()}% ({format_tokens(fitter.target)})")
        text, role = self._status()
        self.status.setText(f"{text} {UNUSED_SUMMARY}" if fitter.has_unused_summary else text)
        set_role(self.status, role)
        self.make_up.setVisible(fitter.can_make_up)
        self.start_over.setVisible(bool(fitter.spared or fitter.has_unused_summary) and not fitter.job.busy)
        self.summary_button.setVisible(bool(fitter.compressions) and not fitter.job.busy)
        self.steps.setEnabled(fitter.plan is not None and not fitter.job.busy)

    def _status(self) -> tuple[str, str]:
        fitter = self._fitter
        plan, proposal, window = fitter.plan, fitter.proposal, fitter.workspace.window
        if fitter.problem:
            return fitter.problem, "danger"
        if plan is None or proposal is None:
            return _ABOUT, "muted"
        if plan.obstacles:
            return plan.shortfall, "warning"
        if not plan.steps:
            return proposal.title, "good"
        total = plan.size(proposal.after)
        reach, over = f"{format_estimate(total)} ({total / window:.0%})", format_estimate(total - plan.target)
        notes = [] if total == proposal.after.total else [f"That is {plan.context.session.agent}'s own estimate."]
        if total > plan.target and fitter.skipped:
            return " ".join([f"Without the unticked steps it reaches {reach}, {over} over.", *notes]), "warning"
        if total > plan.target:
            return " ".join([f"With your own summary it reaches {reach}, {over} over.", *notes]), "warning"
        if fitter.spared:
            notes.append(f"It works around {plural(fitter.spared, 'message')} that you unticked.")
        return " ".join([f"Reaches {reach}.", *notes, *proposal.remarks]), ""
