"""This module holds the Free space method that snips one stretch of older messages in which none is protected.

It can also show why each protected message is spared.
"""

from PySide6.QtWidgets import QComboBox

from inspector.operations import requests
from inspector.operations.queries import KEEP_NEWEST, USUAL_SNIP_TARGET, agents_safeties
from inspector.operations.results import Proposal
from inspector.ui.features.space.offer import MARGINS, RequestMethod, SpaceOffer
from inspector.ui.features.space.reasons import Reasons
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, column, label, named, row, sentence


class AutoSnipMethod(RequestMethod):
    def __init__(self, offer: SpaceOffer, reasons: Reasons) -> None:
        super().__init__(offer)
        self.target = NumberBox("Share of the window to come down to", round(100 * USUAL_SNIP_TARGET), 100, 5, "%")
        self.keep = NumberBox("Newest messages to keep", KEEP_NEWEST, 9999)
        self.safety = named(QComboBox(), "Safety rules")
        self.safety.addItem("Default rules", None)
        for safety in agents_safeties():
            self.safety.addItem(f"As {safety.agent} would", safety.name)
        self.why = check_box("Show why", "Label each protected message with its reason")
        about = label("Snip one run of older messages that holds no edit, error or other protected one.", wrap=True)
        settings = sentence("Down to {share} and keep the newest {count}", share=self.target, count=self.keep)
        rules = row(self.safety, self.why, STRETCH, spacing=12)
        self.setLayout(column(about, row(*settings, STRETCH), rules, self.outcome, STRETCH, margins=MARGINS))
        self.setFocusProxy(self.target)
        for signal in (self.target.valueChanged, self.keep.valueChanged, self.safety.currentIndexChanged):
            signal.connect(self.follow_controls)
        for change in (self.keep.valueChanged, self.safety.currentIndexChanged, self.why.toggled):
            change.connect(lambda: reasons.follow(self.request() if self.why.isChecked() else None))

    def request(self) -> requests.AutoSnip:
        """Return the automatic snip that the controls describe.

        It snips nothing if the context is already within the target, since the controls read "Down to" that size.
        """
        target, keep = self.target.value() / 100, self.keep.value()
        return requests.AutoSnip(self.safety.currentData(), None, target, keep, only_above_target=True)

    def planned(self, proposal: Proposal) -> None:
        super().planned(proposal)
        if proposal.rows and self.offer.is_previewed:
            self.workspace.look_at(proposal.rows[0])
