"""This module renders one block of the reading view as HTML.

All session text goes through `markup`, so that it stays text. The only links are `FOLD` and `WHOLE`.
"""

from collections import Counter
from typing import NamedTuple

from PySide6.QtGui import QImage

from inspector.context.deeds import failure_of, poll_headline
from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.summaries.dialogue import said_in_result
from inspector.text.headlines import headline, speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tools import Purpose, purpose
from inspector.tools.changes import changes
from inspector.tools.plans import plan_items
from inspector.ui.features.reading.blocks import Shape
from inspector.ui.kit.colours import Colours
from inspector.ui.session.detail import markup
from inspector.ui.session.detail.page import FORMATTED_CHARACTERS, DetailPage, page_of, pictures

FOLD, WHOLE = "fold", "whole"
"""A `FOLD` link folds or unfolds its block, and a `WHOLE` link shows a row in the Message panel."""
_FOLDED_CHARACTERS, _FOLDED_REQUEST, _MOST_CHARACTERS = FORMATTED_CHARACTERS, 1500, 40_000
_FOLDED_DIFF, _LONGEST_DIFF, _MOST_FILES = 10, 400, 20
_MOST_TOOLS, _LONGEST_SUBJECT = 4, 95
_LONGEST_FRAME = 500
"""`_LONGEST_FRAME` is the most characters that a tool result has around the user's words if it only quotes them.

A longer result is taken to hold a tool's output too.
"""


class ReadingBlock(NamedTuple):
    """A `ReadingBlock` identifies one block of the reading view and the form in which it is shown."""

    shape: Shape
    rows: tuple[int, ...]
    unfolded: bool
    as_sent: bool


def page_of_block(context: Context, block: ReadingBlock, c: Colours) -> DetailPage:
    if block.shape is Shape.RUN:
        return DetailPage(_run(context, block), [], "")
    if block.shape is Shape.DIVIDER:
        return DetailPage(_divider(context, block, c), [], "")
    if block.shape is Shape.WORDS:
        return _words(context, block, c)
    action = _action(context, block, c) if block.shape is Shape.ACTION else ""
    return DetailPage(action, [], "") if action else _item(context, block, c)


def _run(context: Context, block: ReadingBlock) -> str:
    kinds = context.kinds[list(block.rows)].tolist()
    calls = [row for row, kind in zip(block.rows, kinds, strict=True) if kind == Kind.TOOL_CALL]
    used = Counter(speaker(context.message(row)) for row in calls).most_common()
    names = [f"{tool} ({count:,})" if count > 1 and used[1:] else tool for tool, count in used[:_MOST_TOOLS]]
    others = {Kind.THINKING: "Thinking", Kind.SYSTEM: "Injected context", Kind.TOOL_RESULT: "Results"}
    if calls:
        title = f"{plural(len(calls), 'tool call')}: {', '.join(names)}{', …' if used[_MOST_TOOLS:] else ''}"
    else:
        title = ", ".join(name for kind, name in others.items() if kind in kinds).capitalize()
    return _fold_line(context, block, markup.escaped(title))


def _item(context: Context, block: ReadingBlock, c: Colours) -> DetailPage:
    row, message = block.rows[0], context.message(block.rows[0])
    subject = poll_headline(context, row) or headline(message, context.content(row), context.session.project)
    subject = subject if len(subject) <= _LONGEST_SUBJECT else subject[:_LONGEST_SUBJECT] + "…"
    line = _fold_line(context, block, f"<b>{markup.escaped(speaker(message))}</b>&nbsp; {markup.escaped(subject)}")
    parts = [line]
    images: list[QImage] = []
    for row in block.rows if block.unfolded else ():
        if block.as_sent and context.state(row) is State.CLEARED:
            parts.append(markup.block(context.stubs[row][:FORMATTED_CHARACTERS], c))
        else:
            page = page_of(context, row, c)
            parts += [page.html, _whole_link(row) if page.whole else ""]
            images = page.images or images
    return DetailPage("".join(parts), images, "")


