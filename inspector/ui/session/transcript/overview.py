"""This module holds the strip beside the list's scroll bar."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.tokens.timing import Ints
from inspector.tools import Purpose
from inspector.ui.kit.theme import colours
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.view import TranscriptView

_WIDTH = 14
_SNAP = 4


class OverviewStrip(QWidget):
    """An `OverviewStrip` marks the errors, file edits, dividers and search hits in the whole list.

    A click goes to the nearest mark. Each kind of mark has its own lane, so colour is never the only difference.
    """

    def __init__(self, transcript: TranscriptView) -> None:
        super().__init__()
        self._transcript = transcript
        self.hits = np.zeros(0, dtype=np.int64)
        self.setFixedWidth(_WIDTH)
        self.setAccessibleName("Overview")
        self.setToolTip("Left: errors. Middle: file edits. Right: search hits. Across: summaries and snips.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        transcript.lines_changed.connect(self.update)

    def set_hits(self, rows: Sequence[int] | Ints) -> None:
        self.hits = np.asarray(rows, dtype=np.int64)
        self.update()

    def _marks(self) -> list[tuple[Ints, str, int, int]]:
        """Return, for each kind of mark, its rows, its colour, and the left edge and width of its lane."""
        context, c = self._transcript.rows.context, colours()
        outline, dividers = self._transcript.rows.outline, np.array(list(context.dividers), dtype=np.int64)
        return [
            (np.flatnonzero(context.ledger.failed), c.danger, 1, 4),
            (context.ledger.calls_for[Purpose.EDIT], c.bands["tool_call"], 5, 4),
            (
                dividers[outline.levels[outline.lines[dividers]] == Level.ROW] if len(outline) else dividers,
                c.bands["summary"],
                1,
                _WIDTH,
            ),
            (self.hits, c.accent, 9, 5),
        ]

    def _placed(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return those of these rows that the list shows or holds, and the y of each one's mark."""
        model = self._transcript.rows
        rows = rows[rows < len(model.lines)]
        rows = rows[model.lines[rows] >= 0]
        # A short list does not fill the view, and its marks then stand beside their lines.
        height = min(self.height(), self._transcript.verticalHeader().length())
        return rows, ((model.lines[rows] + 0.5) * height / max(1, len(model.rows))).astype(np.int64)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().surface))
            painter.setPen(Qt.PenStyle.NoPen)
            for rows, colour, left, width in self._marks():
                painter.setBrush(QColor(colour))
                painter.drawRects(
                    [QRect(left, y - 1, width, 2) for y in np.flatnonzero(np.bincount(self._placed(rows)[1])).tolist()]
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        model, y = self._transcript.rows, event.position().y()
        rows, heights = self._placed(np.concatenate([rows for rows, *_ in reversed(self._marks())]))
        if len(rows) and np.abs(heights - y).min() <= _SNAP:
            self._transcript.workspace.look_at(int(rows[np.abs(heights - y).argmin()]))
        elif len(model.rows):
            self._transcript.reveal(int(model.rows[min(int(y / self.height() * len(model.rows)), len(model.rows) - 1)]))
