"""This module holds the base class of the dialogs that save, convert and export a session."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from inspector.model.errors import InspectorError, Progress
from inspector.operations.delivery import STILL_REFUSED, Delivered, Prepared, deliver, prepare
from inspector.operations.delivery.outgoing import has_cuts
from inspector.operations.requests import Delivery
from inspector.text.wording import escape_controls
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import (
    STRETCH,
    Dialog,
    ElidedLabel,
    Item,
    button,
    check_box,
    code_font,
    column,
    frame,
    label,
    named,
    row,
)
from inspector.ui.shell.session_view import SessionView

P = TypeVar("P", bound=Prepared)
_WIDTH, _LEAST_WIDTH = 620, 480


class DeliveryDialog(Dialog, Generic[P]):
    """A `DeliveryDialog` previews what would be written, writes it in the background, and says how to resume it.

    Each subclass adds its own controls, and turns them into a `request` and a `place` to write to.
    """

    delivered = Signal(object)

    def __init__(self, view: SessionView, title: str, action: str) -> None:
        super().__init__(view, title)
        self.view, self.snapshot = view, view.workspace.document.snapshot
        self.prepared: P | None = None
        self.result_of_save: Delivered | None = None
        self._preparing, self._writing = Job(self), Job(self)
        self.about, self.losses = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.warning, self.error = label(role="warning", wrap=True), label(role="danger", wrap=True)
        self._progress = named(QProgressBar(maximum=0, textVisible=False), "Working")
        self.write_button = button(action, self._write, "primary")
        self._missed = ""
        self.setMinimumWidth(_LEAST_WIDTH)
        for job in (self._preparing, self._writing):
            self.finished.connect(job.cancel)
            job.busy_changed.connect(self._show_busy)

    def request(self) -> Delivery:
        """Return the request that the dialog's controls describe."""
        raise NotImplementedError

    def place(self) -> Path | None:
        """Return where to write, or None for the usual place. Raise `InspectorError` if the typed path is bad."""
        raise NotImplementedError

    def show_prepared(self, prepared: P) -> None:
        """Bring the dialog's own controls up to date with what would be written."""

    def warnings(self) -> list[str]:
        """Return the sentences that the user should read before anything is written."""
        return []

    def can_write(self) -> bool:
        """Return whether writing may start. By default it waits until the user has been shown what would be lost."""
        return self.prepared is not None

    def finish(self, delivered: Delivered) -> None:
        """Do what follows a successful write, such as showing the resume command or closing the dialog."""
        raise NotImplementedError

    def lay_out(self, *controls: Item, other_button: Item = STRETCH) -> None:
        """Put the dialog's own controls in their place, and work out what they would write."""
        buttons = row(other_button, self._progress, STRETCH, button("Cancel", self.reject), self.write_button)
        buttons.setContentsMargins(0, 8, 0, 0)
        heading = label(self.windowTitle(), "heading", scale=1.25)
        opening, closing = (heading, self.about, self._pending_preview()), (self.losses, self.warning, self.error)
        self._form, self._outcome = frame(column(*opening, *controls, *closing, STRETCH, buttons)), self._make_outcome()
        self.setLayout(column(self._form, self._outcome, margins=20))
        for widget in (self._outcome, *closing):
            widget.hide()
        self.write_button.setDefault(True)
        self.refresh()
        self._fit()

    def option(self, text: str, tip: str = "", checked: bool = False) -> QCheckBox:
        """Return a new check box that refreshes the preview whenever it is toggled."""
        box = check_box(text, tip, checked)
        box.toggled.connect(self.refresh)
        return box

    def safety_options(self) -> tuple[QCheckBox, QCheckBox]:
        """Return the two check boxes that let out what is withheld by default: the cut text, and secrets."""
        include_cut = self.option("&Include what I cut", "The title, stubs and markers may then quote it too")
        keep_secrets = self.option("Leave secrets &unmasked", "Otherwise each key or password that is found is masked")
        if not has_cuts(self.snapshot.context):
            include_cut.hide()
        return include_cut, keep_secrets

    def refresh(self) -> None:
        """Prepare again, in the background, what would be written with the present choices."""
        self.snapshot, self.prepared = self.view.workspace.document.snapshot, None
        request, snapshot = self.request(), self.snapshot
        self.error.hide()
        self.show_warnings()
        self._preparing.start(lambda progress: cast(P, prepare(request, snapshot, progress)), self._adopt, self.fail)

    def show_warnings(self) -> None:
        self._missed = self.snapshot.missed()
        self.say(self.warning, " ".join(filter(None, [*self.warnings(), self._missed])))

    def say(self, line: QLabel, text: str) -> None:
        """Put a text in a label, or hide the label if the text is empty."""
        line.setText(escape_controls(text))
        line.setVisible(bool(text))
        QTimer.singleShot(0, self, self._fit)

    def fail(self, error: InspectorError) -> None:
        self.say(self.error, f"{error} Your edits are still here." if self.snapshot.context.edits else str(error))

    def mark_saved(self) -> None:
        self.view.workspace.document.mark_saved(self.snapshot.context.edits)
        self.view.workspace.changed.emit()

    def show_outcome(self, heading: str, delivered: Delivered, agent: str) -> None:
        """Replace the form by where the session is, and the command that carries on from it."""
        path, recall = delivered.address.path, delivered.recall
        self._done_heading.setText(heading)
        cut = f"\n\n{agent} can read back what was cut for space, from\n{recall}" if recall else ""
        self.say(self.saved_to, f"{path.name}\nin {path.parent}{cut}\n{delivered.recall_obstacle}".rstrip())
        advice = "Run the doctor on the new session."
        self.say(self.refused, "\n".join([STILL_REFUSED, *delivered.refused, advice]) if delivered.refused else "")
        self._how.setText(_how_to_resume(delivered, agent))
        self._switch_how.setText(f"If {agent} is still running, paste this into it:")
        self.switch_line.setText(delivered.how.switch if delivered.how else "")
        self._switching.setVisible(bool(self.switch_line.text()))
        self.command.setPlainText(delivered.resume)
        self.command.setFixedHeight(self.fontMetrics().height() * (8 if delivered.copies_first else 4) + 8)
        for widget in (self.command, self.copy_button):
            widget.setVisible(bool(delivered.resume))
        self._form.hide()
        self._outcome.show()
        self.done_button.setDefault(True)
        self.done_button.setFocus()

    def _pending_preview(self) -> QWidget:
        """Return a warning that is visible if an edit is only previewed, and so would not be in the file."""
        workspace = self.view.workspace

        def apply() -> None:
            workspace.apply()
            line.hide()
            self.refresh()
            self.write_button.setFocus()

        proposal = workspace.proposal
        text = f"“{proposal.title}” is only previewed, and will not be in it." if proposal and proposal.edits else ""
        line = frame(row(ElidedLabel(text, "warning"), button("Apply it first", apply, "link"), STRETCH))
        if not text:
            line.hide()
        return line

    def _make_outcome(self) -> QWidget:
        self._done_heading, self._how = label(role="heading", scale=1.25), label(wrap=True)
        self.saved_to, self.refused = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.command = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Resume command")
        self.command.setFont(code_font(self.font()))
        self.copy_button = button("Copy the command", self._copy_command)
        self.done_button = button("Done", self.accept, "primary")
        self.open_button = button("Open it", self._open)
        self._switch_how, self.switch_line = label(wrap=True), named(QLineEdit(readOnly=True), "Line for the agent")
        self.switch_line.setFont(code_font(self.font()))
        self._copy_switch = button("Copy the line", lambda: self._copy_line(self.switch_line.text(), self._copy_switch))
        self._switching = frame(column(self._switch_how, row(self.switch_line, self._copy_switch)))
        buttons = row(self.copy_button, self.open_button, STRETCH, self.done_button, margins=(0, 8, 0, 0))
        told = (self._done_heading, self.saved_to, self.refused)
        return frame(column(*told, self._switching, self._how, self.command, STRETCH, buttons))

    def _adopt(self, prepared: P) -> None:
        self.prepared = prepared
        self.say(self.losses, "\n".join(f"•  {loss}" for loss in prepared.losses))
        self.show_prepared(prepared)
        self.show_warnings()

    def _write(self) -> None:
        try:
            place = self.place()
        except InspectorError as error:
            self.fail(error)
            return
        if self.snapshot.missed() != self._missed:
            # The agent wrote more while this dialog was open, so the user has not been told yet.
            self.show_warnings()
            return
        prepared, snapshot = self.prepared, self.snapshot
        request: Any = self.request()

        def work(progress: Progress) -> Delivered:
            ready = replace(prepared, request=request) if prepared else prepare(request, snapshot, progress)
            return deliver(ready, place, progress)

        self.error.hide()
        self._writing.start(work, self._written, self.fail)

    def _written(self, delivered: Delivered) -> None:
        self.result_of_save = delivered
        self.finish(delivered)
        self.delivered.emit(delivered)

    def _show_busy(self) -> None:
        self._progress.setVisible(self._preparing.busy or self._writing.busy)
        self.write_button.setEnabled(self.can_write() and not self._writing.busy)

    def _open(self) -> None:
        if self.result_of_save:
            self.view.main_window.opener.open(self.result_of_save.address)
        self.accept()

    def _copy_command(self) -> None:
        self._copy_line(self.command.toPlainText(), self.copy_button)

    def _copy_line(self, line: str, pressed: QPushButton) -> None:
        QApplication.clipboard().setText(line)
        for each in (self.copy_button, self._copy_switch):
            each.setText("Copied" if each is pressed else each.accessibleName())

    def _fit(self) -> None:
        """Resize the dialog to the height of its wrapped text, which Qt does not do once the dialog is showing."""
        width = self.width() if self.isVisible() else min(_WIDTH, self.view.window().width() - 24)
        self.resize(width, self.heightForWidth(width))


def typed_path(field: QLineEdit) -> Path:
    """Return the path typed in a field, with `~` expanded. Unlike `Path.expanduser`, it accepts an unknown user."""
    return Path(os.path.expanduser(field.text().strip()))  # noqa: PTH111


def whole_path(field: QLineEdit) -> Path:
    """Return the absolute path typed in a field, or raise `InspectorError`.

    A relative path is refused, as a window has no current folder that the user could know.
    """
    if not (path := typed_path(field)).is_absolute() or "\0" in str(path):
        raise InspectorError(f"Give the {field.accessibleName().lower()}'s whole path.")
    return path


def _how_to_resume(saved: Delivered, agent: str) -> str:
    if not saved.resume:
        return saved.advice
    if saved.copies_first:
        how = f"{agent} resumes only from its own folder. This copies it there and carries on from it:"
    else:
        where = "Or start it in a terminal with:" if saved.how and saved.how.switch else "Carry on in a terminal with:"
        how = f"{saved.advice} {where}".lstrip()
    return f"The command is for PowerShell. {how}" if sys.platform == "win32" else how