def _action(context: Context, block: ReadingBlock, c: Colours) -> str:
    """Return the HTML of a plan as a checklist or of a file edit as a diff, or "" if the tool call holds neither."""
    message, text = context.message(block.rows[0]), context.content(block.rows[0]).text
    if purpose(message.tool) is Purpose.PLAN:
        return markup.checklist(items, c) if (items := plan_items(text)) else ""
    found = changes(message.tool, text)
    if not found:
        return ""
    most, project = _LONGEST_DIFF if block.unfolded else _FOLDED_DIFF, context.session.project
    failure = next(filter(None, (failure_of(context, row) for row in block.rows[1:])), "")
    more = f"{WHOLE}:{block.rows[0]}" if block.unfolded else FOLD
    parts = [markup.diff(change, c, project, most, more) for change in found[:_MOST_FILES]]
    if found[_MOST_FILES:]:
        parts.append(_whole_link(block.rows[0]))
    if failure:
        parts.append(f'<p style="color:{c.danger}">{markup.escaped(f"It failed: {failure}")}</p>')
    return "".join(parts) + (_link(FOLD, "Show less") if block.unfolded else "")


def _words(context: Context, block: ReadingBlock, c: Colours) -> DetailPage:
    row = block.rows[0]
    content, message = context.content(row), context.message(row)
    asks = message.shown_kind is Kind.USER
    if message.holds_users_words:
        typed = said_in_result(context, row)
    else:
        typed = (context.session.as_typed(content.text) if asks else "") or content.text
    text = content.text if block.as_sent and block.unfolded else typed
    folded = _FOLDED_REQUEST if asks and not block.as_sent else _FOLDED_CHARACTERS
    shown = text[: _MOST_CHARACTERS if block.unfolded else folded]
    body = markup.request(shown, c) if asks else markup.prose(shown, c)
    images = pictures(content.images)
    if block.unfolded:
        more = (_whole_link(row) if shown != text else "") + _link(FOLD, "Show less")
    elif message.holds_users_words and not block.as_sent and len(content.text) > len(typed) + _LONGEST_FRAME:
        more = _whole_link(row)
    elif block.as_sent and typed.strip() != content.text.strip():
        more = _link(FOLD, "Show exactly what is sent")
    else:
        more = _link(FOLD, f"Show {plural(len(text) - len(shown), 'more character')}") if shown != text else ""
    return DetailPage(body + images.html + more, images.images, "")


def _divider(context: Context, block: ReadingBlock, c: Colours) -> str:
    row = block.rows[0]
    text, is_summary = context.content(row).text, context.kinds[row] == Kind.SUMMARY
    if not is_summary:
        return f'<p style="color:{c.warning}">{markup.escaped(text[:_FOLDED_CHARACTERS])}</p>'
    facts = receipt(context, context.cuts[context.dividers[row]]) if row in context.dividers else None
    title = f"<b>{markup.escaped(str(facts))}</b>&nbsp; {markup.escaped(facts.who)}" if facts else "<b>Summary</b>"
    # When the view shows what the model gets, a summary starts unfolded, as the user is there to read it.
    is_open = block.unfolded != block.as_sent
    body = markup.prose(text[:_MOST_CHARACTERS], c) or markup.note("The provider keeps this summary hidden.")
    body += _whole_link(row) if len(text) > _MOST_CHARACTERS else ""
    line = f'<p><a href="{FOLD}" style="color:{c.text}">{"▾" if is_open else "▸"} {title}</a></p>'
    border = f'class="grid" border="1" cellpadding="8" style="border-color:{c.bands["summary"]}"'
    return f'<table width="100%" {border}><tr><td>{line}{body if is_open else ""}</td></tr></table>'


def _fold_line(context: Context, block: ReadingBlock, title: str) -> str:
    rows = list(block.rows)
    is_sent, cleared = context.is_sent[rows[0]], int((context.states[rows] == State.CLEARED).sum())
    tokens = int((context.tokens if is_sent else context.sizes)[rows].sum())
    errors = sum(context.message(row).error for row in rows)
    counts = (plural(errors, "error") if errors else "", f"{cleared:,} cleared" if cleared else "")
    facts = " · ".join(filter(None, (title, format_estimate(tokens) if tokens else "", *counts)))
    return f'<p><a href="{FOLD}" class="muted">{"▾" if block.unfolded else "▸"} {facts}</a></p>'


def _whole_link(row: int) -> str:
    return _link(f"{WHOLE}:{row}", "Show all of it in the Message panel")


def _link(target: str, label: str) -> str:
    return f'<p><a href="{target}" class="link">{label}</a></p>'
