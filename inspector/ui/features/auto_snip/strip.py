"""The settings of an automatic snip."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from inspector.compaction import minicode
from inspector.compaction.auto_snip import MINICODE_RULES, ON_REQUEST, Safety, SnipRules, auto_snip
from inspector.compaction.proposal import Proposal
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, named, row, sentence
from inspector.ui.session.planning import Planner, Strip
from inspector.ui.session.workspace import Workspace

_RULES = {"Default rules": ON_REQUEST, "As MiniCode would": MINICODE_RULES}


class AutoSnipStrip(Strip):
    rules_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Automatic snip")
        self.target = NumberBox("Share of the window to come down to", round(100 * ON_REQUEST.target), 100, 5, "%")
        self.keep = NumberBox("Newest messages to keep", ON_REQUEST.keep_newest, 9999)
        self.safety = named(QComboBox(), "Safety rules")
        self.safety.addItems(list(_RULES))
        self.why = check_box("Show why", "Label each protected message with its reason")
        settings = sentence("Snip down to {share} and keep the newest {count}", share=self.target, count=self.keep)
        self.setLayout(row(*settings, self.safety, STRETCH, self.why, margins=(14, 5, 12, 5)))
        for signal in (self.target.valueChanged, self.keep.valueChanged, self.safety.currentIndexChanged):
            signal.connect(self.replan)
        for change in (self.keep.valueChanged, self.safety.currentIndexChanged, self.why.toggled):
            change.connect(self.rules_changed)

    @property
    def rules(self) -> SnipRules:
        rules = list(_RULES.values())[self.safety.currentIndex()]
        return replace(rules, target=self.target.value() / 100, keep_newest=self.keep.value())

    def planner(self) -> Planner:
        rules, window = self.rules, self.workspace.document.window
        size = minicode.usable_window(window) if rules.safety is Safety.MINICODE else window.size
        return lambda context: auto_snip(context, size, rules)

    def planned(self, proposal: Proposal) -> None:
        super().planned(proposal)
        if proposal.rows:
            self.workspace.look_at(proposal.rows[0])
