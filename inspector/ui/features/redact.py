"""Preview a redaction: of the secrets that are found, and of a text that the user gives."""

from PySide6.QtWidgets import QLineEdit

from inspector.operations.requests import Redact
from inspector.ui.kit.widgets import label, named, row
from inspector.ui.session.planning import Strip
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.add_above_list(view.keep(RedactStrip(view.workspace))))
    window.commands.add(SessionAction("redact", "edit", "Redact Secrets", _open, (), 4))


class RedactStrip(Strip):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Redact")
        self.text = named(QLineEdit(placeholderText="optional; spelt exactly"), "Another text to mask")
        words = label("Mask every key and password that is found, and this text:")
        self.setLayout(row(words, self.text, margins=(14, 5, 12, 5), grow=self.text))
        self.text.textEdited.connect(self.replan)

    def request(self) -> Redact:
        return Redact((self.text.text(),) if self.text.text() else ())


def _open(view: SessionView) -> None:
    strip = view.part(RedactStrip)
    strip.text.clear()
    strip.open(strip.text)
