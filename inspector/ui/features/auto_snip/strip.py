"""The settings of an automatic snip."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from inspector.operations import requests
from inspector.operations.queries import KEEP_NEWEST, USUAL_SNIP_TARGET, agents_safeties
from inspector.operations.results import Proposal
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, named, row, sentence
from inspector.ui.session.planning import Strip
from inspector.ui.session.workspace import Workspace


class AutoSnipStrip(Strip):
    rules_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Automatic snip")
        self.target = NumberBox("Share of the window to come down to", round(100 * USUAL_SNIP_TARGET), 100, 5, "%")
        self.keep = NumberBox("Newest messages to keep", KEEP_NEWEST, 9999)
        self.safety = named(QComboBox(), "Safety rules")
        self.safety.addItem("Default rules", None)
        for safety in agents_safeties():
            self.safety.addItem(f"As {safety.agent} would", safety.name)
        self.why = check_box("Show why", "Label each protected message with its reason")
        settings = sentence("Snip down to {share} and keep the newest {count}", share=self.target, count=self.keep)
        self.setLayout(row(*settings, self.safety, STRETCH, self.why, margins=(14, 5, 12, 5)))
        for signal in (self.target.valueChanged, self.keep.valueChanged, self.safety.currentIndexChanged):
            signal.connect(self.replan)
        for change in (self.keep.valueChanged, self.safety.currentIndexChanged, self.why.toggled):
            change.connect(self.rules_changed)

    def request(self) -> requests.AutoSnip:
        """The strip promises a target, so below that there is nothing to do."""
        target, keep = self.target.value() / 100, self.keep.value()
        return requests.AutoSnip(self.safety.currentData(), None, target, keep, only_above_target=True)

    def planned(self, proposal: Proposal) -> None:
        super().planned(proposal)
        if proposal.rows:
            self.workspace.look_at(proposal.rows[0])
