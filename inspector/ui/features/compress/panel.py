"""This module holds the Summary panel, in which the user reads and edits a summary before applying it."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent, QTextCursor
from PySide6.QtWidgets import QProgressBar, QWidget

from inspector.model.message import Kind
from inspector.operations.summarising import range_tokens
from inspector.summaries.endpoints import remembered
from inspector.summaries.own_agent import Installed, OwnAgent, installed
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural
from inspector.ui.features.compress.composer import Composer, Order, SummaryTask
from inspector.ui.features.compress.dialog import ModelDialog
from inspector.ui.features.compress.drafts import SummaryDraft
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, column, frame, label, row
from inspector.ui.session.summary.dropped import DroppedLists
from inspector.ui.session.summary.editor import SummaryEditor
from inspector.ui.shell.settings import Settings

_AUTHOR, _A_SERVER = "summary_author", "server"
_HINT = "Select messages in the list or on the chart. Their summary appears here, to read and edit before you apply it."


class SummaryPanel(QWidget):
    def __init__(self, composer: Composer, settings: Settings) -> None:
        super().__init__()
        self._composer, self._settings = composer, settings
        self._focus = ""
        self._draft: SummaryDraft | None = None
        self._text = self._in_editor = ""
        """`_text` is the draft's text. `_in_editor` is that text as the editor returns it, with some spaces changed."""
        self.heading, self.sizes = label(role="heading"), ElidedLabel(role="muted")
        self.hint, self.problem = label(_HINT, "muted", wrap=True), label(role="danger", wrap=True)
        self.back = button("Back to the other summary", self._go_back, "link")
        self.editor, self.stream = SummaryEditor("Summary"), SummaryEditor("The model's reply so far")
        self.stream.setReadOnly(True)
        self.dropped = DroppedLists()
        self.editor.textChanged.connect(self._typed)
        self.dropped.wanted.connect(self.editor.add_name)
        texts = column(self.editor, self.stream, spacing=0)
        self._body = frame(
            column(row(self.heading, STRETCH, self.sizes), texts, self._controls(), self.dropped, grow=texts)
        )
        self._layout = column(
            self.hint, row(self.back, STRETCH), self._progress(), self.problem, self._body, STRETCH, margins=12
        )
        self._layout.setStretchFactor(self._body, 1000)
        self.setLayout(self._layout)
        composer.changed.connect(self._refresh)
        self._refresh()

    def _controls(self) -> QWidget:
        self.model_button = button("Write with a model…", self.ask_for_model)
        self.builtin_button = button("Reset", self._reset)
        self.builtin_button.setToolTip("Go back to the built-in summary")
        self.budget = NumberBox("Budget in tokens", 1, 99_999, 250, least=1)
        self.budget.setKeyboardTracking(False)
        self.budget.setToolTip("The most tokens that a new summary should take")
        self.budget.valueChanged.connect(self._composer.set_budget)
        return frame(
            row(self.model_button, self.builtin_button, STRETCH, label("Budget", "muted"), self.budget, spacing=6)
        )

    def _progress(self) -> QWidget:
        self.status, self.stop_button = ElidedLabel(), button("Stop", self._composer.stop)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("The model's progress")
        text = column(self.status, self._bar, spacing=5)
        self._working = frame(row(text, self.stop_button, margins=(10, 8, 8, 8), spacing=12, grow=text), "card")
        return self._working

    def ask_for_model(self) -> None:
        composer, draft = self._composer, self._composer.draft
        if draft is None or not composer.can_write:
            return

        def send(order: Order) -> None:
            # The user agreed to send this range, and no other.
            if composer.draft is draft:
                self._settings.set(_AUTHOR, order.to.agent.key if isinstance(order.to, OwnAgent) else _A_SERVER)
                self._focus = order.focus
                self._name_author()
                composer.write(order)

        agents, tokens = installed(), range_tokens(composer.workspace.context, draft.chosen)
        dialog = ModelDialog(self, len(draft.chosen.rows), tokens, list(agents.values()), send)
        dialog.start_with(self._usual_agent(agents), self._focus)
        dialog.open()

    def showEvent(self, event: QShowEvent) -> None:
        self._name_author()
        super().showEvent(event)

    def _name_author(self) -> None:
        agent = self._usual_agent(installed())
        self.model_button.setText(f"Write with my {agent.name}…" if agent else "Write with a model…")

    def _usual_agent(self, agents: dict[str, Installed]) -> Installed | None:
        """Return the installed agent to suggest for writing a summary, or None if a server was used last.

        The agent that was used last comes first. Next is the session's own, whose provider has seen the text already,
        and then any other.
        """
        last = self._settings.get(_AUTHOR, _A_SERVER if remembered() else "")
        choices = (last, self._composer.workspace.context.session.format, *agents)
        return None if last == _A_SERVER else next((agents[key] for key in choices if key in agents), None)

    def _refresh(self) -> None:
        composer, draft, task = self._composer, self._composer.draft, self._composer.writing
        self.hint.setVisible(draft is None)
        self._body.setVisible(draft is not None)
        self.problem.setText(composer.problem)
        self.problem.setVisible(bool(composer.problem))
        self.back.setVisible(composer.shelved is not None)
        if composer.shelved:
            self.back.setText(f"Back to your summary of {plural(len(composer.shelved.ids), 'message')}")
        self._working.setVisible(task is not None)
        if task:
            self._show_task(task)
        if draft:
            self._show_draft(draft, streaming=task is not None and task.draft is draft)

    def _show_task(self, task: SummaryTask) -> None:
        state = task.state
        to, author = task.order.to, one_line(task.order.author, 40)
        who = author if isinstance(to, OwnAgent) else f"{author} at {to.host}"
        doing = f"{who} is writing" if state.text else f"{who} is reading"
        self.status.setText(doing if state.whole else f"Part {state.part}: {doing}")
        self._bar.setRange(0, 100 if state.share else 0)
        self._bar.setValue(round(state.share * 100))
        if self.stream.toPlainText() != state.text:
            self.stream.setPlainText(state.text)
            self.stream.moveCursor(QTextCursor.MoveOperation.End)

    def _show_draft(self, draft: SummaryDraft, streaming: bool) -> None:
        context, ready = self._composer.workspace.context, draft.text is not None and not streaming
        text = draft.text or ""
        self._set_text(draft, text)
        self.editor.setReadOnly(not ready)
        self.editor.setPlaceholderText("Write a summary" if ready else "Summarising…")
        self.editor.setVisible(not streaming)
        self.stream.setVisible(streaming)
        self.heading.setText(f"Summary of {plural(len(draft.chosen.rows), 'message')}")
        if ready:
            size = context.ledger.counts.measure(text.strip(), Kind.SUMMARY)
            author = "edited" if draft.edited else draft.model or "built-in"
            self.sizes.setText(f"{format_estimate(size)} tokens · {author}")
            self.dropped.show_dropped(draft.mentions.dropped_by(text))
        else:
            self.sizes.setText("")
        self.dropped.setVisible(ready)
        self.model_button.setEnabled(self._composer.can_write)
        self.builtin_button.setEnabled(ready and draft.irreplaceable)
        self.budget.setEnabled(not streaming)
        if self.budget.value() != draft.budget:
            with QSignalBlocker(self.budget):
                self.budget.setValue(draft.budget)

    def _set_text(self, draft: SummaryDraft, text: str) -> None:
        """Show a draft's text in the editor.

        A new text for the same draft goes in as one undo step, so that Undo in the editor brings the old text back.
        """
        if (draft, text) == (self._draft, self._text):
            return
        with QSignalBlocker(self.editor):
            if draft is self._draft and self._text:
                cursor = QTextCursor(self.editor.document())
                cursor.select(QTextCursor.SelectionType.Document)
                cursor.insertText(text)
            else:
                self.editor.setPlainText(text)
            self.editor.moveCursor(QTextCursor.MoveOperation.Start)
        self._draft, self._text = draft, text
        self._in_editor = self.editor.toPlainText()

    def _typed(self) -> None:
        # Qt also reports highlighting as a change, so compare the text itself.
        if (text := self.editor.toPlainText()) != self._in_editor:
            self._text = self._in_editor = text
            self._composer.edit(text)

    def _reset(self) -> None:
        self.editor.setFocus()  # There, Undo brings the old text back.
        self._composer.use_builtin()

    def _go_back(self) -> None:
        if shelved := self._composer.shelved:
            self._composer.workspace.select_to_compress(shelved.chosen.rows)
