"""This module holds the search bar above the list, which takes a query, counts its hits and steps through them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QToolButton

from inspector.context.matching import terms_in
from inspector.context.search import Hits, Query, search
from inspector.model.errors import InspectorError
from inspector.text.wording import plural
from inspector.ui.features.search.filters import Filters
from inspector.ui.features.search.marks import Marks
from inspector.ui.kit.icons import icon
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import ElidedLabel, row, set_role
from inspector.ui.shell.session_view import SessionView


class SearchBar(QFrame):
    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self._view, self._workspace, self._job = view, view.workspace, Job(self)
        self.hits = Hits()
        self._marks = [Marks(view.detail.text), Marks(view.detail.plain_text)]
        self.field = QLineEdit(placeholderText="Search the full text")
        self.match_case = _tool("Match case", self._ask, "Aa")
        self.is_pattern = _tool("Regular expression", self._ask, ".*")
        self.any_order = _tool("Find the words in any order", self._ask, "Any order")
        self.filters, self.status = Filters(view.workspace), ElidedLabel(role="muted")
        self.only_hits = _tool("Show only the hits", self._filter_list, "Only hits")
        self.buttons = {
            "up": _tool("Previous hit", lambda: self.step(-1)),
            "down": _tool("Next hit", lambda: self.step(1)),
            "close": _tool("Close the search", self.close_search),
        }
        self._lay_out()
        self.field.textChanged.connect(self._ask)
        self.filters.changed.connect(self._ask)
        self._job.progressed.connect(self._progressed)
        self._workspace.shown_changed.connect(self._search_again)
        self._workspace.current_changed.connect(self._count)
        theme().changed.connect(self._recolour)
        self._recolour()
        self.hide()

    def _lay_out(self) -> None:
        self.setProperty("role", "top")
        self.field.setAccessibleName("Search")
        self.field.setMinimumWidth(110)
        up, down, close = self.buttons.values()
        asking = row(self.field, self.match_case, self.is_pattern, self.any_order, spacing=2)
        self.any_order.hide()
        layout = row(asking, self.filters, self.only_hits, self.status, row(up, down, close, spacing=0), spacing=10)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.setStretch(0, 1)
        layout.setStretch(3, 1)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)

    @property
    def query(self) -> Query:
        if self.isHidden():
            return Query()
        case, pattern = self.match_case.isChecked(), self.is_pattern.isChecked()
        text, any_order = self.field.text(), self.any_order.isChecked()
        return replace(self.filters.query, text=text, match_case=case, is_pattern=pattern, any_order=any_order)

    def take_over(self, text: str) -> None:
        """Open the bar with the text from a search of all sessions, and mark its hits in this session.

        The cursor stays on the hit that the user chose in that search.
        """
        self.match_case.setChecked(False)
        self.is_pattern.setChecked(False)
        self.any_order.setChecked(terms_in(text) != [text])
        self.any_order.setVisible(self.any_order.isChecked())
        self.field.setText(text)
        self.show()
        self._search(jump=False)

    def open(self) -> None:
        if self.isHidden():
            self.show()
            self._search(jump=False)
        self.field.setFocus()
        self.field.selectAll()

    def close_search(self) -> None:
        self.hide()
        self.any_order.setChecked(False)
        self.any_order.hide()
        self._search(jump=False)
        self._view.setFocus()

    def step(self, direction: int) -> None:
        """Go to the next hit after the current row or, with -1, to the one before it, wrapping round at either end."""
        rows, places, current = self.hits.rows[::direction], self._workspace.shown.places, self._workspace.current
        if rows:
            beyond = (row for row in rows if current is None or direction * (places[row] - places[current]) > 0)
            self._workspace.look_at(next(beyond, rows[0]))

    def select_hits(self) -> None:
        self._workspace.select_scattered(self.hits.rows)

    def _ask(self) -> None:
        self._search(jump=True)

    def _search_again(self) -> None:
        if self.query:
            self.hits = Hits()  # The old hits have the row numbers of the context that was shown before.
            self._view.transcript.set_passages({})
            self._search(jump=False)

    def _search(self, jump: bool) -> None:
        query, context = self.query, self._workspace.shown
        if not query:
            self._job.cancel()
            self._found(Hits())
            return
        self._job.start(
            lambda progress: search(context, query, progress), lambda hits: self._found(hits, jump), self._failed
        )

    def _progressed(self, share: float) -> None:
        # Most searches end before their second report, and should not flicker.
        if share:
            self._say(f"Searching… {share:.0%}")

    def _found(self, hits: Hits, jump: bool = False) -> None:
        self.hits = hits
        self._view.overview.set_hits(hits.rows)
        self._view.transcript.set_passages(hits.passages)
        self._filter_list()
        for marks in self._marks:
            marks.show(self.query if hits.rows else Query())
        if jump and self._workspace.current not in hits.rows:
            self.step(1)
        for name in ("up", "down"):
            self.buttons[name].setEnabled(bool(hits.rows))
        self._say("No hits" if self.query else "")
        self._count()
        self._view.main_window.refresh()

    def _failed(self, error: InspectorError) -> None:
        self._found(Hits())
        self._say(str(error), "danger")

    def _filter_list(self) -> None:
        shown = None
        if self.only_hits.isChecked() and self.query:
            shown = np.zeros(len(self._workspace.shown.states), dtype=np.bool_)
            shown[list(self.hits.rows)] = True
        self._workspace.set_filter("search", shown)

    def _count(self) -> None:
        rows, current = self.hits.rows, self._workspace.current
        if rows:
            hits = plural(len(rows), "hit")
            place = f"{rows.index(current) + 1:,} of {hits}" if current in rows else hits
            self._say(f"{place} ({plural(self.hits.matches, 'match', 'matches')})" if self.hits.matches else place)

    def _say(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _recolour(self) -> None:
        for name, button in self.buttons.items():
            button.setIcon(icon(name))

    def event(self, event: QEvent) -> bool:
        # Escape closes the bar while it has the focus, rather than cancelling a preview.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and _is_escape(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_escape(event):
            self.close_search()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)


def _is_escape(event: QKeyEvent) -> bool:
    return event.key() == Qt.Key.Key_Escape


def _tool(name: str, clicked: Callable[[], object], text: str = "") -> QToolButton:
    """Return a tool button for the search bar. A button with a `text` is a toggle; the others get an icon later."""
    button = QToolButton()
    button.setText(text)
    button.setCheckable(bool(text))
    button.setToolTip(name)
    button.setAccessibleName(name)
    button.clicked.connect(lambda: clicked())
    return button
