"""This module holds the dialog that converts a session for another agent, with a gauge of its size in that agent."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from inspector.formats.registry import agent_named
from inspector.operations.delivery import Delivered, Handover
from inspector.operations.delivery.converting import missing_project, usual_project
from inspector.operations.requests import Conversion
from inspector.text.wording import one_line
from inspector.ui.features.delivering.dialog import DeliveryDialog, typed_path, whole_path
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, ask_for_folder, button, column, frame, label, named, row
from inspector.ui.session.gauge import Gauge
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.session_view import SessionView

_SMALLEST_WINDOW, _LARGEST_WINDOW = 1000, 100_000_000
_WINDOW = "continue_window_{}"


class ContinueDialog(DeliveryDialog[Handover]):
    def __init__(self, view: SessionView, to: str) -> None:
        self._to, self._agent, self._settings = to, agent_named(to), view.main_window.settings
        super().__init__(view, f"Continue in {self._agent}", "Create the session")
        stored = self._settings.get(_WINDOW.format(to), 0)
        self._window = stored if _SMALLEST_WINDOW <= stored <= _LARGEST_WINDOW else None
        self.gauge: Gauge | None = None
        self.about.setText(
            f"What the model gets next, with your edits, becomes a new {self._agent} session. "
            "The original stays as it is."
        )
        self.project = named(QLineEdit(usual_project(self.snapshot.context.session, Path.home())), "Project folder")
        self.window_box = NumberBox(f"{self._agent}'s window", 0, _LARGEST_WINDOW, 1000, least=_SMALLEST_WINDOW)
        self.window_box.setKeyboardTracking(False)
        self.window_box.setToolTip(f"The usable window of the model that you use in {self._agent}, such as 200k")
        self.fit = self.option("&Fit it first, losing least", "Your session here is not edited")
        self.summarise = self.option("Put our own &summary in place of the one that cannot be read", checked=True)
        self.include_cut, self.keep_secrets = self.safety_options()
        self._basis, self._verdict = label(role="muted", wrap=True), label("Checking what goes along…")
        self.too_large, self.fitted = label(role="warning", wrap=True), label(role="muted", wrap=True)
        self._gauge_row = row(STRETCH, label("Window"), self.window_box)
        self._sizes = frame(column(self._gauge_row, self._basis, margins=(0, 6, 0, 6), spacing=4))
        self.lay_out(
            self._sizes,
            column(self.too_large, self.fit, self.fitted, spacing=4),
            row(label("Project"), self.project, button("Choose…", self._choose), grow=self.project),
            column(self.summarise, self.include_cut, self.keep_secrets, margins=(0, 0, 0, 6), spacing=4),
            self._verdict,
        )
        for widget in (self._sizes, self.too_large, self.fit, self.fitted, self.summarise):
            widget.hide()
        self.window_box.valueChanged.connect(self._set_window)
        self.project.textChanged.connect(self.show_warnings)

    def request(self) -> Conversion:
        return Conversion(
            to=self._to,
            window=self._window,
            fit=self.fit.isChecked(),
            summarise=self.summarise.isChecked(),
            project=str(typed_path(self.project)),
            include_cut=self.include_cut.isChecked(),
            keep_secrets=self.keep_secrets.isChecked(),
        )

    def place(self) -> None:
        """Check the project's path and return None, as the session goes wherever its agent keeps that project's."""
        whole_path(self.project)

    def warnings(self) -> list[str]:
        return [missing_project(str(typed_path(self.project)))]

    def show_prepared(self, prepared: Handover) -> None:
        self._show_gauge(prepared)
        with QSignalBlocker(self.window_box):
            self.window_box.setValue(prepared.arrived.window.size)
        self._basis.setText(prepared.basis)
        self._verdict.setText("What does not go along as it is:" if prepared.losses else "Everything goes along.")
        self.say(self.too_large, prepared.too_large)
        self.say(self.fitted, prepared.fitted)
        self.fit.setVisible(bool(prepared.too_large or prepared.plan))
        self.summarise.setVisible(prepared.has_stand_in)
        self._sizes.show()

    def finish(self, delivered: Delivered) -> None:
        view = self.view
        view.main_window.places.add_saved(delivered.address.path)
        self.show_outcome(f"Ready for {self._agent}", delivered, self._agent)
        choices = [
            ("Copy the command", lambda: QApplication.clipboard().setText(delivered.resume)),
            ("Open it", lambda: view.main_window.opener.open(delivered.address)),
        ]
        text = one_line(f"Continue in {self._agent} with: {delivered.resume}", 2000)
        view.banners.put("continued", text, choices, warning=False)
        if self.snapshot.context.session.traits.cannot_save:
            self.mark_saved()  # This format cannot be saved, so the conversion counts as saving the edits.

    def _set_window(self, size: int) -> None:
        self._window = size
        self._settings.set(_WINDOW.format(self._to), size)
        self.refresh()

    def _choose(self) -> None:
        ask_for_folder(self, "Project folder", self.project.text(), self.project.setText)

    def _show_gauge(self, handover: Handover) -> None:
        if self.gauge is not None:
            self.gauge.hide()
            self.gauge.deleteLater()
        workspace = Workspace(handover.arrived, self)
        self.gauge = Gauge(workspace)
        workspace.setParent(self.gauge)
        self.gauge.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._gauge_row.insertWidget(0, self.gauge)
