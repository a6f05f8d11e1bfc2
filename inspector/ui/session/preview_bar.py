"""The bar under a session: what the previewed edit would do, and the buttons that apply or drop it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy

from inspector.document.document import Document
from inspector.operations.queries import price_of
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.prices import Prices, next_prices
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import button, column, frame, label, row, scaled, set_role
from inspector.ui.session.planning import cautions_of
from inspector.ui.session.workspace import Workspace

_GAP = 12
_SAVED = "Saved. The File menu has the command that resumes it."


class PreviewBar(QFrame):
    """Two lines high, so that the list stays still. It grows rather than cut off the result or a warning."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._prices: Prices | None = None
        self.setProperty("role", "bottom")
        self.summary, self.caution, self.remarks = label(), label(role="warning"), label(role="muted")
        self.summary.setFont(scaled(self.font(), 1.05, bold=True))
        self.modes: dict[str, QPushButton] = {}
        self._mode_row = row(spacing=4)
        self.cancel_button = button("Cancel", workspace.cancel)
        self.apply_button = button("Apply", workspace.apply, "primary")
        self.apply_button.setMinimumWidth(84)
        self._details = row(self.caution, self.remarks, spacing=0, grow=self.remarks)
        self._text = text = frame(column(self.summary, self._details, spacing=2))
        text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        buttons = row(self.cancel_button, self.apply_button, spacing=6)
        self.setLayout(row(self._mode_row, text, buttons, margins=(14, 7, 14, 7), spacing=16, grow=text))
        for signal in (workspace.changed, workspace.proposal_changed, workspace.shown_changed):
            signal.connect(self._refresh)
        workspace.mode_changed.connect(self._refresh_modes)
        self._refresh()

    def look_up_prices(self) -> None:
        session, total = self._workspace.document.session, self._workspace.context.total
        Job(self, patient=True).start(lambda _: next_prices(session, total), self._priced)

    def _priced(self, prices: Prices | None) -> None:
        self._prices = prices
        self._refresh()

    def _refresh_modes(self) -> None:
        workspace = self._workspace
        for mode in (mode for mode in workspace.modes if mode.key not in self.modes):
            self.modes[mode.key] = choice = button(mode.label, partial(workspace.set_mode, mode.key))
            choice.setCheckable(True)
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.setToolTip(mode.tip)
            self._mode_row.addWidget(choice)
        # A plan from elsewhere, such as a fit, is none of these.
        by_selection = workspace.armed or (workspace.proposal is None and not len(workspace.selection))
        by_selection &= workspace.proposal is None or workspace.proposal.outcome != "restored"
        for key, choice in self.modes.items():
            choice.setChecked(by_selection and key == workspace.mode)

    def _refresh(self) -> None:
        proposal = self._workspace.proposal
        summary, remarks = self._describe(proposal) if proposal else self._idle()
        self.summary.setText(summary)
        set_role(self.summary, "" if proposal else "muted")
        price = price_of(proposal, self._prices) if proposal and proposal.edits else None
        self.setToolTip(str(price or ""))
        self.remarks.setText(remarks)
        self.caution.setText(cautions_of(proposal, self._workspace) if proposal else "")
        self._wrap()
        self.apply_button.setEnabled(bool(proposal and proposal.edits))
        self.cancel_button.setEnabled(proposal is not None or self._workspace.armed)
        self._refresh_modes()

    def _wrap(self) -> None:
        """Only a label that needs to wraps, as Qt lays out the whole window again for each one that may."""
        room, labels = self._text.width(), (self.summary, self.caution, self.remarks)
        widths = [each.fontMetrics().horizontalAdvance(each.text()) for each in labels]
        for each, width in zip(labels, widths, strict=True):
            if each.wordWrap() != (wraps := width > room and self.isVisible()):
                each.setWordWrap(wraps)
        stacked = all(widths[1:]) and sum(widths[1:]) + _GAP > room
        self._details.setDirection(QBoxLayout.Direction.TopToBottom if stacked else QBoxLayout.Direction.LeftToRight)
        self._details.setSpacing(2 if stacked else _GAP)
        self.caution.setVisible(bool(widths[1]))
        self.remarks.setVisible(bool(widths[2]) or not widths[1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap()

    def showEvent(self, event: QShowEvent) -> None:
        self._wrap()

    def _describe(self, proposal: Proposal) -> tuple[str, str]:
        if not proposal.edits or (proposal.outcome == "mended" and not proposal.freed):
            return proposal.title, " ".join(proposal.remarks)
        window = self._workspace.window
        size = format_estimate(abs(proposal.freed))
        shares = f"{proposal.before.total / window:.0%} → {proposal.after.total / window:.0%}"
        effect = "{title}: frees {size}, {shares}" if proposal.freed >= 0 else "{title}: adds {size}, {shares}"
        return effect.format(title=proposal.title, size=size, shares=shares), " ".join(proposal.remarks)

    def _idle(self) -> tuple[str, str]:
        workspace, document = self._workspace, self._workspace.document
        if workspace.shown is not workspace.context:
            return "This view cannot be edited", "Go back to the session to make changes."
        if len(workspace.selection) and not workspace.armed and not document.done:
            return "Choose a cut to preview it", "Shift or Ctrl with a click selects more."
        if not document.done:
            return (
                "Select turns or messages to cut",
                "Drag over the chart or the list. You see what it frees first, and the original is never changed.",
            )
        next_step = "Not saved yet. Save writes a new session beside the original." if document.unsaved else _SAVED
        if document.session.traits.cannot_save:
            next_step = "This session cannot be saved. File > Continue In takes your edits to another agent."
        return _effect(document), next_step


def _effect(document: Document) -> str:
    before, now = document.unedited, document.context
    if now.cuts.keys() == before.cuts.keys() and not now.images:
        pins = plural(len(now.pinned), "message")
        return "Your edits cancel out" if now.pinned == before.pinned else f"{pins} pinned"
    freed = before.total - now.total
    edits, size = plural(len(document.done), "edit"), format_estimate(abs(freed))
    return f"{edits} applied, {size} freed" if freed >= 0 else f"{edits} applied, {size} added"
