"""Choose one of the sessions in a database."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from inspector.formats.format import Listing
from inspector.model.session import Address
from inspector.text.wording import one_line
from inspector.ui.session_list import Sessions, list_of
from inspector.ui.widgets import STRETCH, button, column, label, row


def choose_session(parent: QWidget, listings: Sequence[Listing], chosen: Callable[[Address], object]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Choose a session")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sessions = Sessions(dialog)
    sessions.show(listings, "", "Newest")
    choices = list_of(sessions)
    choices.setCurrentIndex(sessions.index(0))
    choices.activated.connect(dialog.accept)
    dialog.accepted.connect(lambda: chosen(sessions.shown[choices.currentIndex().row()].address))
    heading = label(f"{one_line(listings[0].address.path.name)} holds {len(listings):,} {listings[0].agent} sessions.")
    buttons = row(STRETCH, button("Cancel", dialog.reject), button("Open", dialog.accept, "primary"))
    dialog.setLayout(column(heading, choices, buttons, margins=16, spacing=10))
    dialog.resize(560, 340)
    dialog.open()
