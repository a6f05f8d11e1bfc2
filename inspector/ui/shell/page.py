"""This module defines the base class of everything that the main window shows in a tab."""

from PySide6.QtWidgets import QFrame, QWidget

from inspector.model.session import Address
from inspector.ui.kit.widgets import STRETCH, column, row

_CENTRED_WIDTH = 500


class Page(QFrame):
    """A `Page` is the content of one tab. After its title or `unsaved` has changed, call the window's `refresh`."""

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def address(self) -> Address | None:
        """Return the address of the page's session, if any.

        Opening that session again brings this page to the front.
        """
        return None

    @property
    def unsaved(self) -> bool:
        return False

    def centre(self, content: QWidget) -> None:
        """Lay the page out as one narrow column."""
        content.setFixedWidth(_CENTRED_WIDTH)
        self.setProperty("role", "surface")
        self.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, STRETCH))
