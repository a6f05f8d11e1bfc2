"""This module holds the two Free space methods that cut whole stretches of older turns."""

from PySide6.QtWidgets import QPlainTextEdit

from inspector.model.edits import Compress
from inspector.operations import requests
from inspector.operations.plan import range_of
from inspector.operations.queries import KEEP_MESSAGES
from inspector.operations.results import Proposal
from inspector.ui.features.space.offer import MARGINS, RequestMethod, SpaceOffer
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, button, column, label, named, row, sentence

_KEEP_TURNS = 2


class FinishedWork(RequestMethod):
    """`FinishedWork` is the Free space method that drops the tool calls and thinking of all but the newest turns."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self.keep = NumberBox("Newest turns to leave whole", _KEEP_TURNS, 9999)
        about = label("Drop the tool calls and thinking of older turns. Your words and the answers stay.", wrap=True)
        settings = row(*sentence("Leave the newest {count} turns whole", count=self.keep), STRETCH)
        self.setLayout(column(about, settings, self.outcome, STRETCH, margins=MARGINS))
        self.setFocusProxy(self.keep)
        self.keep.valueChanged.connect(self.follow_controls)

    def request(self) -> requests.DropOldWork:
        return requests.DropOldWork(self.keep.value())


class Summary(RequestMethod):
    """`Summary` is the Free space method that replaces all but the newest messages by a summary."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self.keep = NumberBox("Newest messages to keep", KEEP_MESSAGES, 9999)
        self.text = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "The summary")
        self.edit = button("Edit it, or have a model write it…", self._edit, "link")
        settings = row(*sentence("Keep the newest {count} messages", count=self.keep), STRETCH)
        parts = (settings, self.outcome, self.text, row(self.edit, STRETCH))
        self.setLayout(column(*parts, margins=MARGINS, grow=self.text))
        self.setFocusProxy(self.keep)
        self.keep.valueChanged.connect(self.follow_controls)

    def request(self) -> requests.CompressOld:
        return requests.CompressOld(keep_messages=self.keep.value())

    def planned(self, proposal: Proposal) -> None:
        self.text.setPlainText("".join(edit.summary for edit in proposal.edits if isinstance(edit, Compress)))
        self.edit.setEnabled(bool(proposal.edits))
        super().planned(proposal)

    def _edit(self) -> None:
        """Select the summarised messages and switch to Compress, where the user can edit or rewrite the summary."""
        self.workspace.select_to_compress(range_of(self.request(), self.workspace.context).rows)
