"""This module shows in the transcript the context that the model would have had at a chosen call of the replay."""

from PySide6.QtCore import QObject

from inspector.context.view import Context
from inspector.replay.run import Run
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.ui.features.policy.stages import STAGE_LABELS
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.session.workspace import Threshold

_AT_A_CALL = "Replay at call {call:,}: {size}, against {recorded} recorded ({policy})"
_AT_THE_END = "Replay after the last call: {size}, against {recorded} recorded ({policy})"


class EventNavigation(QObject):
    """`EventNavigation` steps through the calls at which the policy acted, and shows the replayed context at each."""

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._tuning, self._workspace = tuning, tuning.workspace
        self._shown: Context | None = None
        self._run: Run | None = None
        self._workspace.call_changed.connect(self._call_chosen)
        self._workspace.shown_changed.connect(self._shown_changed)
        tuning.judged.connect(self._refresh)
        tuning.settings_changed.connect(self._mark_gauge)

    @property
    def showing(self) -> bool:
        return self._shown is not None

    def step(self, direction: int) -> None:
        """Go to the next or the previous call at which a stage fired, going round at the ends."""
        run, now = self._tuning.run, self._workspace.call
        calls = sorted({event.call for event in run.events}, reverse=direction < 0) if run else []
        if calls:
            further = (call for call in calls if now is not None and (call - now) * direction > 0)
            self._workspace.choose_call(next(further, calls[0]))

    def show(self, call: int | None) -> None:
        """Show the replayed context at a call, or after the last call if `call` is None."""
        run = self._tuning.run
        if run is None or run.timeline.recorded.session is not self._workspace.document.session:
            return
        self._run, self._shown = run, run.context_at(run.timeline.calls if call is None else call)
        caption = (_AT_THE_END if call is None else _AT_A_CALL).format(
            call=self._shown.call + 1,
            size=format_estimate(self._shown.total),
            recorded=format_estimate(run.timeline.recorded.totals[self._shown.call]),
            policy=one_line(self._tuning.title, 40),
        )
        self._workspace.show_context(self._shown, caption)
        # If the policy made a cut at this call, go to its divider. Otherwise go to the newest row.
        fresh = [cut.divider for cut in self._shown.cuts.values() if cut.call == call and cut.divider is not None]
        if len(self._shown.order):
            self._workspace.look_at(fresh[-1] if fresh else int(self._shown.order[-1]))

    def _call_chosen(self) -> None:
        if self._tuning.active and (self._workspace.call is not None or self.showing):
            self.show(self._workspace.call)

    def _refresh(self) -> None:
        if self.showing and self._run is not self._tuning.run:
            self.show(self._workspace.call)

    def _shown_changed(self) -> None:
        if self.showing and self._workspace.shown is not self._shown:
            self._shown = None
            self._workspace.choose_call(None)

    def _mark_gauge(self) -> None:
        thresholds = [Threshold(STAGE_LABELS[stage], tokens) for stage, tokens in self._tuning.thresholds.items()]
        if self._tuning.active or not self._workspace.shows_agent_threshold:
            self._workspace.set_thresholds(thresholds if self._tuning.active else None)
