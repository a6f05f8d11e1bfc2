"""Ask where and how to save, save in the background, and show the command that resumes."""

import sys
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from inspector.compaction.secrets import SUMMARY_MAY_QUOTE, has_own_summary, unquoting
from inspector.context.derive import after
from inspector.document.saving import STILL_REFUSED, SavedSession, lacked_by_copy, missed_by_saving, save, usual_folder
from inspector.model.errors import InspectorError, Progress
from inspector.text.numbers import format_estimate
from inspector.text.wording import escape_controls, plural
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import (
    STRETCH,
    Dialog,
    ask_for_folder,
    button,
    code_font,
    column,
    frame,
    label,
    named,
    row,
)
from inspector.ui.session.planning import pending_preview
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.opener import DEMOS

_SECRET = (
    "For cutting a secret. The messages cannot then be restored from the new file, and stubs quote nothing. "
    "The original still holds them, and so may any message that you kept."
)


class SaveDialog(Dialog):
    saved = Signal(object)
    opening = Signal(object)
    """The user wants the new session, at this address, in a tab."""

    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent, "Save a new session")
        self._workspace = workspace
        self._job = Job(self)
        self.result_of_save: SavedSession | None = None
        self.setMinimumWidth(600)
        self._form, self._outcome = self._make_form(), self._make_outcome()
        self._outcome.hide()
        self.setLayout(column(self._form, self._outcome, margins=20))
        self.finished.connect(self._job.cancel)
        self._job.busy_changed.connect(self._set_busy)
        self._set_busy(False)
        self.save_button.setDefault(True)
        self.save_button.setFocus()
        self._fit()

    def _fit(self) -> None:
        """Qt guesses the height of wrapped text from a narrower width than the dialog has."""
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _make_form(self) -> QWidget:
        document = self._workspace.document
        address = document.session.address
        folder = Path.home() if address in DEMOS else usual_folder(document.session)
        self.folder = named(QLineEdit(str(folder)), "Folder")
        self.leave_out = named(QCheckBox("&Leave what I cut out of the file altogether"), "Leave out what I cut")
        newer = missed_by_saving(document.loaded)
        self.warning, self.error = label(newer, "warning", wrap=True), label(role="danger", wrap=True)
        self.warning.setVisible(bool(newer))
        self.error.hide()
        self.quoting = label(SUMMARY_MAY_QUOTE, "warning", wrap=True)
        self.quoting.hide()
        self.leave_out.toggled.connect(self._describe_leaving_out)
        self._progress = named(QProgressBar(maximum=0, textVisible=False), "Saving")
        self.save_button = button("Save", self._save, "primary")
        self._edits = label(role="muted", wrap=True)
        self._describe_edits()
        layout = column(
            label("Save a new session", "heading", scale=1.25),
            self._edits,
            pending_preview(self._workspace, "“{title}” is only previewed, and will not be saved.", self._applied),
            self.warning,
            row(label("Folder"), self.folder, button("Choose…", self._choose), margins=(0, 6, 0, 6), grow=self.folder),
            column(self.leave_out, row(label(_SECRET, "muted", wrap=True), margins=(22, 0, 0, 0)), spacing=2),
            self.quoting,
            self.error,
            STRETCH,
            row(self._progress, STRETCH, button("Cancel", self.reject), self.save_button, margins=(0, 8, 0, 0)),
        )
        return frame(layout)

    def _describe_edits(self) -> None:
        document = self._workspace.document
        before, now = format_estimate(document.unedited.total), format_estimate(document.context.total)
        edits = (
            f"{plural(len(document.done), 'edit')}, {before} to {now} tokens."
            if document.done
            else "No edit has been applied."
        )
        lacks = lacked_by_copy(document.context, not self.leave_out.isChecked())
        self._edits.setText(f"{edits} The original stays as it is. {lacks}".strip())

    def _describe_leaving_out(self, leaving_out: bool) -> None:
        self._describe_edits()
        self.quoting.setVisible(leaving_out and has_own_summary(self._workspace.context))
        QTimer.singleShot(0, self, self._fit)

    def _applied(self) -> None:
        self._describe_edits()
        self.save_button.setFocus()

    def _make_outcome(self) -> QWidget:
        self.saved_to, self._how = label(role="muted", wrap=True), label(wrap=True)
        self.refused = label(role="warning", wrap=True)
        self.command = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Resume command")
        self.command.setFont(code_font(self.font()))
        self.command.setFixedHeight(self.fontMetrics().height() * 4 + 8)
        self.copy_button, self.done_button = (
            button("Copy the command", self._copy),
            button("Done", self.accept, "primary"),
        )
        buttons = row(self.copy_button, button("Open it", self._open), STRETCH, self.done_button, margins=(0, 8, 0, 0))
        heading = label("Saved and verified", "heading", scale=1.25)
        return frame(column(heading, self.saved_to, self.refused, self._how, self.command, STRETCH, buttons))

    def _choose(self) -> None:
        ask_for_folder(self, "Save in", self.folder.text(), self.folder.setText)

    def _save(self) -> None:
        document = self._workspace.document
        loaded, context, keep = document.loaded, document.context, not self.leave_out.isChecked()
        folder = Path(self.folder.text().strip()).expanduser()
        if not folder.is_absolute():
            self._failed(InspectorError("Give the folder's whole path."))
            return
        if (newer := missed_by_saving(loaded)) and newer != self.warning.text():
            # It happened while this dialog was open, so the user has not been told yet.
            self.warning.setText(newer)
            self.warning.show()
            QTimer.singleShot(0, self, self._fit)
            return

        def done(saved: SavedSession) -> None:
            document.mark_saved(context.edits)
            self._succeeded(saved)

        def work(progress: Progress) -> SavedSession:
            return save(loaded, context if keep else after(context, *unquoting(context)), folder, keep, progress)

        self.error.hide()
        self._job.start(work, done, self._failed)

    def _set_busy(self, busy: bool) -> None:
        self._progress.setVisible(busy)
        self.save_button.setEnabled(not busy)

    def _failed(self, error: InspectorError) -> None:
        self.error.setText(escape_controls(f"{error} Your edits are still here."))
        self.error.show()
        QTimer.singleShot(0, self, self._fit)

    def _succeeded(self, saved: SavedSession) -> None:
        self.result_of_save = saved
        self.saved_to.setText(escape_controls(f"{saved.address.path.name}\nin {saved.address.path.parent}"))
        self.command.setPlainText(saved.resume)
        advice = "Edit > Run the Doctor proposes a repair."
        self.refused.setText(escape_controls("\n".join([STILL_REFUSED, *saved.refused, advice])))
        self.refused.setVisible(bool(saved.refused))
        self._form.hide()
        self._outcome.show()
        self._how.setText(_how_to_resume(saved, self._workspace.document.session.agent))
        if saved.copies_first:
            self.command.setFixedHeight(2 * self.command.height())
        for widget in (self.command, self.copy_button):
            widget.setVisible(bool(saved.resume))
        self.done_button.setDefault(True)
        self.done_button.setFocus()
        QTimer.singleShot(0, self, self._fit)
        self.saved.emit(saved)

    def _open(self) -> None:
        if self.result_of_save:
            self.opening.emit(self.result_of_save.address)
        self.accept()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())
        self.copy_button.setText("Copied")


def _how_to_resume(saved: SavedSession, agent: str) -> str:
    if not saved.resume:
        return saved.advice
    if saved.copies_first:
        how = f"{agent} resumes only from its own folder. This copies it there and carries on from it:"
    else:
        how = f"{saved.advice} Carry on from it with:".lstrip()
    return f"The command is for PowerShell. {how}" if sys.platform == "win32" else how
