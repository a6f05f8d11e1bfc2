"""This feature adds the reading view, which shows the conversation as formatted text at full width.

It shows the conversation either as it happened or as the model will get it on the next call.
"""

from PySide6.QtWidgets import QFrame

from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.features.reading.reader import ReadingView
from inspector.ui.kit.widgets import ElidedLabel, check_box, column, frame, row
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.set_reading_page(view.keep(ReadingPage(view))))
    window.commands.add(
        SessionAction(
            "as-sent",
            "view",
            "Read as the Model Will Get It",
            _toggle,
            "Alt+4",
            0,
            checked=lambda view: view.shown_as == "reading" and view.part(ReadingPage).as_sent.isChecked(),
        )
    )


class ReadingPage(QFrame):
    """`ReadingPage` holds the reading view, under the check box that limits it to what the model will get."""

    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self.reader, self.caption = ReadingView(view), ElidedLabel(role="muted")
        self.as_sent = check_box("As the model will get it", "Only what the next call sends, with the previewed edit")
        top = row(self.as_sent, self.caption, margins=(14, 6, 14, 6), spacing=16, grow=self.caption)
        self.setLayout(column(frame(top, "top"), self.reader, spacing=0, grow=self.reader))
        self.setFocusProxy(self.reader)
        self.as_sent.toggled.connect(self.reader.show_as_sent)
        self.as_sent.toggled.connect(view.main_window.refresh)
        self.as_sent.clicked.connect(lambda: self.reader.setFocus())
        self.reader.rebuilt.connect(self._describe)
        self._workspace = view.workspace

    def _describe(self) -> None:
        context = self.reader.blocks.context
        size = f"{plural(len(context.sent), 'message')}, {format_estimate(context.total, context.estimated)} tokens"
        if not self.as_sent.isChecked():
            self.caption.clear()
        elif context is self._workspace.shown:
            self.caption.setText(f"The next call: {size}")
        else:
            self.caption.setText(f"The next call, if you apply the preview: {size}")


def _toggle(view: SessionView) -> None:
    switch = view.part(ReadingPage).as_sent
    switch.setChecked(view.shown_as != "reading" or not switch.isChecked())
    view.show_as("reading")
