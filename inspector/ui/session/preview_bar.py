"""This module holds the bar under a session, which describes the previewed edit and offers to apply it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy, QWidget

from inspector.document.document import Document
from inspector.operations.queries import price_of
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.prices import Prices, next_prices
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, button, column, frame, label, row, scaled, set_role
from inspector.ui.session.planning import cautions_of
from inspector.ui.session.workspace import Workspace

_GAP = 12
_SAVE_TIP = "Apply the preview, save a new session beside the original, and carry on from that"
_RESUME_TIP = "Copy the line that resumes this session"


class PreviewBar(QFrame):
    """A `PreviewBar` says what the previewed edit would do, and has the buttons to choose, cancel, apply and save it.

    It is two lines high, so that the list stays still, but it grows rather than cut off the result or a warning.
    """

    resume_requested = Signal()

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
        self.apply_button = button("Apply", workspace.apply)
        self.resume_button = button("Resume…", self.resume_requested.emit)
        self._can_resume, self._is_saving, self._is_narrow = False, False, False
        self._wants_resume_button = True
        self._details = row(self.caution, self.remarks, spacing=0, grow=self.remarks)
        self._text = text = frame(column(self.summary, self._details, spacing=2))
        text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._modes = frame(self._mode_row)
        self._first = row(self._modes, text, self.cancel_button, self.apply_button, self.resume_button, grow=text)
        self._second = row(STRETCH, spacing=6)
        self._second_row = frame(self._second)
        self._second_row.hide()
        self.setLayout(column(self._first, self._second_row, margins=(14, 7, 14, 7), spacing=6))
        self._text.installEventFilter(self)
        for signal in (workspace.changed, workspace.proposal_changed, workspace.shown_changed):
            signal.connect(self._refresh)
        workspace.mode_changed.connect(self._refresh)
        self.set_narrow(False)

    def set_narrow(self, is_narrow: bool) -> None:
        """Lay the bar out for a narrow or a wide window.

        In a narrow one, the buttons have a row of their own while there is a selection or a preview.
        """
        self._is_narrow = is_narrow
        self._mode_row.setContentsMargins(0, 0, 0 if is_narrow else 8, 0)
        self._refresh()

    def offer_resuming(self, can_resume: bool, is_saving: bool) -> None:
        """Tell the bar whether the session has a resume command as it stands, and whether it is being saved."""
        self._can_resume, self._is_saving = can_resume, is_saving
        self._refresh()

    def show_resume_button(self, is_wanted: bool) -> None:
        """Allow or hide the Resume button, which is needless while the command that it copies is on screen."""
        self._wants_resume_button = is_wanted
        self._refresh()

    @property
    def would_save(self) -> bool:
        """Return whether there are edits to save, applied or previewed, and the session can be saved."""
        document, proposal = self._workspace.document, self._workspace.proposal
        return bool(document.unsaved or (proposal and proposal.edits)) and not document.session.traits.cannot_save

    def look_up_prices(self) -> None:
        """Look up the model's prices in the background, for the tool tip that gives an edit's cost."""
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
        # A plan from elsewhere, such as a fit, belongs to no mode, so no button is checked.
        by_selection = workspace.armed or (workspace.proposal is None and not len(workspace.selection))
        by_selection &= workspace.proposal is None or workspace.proposal.outcome != "restored"
        is_offered = bool(len(workspace.selection)) and workspace.shown is workspace.context
        for mode in workspace.modes:
            is_chosen = by_selection and mode.key == workspace.mode
            self.modes[mode.key].setChecked(is_chosen)
            self.modes[mode.key].setVisible(is_offered and (is_chosen or mode.applies(workspace)))
        self._modes.setVisible(is_offered)

    def _refresh_buttons(self) -> None:
        workspace, proposal, resume = self._workspace, self._workspace.proposal, self.resume_button
        is_previewing, can_apply = proposal is not None or workspace.armed, bool(proposal and proposal.edits)
        self.cancel_button.setEnabled(is_previewing)
        self.cancel_button.setVisible(is_previewing)
        self.apply_button.setEnabled(can_apply)
        self.apply_button.setVisible(is_previewing)
        cannot_save = bool(workspace.document.session.traits.cannot_save)
        set_role(self.apply_button, "primary" if cannot_save else "")
        saves = self._is_saving or self.would_save or (is_previewing and not cannot_save)
        text = "Saving…" if self._is_saving else "Save and resume" if saves else "Resume…"
        if resume.text() != text:
            resume.setText(text)
            resume.setAccessibleName(text.rstrip("…"))
            resume.setToolTip(_SAVE_TIP if saves else _RESUME_TIP)
        set_role(resume, "primary" if saves else "")
        resume.setVisible(saves or (self._wants_resume_button and self.can_go_on and not is_previewing))
        resume.setEnabled(self.can_go_on and (self.would_save or not saves))
        self._place_buttons(in_second_row=self._is_narrow and (is_previewing or not self._modes.isHidden()))

    @property
    def can_go_on(self) -> bool:
        """Return whether the user can resume now, with a save first if there are edits.

        That must wait for a save in progress, and for a plan that is still being made, which the copy would lack.
        """
        proposal = self._workspace.proposal
        is_waiting = self._is_saving or (proposal is not None and proposal.outcome == "working")
        return not is_waiting and (self.would_save or (self._can_resume and not self._workspace.document.unsaved))

    def _place_buttons(self, in_second_row: bool) -> None:
        if in_second_row == self._second_row.isHidden():
            layout = self._second if in_second_row else self._first
            layout.insertWidget(0, self._modes)
            layout.addWidget(self.apply_button)
            layout.addWidget(self.resume_button)
            self._second_row.setVisible(in_second_row)

    def _refresh(self) -> None:
        proposal = self._workspace.proposal
        summary, remarks = self._describe(proposal) if proposal else self._idle()
        self.summary.setText(summary)
        set_role(self.summary, "" if proposal else "muted")
        price = price_of(proposal, self._prices) if proposal and proposal.edits else None
        self.setToolTip(str(price or ""))
        self.remarks.setText(remarks)
        self.caution.setText(cautions_of(proposal, self._workspace) if proposal else "")
        self._refresh_modes()
        self._refresh_buttons()
        # Left to itself, Qt would take a pass of the event loop for each layout, and paint the states in between.
        _lay_out(self._modes, self._second_row, self)
        self._wrap()
        _lay_out(self._text, self, self.parentWidget())

    def _wrap(self) -> None:
        """Turn word wrap on for just the labels that need it, as Qt lays out the window again for each that has it."""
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Wrap the text again when its room changes, as it does with the window and as buttons come and go."""
        if event.type() == QEvent.Type.Resize:
            self._wrap()
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self._wrap()

    def _describe(self, proposal: Proposal) -> tuple[str, str]:
        """Return the bar's headline and remarks for a proposal."""
        if not proposal.edits or (proposal.outcome == "mended" and not proposal.freed):
            return proposal.title, " ".join(proposal.remarks)
        window = self._workspace.window
        size = format_estimate(abs(proposal.freed))
        shares = f"{proposal.before.total / window:.0%} → {proposal.after.total / window:.0%}"
        effect = "{title}: frees {size}, {shares}" if proposal.freed >= 0 else "{title}: adds {size}, {shares}"
        return effect.format(title=proposal.title, size=size, shares=shares), " ".join(proposal.remarks)

    def _idle(self) -> tuple[str, str]:
        """Return the bar's headline and remarks for when nothing is previewed."""
        workspace, document = self._workspace, self._workspace.document
        if workspace.shown is not workspace.context:
            return "This view cannot be edited", "Go back to the session to make changes."
        if len(workspace.selection) and not workspace.armed and not document.done:
            return "Choose a cut to preview it", "Shift or Ctrl with a click selects more."
        if not document.done:
            more = "" if self._is_narrow else " You see what it frees first, and the original is never changed."
            return "Select turns or messages to cut", f"Drag over the chart or the list.{more}"
        next_step = "Not saved yet. The original stays as it is." if document.unsaved else "Saved as a new session."
        if document.session.traits.cannot_save:
            next_step = "This session cannot be saved. File > Continue In takes your edits to another agent."
        return _effect(document), next_step


def _lay_out(*widgets: QWidget | None) -> None:
    """Bring the layouts of these widgets up to date now, in order. One that is up to date costs nothing."""
    for widget in widgets:
        if widget and widget.isVisible() and (layout := widget.layout()):
            layout.activate()


def _effect(document: Document) -> str:
    """Return a headline that sums up the applied edits, such as "2 edits applied, ~40k freed"."""
    before, now = document.unedited, document.context
    if now.cuts.keys() == before.cuts.keys() and not now.images:
        pins = plural(len(now.pinned), "message")
        return "Your edits cancel out" if now.pinned == before.pinned else f"{pins} pinned"
    freed = before.total - now.total
    edits, size = plural(len(document.done), "edit"), format_estimate(abs(freed))
    if not freed:
        return f"{edits} applied"
    return f"{edits} applied, {size} {'freed' if freed > 0 else 'added'}"
