"""The settings of an automatic snip."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from inspector.compaction.auto_snip import ON_REQUEST, SnipRules, auto_snip
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import agents_safeties
from inspector.context.view import Context
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, named, row, sentence
from inspector.ui.session.planning import Planner, Strip
from inspector.ui.session.workspace import Workspace


class AutoSnipStrip(Strip):
    rules_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Automatic snip")
        self.target = NumberBox("Share of the window to come down to", round(100 * ON_REQUEST.target), 100, 5, "%")
        self.keep = NumberBox("Newest messages to keep", ON_REQUEST.keep_newest, 9999)
        self.safety = named(QComboBox(), "Safety rules")
        self.safety.addItem("Default rules", ON_REQUEST)
        for safety in agents_safeties():
            self.safety.addItem(f"As {safety.agent} would", SnipRules(safety=safety))
        self.why = check_box("Show why", "Label each protected message with its reason")
        settings = sentence("Snip down to {share} and keep the newest {count}", share=self.target, count=self.keep)
        self.setLayout(row(*settings, self.safety, STRETCH, self.why, margins=(14, 5, 12, 5)))
        for signal in (self.target.valueChanged, self.keep.valueChanged, self.safety.currentIndexChanged):
            signal.connect(self.replan)
        for change in (self.keep.valueChanged, self.safety.currentIndexChanged, self.why.toggled):
            change.connect(self.rules_changed)

    @property
    def rules(self) -> SnipRules:
        rules: SnipRules = self.safety.currentData()
        return replace(rules, target=self.target.value() / 100, keep_newest=self.keep.value())

    def planner(self) -> Planner:
        rules, window = self.rules, self.workspace.document.window
        size = rules.safety.usable_window(window)
        return partial(_snip_down, window=size, rules=rules)

    def planned(self, proposal: Proposal) -> None:
        super().planned(proposal)
        if proposal.rows:
            self.workspace.look_at(proposal.rows[0])


def _snip_down(context: Context, window: int, rules: SnipRules) -> Proposal:
    """The strip promises a target, so below it there is nothing to do."""
    size = rules.safety.size(context)
    if rules.excess(size, window) > 0:
        return auto_snip(context, window, rules)
    title = f"Nothing to snip: at {size / window:.0%} it is within {rules.target:.0%} already"
    counted = (f"That is by {rules.safety.agent}'s count.",) if rules.safety.agent else ()
    return Proposal(context, (), "below_threshold", title, (*counted, "Lower the target to snip."))
