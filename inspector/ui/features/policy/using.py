"""This module holds the card in the Policy panel that puts the tuned policy to use inside the session's agent."""

from functools import partial

from msgspec import structs
from PySide6.QtWidgets import QFrame

from inspector.model.errors import EditError
from inspector.operations.trying_inside import InsideTrial, try_inside
from inspector.replay.inside import for_agent
from inspector.replay.policy import Policy
from inspector.text.numbers import format_tokens
from inspector.ui.features.policy import fields
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.activity import Activity
from inspector.ui.kit.widgets import column, label
from inspector.ui.session.use_in_agent import UseInAgent, format_that_runs_policies, why_no_policy_runs_in


class UseCard(QFrame):
    """A `UseCard` offers the tuned policy to the agent. It is hidden unless snip, clear, collapse or fit is on.

    An agent runs a policy in its own way, so the policy is replayed that way before the user is asked to confirm.
    """

    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning
        self._policy: Policy | None = None
        self.setProperty("role", "card")
        self.use, self._impossible = UseInAgent(self._try, stacked=True), label(role="muted", wrap=True)
        self._trying = Activity("Replaying")
        self.setLayout(column(self.use, self._trying, self._impossible, margins=(10, 8, 10, 8), spacing=6))
        tuning.policy_changed.connect(self._trying.job.cancel)

    def follow_tuning(self) -> None:
        """Start following the policy. Call this once the card is in a layout, or it would be shown as a window."""
        fields.follow(self._tuning, self, self._show)

    def _show(self) -> None:
        tuning, document = self._tuning, self._tuning.workspace.document
        its_format = format_that_runs_policies(document.session.agent)
        self._policy = _inside(tuning, its_format) if its_format else None
        # Some agents snip or clear by themselves, and only a stage that the user adds raises the question.
        is_added = any(
            stage != "compress" and stage not in document.policy.thresholds(tuning.window)
            for stage in tuning.thresholds
        )
        self.setVisible(self._policy is not None or is_added)
        self.use.setVisible(self._policy is not None)
        self._impossible.setVisible(self._policy is None)
        if its_format and self._policy:
            self.use.offer(its_format, self._policy, is_ready=tuning.evaluator is not None)
        else:
            self._impossible.setText(why_no_policy_runs_in(document.session.agent))

    def _try(self) -> None:
        tuning = self._tuning
        assert tuning.evaluator and self._policy
        work = partial(try_inside, tuning.evaluator, self._policy, tuning.workspace.document.window, tuning.assumptions)
        self._trying.job.start(work, self._confirm)

    def _confirm(self, trial: InsideTrial) -> None:
        assert self._policy
        details = (
            f"{self._policy.name}, with no model call, whenever that gets well below the threshold. A threshold that "
            "is a share of the window moves with the model. An output budget, another window and your Compact stage "
            f"cannot run in {trial.agent}, so these figures leave them out."
        )
        self.use.confirm(details, trial.sentences, trial.costs_more)


def _inside(tuning: Tuning, its_format: str) -> Policy | None:
    """Return the tuned policy as the agent would run it, named by its stages, or None if it has no stage to run."""
    try:
        policy = for_agent(tuning.policy, its_format)
    except EditError:
        return None
    thresholds = policy.thresholds(tuning.workspace.window)
    stages = ", ".join(
        f"{stage} at {format_tokens(threshold)}" for stage, threshold in thresholds.items() if stage != "compress"
    )
    return structs.replace(policy, name=stages[:1].upper() + stages[1:], notes=())
