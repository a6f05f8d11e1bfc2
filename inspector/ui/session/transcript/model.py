"""The lines of the list, and their one-line texts."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal

from inspector.context.receipts import receipt
from inspector.context.turns import turn_at, turn_title
from inspector.context.view import Context
from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.model.message import Message, State
from inspector.text.headlines import headline, speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.tokens.timing import Ints
from inspector.ui.kit.jobs import Job
from inspector.ui.session.outline import Level
from inspector.ui.session.turn_facts import Work, count_calls, step_title, work_of
from inspector.ui.session.workspace import Workspace

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
_MOST_CACHED, _MOST_WANTED = 5000, 60
_LOADS_AT_ONCE = 300_000
"""A row with more characters than this, or with an image, is read in the background."""


class _Readings(QObject, Generic[T]):
    """What was read from the file for the lines, at once or in the background. The latest wish is served first."""

    arrived = Signal()

    def __init__(self, parent: QObject, failed: Callable[[InspectorError], T], patient: bool = False) -> None:
        super().__init__(parent)
        self._failed, self._job = failed, Job(self, patient)
        self._known: OrderedDict[Hashable, T] = OrderedDict()
        self._wanted: OrderedDict[Hashable, Callable[[Progress], T]] = OrderedDict()

    def get(self, key: Hashable, read: Callable[[Progress], T], at_once: bool) -> T | None:
        if key not in self._known and at_once:
            self._remember(key, self._read(read, no_progress))
        elif key not in self._known:
            self._wanted[key] = read
            if len(self._wanted) > _MOST_WANTED:
                self._wanted.popitem(last=False)
            self._read_next()
        return self._known.get(key)

    def forget(self) -> None:
        self._job.cancel()
        self._known.clear()
        self._wanted.clear()

    def _read(self, read: Callable[[Progress], T], progress: Progress) -> T:
        try:
            return read(progress)
        except InspectorError as error:
            return self._failed(error)

    def _remember(self, key: Hashable, value: T) -> None:
        self._known[key] = value
        if len(self._known) > _MOST_CACHED:
            self._known.popitem(last=False)

    def _read_next(self) -> None:
        if self._wanted and not self._job.busy:
            key, read = next(reversed(self._wanted.items()))
            self._job.start(lambda progress: self._read(read, progress), lambda value: self._arrive(key, value))

    def _arrive(self, key: Hashable, value: T) -> None:
        self._wanted.pop(key, None)
        self._remember(key, value)
        self.arrived.emit()
        self._read_next()


class Rows(QAbstractListModel):
    text_arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._texts = _Readings[str](self, lambda error: one_line(f"({error})"))
        self._work = _Readings[Work](self, lambda _: Work(0), patient=True)
        for readings in (self._texts, self._work):
            readings.arrived.connect(self.text_arrived)
            workspace.renumbered.connect(readings.forget)
        self.refresh()

    def refresh(self) -> None:
        # A table keeps each line's height through a reset, unless the model has been empty in between.
        self.beginResetModel()
        self.rows: Ints = np.zeros(0, dtype=np.int64)
        self.endResetModel()
        self.beginResetModel()
        self.outline = outline = self._workspace.outline
        self.context: Context = outline.context
        self.rows = outline.rows
        self.lines: Ints = outline.lines
        # Turns keep their scale through an edit, so that their bars are seen to shrink.
        unedited = self._workspace.document.unedited
        self.largest = {
            Level.TURN: int(outline.turns.tokens(unedited).max(initial=1)),
            Level.STEP: int(outline.tokens[outline.levels == Level.STEP].max(initial=1)),
            Level.ROW: int(self.context.sizes.max(initial=1)),
        }
        """What fills a bar."""
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        context, outline, line = self.context, self.outline, index.row()
        row = int(self.rows[line])
        if span := outline.span(line):
            name = f"Turn {outline.turn_number(row) + 1}" if outline.levels[line] == Level.TURN else "Step"
            size = format_estimate(context.tokens[outline.rows_in(span)].sum())
            fold = "unfolded" if outline.is_unfolded(line) else "folded"
            return f"{name}, {fold}, {size} tokens: {self.title(span, Level(outline.levels[line]))}"
        if row in context.dividers:
            return str(receipt(context, context.cuts[context.dividers[row]]))
        facts = (speaker(context.message(row)), context.state(row).key, f"{format_estimate(context.sizes[row])} tokens")
        return f"{row + 1}, {', '.join(facts)}: {self.headline(row)}"

    def headline(self, row: int) -> str:
        context = self.context
        message, session = context.message(row), context.session
        if context.states[row] == State.CLEARED or row >= len(session.messages):
            return headline(message, context.content(row), session.project)
        return self._text(row, lambda _: headline(message, session.content(row), session.project), _is_light(message))

    def title(self, span: range, level: Level) -> str:
        context = self.context
        if level is Level.STEP:
            return self._text((level, span), lambda _: one_line(step_title(context, span)), at_once=True)
        turn = turn_at(context.ledger, span.start)
        is_light = all(_is_light(context.message(row)) for row in turn.request)
        return self._text((level, span), lambda _: turn_title(context.session, turn), is_light)

    def work(self, span: range) -> Work:
        """Only the number of calls, until the rest has been read."""
        context, calls = self.context, count_calls(self.context, span)
        found = self._work.get(span, lambda progress: work_of(context, span, progress), at_once=not calls)
        return (found or Work(0))._replace(calls=calls)

    def _text(self, key: Hashable, read: Callable[[Progress], str], at_once: bool) -> str:
        return self._texts.get(key, read, at_once) or "…"


def _is_light(message: Message) -> bool:
    return message.size <= _LOADS_AT_ONCE and not message.images
