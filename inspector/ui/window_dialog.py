"""Ask for the size of the context window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from inspector.text.numbers import format_tokens
from inspector.tokens.windows import window_of
from inspector.ui.number_box import NumberBox
from inspector.ui.widgets import STRETCH, button, column, label, row
from inspector.ui.workspace import Workspace

_SMALLEST, _LARGEST = 1000, 100_000_000


class WindowDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.setWindowTitle("Window size")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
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
