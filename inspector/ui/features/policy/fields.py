"""Controls that each stand for one setting of a `Tuning`, and follow it when it is changed elsewhere."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from inspector.replay.policy import MOST_TOKENS
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import column, disclosure, named


class _WheelGuard(QObject):
    """Scrolling the panel must not change whichever field passes under the pointer."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def guard_wheel(widget: QWidget) -> None:
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.installEventFilter(_WheelGuard(widget))


class _FieldFollower(QObject):
    """A child of its widget, so that it is disconnected when that goes."""

    def __init__(self, widget: QWidget, show: Callable[[], object]) -> None:
        super().__init__(widget)
        self._widget, self._show = widget, show

    def show(self) -> None:
        with QSignalBlocker(self._widget):
            self._show()


def follow(tuning: Tuning, widget: QWidget, show: Callable[[], object]) -> None:
    follower = _FieldFollower(widget, show)
    tuning.settings_changed.connect(follower.show)
    theme().changed.connect(follower.show)
    follower.show()


def spin_box(name: str, most: int, step: int, suffix: str = "", least: int = 0) -> QSpinBox:
    """For a panel that scrolls, and where each change starts a replay."""
    box = NumberBox(name, least, most, step, suffix, least)
    box.setKeyboardTracking(False)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance(f"{min(most, 1_000_000):,}{suffix}") + 30)
    guard_wheel(box)
    return box


def show_number(box: QSpinBox, value: int) -> None:
    """Setting the same value again would undo what is being typed."""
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
    whole, opener = QWidget(), disclosure(title, body, title)
    layout = column(opener, body, spacing=4)
    layout.setAlignment(opener, Qt.AlignmentFlag.AlignLeft)
    whole.setLayout(layout)
    return whole
