"""File > Continue In: show the session as another agent would have it, write it there, and give the command."""

import os
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QPlainTextEdit, QProgressBar, QWidget

from inspector.document.continuing import Choices, Handover, missing_project, prepare, usual_project, write
from inspector.document.saving import STILL_REFUSED, SavedSession, missed_by_saving
from inspector.formats.registry import agent_named, targets
from inspector.model.errors import InspectorError
from inspector.text.wording import escape_controls, one_line
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import (
    STRETCH,
    Dialog,
    ask_for_folder,
    button,
    check_box,
    code_font,
    column,
    frame,
    label,
    named,
    row,
)
from inspector.ui.session.gauge import Gauge
from inspector.ui.session.planning import pending_preview
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_SMALLEST_WINDOW, _LARGEST_WINDOW = 1000, 100_000_000
_WINDOW = "continue_window_{}"


def install(window: MainWindow) -> None:
    window.commands.add(
        *(
            SessionAction(f"continue_{to}", "continue", f"{agent_named(to)}…", partial(ask_to_continue, to=to), group=3)
            for to in targets()
        )
    )


def ask_to_continue(view: SessionView, to: str) -> None:
    ContinueDialog(view, to).open()


class ContinueDialog(Dialog):
    def __init__(self, view: SessionView, to: str) -> None:
        super().__init__(view, f"Continue in {agent_named(to)}")
        self._view, self._to, self._job = view, to, Job(self)
        self._settings = view.main_window.settings
        stored = self._settings.get(_WINDOW.format(to), 0)
        self._window = stored if _SMALLEST_WINDOW <= stored <= _LARGEST_WINDOW else None
        self.handover: Handover | None = None
        self.gauge: Gauge | None = None
        self.setMinimumWidth(620)
        self._form, self._outcome = self._make_form(), self._make_outcome()
        self._outcome.hide()
        self.setLayout(column(self._form, self._outcome, margins=20))
        self.finished.connect(self._job.cancel)
        self._job.busy_changed.connect(self._set_busy)
        self.fit.toggled.connect(self._prepare)
        self.summarise.toggled.connect(self._prepare)
        self.window_box.valueChanged.connect(self._set_window)
        self.project.textChanged.connect(self._describe)
        self._prepare()

    def _make_form(self) -> QWidget:
        workspace, agent = self._view.workspace, agent_named(self._to)
        self.project = named(QLineEdit(usual_project(workspace.document.session, Path.home())), "Project folder")
        self.window_box = NumberBox(f"{agent}'s window", 0, _LARGEST_WINDOW, 1000, least=_SMALLEST_WINDOW)
        self.window_box.setKeyboardTracking(False)
        self.window_box.setToolTip(f"The usable window of the model that you use in {agent}, such as 200k")
        self.fit = check_box("&Fit it first, losing least", "Your session here is not edited")
        self.summarise = check_box("Put our own &summary in place of the one that cannot be read", checked=True)
        self._basis, self._verdict = label(role="muted", wrap=True), label("Checking what goes along…")
        self.too_large, self.warning = label(role="warning", wrap=True), label(role="warning", wrap=True)
        self.fitted, self.losses = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.error = label(role="danger", wrap=True)
        self._progress = named(QProgressBar(maximum=0, textVisible=False), "Working")
        self._create_button = button("Create the session", self._write, "primary")
        self._create_button.setDefault(True)
        self._gauge_row = row(STRETCH, label("Window"), self.window_box)
        self._sizes = frame(column(self._gauge_row, self._basis, margins=(0, 6, 0, 6), spacing=4))
        about = (
            f"What the model gets next, with your edits, becomes a new {agent} session. The original stays as it is."
        )
        layout = column(
            label(self.windowTitle(), "heading", scale=1.25),
            label(about, "muted", wrap=True),
            pending_preview(workspace, "“{title}” is only previewed, and will not go along.", self._prepare),
            self._sizes,
            column(self.too_large, self.fit, self.fitted, spacing=4),
            column(self._verdict, self.losses, self.summarise, spacing=4),
            row(
                label("Project"), self.project, button("Choose…", self._choose), margins=(0, 6, 0, 0), grow=self.project
            ),
            self.warning,
            self.error,
            STRETCH,
            row(self._progress, STRETCH, button("Cancel", self.reject), self._create_button, margins=(0, 8, 0, 0)),
        )
        form = frame(layout)
        for widget in (self._sizes, self.too_large, self.fit, self.fitted, self.losses, self.summarise, self.warning):
            widget.hide()
        return form

    def _make_outcome(self) -> QWidget:
        self.saved_to, self.refused = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.command = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Resume command")
        self.command.setFont(code_font(self.font()))
        self.command.setFixedHeight(self.fontMetrics().height() * 4 + 8)
        self._copy_button = button("Copy the command", self._copy, "primary")
        heading = label(f"Ready for {agent_named(self._to)}", "heading", scale=1.25)
        buttons = row(STRETCH, button("Done", self.accept), self._copy_button, margins=(0, 8, 0, 0))
        how = label("Carry on in PowerShell with:" if sys.platform == "win32" else "Carry on with:")
        return frame(column(heading, self.saved_to, self.refused, how, self.command, STRETCH, buttons))

    def _set_window(self, size: int) -> None:
        self._window = size
        self._settings.set(_WINDOW.format(self._to), size)
        self._prepare()

    def _choose(self) -> None:
        ask_for_folder(self, "Project folder", self.project.text(), self.project.setText)

    def _prepare(self) -> None:
        document = self._view.workspace.document
        self._loaded, self._context, self.handover = document.loaded, document.context, None
        choices = Choices(self._to, self._window, self.fit.isChecked(), self.summarise.isChecked())
        self.error.hide()
        self._job.start(partial(prepare, self._context, choices), self._prepared, self._failed)

    def _prepared(self, handover: Handover) -> None:
        self.handover = handover
        self._show_gauge(handover)
        with QSignalBlocker(self.window_box):
            self.window_box.setValue(handover.arrived.window.size)
        self._basis.setText(handover.basis)
        self._verdict.setText("What does not go along as it is:" if handover.losses else "Everything goes along.")
        _say(self.losses, "\n".join(f"•  {loss}" for loss in handover.losses))
        _say(self.too_large, handover.too_large)
        _say(self.fitted, handover.fitted)
        self.fit.setVisible(bool(handover.too_large or handover.plan))
        self.summarise.setVisible(handover.has_stand_in)
        self._sizes.show()
        self._describe()

    def _show_gauge(self, handover: Handover) -> None:
        if self.gauge is not None:
            self.gauge.hide()
            self.gauge.deleteLater()
        workspace = Workspace(handover.arrived, self)
        self.gauge = Gauge(workspace)
        workspace.setParent(self.gauge)
        self.gauge.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._gauge_row.insertWidget(0, self.gauge)

    def _describe(self) -> None:
        _say(self.warning, f"{missing_project(str(self._folder()))} {missed_by_saving(self._loaded)}".strip())
        QTimer.singleShot(0, self, self._resize)

    def _folder(self) -> Path:
        return Path(os.path.expanduser(self.project.text().strip()))  # noqa: PTH111 - a Path raises for ~nobody

    def _write(self) -> None:
        if not self._folder().is_absolute():
            self._failed(InspectorError("Give the project folder's whole path."))
        elif self.handover is not None:
            work = partial(write, self._loaded, self.handover, self._view.title, str(self._folder()), None)
            self.error.hide()
            self._job.start(work, self._written, self._failed)

    def _written(self, saved: SavedSession) -> None:
        view, path = self._view, saved.address.path
        view.main_window.places.add_saved(path)
        self.saved_to.setText(escape_controls(f"Written and verified: {path.name}\nin {path.parent}"))
        self.command.setPlainText(saved.resume)
        advice = "Open it, and choose Edit > Run the Doctor."
        self.refused.setText(escape_controls("\n".join([STILL_REFUSED, *saved.refused, advice])))
        self.refused.setVisible(bool(saved.refused))
        self._form.hide()
        self._outcome.show()
        self._copy_button.setDefault(True)
        self._copy_button.setFocus()
        QTimer.singleShot(0, self, self._resize)
        choices = [
            ("Copy the command", lambda: QApplication.clipboard().setText(saved.resume)),
            ("Open it", lambda: view.main_window.opener.open(saved.address)),
        ]
        text = one_line(f"Continue in {agent_named(self._to)} with: {saved.resume}", 2000)
        view.banners.put("continued", text, choices, warning=False)
        if self._context.session.traits.cannot_save:
            # That is as saved as these edits can be.
            view.workspace.document.mark_saved(self._context.edits)
            view.workspace.changed.emit()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())
        self._copy_button.setText("Copied")

    def _set_busy(self, busy: bool) -> None:
        self._progress.setVisible(busy)
        self._create_button.setEnabled(not busy and self.handover is not None)

    def _failed(self, error: InspectorError) -> None:
        self._verdict.setVisible(self.gauge is not None)
        _say(self.error, escape_controls(str(error)))
        QTimer.singleShot(0, self, self._resize)

    def _resize(self) -> None:
        """A dialog that is already showing does not follow its wrapped text by itself."""
        self.resize(self.width(), self.heightForWidth(self.width()))


def _say(line: QLabel, text: str) -> None:
    line.setText(text)
    line.setVisible(bool(text))
