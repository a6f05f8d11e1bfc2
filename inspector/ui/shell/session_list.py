"""This module shows a list of sessions to choose from, in the browser and for a database that holds several."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from inspector.document.library import age, families, file_size, fullness, last_call, project_name
from inspector.formats.format import Listing
from inspector.model.session import Address
from inspector.text.wording import EDITED, one_line
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, draw_elided, label, named, plain_tip, row, scaled
from inspector.ui.session.transcript.model import Index

NEWEST = "Newest"
ORDERS: dict[str, tuple[str, Callable[[Listing], Any]]] = {
    NEWEST: ("Newest", lambda listing: -listing.modified),
    "Fullest": ("Fullest", lambda listing: -(fullness(listing) or 0)),
    "Largest": ("Largest", lambda listing: -listing.size),
    "Title": ("Title", lambda listing: listing.title.casefold()),
    "Project": ("Project", lambda listing: (project_name(listing.project).casefold(), -listing.modified)),
    "Agent": ("Agent", lambda listing: (listing.agent.casefold(), -listing.modified)),
}
"""`ORDERS` gives the label and sort key of each way to sort the list, by the name that the settings store."""
_NO_PARENT = QModelIndex()
_BRANCH = 20


class Sessions(QAbstractListModel):
    """`Sessions` is the Qt model of a filtered and sorted list of sessions, with each copy under its original."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: list[Listing] = []
        self.originals: Mapping[Address, Address] = {}
        """`originals` maps each saved copy to the session that it is listed under."""
        self.nested: set[Address] = set()

    def show(self, found: Iterable[Listing], wanted: str, order: str) -> None:
        words = wanted.casefold().split()
        self.beginResetModel()
        ordered = sorted((listing for listing in found if _matches(listing, words)), key=ORDERS[order][1])
        listings = {listing.address: listing for listing in ordered}
        self.shown = [listings[address] for family in families(listings, self.originals) for address in family]
        self.nested = {copy for copy, original in self.originals.items() if original in listings}
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        listing = self.shown[index.row()]
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{listing.title}, {_facts(listing)}, {last_call(listing)}, {age(listing)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join(filter(None, (listing.title, listing.project, str(listing.address.path)))))
        return None


def _matches(listing: Listing, words: list[str]) -> bool:
    text = " ".join((listing.title, listing.project, listing.agent, listing.model)).casefold() if words else ""
    return all(word in text for word in words)


def _facts(listing: Listing) -> str:
    size_or_id = one_line(listing.address.session or file_size(listing.size), 40)
    return " · ".join(filter(None, (one_line(project_name(listing.project), 24), listing.agent, size_or_id)))


def list_of(sessions: Sessions) -> QListView:
    view = named(QListView(uniformItemSizes=True), "Sessions")
    view.setModel(sessions)
    view.setItemDelegate(_SessionPainter(sessions))
    view.setMouseTracking(True)
    return view


class _SessionPainter(QStyledItemDelegate):
    def __init__(self, sessions: Sessions) -> None:
        super().__init__(sessions)
        self._sessions = sessions

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, c = self._sessions.shown[index.row()], colours()
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(c.selection))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(option.rect, QColor(c.window))
        inner = option.rect.adjusted(10, 6, -8, -6)
        if listing.address in self._sessions.nested:
            inner.setLeft(inner.left() + draw_branch(painter, inner.adjusted(0, 0, 0, -inner.height() // 2)))
        top = QRect(inner.left(), inner.top(), inner.width(), inner.height() // 2)
        bottom = top.translated(0, top.height() + 1)
        painter.setFont(option.font)
        # A long title is cut at its end, which is where a saved copy differs from its original.
        title, left = listing.title.removesuffix(EDITED), 0
        if title != listing.title:
            left = draw_elided(painter, top, "Edited", option.font, c.warning) + 6
        _line(painter, top.adjusted(left, 0, 0, 0), title, c.text, age(listing))
        painter.setFont(scaled(option.font, 0.9))
        _line(painter, bottom, _facts(listing), c.muted, last_call(listing))
        painter.restore()


def draw_branch(painter: QPainter, box: QRect) -> int:
    """Paint the elbow that ties a saved copy to its original above it in the list, and return the width used."""
    left, middle, colour = box.left() + 4, box.center().y() + 1, QColor(colours().muted)
    painter.fillRect(left, middle - 8, 1, 8, colour)
    painter.fillRect(left, middle, 9, 1, colour)
    return _BRANCH


def _line(painter: QPainter, box: QRect, text: str, colour: str, end: str) -> None:
    taken = draw_elided(painter, box, end, painter.font(), colours().muted, right=True)
    draw_elided(painter, box.adjusted(0, 0, -taken - 8, 0), text, painter.font(), colour)


def choose_session(
    parent: QWidget, listings: Sequence[Listing], chosen: Callable[[Address], object], heading: str = ""
) -> None:
    """Open a dialog that lists sessions, and call `chosen` with the address of the one that the user picks.

    The default heading says that they are all the sessions of one database.
    """
    dialog = Dialog(parent, "Choose a session")
    sessions = Sessions(dialog)
    sessions.show(listings, "", NEWEST)
    choices = list_of(sessions)
    choices.setCurrentIndex(sessions.index(0))
    choices.activated.connect(dialog.accept)
    dialog.accepted.connect(lambda: chosen(sessions.shown[choices.currentIndex().row()].address))
    heading = heading or (
        f"{one_line(listings[0].address.path.name)} holds {len(listings):,} {listings[0].agent} sessions."
    )
    buttons = row(STRETCH, button("Cancel", dialog.reject), button("Open", dialog.accept, "primary"))
    dialog.setLayout(column(label(heading), choices, buttons, margins=16, spacing=10))
    dialog.resize(560, 340)
    dialog.open()
