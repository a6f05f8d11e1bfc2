"""This module holds the header above a session, and the dialog that sets the size of the model's window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from inspector.document.library import project_name
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line
from inspector.tokens.windows import window_of
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, Dialog, ElidedLabel, Switch, button, column, label, plain_tip, row, scaled
from inspector.ui.session.gauge import Gauge
from inspector.ui.session.workspace import Workspace

_VIEWS = {"turns": "Turns", "messages": "Messages", "reading": "Read"}


class Header(QFrame):
    """A `Header` shows a session's title, agent, model and window, the switch between views, and the gauge."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._is_narrow = workspace, False
        self.setProperty("role", "top")
        self._title, self._facts = ElidedLabel(), ElidedLabel(role="muted")
        self._title.setFont(scaled(self.font(), 1.25, bold=True))
        self.window_source = button("", self.ask_for_window, "link")
        self.window_source.setAccessibleName("Set the window size")
        self.window_source.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.gauge = Gauge(workspace)
        names = column(self._title, row(self._facts, self.window_source, STRETCH, spacing=2), spacing=2)
        self.views = Switch("View", _VIEWS)
        self._first = first = row(names, self.views, spacing=28, grow=names)
        self._all = row(first, self.gauge, margins=(14, 6, 14, 6), spacing=28, grow=first)
        self.setLayout(self._all)
        workspace.changed.connect(self._refresh)
        self._refresh()

    def set_narrow(self, is_narrow: bool) -> None:
        """Lay the header out for a narrow or a wide window. In a narrow one, the gauge has a row to itself."""
        self._all.setDirection(QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight)
        self._all.setSpacing(4 if is_narrow else 28)
        self._first.setSpacing(10 if is_narrow else 28)
        policy = QSizePolicy.Policy
        self.gauge.setSizePolicy(policy.Expanding if is_narrow else policy.Maximum, policy.Fixed)
        self._is_narrow = is_narrow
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
        size = f"{format_tokens(window.size)} window"
        self.window_source.setText(size if self._is_narrow else f"{size}, {window.reason}")
        self.window_source.setToolTip(plain_tip(f"{size}, {window.reason}. Click to set it."))


_SMALLEST, _LARGEST = 1000, 100_000_000


class WindowDialog(Dialog):
    """A `WindowDialog` lets the user set the size of the model's context window, or go back to the detected size."""

    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent, "Window size")
        self._workspace = workspace
        self.size_box = NumberBox("Window in tokens", min(workspace.window, _LARGEST), _LARGEST, 1000)
        own = window_of(workspace.document.session)
        back = button(f"Go back to {format_tokens(own.size)}", lambda: self._choose(None), "link")
        back.setVisible(workspace.document.chosen_window is not None)
        keep = button("Set", self._set, "primary")
        self.problem = label("", "danger")
        question = label("The usable input window in tokens, such as 128k or 1M:")
        buttons = row(back, STRETCH, button("Cancel", self.reject), keep)
        self.setLayout(column(question, self.size_box, self.problem, buttons, margins=16))
        keep.setDefault(True)
        self.size_box.setFocus()
        self.size_box.selectAll()

    def _set(self) -> None:
        self.size_box.interpretText()
        if (size := self.size_box.value()) >= _SMALLEST:
            self._choose(size)
        else:
            self.problem.setText(f"No model's window is that small. Did you mean {size or 128}k?")

    def _choose(self, size: int | None) -> None:
        self._workspace.set_window(size)
        self.accept()
