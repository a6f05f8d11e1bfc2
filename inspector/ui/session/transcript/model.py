"""This module holds the Qt model of the list, which reads and caches the text of each line."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from inspector.context.deeds import poll_headline
from inspector.context.receipts import fate_word, receipt
from inspector.context.turns import turn_at, turn_title
from inspector.context.view import Context
from inspector.model.errors import Progress
from inspector.model.message import Message, State
from inspector.operations.facts.turns import WorkCounts, count_calls, work_of
from inspector.text.headlines import headline, row_headline, shown_speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.tokens.timing import Ints
from inspector.ui.kit.readings import Readings
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.clear_cards import clear_receipt, clears_by_line
from inspector.ui.session.turn_facts import is_blank, span_name, step_title
from inspector.ui.session.workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
_LOADS_AT_ONCE = 300_000
"""A row with more characters than this, or with an image, is read in the background."""


class TranscriptModel(QAbstractListModel):
    text_arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._texts = Readings[str](self, lambda error: one_line(f"({error})"))
        self._work = Readings[WorkCounts](self, lambda _: WorkCounts(0), patient=True)
        # A row that cannot be read is not blank: its headline gives the cause.
        self._blanks = Readings[bool](self, lambda _: False)
        for readings in (self._texts, self._work, self._blanks):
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
        self.clears = clears_by_line(outline)
        """`clears` maps each line that has a card at its foot to the numbers of the clears that the card stands for."""
        # Turns keep their scale through an edit, so that their bars are seen to shrink.
        turn = int(outline.turns.tokens(self._workspace.document.unedited).max(initial=1))
        sizes = np.bincount(outline.lines + 1, self.context.sizes, len(outline) + 1)[1:]
        step = int(sizes[outline.levels == Level.STEP].max(initial=1))
        self.largest = {
            Level.TURN: turn,
            # Steps use the turns' scale, so that they are seen to add up, unless they are too small to show on it.
            Level.STEP: min(turn, 3 * step),
            Level.ROW: int(self.context.sizes.max(initial=1)),
        }
        """`largest` gives the number of tokens that fills a bar, for each level of line."""
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        text, numbers = self._spoken(index.row()), self.clears.get(index.row())
        return f"{text}. {clear_receipt(self.context, numbers)}" if numbers else text

    def _spoken(self, line: int) -> str:
        """Return the text that a screen reader says for a line."""
        context, outline = self.context, self.outline
        row = int(self.rows[line])
        if span := outline.span(line):
            name = span_name(context, span)
            size = format_estimate(context.tokens[outline.rows_in(span)].sum())
            fold = "unfolded" if outline.is_unfolded(line) else "folded"
            return f"{name}, {fold}, {size} tokens: {self.title(span, Level(outline.levels[line]))}"
        if row in context.dividers:
            return str(receipt(context, context.cuts[context.dividers[row]]))
        facts = (
            shown_speaker(context.message(row)),
            fate_word(context, row) or "live",
            f"{format_estimate(context.sizes[row])} tokens",
        )
        return f"{row + 1}, {', '.join(facts)}: {self.headline(row)}"

    def headline(self, row: int) -> str:
        """Return a row's text in one line, or "…" while it is read in the background."""
        context = self.context
        message, session = context.message(row), context.session
        if context.states[row] == State.CLEARED or row >= len(session.messages):
            return headline(message, context.content(row), session.project)
        return self._text(row, lambda _: poll_headline(context, row) or row_headline(session, row), _is_light(message))

    def is_blank(self, row: int) -> bool:
        return bool(self._blanks.get(row, lambda _: is_blank(self.context.session, row), at_once=True))

    def title(self, span: range, level: Level) -> str:
        """Return the title of a turn or a step, or "…" while it is read in the background."""
        context = self.context
        if level is Level.STEP:
            return self._text((level, span), lambda _: one_line(step_title(context, span)), at_once=True)
        turn = turn_at(context.ledger, span.start)
        is_light = all(_is_light(context.message(row)) for row in turn.request)
        return self._text((level, span), lambda _: turn_title(context.session, turn), is_light)

    def work(self, span: range) -> WorkCounts:
        """Return the counts of a span's work. Only its tool calls are counted until a job has read the rest."""
        context, calls = self.context, count_calls(self.context, span)
        found = self._work.get(span, lambda progress: work_of(context, span, progress), at_once=not calls)
        return (found or WorkCounts(0))._replace(calls=calls)

    def _text(self, key: Hashable, read: Callable[[Progress], str], at_once: bool) -> str:
        return self._texts.get(key, read, at_once) or "…"


def _is_light(message: Message) -> bool:
    """Return whether a message is quick enough to read on the window's thread."""
    return message.size <= _LOADS_AT_ONCE and not message.images
