"""This module holds the part of the threshold screen that compares our own compaction with the agent's summary."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QLabel, QWidget

from inspector.context.ledger import Ledger
from inspector.library.advice import Advice
from inspector.library.comparing import Comparison, comparisons
from inspector.model.errors import InspectorError, Progress
from inspector.replay.inside import fitting_at, largest_target
from inspector.replay.policy import MOST_TOKENS, Fitting, Policy
from inspector.replay.presets import preset
from inspector.replay.table import percent
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line
from inspector.tokens.windows import Window
from inspector.ui.kit.activity import Activity
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, button, column, frame, label, row, scaled, sentence, set_role
from inspector.ui.session.use_in_agent import UseInAgent

_STEP = 1000
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_READ_BACK = "The agent can read back what ours cuts, but that still counts as lost here."


class _Question(NamedTuple):
    """A `_Question` holds all that a comparison depends on. Figures are shown only for the current one."""

    policy: Policy
    sessions: tuple[object, ...]


class OurCompaction(QWidget):
    """`OurCompaction` is the widget with the size to fit to, and the table that compares our compaction with others.

    It replays only the chosen setting, in the background. Its `bar` goes at the foot of the page.
    """

    changed = Signal()
    """`changed` is emitted when `comparison` may have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        """`comparison` has the current setting's figures, or is None until its first session has been replayed."""
        self.policy: Policy | None = None
        self.leaves = Fitting().leaves
        """`leaves` is the size to fit to as a share of the threshold, which is kept when the threshold moves."""
        self._format, self._threshold, self._problem = "", 0, ""
        self._advice: Advice | None = None
        self._opened: tuple[Ledger, Window] | None = None
        self._question: _Question | None = None
        self._answers: dict[_Question, Comparison] = {}
        self.target = NumberBox("Size to fit to, in tokens", _STEP, MOST_TOKENS, 5 * _STEP, least=_STEP)
        self.target.setKeyboardTracking(False)
        self.target.setMinimumWidth(self.fontMetrics().horizontalAdvance("1,000,000") + 30)
        self.target.valueChanged.connect(self._choose_target)
        self.replaying = Activity("Replaying", patient=True)
        self.replaying.job.busy_changed.connect(self._show)
        self._carry_on = button("Replay the rest", self._replay, "link")
        self.verdict, self.remarks, self._at = label(wrap=True), label(role="muted", wrap=True), label()
        self.verdict.setFont(scaled(self.font(), 1.1, bold=True))
        self.use = UseInAgent(self._confirm, "primary")
        self.use.changed.connect(self._show)
        self.bar = frame(row(self.use, margins=(16, 8, 16, 8)), "bottom")
        self._lay_out()

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(22)
        grid.setVerticalSpacing(3)
        self.cells: list[list[QLabel]] = [[label() for _ in range(4)] for _ in range(5)]
        for line, cells in enumerate(self.cells):
            for place, cell in enumerate(cells):
                grid.addWidget(cell, line, place)
                if place:
                    cell.setAlignment(_RIGHT)
                if place == 3:
                    cell.setFont(scaled(self.font(), 1, bold=True))
                elif not (line and place):
                    set_role(cell, "muted")
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(len(self.cells), 1)
        size = sentence("Fit to {target} {at}", target=self.target, at=self._at)
        setting = row(*size, STRETCH, self.replaying, self._carry_on)
        words = column(setting, self.verdict, self.remarks, STRETCH, spacing=4)
        self._sides = row(words, frame(grid), margins=(0, 6, 0, 2), grow=words)
        self.setLayout(self._sides)

    def set_wide(self, is_wide: bool) -> None:
        """Put the table beside the words on a wide page, and under them on a narrow one."""
        self._sides.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
        self._sides.setSpacing(36 if is_wide else 8)

    def compare(self, advice: Advice, threshold: int, its_format: str, opened: tuple[Ledger, Window] | None) -> None:
        """Show the figures for this threshold, and start replaying if they are not known yet."""
        self._advice, self._threshold, self._format, self._opened = advice, threshold, its_format, opened
        most = largest_target(threshold)
        with QSignalBlocker(self.target):
            self.target.setMaximum(most // _STEP * _STEP or most)
            if (size := int(round(self.leaves * threshold, -3))) != self.target.value():
                self.target.setValue(size)
        self._ask()

    def stop(self) -> None:
        """Stop replaying, and forget the current setting."""
        self._question = self.comparison = None
        self.replaying.job.cancel()

    def _choose_target(self, target: int) -> None:
        self.leaves = target / self._threshold
        self._ask()

    def _ask(self) -> None:
        assert self._advice
        self.policy = fitting_at(self._format, self._threshold, self.target.value())
        sessions = tuple(
            (each.address, each.window, each.trials.now, each.trials.assumptions)
            for each in self._advice.sessions
            if each.trials
        )
        if (question := _Question(self.policy, sessions)) != self._question:
            self._question, self.comparison, self._problem = question, self._answers.get(question), ""
            if self.comparison and self.comparison.is_whole:
                self.replaying.job.cancel()
            else:
                self._replay()
        self._show()

    def _replay(self) -> None:
        assert self._advice and self._question
        job, question = self.replaying.job, self._question
        growing = partial(comparisons, self._advice, self._threshold, question.policy, opened=self._opened)

        def work(progress: Progress) -> None:
            with closing(growing(progress)) as found:
                for comparison in found:
                    job.post(partial(self._take, question, comparison))

        self._problem = ""
        job.start(work, lambda _: None, self._failed)

    def _take(self, question: _Question, comparison: Comparison) -> None:
        """Keep a comparison, unless a run that was cancelled earlier had already got further."""
        if not self.comparison or len(comparison.sessions) >= len(self.comparison.sessions):
            self.comparison = self._answers[question] = comparison
            self._show()

    def _failed(self, error: InspectorError) -> None:
        self._problem = one_line(str(error), 400)

    def _show(self) -> None:
        if not (self._question and self._advice):
            return
        comparison = self.comparison if self.comparison and self.comparison.sessions else None
        is_whole, is_busy = bool(self.comparison and self.comparison.is_whole), self.replaying.job.busy
        self._at.setText(f"tokens at {format_tokens(self._threshold)}")
        self._carry_on.setVisible(not (is_whole or is_busy))
        if comparison:
            self.verdict.setText(f"{comparison.verdict} {comparison.warning}".strip())
            set_role(self.verdict, "warning" if comparison.costs_more or comparison.warning else "")
        else:
            nothing = "No session could be replayed." if is_whole else "This setting has not been replayed yet."
            self.verdict.setText(self._problem or nothing)
            set_role(self.verdict, "danger" if self._problem else "muted")
        self.use.offer(self._format, self._question.policy, is_ready=comparison is not None)
        without = f'"Now" is {self._advice.agent} without our compaction.' if self.use.installed else ""
        self.remarks.setText(" ".join(filter(None, (comparison and comparison.scope, _READ_BACK, without))))
        for cells, texts in zip(self.cells, _table(self._advice, self._threshold, comparison), strict=True):
            for cell, text in zip(cells, texts, strict=True):
                cell.setText(text)
        self.changed.emit()

    def _confirm(self) -> None:
        assert self.comparison and self._advice
        comparison, target = self.comparison, format_tokens(self.target.value())
        details = (
            f"Whenever a session reaches {format_tokens(self._threshold)} tokens, it will be fitted to {target}, with "
            "no model call. The agent can read back what was cut."
        )
        if self._threshold > preset(self._format).compress.threshold(self._advice.windows[0]):
            details += " In a window that is too small for that, both sizes shrink in proportion."
        figures = " ".join(filter(None, (comparison.verdict, comparison.warning, comparison.scope)))
        self.use.confirm(details, figures, comparison.costs_more or bool(comparison.warning))


def _table(advice: Advice, threshold: int, comparison: Comparison | None) -> list[tuple[str, ...]]:
    """Return the text of each cell. Without a comparison the figures are blank, so that none is ever out of date."""
    at = format_tokens(threshold)
    names = (
        "Cost" if advice.priced else "Tokens sent",
        "Needed later but lost",
        "Compactions",
        "  by the agent's summary",
    )
    figures: list[tuple[str, ...]] = [("…",) * 3] * len(names)
    if comparison:
        ways = now, summary, _ = (comparison.now, comparison.summary, comparison.ours)
        figures = [
            tuple(comparison.amount(each.cost) for each in ways),
            tuple(percent(each.loss) for each in ways),
            tuple(f"{each.compactions:,}" for each in ways),
            tuple(f"{count:,}" for count in (now.compactions, summary.compactions, comparison.fallbacks)),
        ]
    heading = ("", "As now", f"Summary at {at}", f"◆ Ours at {at}")
    return [heading, *((name, *cells) for name, cells in zip(names, figures, strict=True))]
