"""The lines of the list, and their one-line texts."""

from collections import OrderedDict
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.model.errors import InspectorError
from inspector.model.message import Message, State
from inspector.text.headlines import headline, speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.tokens.timing import Ints
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
_CACHED_HEADLINES = 5000
_LOADS_AT_ONCE = 300_000
"""A row with more characters than this, or with an image, is read in the background."""


class Rows(QAbstractListModel):
    """A line is a position in the list; a row is the session's own number, which folding and filters never change."""

    headline_arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.context: Context = workspace.shown
        self.rows: Ints = np.zeros(0, dtype=np.int64)
        self.lines: Ints = self.rows
        """For each row its line, or -1."""
        self.largest = 1
        self._headlines: OrderedDict[int, str] = OrderedDict()
        self._wanted: dict[int, Message] = {}
        self._job = Job(self)
        workspace.renumbered.connect(self._forget)
        self.refresh()

    def refresh(self) -> None:
        self.beginResetModel()
        self.context = context = self._workspace.shown
        self.rows = self._workspace.visibility.rows(context)
        self.lines = np.full(len(context.states), -1, dtype=np.int64)
        self.lines[self.rows] = np.arange(len(self.rows))
        self.largest = max(1, int(context.sizes.max(initial=1)))
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        context, row = self.context, int(self.rows[index.row()])
        if row in context.dividers:
            return str(receipt(context, context.cuts[context.dividers[row]]))
        facts = (speaker(context.message(row)), context.state(row).key, f"{format_estimate(context.sizes[row])} tokens")
        return f"{row + 1}, {', '.join(facts)}: {self.headline(row)}"

    def headline(self, row: int) -> str:
        context = self.context
        message = context.message(row)
        if context.states[row] == State.CLEARED or row >= len(context.session.messages):
            return headline(message, context.content(row), context.session.project)
        if row not in self._headlines:
            if message.size > _LOADS_AT_ONCE or message.images:
                self._wanted[row] = message
                self._load_next()
                return "…"
            self._remember(row, _headline(context, message))
        return self._headlines[row]

    def _remember(self, row: int, text: str) -> None:
        self._headlines[row] = text
        if len(self._headlines) > _CACHED_HEADLINES:
            self._headlines.popitem(last=False)

    def _load_next(self) -> None:
        if self._wanted and not self._job.busy:
            (row, message), context = next(reversed(self._wanted.items())), self.context
            self._job.start(lambda _: _headline(context, message), lambda text: self._loaded(row, text))

    def _loaded(self, row: int, text: str) -> None:
        del self._wanted[row]
        self._remember(row, text)
        self.headline_arrived.emit()
        self._load_next()

    def _forget(self) -> None:
        self._job.cancel()
        self._headlines.clear()
        self._wanted.clear()


def _headline(context: Context, message: Message) -> str:
    session = context.session
    try:
        return headline(message, session.store.content(message), session.project)
    except InspectorError as error:
        return one_line(f"({error})")
