"""This module builds controls that each edit one setting of a `Tuning`, and follow changes made to it elsewhere."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from inspector.replay.policy import MOST_TOKENS
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import column, disclosure, named


class _WheelGuard(QObject):
    """A `_WheelGuard` keeps wheel events from a field that does not have the focus.

    Otherwise, scrolling the panel would change whichever field passed under the pointer.
    """

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def guard_wheel(widget: QWidget) -> None:
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.installEventFilter(_WheelGuard(widget))


class _FieldFollower(QObject):
    """A `_FieldFollower` refreshes a widget with the widget's own signals blocked.

    It is a child of the widget, so Qt disconnects it when the widget is deleted.
    """

    def __init__(self, widget: QWidget, show: Callable[[], object]) -> None:
        super().__init__(widget)
        self._widget, self._show = widget, show

    def show(self) -> None:
        with QSignalBlocker(self._widget):
            self._show()


def follow(tuning: Tuning, widget: QWidget, show: Callable[[], object]) -> None:
    """Call `show` now, and whenever a setting or the theme changes, with the widget's own signals blocked."""
    follower = _FieldFollower(widget, show)
    tuning.settings_changed.connect(follower.show)
    theme().changed.connect(follower.show)
    follower.show()


def spin_box(name: str, most: int, step: int, suffix: str = "", least: int = 0) -> QSpinBox:
    """Return a number field for the Policy panel.

    It ignores the wheel unless it has the focus, as the panel scrolls. It reports a typed value only once that is
    finished, as each change starts a replay.
    """
    box = NumberBox(name, least, most, step, suffix, least)
    box.setKeyboardTracking(False)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance(f"{min(most, 1_000_000):,}{suffix}") + 30)
    guard_wheel(box)
    return box


def show_number(box: QSpinBox, value: int) -> None:
    """Put a value in a field unless the field has it already, as setting it again would undo what is being typed."""
    if box.value() != value:
        box.setValue(value)


def number_field(tuning: Tuning, setting: str, name: str, step: int = 1000, least: int = 0) -> QSpinBox:
    box = spin_box(name, MOST_TOKENS, step, least=least)
    box.valueChanged.connect(lambda value: tuning.set(setting, value))
    follow(tuning, box, lambda: show_number(box, tuning.value(setting)))
    return box


def share_field(tuning: Tuning, setting: str, name: str) -> QSpinBox:
    box = spin_box(name, MOST_TOKENS, 1)  # As wide as the fields above and below it.
    box.setMaximum(100)
    box.setSuffix("%")
    box.valueChanged.connect(lambda value: tuning.set(setting, value / 100))
    follow(tuning, box, lambda: show_number(box, round(100 * tuning.value(setting))))
    return box


def switch(tuning: Tuning, setting: str, text: str, on: object = True, off: object = False) -> QCheckBox:
    box = named(QCheckBox(text), text)
    box.toggled.connect(lambda checked: tuning.set(setting, on if checked else off))
    follow(tuning, box, lambda: box.setChecked(tuning.value(setting) == on))
    return box


def section(title: str, body: QWidget) -> QWidget:
    """Return a section with a title that folds and unfolds its body. It starts folded."""
    whole, opener = QWidget(), disclosure(title, body, title)
    layout = column(opener, body, spacing=4)
    layout.setAlignment(opener, Qt.AlignmentFlag.AlignLeft)
    whole.setLayout(layout)
    return whole
