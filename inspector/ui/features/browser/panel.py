"""This module holds the session browser's widget, whose list is filled in the background."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from inspector.document.library import fullness, project_name, session_files
from inspector.formats.discovery import CandidateFile, unread
from inspector.formats.format import Listing
from inspector.formats.registry import agents_with_folders
from inspector.library.titles import listed
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.wording import EDITED, one_line, plural
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import (
    ElidedLabel,
    ask_for_folder,
    button,
    column,
    combo_box,
    frame,
    label,
    menu_text,
    named,
    row,
)
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.places import Places
from inspector.ui.shell.session_list import ORDERS, Sessions, list_of
from inspector.ui.shell.settings import Settings

_Found = dict[CandidateFile, list[Listing]]
_FAULTS_SHOWN = 3
_BATCH_SECONDS = 0.25


class Browser(QFrame):
    """`Browser` lists the sessions in the agents' folders and the user's own, with a filter and a choice of order."""

    def __init__(self, settings: Settings, places: Places, open_address: Callable[[Address], object]) -> None:
        super().__init__()
        self._settings, self._places, self._open = settings, places, open_address
        self._job = Job(self)
        self._found: _Found = {}
        self._read: _Found = {}
        self._in_front: Address | None = None
        self.setProperty("role", "surface")
        self.setMinimumWidth(240)
        self.filter = named(QLineEdit(placeholderText="Filter", clearButtonEnabled=True), "Filter the sessions")
        self.order = combo_box("Sort the sessions", {key: text for key, (text, _) in ORDERS.items()})
        self.order.setCurrentIndex(max(0, self.order.findData(settings.get("browser-order", ""))))
        self.sessions = Sessions(self)
        self.list = list_of(self.sessions)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.status, self._empty = ElidedLabel(role="muted"), label(role="muted", wrap=True)
        self.unreadable = label(role="warning", wrap=True)
        self.unreadable.hide()
        for note in (self._empty, self.unreadable):
            note.setContentsMargins(12, 4, 12, 4)
        self._folders_button = button("Folders…", self._offer_folders, "link")
        links = row(
            self.status, button("Refresh", self.refresh, "link"), self._folders_button, margins=8, grow=self.status
        )
        top = row(self.filter, self.order, margins=8, spacing=6, grow=self.filter)
        self.setLayout(
            column(top, self._empty, self.list, self.unreadable, frame(links, "bottom"), spacing=0, grow=self.list)
        )
        self.filter.textChanged.connect(self._show)
        self.order.currentIndexChanged.connect(self._sort)
        self._job.busy_changed.connect(self._show)
        self.list.clicked.connect(self._open_at)
        places.changed.connect(lambda: self.refresh() if self.isVisible() else None)

    def ask_for_folder(self) -> None:
        def add(name: str) -> None:
            self._places.set_folders([*self._places.folders, Path(name)])

        ask_for_folder(self.window(), "Add a folder of sessions", Path.home(), add)

    def refresh(self) -> None:
        """Look for sessions again in the background.

        Files that are unchanged since the last look are not read again.
        """
        self._job.start(partial(self._search, self._places.all, dict(self._read)), self._group)

    def highlight(self, address: Address | None) -> None:
        """Highlight the session of the tab in front, now or as soon as it is listed."""
        self._in_front = address
        self._choose(address)

    def _choose(self, address: Address | None) -> None:
        at = next((at for at, listing in enumerate(self.sessions.shown) if listing.address == address), -1)
        self.list.setCurrentIndex(self.sessions.index(at))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Open the current session on Enter. In the filter, Enter opens the first, and Down moves into the list."""
        current = self.list.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open_at(current if current.isValid() and not self.filter.hasFocus() else self.sessions.index(0))
        elif event.key() == Qt.Key.Key_Down and self.filter.hasFocus():
            self.list.setFocus()
            self.list.setCurrentIndex(self.sessions.index(0))
        else:
            super().keyPressEvent(event)

    def _search(self, places: list[Path], known: _Found, progress: Progress) -> dict[Address, Address]:
        """Find the sessions on a worker's thread, and post them to the list in batches.

        Return a mapping from the address of each edited copy to that of its original.
        """
        files = session_files(places)
        named_only = {file: known.get(file) or ([unread(file, file.format)] if file.format else []) for file in files}
        self._job.post(partial(self._replace, named_only))
        batch: _Found = {}
        sent, has_copies = time.monotonic(), False
        for done, file in enumerate(files):
            progress(done / len(files))
            # A database is always read again, as it can change in its write-ahead log alone. Only a database's listings
            # have session ids.
            fresh = file in known and not any(listing.address.session for listing in known[file])
            batch[file] = known[file] if fresh else listed(file)
            for listing in batch[file]:
                has_copies |= listing.title.endswith(EDITED)
                # Call these here first: they may import the price list or use the disk, stalling the window.
                fullness(listing), project_name(listing.project)
            if time.monotonic() - sent > _BATCH_SECONDS:
                self._job.post(partial(self._arrived, batch))
                batch, sent = {}, time.monotonic()
        self._job.post(partial(self._arrived, batch))
        return _originals_among(files, progress) if has_copies else {}

    def _group(self, originals: dict[Address, Address]) -> None:
        self.sessions.originals = originals
        self._show()

    def _replace(self, found: _Found) -> None:
        self._found, self._read = found, {}
        faults = [f"Could not read {file.path}: {file.fault}" for file in found if file.fault]
        more = [f"And {len(faults) - _FAULTS_SHOWN:,} more."] if len(faults) > _FAULTS_SHOWN else []
        self.unreadable.setText("\n".join([*(one_line(fault, 200) for fault in faults[:_FAULTS_SHOWN]), *more]))
        self.unreadable.setVisible(bool(faults))
        self._show()

    def _arrived(self, batch: _Found) -> None:
        self._found.update(batch)
        self._read.update(batch)
        self._show()

    def _sort(self) -> None:
        self._settings.set("browser-order", self.order.currentData())
        self._show()
        self.list.scrollToTop()

    def _show(self) -> None:
        current, scrolled = self.list.currentIndex(), self.list.verticalScrollBar().value()
        chosen = self.sessions.shown[current.row()].address if current.isValid() else self._in_front
        everything = [listing for found in self._found.values() for listing in found]
        self.sessions.show(everything, self.filter.text(), self.order.currentData())
        shown = self.sessions.shown
        self._choose(chosen)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)
        self.status.setText("Looking…" if self._job.busy else plural(len(shown), "session"))
        if everything:
            self._empty.setText("No session matches.")
        elif not self._job.busy:  # The job imports the readers, which would stall the window here.
            self._empty.setText(
                f"No sessions in the usual folders of these agents: {', '.join(agents_with_folders())}."
            )
        self._empty.setVisible(not shown and not self._job.busy)

    def _open_at(self, index: QModelIndex) -> None:
        if index.isValid():
            self._open(self.sessions.shown[index.row()].address)

    def _offer_folders(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Add a Folder…", self.ask_for_folder)
        for folder in self._places.folders:
            others = [other for other in self._places.folders if other != folder]
            menu.addAction(menu_text(f"Stop Listing {folder}"), partial(self._places.set_folders, others))
        menu.popup(self._folders_button.mapToGlobal(self._folders_button.rect().bottomLeft()))


def _originals_among(files: list[CandidateFile], progress: Progress) -> dict[Address, Address]:
    with IMPORTING:
        from inspector.library.collection import items_in
        from inspector.library.copies import originals_of
    return originals_of(items_in(files, progress), progress)
