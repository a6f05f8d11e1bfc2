"""This module highlights a search's matches in the Message panel."""

from contextlib import suppress

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from inspector.context.matching import SearchError
from inspector.context.search import Query
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import colours

_MOST_MARKS = 300
_SECONDS = 0.5


class Marks(QObject):
    """`Marks` highlights a query's matches in one text widget, and does so again whenever the text changes."""

    def __init__(self, view: QTextEdit | QPlainTextEdit) -> None:
        super().__init__(view)
        self._view, self._job, self._query = view, Job(self), Query()
        view.textChanged.connect(self._refresh)

    def show(self, query: Query) -> None:
        if query != self._query:
            self._query = query
            self._refresh()

    def _refresh(self) -> None:
        self._job.cancel()
        self._view.setExtraSelections([])
        if self._query.text:
            query, text = self._query, self._view.toPlainText()
            self._job.start(lambda _: _places(query, text), self._mark)

    def _mark(self, places: list[tuple[int, int]]) -> None:
        marks = []
        for start, end in places:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self._view.document())
            mark.cursor.setPosition(start)
            mark.cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            mark.format.setBackground(QColor(colours().accent))
            mark.format.setForeground(QColor(colours().on_accent))
            marks.append(mark)
        self._view.setExtraSelections(marks)
        if places:
            first = self._view.textCursor()
            first.setPosition(places[0][0])
            self._view.setTextCursor(first)


def _places(query: Query, text: str) -> list[tuple[int, int]]:
    """Return the start and end of each match in a text, in the UTF-16 units that Qt counts.

    A wrong or slow pattern gives no matches, as the search bar has already reported it.
    """
    places, offset, position = [], 0, 0
    with suppress(SearchError, TimeoutError):
        for start, end in query.matcher().spans(text, _SECONDS)[:_MOST_MARKS]:
            first = position + _units(text[offset:start])
            offset, position = end, first + _units(text[start:end])
            places.append((first, position))
    return places


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
