"""This module holds the dialog in which the user reads and edits a summary that a plan wrote."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from inspector.context.view import Context
from inspector.model.edits import Compress
from inspector.model.message import Kind
from inspector.operations.results import Range
from inspector.operations.summarising import why_no_use
from inspector.summaries.dropped import Mentions, mentions
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, label, row
from inspector.ui.session.summary.dropped import DroppedLists
from inspector.ui.session.summary.editor import SummaryEditor


class SummaryDialog(Dialog):
    """A `SummaryDialog` edits the summary of a previewed plan, and the preview behind it follows each change."""

    def __init__(
        self, parent: QWidget, context: Context, edit: Compress, by_user: bool, rewrite: Callable[[str | None], object]
    ) -> None:
        """Make the dialog for one edit's summary, which the user wrote earlier if `by_user` is set.

        `rewrite` is called with each usable text, and with None to go back to the built-in summary.
        """
        super().__init__(parent, "Summary in the Plan")
        self._rewrite, self._context, self._chosen = rewrite, context, Range(edit.rows)
        self._mentions: Mentions | None = None
        self.editor, self.dropped = SummaryEditor("Summary"), DroppedLists()
        self.editor.setPlainText(edit.summary)
        self._opened_with, self._earlier = self.editor.toPlainText(), edit.summary if by_user else None
        self.sizes, self.problem = label(role="muted"), label(role="danger", wrap=True)
        self.keep = button("Keep", self.accept, "primary")
        reset = button("Use the Built-in Summary", self._reset)
        reset.setVisible(self._earlier is not None)
        heading = row(label(f"Summary of {plural(len(edit.rows), 'message')}", "heading"), STRETCH, self.sizes)
        buttons = row(reset, STRETCH, button("Cancel", self.reject), self.keep)
        self.setLayout(column(heading, self.editor, self.problem, self.dropped, buttons, margins=16, grow=self.editor))
        self.resize(620, 520)
        self.editor.textChanged.connect(self._typed)
        self.dropped.wanted.connect(self.editor.add_name)
        self.rejected.connect(lambda: rewrite(self._earlier))
        Job(self).start(lambda progress: mentions(context, edit.rows, progress), self._mentioned, lambda _: None)
        self._typed()

    def _typed(self) -> None:
        context, text = self._context, self.editor.toPlainText()
        size = context.ledger.counts.measure(text.strip(), Kind.SUMMARY)
        self.sizes.setText(f"{format_estimate(size)} tokens")
        problem = why_no_use(context, self._chosen, text)
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.keep.setEnabled(not problem)
        if not problem:
            self._rewrite(self._earlier if text == self._opened_with else text.strip())
        if self._mentions is not None:
            self.dropped.show_dropped(self._mentions.dropped_by(text))
        self.dropped.setVisible(self._mentions is not None)

    def _mentioned(self, found: Mentions) -> None:
        self._mentions = found
        self._typed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # One stray key must not discard what was typed; the Cancel button does that.
        if event.key() != Qt.Key.Key_Escape or self.editor.toPlainText() == self._opened_with:
            super().keyPressEvent(event)

    def _reset(self) -> None:
        self._rewrite(None)
        self.accept()
