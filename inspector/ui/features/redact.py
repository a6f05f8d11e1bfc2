"""This feature previews a redaction, which masks the secrets that are found and any text that the user gives."""

from PySide6.QtWidgets import QFrame, QLineEdit

from inspector.operations.plan import plan
from inspector.operations.requests import Redact
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import label, named, row
from inspector.ui.session.planning import PanelPreview
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.add_above_list(view.keep(RedactStrip(view.workspace))))
    window.commands.add(SessionAction("redact", "session", "&Redact Secrets", _open, (), 3))


class RedactStrip(QFrame):
    """`RedactStrip` is the bar above the list in which the user can type another text to mask.

    It is shown for as long as the redaction is previewed.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._job, self._preview = workspace, Job(self), PanelPreview(workspace, self)
        self.setProperty("role", "notice")
        self.setAccessibleName("Redact")
        self.text = named(QLineEdit(placeholderText="optional; spelt exactly"), "Another text to mask")
        words = label("Mask every key and password that is found, and this text:")
        self.setLayout(row(words, self.text, margins=(14, 5, 12, 5), grow=self.text))
        self.text.textEdited.connect(self._plan)
        self._preview.outdated.connect(self._plan)
        self._preview.lost.connect(self._job.cancel)
        self._preview.lost.connect(self.hide)
        self.hide()

    def open(self) -> None:
        self.text.clear()
        self._plan()
        self.show()
        self.text.setFocus()

    def _plan(self) -> None:
        request, snapshot = Redact((self.text.text(),) if self.text.text() else ()), self._workspace.document.snapshot
        self._preview.wait()
        self._job.start(lambda progress: plan(request, snapshot, progress), self._preview.show, self._preview.fail)


def _open(view: SessionView) -> None:
    view.part(RedactStrip).open()
