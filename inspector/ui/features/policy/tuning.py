"""This module holds the policy that is being tried on one session, and its replay. The panel and the chart read it."""

import time
from typing import Any, NamedTuple

from msgspec import structs
from PySide6.QtCore import QObject, QTimer, Signal

from inspector.document.loading import Loaded
from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.replay.assumptions import Assumptions
from inspector.replay.ladder import replay
from inspector.replay.policy import Policy
from inspector.replay.results import Outlook, ReplayEvaluator
from inspector.replay.run import Run
from inspector.replay.settings import changed, values_of, with_trigger
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Workspace

# A replay that takes longer than this runs in the background, so that a dragged threshold still follows the pointer.
_QUICK_SECONDS = 0.04
_REST_MILLISECONDS = 200


class TuningResults(NamedTuple):
    recorded: Outlook
    tried: Outlook
    compared: Outlook | None
    compared_run: Run | None


class Tuning(QObject):
    """A `Tuning` holds the policy and assumptions being edited, and replays the session whenever they change."""

    settings_changed = Signal()
    policy_changed = Signal()
    replayed = Signal()
    """`replayed` is emitted when there is a new `run`, which can be at every move of the mouse."""
    judged = Signal()
    """`judged` is emitted when there are new `results`, once the settings have stopped changing, or on a failure."""
    active_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.chosen = self.policy = self._agent_policy = workspace.document.policy
        """`chosen` is the policy as it was before the user changed it."""
        self._announced = self.policy
        self.compared: Policy | None = None
        self.assumptions = Assumptions()
        self.active = False
        self.evaluator: ReplayEvaluator | None = None
        self.run: Run | None = None
        self.results: TuningResults | None = None
        self.problem = ""
        self.reading, self.planning, self._replaying, self._judging = (Job(self) for _ in range(4))
        self._read: Loaded | None = None
        self._quick: object = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._judge)
        workspace.changed.connect(self._session_changed)

    @property
    def title(self) -> str:
        return self.policy.name if self.policy == self.chosen else f"{self.policy.name}, edited"

    @property
    def window(self) -> int:
        return self.policy.window_for(self.workspace.window)

    @property
    def thresholds(self) -> dict[str, int]:
        return self.policy.thresholds(self.workspace.window)

    @property
    def compared_run(self) -> Run | None:
        run = self.results.compared_run if self.results and self.compared else None
        return run if run and self.run and run.timeline is self.run.timeline else None

    @property
    def settled(self) -> bool:
        return not (self._rest.isActive() or self.reading.busy or self._replaying.busy or self._judging.busy)

    def value(self, name: str) -> Any:
        settings: Any = self.assumptions if name.partition(".")[0] in Assumptions.__struct_fields__ else self.policy
        for field in name.split("."):
            settings = getattr(settings, field)
        return settings

    def set_active(self, active: bool) -> None:
        """Start or stop replaying. Nothing is read or replayed for a session whose policy nobody is looking at."""
        if active != self.active:
            self.active = active
            self.active_changed.emit()
            self._session_changed()

    def choose(self, policy: Policy) -> None:
        self.chosen = self.policy = self.workspace.document.adapted(policy)
        self._changed()

    def compare_with(self, policy: Policy | None) -> None:
        self.compared = policy and self.workspace.document.adapted(policy)
        self._changed()

    def set(self, name: str, value: Any) -> None:
        if name in values_of(self.assumptions):
            self.assumptions = changed(self.assumptions, name, value)
        else:
            self.policy = changed(self.policy, name, value)
        self._changed()

    def set_trigger(self, stage: str, share: float) -> None:
        policy = with_trigger(self.policy, stage, share)
        if policy != self.policy:
            self.policy = policy
            self._changed()

    def _session_changed(self) -> None:
        loaded, agent_policy = self.workspace.document.loaded, self.workspace.document.policy
        if self.policy == self.chosen == self._agent_policy:
            self.chosen = self.policy = agent_policy
        self._agent_policy = agent_policy
        if self.active and loaded is not self._read:
            self._read = loaded
            self.reading.start(lambda progress: ReplayEvaluator(loaded.ledger, progress), self._ready, self._failed)
        self._changed()

    def _ready(self, evaluator: ReplayEvaluator) -> None:
        self.evaluator, self.problem, self._quick = evaluator, "", None
        self._changed()

    def _failed(self, error: InspectorError) -> None:
        self.problem, self._read = str(error), None
        self.judged.emit()

    def _changed(self) -> None:
        if self.policy != self._announced:
            self._announced = self.policy
            self.planning.cancel()
            self.policy_changed.emit()
        self.settings_changed.emit()
        self._rest.stop()
        self._judging.cancel()
        # A replay that is under way is left to finish, or a steady drag would never see one.
        if self.active and not self._replaying.busy:
            self._replay()

    def _replay(self) -> None:
        if self.evaluator is None:
            return
        asked = timeline, policy, window, assumptions = self._question(self.evaluator)
        # The first replay with a given set of stages is slow, as it reads text that is cached for the later ones.
        stages = (policy.budget, policy.snip.rules, *self.thresholds)

        def work(progress: Progress) -> tuple[Run, float]:
            start = time.thread_time()
            return replay(timeline, policy, window, assumptions, progress), time.thread_time() - start

        def done(outcome: tuple[Run, float]) -> None:
            self.run, self._quick = outcome[0], stages if outcome[1] < _QUICK_SECONDS else None
            self.replayed.emit()
            if self.evaluator and asked != self._question(self.evaluator):
                self._replay()
            else:
                self._rest.start()

        # One quick replay with the fit stage says nothing of the next, in which it may have to plan.
        if stages == self._quick and "fit" not in self.thresholds:
            done(work(no_progress))
        else:
            self._replaying.start(work, done, self._failed)

    def _question(self, evaluator: ReplayEvaluator) -> Any:
        return evaluator.timeline, self.policy, self.workspace.window, self.assumptions

    def _judge(self) -> None:
        evaluator, policy, other, assumptions = self.evaluator, self.policy, self.compared, self.assumptions
        window = self.window or self.workspace.window
        if evaluator is None or self._replaying.busy or not self.active:
            return
        if other and other.window is None:
            other = structs.replace(other, window=window)

        def work(progress: Progress) -> TuningResults:
            return TuningResults(
                Outlook([evaluator.recorded(window, assumptions)]),
                evaluator.outlook(policy, window, assumptions, progress),
                evaluator.outlook(other, window, assumptions, progress) if other else None,
                replay(evaluator.timeline, other, window, assumptions, progress) if other else None,
            )

        self._judging.start(work, self._take, self._failed)

    def _take(self, results: TuningResults) -> None:
        self.results, self.problem = results, ""
        self.judged.emit()
