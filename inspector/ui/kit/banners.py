"""Things to know about a session, shown above it until they are dismissed."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame, QWidget

from inspector.ui.kit.widgets import ElidedLabel, button, column, frame, row


class Banners(QWidget):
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
        """Replaces the banner with the same key."""
        self.remove(key)
        line = ElidedLabel(text)
        offered = [*choices, *([("Dismiss", lambda: self.remove(key))] if dismiss else [])]
        links = (button(name, chosen, "link") for name, chosen in offered)
        banner = frame(
            row(line, *links, margins=(14, 5, 12, 5), spacing=14, grow=line), "banner" if warning else "notice"
        )
        self._shown[key], self.texts[key] = banner, text
        self._layout.addWidget(banner)
        banner.show()

    def remove(self, key: str) -> None:
        if banner := self._shown.pop(key, None):
            del self.texts[key]
            banner.hide()
            banner.deleteLater()
