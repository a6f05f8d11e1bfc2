"""This module holds the start page of a user who has sessions: the filters, the search field and the overview."""

import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QFrame, QLineEdit, QScrollArea, QStackedWidget, QWidget

from inspector.document.library import session_files
from inspector.library.collection import items_in
from inspector.library.overview import Overview, Scope, overview_of
from inspector.library.wording import totals
from inspector.library.workers import WORTH_A_PROCESS
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.wording import one_line
from inspector.ui.features.all_sessions.lines import LinkList
from inspector.ui.features.all_sessions.pictures import Pictures
from inspector.ui.features.all_sessions.recent import MOST_READ, Newest, newest_of
from inspector.ui.features.all_sessions.results import SearchResults
from inspector.ui.kit.activity import Activity
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, column, combo_box, label, named, row
from inspector.ui.shell.window import MainWindow

_PERIODS = {"0": "All time", "1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
_TYPING_MILLISECONDS = 500
_SECONDS_BETWEEN_TOTALS = 0.25
_RECOUNT_MILLISECONDS = 10_000
"""While sessions are running, the totals are recomputed only this often, as that looks at every session."""
_NARROWEST, _ONE_ROW = 500, 980
"""On a page at least `_ONE_ROW` wide, the heading, the filters and the search field share one row."""
_FIRST_LOOK = 60
"""The Recent list is first filled from this many of the newest files, before the figures are computed."""


class AllSessions(QWidget):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window.start_page)
        self._window = window
        self._known: set[Address] = set()
        """`_known` holds the sessions that were running when the figures were last computed."""
        self._has_figures = False
        """`_has_figures` is True once a complete pass has found sessions.

        Until then, the totals count up as sessions are read.
        """
        self.period = combo_box("Period", _PERIODS)
        self.period.setCurrentIndex(max(0, self.period.findData(window.settings.get("overview-period", ""))))
        self.project, self.agent = combo_box("Project", {"": "All projects"}), combo_box("Agent", {"": "All agents"})
        self.search = named(QLineEdit(placeholderText="Search every session", clearButtonEnabled=True), "Search")
        self.search.setMinimumWidth(120)
        self.search.setToolTip('Words are found in any order. Put "a phrase" in quotation marks.')
        self._carry_on = button("Read the rest", self.refresh, "link")
        self._carry_on.hide()
        self.totals, self.reading = ElidedLabel(role="muted"), Activity("Reading", self._carry_on.show)
        self.totals.hide()
        self.results = SearchResults(self._open_hit, self.back)
        self.pictures = Pictures(window, self._open, lambda *what: self._show_results().show_lines(*what))
        self._scrolled = QScrollArea(widgetResizable=True)
        self._scrolled.setFrameShape(QFrame.Shape.NoFrame)
        self._scrolled.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scrolled.setWidget(self.pictures)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._scrolled)
        self._stack.addWidget(self.results)
        self._stack.currentChanged.connect(self._keep_tab)
        status = row(self.totals, self.reading, self._carry_on, STRETCH, spacing=14)
        thresholds = button("Where to compact", lambda: window.run("thresholds"), "link")
        title = column(
            row(label("All sessions", "heading", scale=1.5), thresholds, STRETCH, spacing=14), status, spacing=0
        )
        choices = row(self.period, self.project, self.agent, self.search, grow=self.search)
        self._header = column(title, choices)
        self.setLayout(column(self._header, self._stack, margins=(16, 10, 16, 8), spacing=10, grow=self._stack))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self.search.textChanged.connect(lambda text: self._typing.start() if text else self.back())
        self.search.returnPressed.connect(self._enter)
        self.results.only_user.toggled.connect(lambda: self._search())
        self.pictures.now.members_changed.connect(self._take_in_running)
        self.recount = QTimer(self, singleShot=True, interval=_RECOUNT_MILLISECONDS)
        self.recount.timeout.connect(lambda: self.refresh() if self._is_free else None)
        self.pictures.now.grew.connect(lambda: None if self.recount.isActive() else self.recount.start())
        for lines in (self.results.list, self.pictures.now.list, self.pictures.recent):
            lines.left.connect(partial(self._move_focus, lines))
        for box in (self.period, self.project, self.agent):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
            box.currentIndexChanged.connect(self._choose)
        window.start_page.add_overview(self)

    @property
    def scope(self) -> Scope:
        return Scope(int(self.period.currentData()), self.project.currentData(), self.agent.currentData())

    def refresh(self) -> None:
        self._carry_on.hide()
        self.pictures.now.look()
        self._known = self.pictures.now.addresses
        first = not self._has_figures
        self.reading.job.start(partial(self._read, self._window.places.all, self.scope, first), self._arrived)

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def back(self) -> None:
        """Leave the search results or other list, and show the overview again."""
        self._typing.stop()
        self.results.looking.job.cancel()
        self.search.clear()
        self._stack.setCurrentWidget(self._scrolled)
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Go back to the overview on Escape, and move from the search field into the lists on Down."""
        if event.key() == Qt.Key.Key_Escape:
            self.back()
        elif event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self._move_focus(self.search, 1)
        else:
            super().keyPressEvent(event)

    def minimumSizeHint(self) -> QSize:
        """Let the page be narrower than the header's single row, which wraps when there is no room for it."""
        return QSize(_NARROWEST, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        one_row, directions = self.width() >= _ONE_ROW, QBoxLayout.Direction
        self._header.setDirection(directions.LeftToRight if one_row else directions.TopToBottom)
        for at in (0, 1):
            self._header.setStretch(at, 1 if one_row else 0)

    def _lists(self) -> list[LinkList]:
        """Return the lists of sessions that are visible and not empty, from top to bottom."""
        lists = (self.results.list, self.pictures.now.list, self.pictures.recent)
        return [lines for lines in lists if lines.isVisible() and lines.lines]

    def _move_focus(self, start: QWidget, step: int) -> None:
        """Move the focus down or up by one among the search field and the lists, as if they were a single list."""
        stops: list[QWidget] = [self.search, *self._lists()]
        if start in stops and 0 <= (at := stops.index(start) + step) < len(stops):
            stop = stops[at]
            stop.setFocus()
            if isinstance(stop, LinkList):
                stop.setCurrentIndex(stop.model().index(0 if step > 0 else len(stop.lines) - 1, 0))

    def _enter(self) -> None:
        """Run the search, or open the topmost session if the search field is empty."""
        if self.search.text().strip():
            self._search()
        elif (lists := self._lists()) and (run := lists[0].lines[0].run):
            run()

    @property
    def _is_free(self) -> bool:
        """Return whether the page may refresh by itself: it is visible and idle, and the user did not cancel it."""
        return self._window.start_page.isVisible() and not self.reading.job.busy and self._carry_on.isHidden()

    def _take_in_running(self) -> None:
        """Refresh the page if a session has started or stopped running.

        That changes the lists below, and the session may be the user's first.
        """
        if self._is_free and self.pictures.now.addresses != self._known:
            self.refresh()

    def _read(self, places: Sequence[Path], scope: Scope, first: bool, progress: Progress) -> tuple[Overview, Newest]:
        items = items_in(session_files(places), progress)
        in_period = [item for item in items if item.last_active >= scope.since]
        if first:
            titled = ((item, item.titled()) for item in in_period[:_FIRST_LOOK])
            recent = list(islice(((item, each) for item, each in titled if each and scope.takes(each)), MOST_READ))
            # Show the page early if the work will be long, so that its progress bar and Cancel are visible.
            if recent or sum(item.size for item in items) > WORTH_A_PROCESS:
                self.reading.job.post(partial(self._show_recent, Newest(recent)))
        due = time.monotonic()

        def post_totals(so_far: Overview) -> None:
            nonlocal due
            if first and time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_TOTALS
                self.reading.job.post(partial(self._show_totals, f"So far: {totals(so_far)}"))

        overview = overview_of(items, scope, progress, post_totals)
        return overview, newest_of(overview, in_period, progress)

    def _show_totals(self, text: str) -> None:
        self.totals.setText(text)
        self.totals.show()

    def _show_recent(self, newest: Newest) -> None:
        self.pictures.recent.show_newest(newest)
        self._set_shown(True)

    def _arrived(self, found: tuple[Overview, Newest]) -> None:
        overview, newest = found
        self._has_figures |= bool(overview.sessions)
        self._show_totals(totals(overview) if overview.sessions else "No session fits this choice.")
        _offer(self.project, overview.all_projects)
        _offer(self.agent, overview.all_agents)
        self.pictures.now.narrow_to(self.scope, newest.originals)
        self.pictures.recent.show_newest(newest)
        self.pictures.show_overview(overview)
        self._window.start_page.show_unreadable([f"{each.address.path}: {each.cause}" for each in overview.unreadable])
        self._set_shown(bool(overview.all_agents or overview.has_older))
        if self.isVisible():
            self.pictures.recent.size_them()
        self._take_in_running()

    def _set_shown(self, shown: bool) -> None:
        window, focus = self._window, self._window.focusWidget()
        takes_focus = self.isHidden() and (focus in (None, window.tabs) or window.start_page.isAncestorOf(focus))
        window.start_page.show_overview(shown)
        if window.settings.get("has-sessions", False) != shown:
            window.settings.set("has-sessions", shown)
        if shown and takes_focus and self.isVisible():
            self.search.setFocus()
        window.refresh()

    def _choose(self) -> None:
        self._window.settings.set("overview-period", self.period.currentData())
        self.refresh()
        self._search()

    def _search(self) -> None:
        self._typing.stop()
        if text := self.search.text().strip():
            self._show_results().search(text, self._window.places.all, self.scope)
        else:
            self._stack.setCurrentWidget(self._scrolled)

    def _show_results(self) -> SearchResults:
        self._stack.setCurrentWidget(self.results)
        return self.results

    def _keep_tab(self) -> None:
        """Keep the start page's tab open while it shows results, so that the user can come back to them."""
        self._window.start_page.stays = self._stack.currentWidget() is self.results

    def _open(self, address: Address, at: int | None) -> None:
        self._window.opener.open(address, row=at)

    def _open_hit(self, address: Address, at: int, text: str) -> None:
        self._window.start_page.sought[address] = text
        self._open(address, at)
        self._window.start_page.hit_opened.emit()


def _offer(box: QComboBox, names: set[str]) -> None:
    """Fill a filter's combo box with these names. The current choice stays, even if it is not among them."""
    chosen = box.currentData()
    wanted = sorted({*names, chosen} - {""}, key=str.casefold)
    if wanted != [box.itemData(at) for at in range(1, box.count())]:
        with QSignalBlocker(box):
            while box.count() > 1:
                box.removeItem(1)
            for name in wanted:
                box.addItem(one_line(name, 60), name)
            box.setCurrentIndex(box.findData(chosen))
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 30)
