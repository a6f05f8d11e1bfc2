"""This module shows banners: notices above a session that stay until they are dismissed or withdrawn."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from inspector.text.wording import one_line
from inspector.ui.kit.widgets import STRETCH, button, column, frame, label, plain_tip, row

_MOST_WRAPPED = 300


class _Banner(QFrame):
    """A `_Banner` is one notice: a line of text with links at its end.

    In a window too narrow for that, the text wraps, and links that would take much of the width move below it.
    """

    def __init__(self, text: str, links: Sequence[QWidget], warning: bool) -> None:
        super().__init__()
        self.setProperty("role", "banner" if warning else "notice")
        self._text, self._links = label(one_line(text, _MOST_WRAPPED)), frame(row(STRETCH, *links, spacing=14))
        self._text.setToolTip(plain_tip(text))
        self._text.setMinimumWidth(1)
        self._layout = row(self._text, self._links, margins=(14, 5, 12, 5), spacing=2, grow=self._text)
        self.setLayout(self._layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        text, links = self._text.fontMetrics().horizontalAdvance(self._text.text()), self._links.sizeHint().width()
        wraps = text + links + 40 > self.width()
        is_stacked = wraps and 3 * links > self.width()
        self._text.setWordWrap(wraps)
        self._layout.setDirection(QBoxLayout.Direction.TopToBottom if is_stacked else QBoxLayout.Direction.LeftToRight)


class Banners(QWidget):
    """`Banners` is the stack of notices above a session. Each has a key by which it is replaced or removed."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = column(spacing=0)
        self.setLayout(self._layout)
        self._shown: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}

    def put(
        self,
        key: str,
        text: str,
        choices: Sequence[tuple[str, Callable[[], object]]] = (),
        warning: bool = True,
        dismiss: bool = True,
    ) -> None:
        """Show a banner, in place of any that has the same key.

        Each of `choices` is a link's label and its callback. With `dismiss`, a Dismiss link follows them.
        """
        self.remove(key)
        offered = [*choices, *([("Dismiss", lambda: self.remove(key))] if dismiss else [])]
        banner = _Banner(text, [button(name, chosen, "link") for name, chosen in offered], warning)
        self._shown[key], self.texts[key] = banner, text
        self._layout.addWidget(banner)
        banner.show()

    def remove(self, key: str) -> None:
        if banner := self._shown.pop(key, None):
            del self.texts[key]
            banner.hide()
            banner.deleteLater()
