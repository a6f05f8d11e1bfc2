"""This module builds small widgets and layouts with the application's look. Each shows its text as plain text."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from inspector.text.wording import escape_controls

W = TypeVar("W", bound=QWidget)
STRETCH = None
ANY_SIZE = 2**24 - 1
"""`ANY_SIZE` is the largest widget size that Qt allows. Setting it as a widget's maximum removes the limit."""
Item = QWidget | QLayout | None
Margins = int | tuple[int, int, int, int]


def named(widget: W, name: str) -> W:
    """Set the name that a screen reader says for a widget, and return the widget."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False, scale: float = 1.0) -> QLabel:
    """Return a plain-text label. Its `role` may be `muted`, `warning`, `danger`, `good` or `heading`."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if scale != 1.0:
        widget.setFont(scaled(widget.font(), scale))
    return widget


class ElidedLabel(QLabel):
    """An `ElidedLabel` is a one-line label that ends in "…" when space is short. Its tool tip has the whole text."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.rect(), int(self.alignment()), text)


class Tabs(QTabWidget):
    """`Tabs` is a tab widget that skips layout requests while the size that it needs is unchanged.

    Qt's own repaints the page whenever a label on it changes, which happens at each step of a drag.
    """

    _needs: object = None

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            needs = (self.minimumSizeHint(), self.tabBar().sizeHint(), self.tabBar().isHidden())
            if needs == self._needs:
                return True
            self._needs = needs
        return super().event(event)


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    """Return a push button that calls `clicked`. Its `role` may be `primary` or `link`."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAccessibleName(text.replace("&", "").rstrip("…"))
    widget.setAutoDefault(False)
    if role == "link":
        widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: clicked())
    return widget


class Switch(QWidget):
    """A `Switch` is a row of joined buttons, of which exactly one is down. A click emits `chosen` with its key."""

    chosen = Signal(str)

    def __init__(self, name: str, labels: Mapping[str, str]) -> None:
        super().__init__()
        self.buttons = {key: button(text, partial(self.chosen.emit, key), "segment") for key, text in labels.items()}
        for at, each in enumerate(self.buttons.values()):
            each.setCheckable(True)
            each.setAutoExclusive(True)
            each.setChecked(at == 0)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            each.setAccessibleName(f"{name}: {each.text()}")
        self.setLayout(row(frame(row(*self.buttons.values(), margins=2, spacing=0), "switch")))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_choice(self, key: str) -> None:
        self.buttons[key].setChecked(True)


def disclosure(name: str, body: QWidget, text: str = "") -> QToolButton:
    """Return an arrow button that shows and hides the widget `body`, which starts hidden."""
    opener = named(QToolButton(), name)
    opener.setCheckable(True)
    opener.setToolTip("" if text else name)
    opener.setStyleSheet("QToolButton { padding: 2px; } QToolButton:checked:!hover:!focus { background: none; }")
    opener.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show(opened: bool) -> None:
        opener.setText(f"{'▾' if opened else '▸'} {text}".strip())
        body.setVisible(opened)

    opener.toggled.connect(show)
    show(False)
    return opener


def check_box(text: str, tip: str = "", checked: bool = False) -> QCheckBox:
    box = named(QCheckBox(text), text)
    box.setToolTip(tip)
    box.setChecked(checked)
    return box


def combo_box(name: str, labels: Mapping[str, str]) -> QComboBox:
    """Return a drop-down list of the labels, whose `currentData()` is the key of the chosen label."""
    box = named(QComboBox(), name)
    for key, text in labels.items():
        box.addItem(text, key)
    return box


def sentence(text: str, **controls: QWidget) -> list[QWidget]:
    """Return the labels and controls that spell out a sentence such as "Keep the newest {count} messages".

    Each name in braces is replaced by the control with that name.
    """
    parts = re.split(r" ?\{(\w+)\} ?", text)
    return [controls[part] if at % 2 else label(part) for at, part in enumerate(parts) if part]


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Return a widget that holds a layout.

    Its `role` may be `surface`, `card`, `top`, `bottom`, `banner` or `notice`.
    """
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def row(*items: Item, margins: Margins = 0, spacing: int = 8, grow: Item = None) -> QBoxLayout:
    """Return a horizontal layout of the items. The item given as `grow`, and any `STRETCH`, takes the spare room."""
    return _filled(QHBoxLayout(), items, margins, spacing, grow)


def column(*items: Item, margins: Margins = 0, spacing: int = 8, grow: Item = None) -> QBoxLayout:
    """Return a vertical layout of the items. The item given as `grow`, and any `STRETCH`, takes the spare room."""
    return _filled(QVBoxLayout(), items, margins, spacing, grow)


def _filled(layout: QBoxLayout, items: Sequence[Item], margins: Margins, spacing: int, grow: Item) -> QBoxLayout:
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item is grow))
        else:
            layout.addWidget(item, int(item is grow))
    return layout


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """Return a tool tip that shows untrusted text literally. It is escaped, as Qt guesses whether a tip is HTML."""
    return f"<div style='white-space:pre-wrap'>{html.escape(escape_controls(text))}</div>" if text else ""


def menu_text(text: str) -> str:
    """Return the text with each `&` doubled, so that a menu, tab or button does not take it for a mnemonic."""
    return text.replace("&", "&&")


def scaled(font: QFont, scale: float, bold: bool = False) -> QFont:
    result = QFont(font)
    result.setPointSizeF(font.pointSizeF() * scale)
    if bold:
        result.setWeight(QFont.Weight.DemiBold)
    return result


def code_font(like: QFont) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(like.pointSizeF() * 0.95)
    return font


def draw_elided(painter: QPainter, box: QRect, text: str, font: QFont, colour: str, right: bool = False) -> int:
    """Paint one line of text, cut short to fit its box, and return the width that it took."""
    painter.setFont(font)
    painter.setPen(QColor(colour))
    # No glyph is narrower than three pixels, so laying out more than this would be wasted.
    fitted = painter.fontMetrics().elidedText(text[: box.width() // 3 + 2], Qt.TextElideMode.ElideRight, box.width())
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    return painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, fitted).width()


class Dialog(QDialog):
    """A `Dialog` is a titled dialog that deletes itself when it is closed."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def open(self) -> None:
        """Show the dialog, first narrowing it to the width of its window as far as its content allows."""
        parent = self.parentWidget()
        if parent and self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(min(self.width(), max(parent.window().width(), self.minimumSizeHint().width())), self.height())
        super().open()


def message_box(parent: QWidget | None, text: str, details: str = "") -> QMessageBox:
    """Return a plain-text message box that is not shown yet.

    Add its buttons and show it with `open()`, so that the event loop is never nested.
    """
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Transcript Inspector", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(escape_controls(f"{text}\n\n{details}" if details else text))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def file_dialog(parent: QWidget, title: str, start: Path | str, mode: QFileDialog.FileMode) -> QFileDialog:
    """Return a file dialog that is not shown yet, and that deletes itself when it is closed."""
    dialog = QFileDialog(parent, title, str(start))
    dialog.setFileMode(mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def ask_for_folder(parent: QWidget, title: str, start: Path | str, chosen: Callable[[str], object]) -> None:
    dialog = file_dialog(parent, title, start, QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(chosen)
    dialog.open()


def tell(parent: QWidget | None, text: str, details: str = "") -> None:
    """Show a message in a box, without waiting for the user to close it."""
    message_box(parent, text, details).open()
