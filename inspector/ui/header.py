"""The top of a session: what it is, and how full."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from inspector.document.library import project_name
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line
from inspector.ui.gauge import Gauge
from inspector.ui.widgets import STRETCH, ElidedLabel, button, column, row, scaled
from inspector.ui.window_dialog import WindowDialog
from inspector.ui.workspace import Workspace


class Header(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setProperty("role", "top")
        self._title, self._facts = ElidedLabel(), ElidedLabel(role="muted")
        self._title.setFont(scaled(self.font(), 1.25, bold=True))
        self.window_source = button("", self.ask_for_window, "link")
        self.window_source.setAccessibleName("Set the window size")
        self.window_source.setToolTip("Set the window size")
        self.window_source.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.gauge = Gauge(workspace)
        names = column(self._title, row(self._facts, self.window_source, STRETCH, spacing=2), spacing=2)
        self.setLayout(row(names, self.gauge, margins=(14, 6, 14, 6), spacing=28, grow=names))
        workspace.changed.connect(self._refresh)
        self._refresh()

    def ask_for_window(self) -> None:
        WindowDialog(self._workspace, self).open()

    def _refresh(self) -> None:
        document = self._workspace.document
        session, window = document.session, document.window
        project = project_name(session.project)
        self._title.setText(document.title)
        self._facts.setText(
            "".join(f"{one_line(fact, 60)} · " for fact in (session.agent, session.model, project) if fact)
        )
        self.window_source.setText(f"{format_tokens(window.size)} window, {window.reason}")
