"""This module holds the dialog that saves an edited copy of the session."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from inspector.operations.delivery import Delivered, PreparedCopy
from inspector.operations.delivery.copying import usual_folder
from inspector.operations.requests import Copy
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.features.delivering.dialog import DeliveryDialog, whole_path
from inspector.ui.kit.widgets import ask_for_folder, button, column, label, named, row
from inspector.ui.shell.opener import DEMOS
from inspector.ui.shell.session_view import SessionView

_LEAVING_OUT = (
    "The messages can then be neither restored nor read back by the agent, and stubs quote nothing. The original "
    "still holds them. To mask a key in messages that you keep, use Session > Redact Secrets."
)


class SaveDialog(DeliveryDialog[PreparedCopy]):
    def __init__(self, view: SessionView) -> None:
        super().__init__(view, "Save a new session", "Save")
        session = self.snapshot.context.session
        self.folder = named(
            QLineEdit(str(Path.home() if session.address in DEMOS else usual_folder(session))), "Folder"
        )
        self.leave_out = self.option("&Leave what I cut out of the file altogether")
        choose = button("Choose…", lambda: ask_for_folder(self, "Save in", self.folder.text(), self.folder.setText))
        self.lay_out(
            row(label("Folder"), self.folder, choose, margins=(0, 6, 0, 6), grow=self.folder),
            column(self.leave_out, row(label(_LEAVING_OUT, "muted", wrap=True), margins=(22, 0, 0, 0)), spacing=2),
        )
        self.write_button.setFocus()
        self.open_button.hide()  # The tab moves to the copy by itself.

    def request(self) -> Copy:
        return Copy(self.leave_out.isChecked())

    def place(self) -> Path:
        return whole_path(self.folder)

    def can_write(self) -> bool:
        return True

    def refresh(self) -> None:
        document = self.view.workspace.document
        before, now = format_estimate(document.unedited.total), format_estimate(document.context.total)
        edits = f"{plural(len(document.done), 'edit')}, {before} to {now} tokens."
        self.about.setText(f"{edits if document.done else 'No edit has been applied.'} The original stays as it is.")
        super().refresh()

    def warnings(self) -> list[str]:
        return list(self.prepared.warnings) if self.prepared else []

    def finish(self, delivered: Delivered) -> None:
        self.mark_saved()
        self.show_outcome("Saved and verified", delivered, self.snapshot.context.session.agent)
