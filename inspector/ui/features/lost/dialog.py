"""This module holds the dialog in which the user edits the summary that the agent wrote when it compacted."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from inspector.model.message import Kind
from inspector.operations import requests
from inspector.operations.queries import compactions, summary_row
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, label, row
from inspector.ui.session.summary.editor import SummaryEditor
from inspector.ui.session.workspace import Workspace


class RewordDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, number: int) -> None:
        super().__init__(parent, "Edit the Agent's Summary")
        context = workspace.context
        summary = summary_row(context, number)
        assert summary is not None
        # The file may be read again meanwhile, which renumbers its cuts but not its compactions.
        self._workspace, self._nth = workspace, compactions(context.session).index(number)
        self._size = int(context.tokens[summary])
        self.editor = SummaryEditor("Summary")
        self.editor.setPlainText(context.content(summary).text)
        self._opened_with = self.editor.toPlainText()
        self.sizes, self.remark = label(role="muted"), label(role="muted", wrap=True)
        self.apply_button = button("Apply", self._apply, "primary")
        heading = row(label(f"{context.session.agent}'s summary", "heading"), STRETCH, self.sizes)
        buttons = row(self.remark, button("Cancel", self.reject), self.apply_button, grow=self.remark)
        self.setLayout(column(heading, self.editor, buttons, margins=16, grow=self.editor))
        self.resize(720, 560)
        self.editor.textChanged.connect(self._typed)
        workspace.changed.connect(self._typed)
        self._typed()

    def _proposal(self) -> Proposal:
        context, text = self._workspace.context, self.editor.toPlainText()
        numbers = compactions(context.session)
        if text == self._opened_with or self._nth >= len(numbers):
            return Proposal.nothing(context, "unchanged", "Add what it left out, or take out what is wrong.")
        return self._workspace.plan(requests.RewordSummary(numbers[self._nth], text))

    def _typed(self) -> None:
        proposal, sizes = self._proposal(), [self._size]
        if proposal.edits:
            sizes.append(proposal.before.ledger.counts.measure(self.editor.toPlainText(), Kind.SUMMARY))
        self.sizes.setText(" → ".join(map(format_estimate, sizes)))
        self.remark.setText("The agent gets this text in place of its own." if proposal.edits else proposal.title)
        self.apply_button.setEnabled(bool(proposal.edits))

    def _apply(self) -> None:
        self._workspace.apply(self._proposal())
        self.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # One stray key must not discard what was typed; the Cancel button does that.
        if event.key() != Qt.Key.Key_Escape or self.editor.toPlainText() == self._opened_with:
            super().keyPressEvent(event)
