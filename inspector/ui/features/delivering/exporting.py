"""This module holds the dialog that exports a session, to a new file or to the clipboard."""

import os
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from inspector.model.errors import InspectorError
from inspector.operations.delivery import Delivered, PreparedExport
from inspector.operations.delivery.exporting import free_path
from inspector.operations.requests import Export
from inspector.ui.features.delivering.dialog import DeliveryDialog, whole_path
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import button, column, file_dialog, label, named, row
from inspector.ui.shell.session_view import SessionView

_NAMES = {"markdown": "Markdown", "openai": "OpenAI messages", "anthropic": "Anthropic messages"}
_FOLDER = "export_folder"


class ExportDialog(DeliveryDialog[PreparedExport]):
    def __init__(self, view: SessionView, kind: str) -> None:
        super().__init__(view, f"Export as {_NAMES[kind]}", "Export")
        self._kind, self._settings, self._copying = kind, view.main_window.settings, Job(self)
        # Not beside the session by default, where its agent might take the export for a session of its own.
        folder = Path(self._settings.get(_FOLDER, "") or Path.home())
        self.path = named(QLineEdit(str(free_path(self.snapshot, kind, folder))), "File")
        self.only_sent = self.option("&Only the messages that are still sent")
        self.include_cut, self.keep_secrets = self.safety_options()
        self._verdict, self._to_clipboard = label("Checking what carries over…"), button("Copy", self._copy)
        self.lay_out(
            row(label("File"), self.path, button("Choose…", self._choose), margins=(0, 6, 0, 6), grow=self.path),
            column(self.only_sent, self.include_cut, self.keep_secrets, margins=(0, 0, 0, 6), spacing=4),
            self._verdict,
            other_button=self._to_clipboard,
        )
        self.only_sent.setVisible(kind == "markdown")
        self.path.selectAll()
        self.finished.connect(self._copying.cancel)

    def request(self) -> Export:
        return Export(
            self._kind, self.only_sent.isChecked(), self.include_cut.isChecked(), self.keep_secrets.isChecked()
        )

    def place(self) -> Path:
        if not os.path.isdir((path := whole_path(self.path)).parent):  # noqa: PTH112 - a Path raises for a long name
            raise InspectorError(f"There is no folder {path.parent}.")
        return path

    def refresh(self) -> None:
        if self._kind != "markdown":
            edits = ", with your edits," if self.view.workspace.context.edits else ","
            self.about.setText(f"The context that the model gets next{edits} as a request body.")
        elif self.only_sent.isChecked():
            self.about.setText("What the model still gets, to read or share.")
        else:
            self.about.setText("The session, to read or share. Messages that are no longer sent are marked.")
        self._to_clipboard.setEnabled(False)
        super().refresh()

    def show_prepared(self, prepared: PreparedExport) -> None:
        self._verdict.setText("Not carried over as it was:" if prepared.losses else "Everything carries over.")
        self._to_clipboard.setEnabled(True)

    def finish(self, delivered: Delivered) -> None:
        self._settings.set(_FOLDER, str(delivered.address.path.parent))
        self.view.announce_export(delivered.address.path)
        if self._kind != "markdown" and self.snapshot.context.session.traits.cannot_save:
            self.mark_saved()  # This format cannot be saved, so the export counts as saving the edits.
        self.accept()

    def _choose(self) -> None:
        dialog = file_dialog(self, "Export to", self.path.text(), QFileDialog.FileMode.AnyFile)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # An export never replaces a file, so the dialog must not offer to.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.fileSelected.connect(self.path.setText)
        dialog.open()

    def _copy(self) -> None:
        if self.prepared is not None:
            self._copying.start(self.prepared.text, self._copied, self.fail)

    def _copied(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.view.banners.put("exported", f"Copied as {_NAMES[self._kind]}.", warning=False)
        self.accept()
