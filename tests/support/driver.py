"""Work the real window as a person would."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from inspector.model.session import Address
from inspector.ui.kit.jobs import is_busy

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def view(self):
        return self.window.view

    @property
    def workspace(self):
        return self.view.workspace

    def open(self, path, session=None, shown_as="messages"):
        """Most tests work on rows, so the flat list is chosen unless `shown_as` is None."""
        self.window.opener.open(Address(path, session))
        self.settle()
        if self.view and shown_as and self.view.shown_as != shown_as:
            self.view.show_as(shown_as)
            self.settle()
        return self.view

    def settle(self):
        """Wait until no background job is running."""
        self.qtbot.wait(1)
        self.qtbot.waitUntil(lambda: not is_busy(self.window), timeout=120_000)
        self.qtbot.wait(1)

    def keys(self, sequence):
        """Press a shortcut, such as "Ctrl+Z"."""
        if QApplication.activeModalWidget() is None and not self.window.isActiveWindow():
            with self.qtbot.waitActive(self.window):
                self.window.activateWindow()
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(sequence))

    def press(self, text, within=None):
        """Click the visible button that says this."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        found = [button for button in buttons if button.isVisible() and button.text().replace("&", "") == text]
        assert found and found[-1].isEnabled(), f"no button {text!r} can be pressed"
        QTest.mouseClick(found[-1], LEFT)

    def free_space(self, method="Best plan"):
        """Choose a method in the Free space panel, wait for its preview, and return the method's widget."""
        from inspector.ui.features.space.panel import SpacePanel

        panel = self.view.part(SpacePanel)
        self.view.show_panel(panel)
        assert panel.choice.findText(method) >= 0
        panel.choice.setCurrentText(method)
        self.settle()
        if panel.preview_button.isVisible():
            self.press("Preview", panel)
        return panel.method

    def dialog(self, kind):
        return next(dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())

    def drag(self, widget, start, end, release=True):
        QTest.mousePress(widget, LEFT, pos=start)
        QTest.mouseMove(widget, (start + end) / 2)
        QTest.mouseMove(widget, end)
        if release:
            QTest.mouseRelease(widget, LEFT, pos=end)

    def box_of(self, row):
        """Where a row is in the list's viewport, after scrolling to it if need be."""
        transcript = self.view.transcript
        index = transcript.rows.index(int(transcript.rows.lines[row]))
        transcript.scrollTo(index)
        return transcript.visualRect(index)

    def click_row(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.mouseClick(self.view.transcript.viewport(), LEFT, modifier, self.box_of(row).center())

    def select_rows(self, first, last):
        self.click_row(first)
        self.click_row(last, Qt.KeyboardModifier.ShiftModifier)

    def pick_row(self, row):
        """Select one row on purpose, which previews an edit as a plain click does not."""
        self.select_rows(row, row)

    def drag_calls(self, first, last):
        chart = self.view.chart
        self.drag(chart, *(chart.point_of(call, 1000).toPoint() for call in (first, last)))
