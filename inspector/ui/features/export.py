"""File > Export: show what an export will lose, then write it to a new file or copy it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog, QLineEdit, QProgressBar

from inspector.compaction.secrets import SUMMARY_MAY_QUOTE, has_own_summary
from inspector.document.exporting import Export, export, free_path, write_export
from inspector.model.errors import InspectorError
from inspector.text.wording import escape_controls
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, file_dialog, label, named, row
from inspector.ui.session.planning import pending_preview
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_NAMES = {"markdown": "Markdown", "openai": "OpenAI messages", "anthropic": "Anthropic messages"}
_ENTRIES = {
    "markdown": "Session as &Markdown…",
    "openai": "Context as &OpenAI Messages…",
    "anthropic": "Context as &Anthropic Messages…",
}
_FOLDER = "export_folder"


def install(window: MainWindow) -> None:
    window.commands.add(
        *(
            SessionAction(f"export_{kind}", "export", text, partial(ask_to_export, kind=kind), group=3)
            for kind, text in _ENTRIES.items()
        )
    )


def ask_to_export(view: SessionView, kind: str) -> None:
    ExportDialog(view, kind).open()


class ExportDialog(Dialog):
    def __init__(self, view: SessionView, kind: str) -> None:
        super().__init__(view, f"Export as {_NAMES[kind]}")
        self._view, self._kind, self._job = view, kind, Job(self)
        self._settings, document = view.main_window.settings, view.workspace.document
        self._loaded, self._title = document.loaded, document.title
        self._exported: Export | None = None
        self.setMinimumWidth(620)
        self._lay_out()
        self.finished.connect(self._job.cancel)
        self._job.busy_changed.connect(self._set_busy)
        self.leave_out.toggled.connect(self._prepare)
        self._prepare()

    def _lay_out(self) -> None:
        # Not beside the session by default, where its agent might take the export for a session of its own.
        folder = Path(self._settings.get(_FOLDER, "") or Path.home())
        self.path = named(QLineEdit(str(free_path(self._loaded, self._kind, folder))), "File")
        self.leave_out = named(QCheckBox("&Only the messages that are still sent"), "Only what is sent")
        self._verdict, self.losses = label("Checking what carries over…"), label(role="muted", wrap=True)
        self._about = label(role="muted", wrap=True)
        self.error = label(role="danger", wrap=True)
        self._progress = named(QProgressBar(maximum=0, textVisible=False), "Exporting")
        self._copy_button, self._export_button = button("Copy", self._copy), button("Export", self._write, "primary")
        self._export_button.setDefault(True)
        buttons = self._copy_button, self._progress, STRETCH, button("Cancel", self.reject), self._export_button
        layout = column(
            label(self.windowTitle(), "heading", scale=1.25),
            self._about,
            pending_preview(
                self._view.workspace, "“{title}” is only previewed, and will not be exported.", self._prepare
            ),
            row(label("File"), self.path, button("Choose…", self._choose), margins=(0, 6, 0, 6), grow=self.path),
            self.leave_out,
            column(self._verdict, self.losses, spacing=4),
            self.error,
            STRETCH,
            row(*buttons, margins=(0, 8, 0, 0)),
            margins=20,
        )
        self.setLayout(layout)
        self.leave_out.setVisible(self._kind == "markdown")
        self.path.selectAll()
        self.losses.hide()
        self.error.hide()

    def _scope(self) -> str:
        if self._kind != "markdown":
            if self._context.edits:
                return "The context that the model gets next, with your edits, as a request body."
            return "The context that the model gets next, as a request body."
        if not self.leave_out.isChecked():
            return "The whole session, to read or share. Messages that are no longer sent are marked."
        quoting = f" {SUMMARY_MAY_QUOTE}" if has_own_summary(self._context) else ""
        return f"What the model still gets, to read or share. Your stubs quote nothing.{quoting}"

    def _prepare(self) -> None:
        self._context = self._view.workspace.context
        self._about.setText(self._scope())
        work = partial(export, self._context, self._kind, self._title, not self.leave_out.isChecked())
        self._exported = None
        self._job.start(work, self._prepared, self._failed)

    def _prepared(self, exported: Export) -> None:
        self._exported = exported
        self._verdict.setText("Not carried over as it was:" if exported.losses else "Everything carries over.")
        self.losses.setText("\n".join(f"•  {loss}" for loss in exported.losses))
        self.losses.setVisible(bool(exported.losses))
        self._fit()

    def _choose(self) -> None:
        dialog = file_dialog(self, "Export to", self.path.text(), QFileDialog.FileMode.AnyFile)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # An export never replaces a file, so the dialog must not offer to.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.fileSelected.connect(self.path.setText)
        dialog.open()

    def _write(self) -> None:
        loaded, exported, path = self._loaded, self._exported, Path(self.path.text().strip()).expanduser()
        if not path.is_absolute():
            self._failed(InspectorError("Give the file's whole path."))
        elif not path.parent.is_dir():
            self._failed(InspectorError(f"There is no folder {path.parent}."))
        elif exported is not None:
            self.error.hide()
            self._job.start(partial(write_export, loaded, exported, path), lambda _: self._written(path), self._failed)

    def _written(self, path: Path) -> None:
        self._settings.set(_FOLDER, str(path.parent))
        self._view.announce_export(path)
        if self._kind != "markdown" and self._context.session.traits.cannot_save:
            # That is as saved as these edits can be.
            self._view.workspace.document.mark_saved(self._context.edits)
            self._view.workspace.changed.emit()
        self.accept()

    def _copy(self) -> None:
        if self._exported is not None:
            self._job.start(self._exported.text, self._copied, self._failed)

    def _copied(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._view.banners.put("exported", f"Copied as {_NAMES[self._kind]}.", warning=False)
        self.accept()

    def _set_busy(self, busy: bool) -> None:
        self._progress.setVisible(busy)
        for control in (self._copy_button, self._export_button):
            control.setEnabled(not busy and self._exported is not None)

    def _failed(self, error: InspectorError) -> None:
        self._verdict.setVisible(self._exported is not None)
        self.error.setText(escape_controls(str(error)))
        self.error.show()
        self._fit()

    def _fit(self) -> None:
        """A dialog that is already showing does not grow for wrapped text by itself."""
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), max(self.height(), layout.totalHeightForWidth(self.width())))
