"""Small widgets with the application's look. Every one shows its text as plain text."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFont, QFontDatabase, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from inspector.text.wording import escape_controls

W = TypeVar("W", bound=QWidget)
STRETCH = None
Item = QWidget | QLayout | None
Margins = int | tuple[int, int, int, int]


def named(widget: W, name: str) -> W:
    """With the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False, scale: float = 1.0) -> QLabel:
    """Roles: `muted`, `warning`, `danger`, `good`, `heading`."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if scale != 1.0:
        widget.setFont(scaled(widget.font(), scale))
    return widget


class ElidedLabel(QLabel):
    """One line that gives way when space is short, with the whole text in its tool tip."""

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
    """Qt's own repaints its whole page whenever any label on it gets another text, as at each step of a drag."""

    _needs: object = None

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            needs = (self.minimumSizeHint(), self.tabBar().sizeHint(), self.tabBar().isHidden())
            if needs == self._needs:
                return True
            self._needs = needs
        return super().event(event)


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    """Roles: `primary`, `link`."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAccessibleName(text.replace("&", "").rstrip("…"))
    widget.setAutoDefault(False)
    if role == "link":
        widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: clicked())
    return widget


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Roles: `surface`, `card`, `top`, `bottom`, `banner`, `notice`."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def row(*items: Item, margins: Margins = 0, spacing: int = 8, grow: Item = None) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margins, spacing, grow)


def column(*items: Item, margins: Margins = 0, spacing: int = 8, grow: Item = None) -> QBoxLayout:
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
    """Qt guesses whether a tool tip is HTML, so untrusted text is escaped into some."""
    return f"<div style='white-space:pre-wrap'>{html.escape(escape_controls(text))}</div>" if text else ""


def menu_text(text: str) -> str:
    """For a menu, tab or button, where `&` would mark a mnemonic."""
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


def message_box(parent: QWidget | None, text: str, details: str = "") -> QMessageBox:
    """Not yet shown: add buttons, then `open()` it, so that the event loop is never nested."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Transcript Inspector", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(escape_controls(f"{text}\n\n{details}" if details else text))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget | None, text: str, details: str = "") -> None:
    message_box(parent, text, details).open()
