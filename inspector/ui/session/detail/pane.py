"""This module holds the side pane that shows the current row, turn or step in full."""

import time
from contextlib import suppress
from datetime import datetime

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit, QStackedWidget, QWidget

from inspector.context.deeds import ending_in_words
from inspector.context.receipts import fate_word, receipt
from inspector.context.view import Context
from inspector.model.errors import InspectorError
from inspector.model.message import Kind, Message, State
from inspector.text.headlines import speaker
from inspector.text.numbers import format_estimate, format_money
from inspector.text.wording import one_line, plural
from inspector.ui.kit.colours import Colours
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import colours, theme
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, code_font, column, frame, label, row, scaled
from inspector.ui.session.detail import markup
from inspector.ui.session.detail.miss_note import MissNote
from inspector.ui.session.detail.page import (
    FORMATTED_CHARACTERS,
    DetailPage,
    page_of,
    page_of_span,
    plain,
    words_of_span,
)
from inspector.ui.session.detail.text_view import TextView
from inspector.ui.session.outline import Level, Outline
from inspector.ui.session.turn_facts import span_name
from inspector.ui.session.workspace import Workspace

_SECONDS_IN_A_DRAG = 0.06


class DetailPane(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._job, self._resting = Job(self), Job(self)
        self._page: DetailPage | None = None
        self._stale = True
        self.setProperty("role", "surface")
        self.title, self.facts = ElidedLabel(), label(role="muted", wrap=True)
        self.title.setFont(scaled(self.font(), 1.1, bold=True))
        self.raw_button, self.copy_button = (
            button("Raw record", self._toggle_raw, "link"),
            button("Copy", self.copy, "link"),
        )
        self.showing_raw = False
        self.text, self.plain_text = TextView(), QPlainTextEdit(readOnly=True)
        self.plain_text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setAccessibleName("Message text")
        self.plain_text.setAccessibleName("Plain message text")
        self.plain_text.setFont(code_font(self.font()))
        self.plain_text.document().setDocumentMargin(12)
        self._views = QStackedWidget()
        for view in (self.text, self.plain_text):
            view.setTabStopDistance(self.plain_text.fontMetrics().horizontalAdvance(" " * 4))
            self._views.addWidget(view)
        self.more_button = button("Only the start is formatted. Show all as plain text", self._show_whole, "link")
        self._more = frame(row(STRETCH, self.more_button, STRETCH, margins=6), "bottom")
        self._links = row(self.title, self.raw_button, self.copy_button, spacing=10, grow=self.title)
        self.miss = MissNote(workspace)
        self._top = column(self._links, self.facts, self.miss, margins=(12, 10, 12, 8), spacing=3)
        self.setLayout(column(frame(self._top, "top"), self._views, self._more, spacing=0, grow=self._views))
        workspace.current_changed.connect(self._follow)
        workspace.shown_changed.connect(self._refresh)
        workspace.costs_changed.connect(self._show_facts)
        workspace.call_changed.connect(self._show_facts)
        theme().changed.connect(self._recolour)

    def add_link(self, *links: QWidget) -> None:
        """Add buttons under the row's facts, for something that a feature can do with the current row."""
        self._top.addLayout(row(*links, STRETCH, spacing=14))

    def copy(self) -> None:
        context, current, raw = self._workspace.shown, self._workspace.current, self.showing_raw
        if self._workspace.current_span:
            QApplication.clipboard().setText(words_of_span(context, self._workspace.current_span))
        elif current is not None:
            QApplication.clipboard().setText(_raw(context, current) if raw else context.original(current).text)

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._refresh()

    def _follow(self) -> None:
        """Show the new current row, after a short wait if a range is being selected.

        A drag passes more messages than anyone can read, and showing each would cost the drag a frame.
        """
        if not (self._workspace.selecting and len(self._workspace.selection) > 1):
            self._refresh()
        elif not self._resting.busy:
            self._resting.start(lambda _: time.sleep(_SECONDS_IN_A_DRAG), lambda _: self._refresh())

    def _recolour(self) -> None:
        self._page = None  # The same page needs another style sheet.
        self._refresh()

    def _toggle_raw(self) -> None:
        self.showing_raw = not self.showing_raw
        self.raw_button.setText("Formatted" if self.showing_raw else "Raw record")
        self._refresh()

    def _refresh(self) -> None:
        self._stale = not self.isVisible()
        if self._stale:
            return
        context, (current, span), c = self._workspace.shown, self._subject(), colours()
        self.raw_button.setVisible(span is None)
        for link in (self.raw_button, self.copy_button):
            link.setEnabled(current is not None)
        self._show_facts()
        if span:
            self._job.start(lambda progress: page_of_span(context, span, c, progress), self._show, self._failed)
        elif current is None:
            self._job.cancel()
            self._show(DetailPage("", [], ""))
        elif self.showing_raw:
            self._job.start(lambda _: _raw_page(context, current), self._show, self._failed)
        else:
            self._job.start(lambda _: _page_with_ending(context, current, c), self._show, self._failed)

    def _subject(self) -> tuple[int | None, range | None]:
        """Return the current row, and the span of the turn or step that the pane shows in its place, if any."""
        current = self._workspace.current
        if current is None or self._workspace.shown.states[current] == State.ABSENT:
            return None, None
        return current, self._workspace.current_span

    def _show_facts(self) -> None:
        if not self.isVisible():
            self._stale = True
            return
        workspace, (current, span) = self._workspace, self._subject()
        if span:
            title, facts = span_name(workspace.shown, span), _span_facts(workspace, span)
        elif current is None:
            title, facts = "No message chosen", "Click a row or the chart."
        else:
            title, facts = _title(workspace.shown, current), _facts(workspace.outline, current)
        self.title.setText(title)
        self.facts.setText(facts)
        self.miss.show_rows(span or (range(0) if current is None else range(current, current + 1)))

    def _show(self, page: DetailPage) -> None:
        if page == self._page:
            return
        self._page = page
        self._more.setVisible(bool(page.html and page.whole))
        if page.whole and not page.html:
            self._show_whole()
        else:
            self.text.show_html(page.html, page.images)
            self._views.setCurrentWidget(self.text)

    def _show_whole(self) -> None:
        self.plain_text.setPlainText(self._page.whole if self._page else "")
        self._views.setCurrentWidget(self.plain_text)
        self._more.hide()

    def _failed(self, error: InspectorError) -> None:
        self._show(DetailPage(markup.note(str(error)), [], ""))


def _raw(context: Context, current: int) -> str:
    """Return the record in the session's file that a row was read from."""
    if current >= len(context.session.messages):
        raise InspectorError("This has no record yet: it is written when you save.")
    return context.session.store.raw(context.message(current))


def _page_with_ending(context: Context, current: int, c: Colours) -> DetailPage:
    """Return a row's page.

    For a command that outlasted its tool call, or a poll of one, it first says how that ended.
    """
    page, ending = page_of(context, current, c), ending_in_words(context, current)
    return page._replace(html=markup.note(ending) + page.html) if ending and page.html else page


def _raw_page(context: Context, current: int) -> DetailPage:
    text = _raw(context, current)
    if len(text) > FORMATTED_CHARACTERS:
        return DetailPage("", [], plain(text))
    return DetailPage(markup.output(text, colours()), [], "")


def _title(context: Context, current: int) -> str:
    message = context.message(current)
    if current in context.dividers:
        return "Summary" if message.kind is Kind.SUMMARY else "Snip marker"
    if message.kind is Kind.TOOL_RESULT:
        return f"{'Error from' if message.error else 'Result of'} {one_line(message.tool, 80) or 'a tool'}"
    return one_line(message.tool or message.label.capitalize(), 80) or speaker(message)


def _size(outline: Outline, current: int) -> str:
    """Return a row's tokens in words: the figure that the list shows, and the row's own size if that differs."""
    context, line = outline.context, outline.line_of(current)
    has_line = line >= 0 and outline.levels[line] == Level.ROW and outline.rows[line] == current
    size, own = int(context.sizes[current]), int(context.tokens[current])
    listed = size if not context.is_sent[current] else int(outline.tokens[line]) if has_line else own
    if listed == size:
        return f"{format_estimate(size)} tokens"
    if listed == own:
        return f"{format_estimate(listed)} tokens, {format_estimate(size)} in full"
    return f"{format_estimate(listed)} tokens with the rows in its line, {format_estimate(own)} alone"


def _facts(outline: Outline, current: int) -> str:
    """Return the text under a row's title: its number, size, images and time, and what became of it."""
    context = outline.context
    message, recorded = context.message(current), current < len(context.session.messages)
    facts = [f"Row {current + 1:,}"] if recorded else []
    facts.append(_size(outline, current))
    if message.images:
        facts.append(plural(message.images, "image"))
    return "\n".join(filter(None, [" · ".join(filter(None, [*facts, _time(message)])), _fate(context, current)]))


def _span_facts(workspace: Workspace, span: range) -> str:
    context, costs = workspace.shown, workspace.shown_costs
    tokens, cost = int(context.tokens[workspace.outline.rows_in(span)].sum()), costs and costs.of_rows(span)
    size = f"{format_estimate(tokens)} tokens" if tokens else "No longer sent"
    price = f"cost {format_money(cost)}" if cost else ""
    facts = (f"Rows {span.start + 1:,} to {span.stop:,}", size, price, _time(context.message(span.start)))
    return " · ".join(filter(None, facts))


def _time(message: Message) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromisoformat(message.time).astimezone():%d %b %Y, %H:%M}"
    return ""


def _fate(context: Context, current: int) -> str:
    """Return a sentence on what was done to a row and by whom, or nothing for an ordinary row that is sent."""
    state, number = context.state(current), context.cut_of(current) if context.states[current] else None
    if current in context.dividers:
        facts = receipt(context, context.cuts[context.dividers[current]])
        return f"{facts}, {facts.who}."
    if state is State.ABANDONED:
        return "Not sent: it is on an abandoned branch, or the agent drops it."
    if state is State.LIVE:
        lapsed = not context.tokens[current]
        return "The provider ignores thinking from earlier turns, so it takes no room now." if lapsed else ""
    if number is None or (context.is_dropped(current) and context.session.traits.edits_drop_thinking):
        return "Not sent: with this model, an edit makes the thinking after it invalid."
    who = receipt(context, context.cuts[number]).who
    return f"Cleared {who}." if state is State.CLEARED else f"Not sent: {fate_word(context, current)} {who}."
