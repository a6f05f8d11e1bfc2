"""This module shows why the automatic snip spares each protected row."""

from PySide6.QtCore import QObject

from inspector.operations import requests
from inspector.operations.queries import protected_rows
from inspector.operations.results import Protection
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import label
from inspector.ui.shell.session_view import SessionView


class Reasons(QObject):
    """`Reasons` puts a short label on each protected row, and the full reason under the message that is being read."""

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._job = view, Job(self)
        self._request: requests.AutoSnip | None = None
        self._found: dict[int, Protection] = {}
        self.sentence = label(role="muted", wrap=True)
        view.detail.add_link(self.sentence)
        self.sentence.hide()
        view.workspace.changed.connect(lambda: self.follow(self._request))
        view.workspace.current_changed.connect(self._explain)
        view.workspace.shown_changed.connect(self._explain)

    def follow(self, request: requests.AutoSnip | None) -> None:
        """Label the rows that an automatic snip would spare, or remove the labels if `request` is None."""
        self._request, context = request, self._view.workspace.context
        self._job.cancel()
        if self._found:
            self._show({})
        if request:
            # A file that can no longer be read is reported by whatever shows its text.
            self._job.start(lambda _: protected_rows(request, context), self._show, lambda _: None)

    def _show(self, found: dict[int, Protection]) -> None:
        self._found = found
        self._view.transcript.set_notes(self._note if found else None)
        self._explain()

    def _note(self, row: int) -> str:
        reason = self._found.get(row)
        # A pin has a label already.
        return "" if reason is None or row in self._view.workspace.context.pinned else reason.label

    def _explain(self) -> None:
        workspace = self._view.workspace
        editable = workspace.current is not None and workspace.shown is workspace.context
        reason = self._found.get(workspace.current or 0) if editable else None
        self.sentence.setText(f"Protected. {reason.sentence}" if reason else "")
        self.sentence.setVisible(reason is not None)
