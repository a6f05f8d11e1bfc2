"""This module works out and paints a heading, which is the list's line for a turn or a step."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen

from inspector.context.receipts import fate_word
from inspector.context.turns import Turn, turn_at
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.operations.facts.turns import WorkCounts
from inspector.text.numbers import format_estimate, format_money, format_tokens
from inspector.text.wording import plural
from inspector.tokens.timing import Ints
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.pens import GAP, Pens, bar_width, is_narrow
from inspector.ui.session.turn_facts import by_agent, why_unanswered, work_in_words

if TYPE_CHECKING:
    from inspector.context.matching import Passage
    from inspector.ui.session.transcript.view import TranscriptView

ARROW_WIDTH = 52
"""A click within about `ARROW_WIDTH` pixels of a heading's left edge folds or unfolds it."""
_PADDING = 4
_LARGE_CHANGE = 0.25
"""A preview tints a heading only if it changes at least this share of the heading's tokens."""


class PreviewedChange(NamedTuple):
    """A `PreviewedChange` says what the previewed edit does to the rows of a heading."""

    after: int
    """`after` is how many tokens the rows would have after the edit."""
    removes: bool
    """`removes` is True if none of the messages would be sent any more."""


class Heading(NamedTuple):
    """A `Heading` holds all that is painted on the line of a turn or a step."""

    level: Level
    number: int
    continues: bool
    """`continues` is True for a later section of a turn that a card splits."""
    unfolded: bool
    title: str
    answer: str
    work: WorkCounts
    by_kind: tuple[int, ...]
    """`by_kind` holds the tokens that the heading's rows add to the context, for each `Kind`."""
    size: int
    """`size` is how many tokens the rows had before any cut."""
    change: PreviewedChange | None
    gone: bool
    """`gone` is True if none of the heading's messages is sent."""
    dimmed: bool
    """`dimmed` is True if at most the request, injected context and an answer that a summary spared are sent."""
    title_gone: bool
    answer_gone: bool
    badges: tuple[str, ...]
    passage: "Passage | None"
    cost: float | None
    """`cost` is what the heading's calls cost when they were made, in dollars."""
    misses: int
    """`misses` is how many of the heading's calls missed the prompt cache."""

    @property
    def changes_much(self) -> bool:
        """Return whether the preview removes the heading's rows, or changes a large share of their tokens."""
        if self.change is None:
            return False
        tokens = sum(self.by_kind)
        return self.change.removes or abs(self.change.after - tokens) >= _LARGE_CHANGE * tokens


def heading_at(view: "TranscriptView", line: int, span: range) -> Heading:
    model, outline = view.rows, view.rows.outline
    context, level, rows = model.context, Level(outline.levels[line]), outline.rows_in(span)
    turn, said = turn_at(context.ledger, span.start), rows[context.kinds[rows] != Kind.SNIP_MARKER]
    gone, tokens = not context.is_sent[said].any(), context.tokens[rows]
    hits = [row for row in rows.tolist() if row in view.passages] if view.passages else []
    unfolded, current = outline.is_unfolded(line), view.workspace.current
    work = said[by_agent(context.kinds[said])]
    dimmed = gone or _is_work_gone(context, work, turn)
    fate = _fate(context, said, work, dimmed)
    badges: tuple[str, ...] = (fate, "pinned" if context.pinned and not context.pinned.isdisjoint(span) else "")
    if spoke := sum(row in span for row in turn.interjections):
        badges += (f"+{spoke} from you",)
    continues = level is Level.TURN and span.start > turn.rows.start
    if level is Level.TURN:
        quoted = [row for row in turn.request[-1:] if row in span]
    else:
        quoted = work[np.isin(context.kinds[work], (Kind.ASSISTANT, Kind.TOOL_CALL))][:1].tolist()
    answer = next((row for row in turn.answer if row in span and not model.is_blank(row)), None)
    title, ending = model.title(span, level), ""
    if continues and len(said) and (context.kinds[said] == Kind.SYSTEM).all():
        title, ending, answer = "injected context", model.headline(int(said[0])), int(said[0])
    elif level is Level.TURN:
        ending = why_unanswered(context, turn, span) if answer is None else model.headline(answer)
    costs = view.workspace.shown_costs
    return Heading(
        level=level,
        number=outline.turn_number(span.start) + 1,
        continues=continues,
        unfolded=unfolded,
        title=title,
        answer=ending,
        work=model.work(span),
        by_kind=tuple(np.bincount(context.kinds[rows], tokens, len(Kind)).astype(np.int64).tolist()),
        size=int(context.sizes[said].sum()),
        change=change_in(view, span),
        gone=gone,
        dimmed=dimmed,
        title_gone=dimmed or not context.is_sent[quoted].all(),
        answer_gone=answer is None or not context.is_sent[answer],
        badges=tuple(filter(None, (*badges, plural(len(hits), "hit") if hits else ""))),
        passage=view.passages[next((hit for hit in hits if hit == current), hits[0])]
        if hits and not unfolded
        else None,
        cost=costs.of_rows(span) if costs else None,
        misses=len(costs.misses_in(span)) if costs else 0,
    )


def _is_work_gone(context: Context, work: Ints, turn: Turn) -> bool:
    """Return whether all the agent's rows have been cut, or a summary took all but the answer."""
    sent = work[context.is_sent[work]]
    if not len(sent):
        return len(work) > 0
    is_only_answer = len(sent) <= len(turn.answer) and set(sent.tolist()) <= set(turn.answer)
    return is_only_answer and bool((context.states[work] == State.COMPRESSED).any())


def _fate(context: Context, rows: Ints, work: Ints, dimmed: bool) -> str:
    """Return the text of the badge that says what became of these rows, of which `work` are the agent's."""
    kinds, states = context.kinds[rows], context.states[rows]
    if len(rows) and not context.is_sent[rows].any():
        return fate_word(context, int(rows[-1]))
    calls, spoken = states[kinds == Kind.TOOL_CALL], states[kinds == Kind.USER]
    if len(calls) and (calls == State.SNIPPED).all() and (spoken == State.LIVE).all():
        return "work dropped"
    if dimmed:
        is_sent = context.is_sent[work]
        kept = [name for name, flags in (("request", spoken == State.LIVE), ("answer", is_sent)) if flags.any()]
        word = fate_word(context, int(work[~is_sent][-1]))
        return f"{word}, {' and '.join(kept)} kept" if kept else word
    is_told = (kinds != Kind.THINKING) & (kinds != Kind.SYSTEM)
    taken = (rows[is_told & (states == state)] for state in (State.COMPRESSED, State.SNIPPED, State.CLEARED))
    return next((f"partly {fate_word(context, int(each[-1]))}" for each in taken if len(each)), "")


def change_in(view: "TranscriptView", span: range) -> PreviewedChange | None:
    """Return what the previewed edit does to a span of rows, or None if it leaves them as they are."""
    proposal = view.workspace.proposal
    if not (proposal and proposal.before is view.rows.context and proposal.touched[span.start : span.stop].any()):
        return None
    after, new, rows = proposal.after, slice(len(proposal.before.tokens), None), view.rows.outline.rows_in(span)
    places = after.places[new]
    markers = (places >= span.start) & (places < span.stop) & (after.kinds[new] != Kind.SUMMARY.value)
    # Injected context outlasts a snip, so it counts only where there is nothing else.
    told = rows[after.kinds[rows] != Kind.SYSTEM.value]
    removes = not after.is_sent[told if len(told) else rows].any()
    return PreviewedChange(int(after.tokens[rows].sum() + after.tokens[new][markers].sum()), removes)


def figure_of(heading: Heading) -> str:
    """Return a heading's tokens as text, with what the preview makes of them.

    A small change, which rounding would hide, is given as a difference.
    """
    tokens = sum(heading.by_kind)
    if heading.change is None:
        return format_estimate(heading.size if heading.gone else tokens)
    after = heading.change.after
    if not heading.changes_much:
        difference = f" {'+' if after > tokens else '−'} {format_tokens(abs(after - tokens))}"
        return format_estimate(tokens) + (difference if after != tokens else "")
    return " → ".join(format_estimate(each) if each else "0" for each in (tokens, after))


def halves(box: QRect) -> tuple[QRect, QRect]:
    """Return the boxes for the upper and lower text of a turn's heading."""
    upper = QRect(box.left(), box.top() + _PADDING, box.width(), box.height() // 2 - _PADDING)
    return upper, upper.translated(0, upper.height())


def paint_heading(painter: QPainter, box: QRect, heading: Heading, pens: Pens, largest: int, link_width: int) -> None:
    """Paint the heading of a turn or a step.

    `largest` is the number of tokens that fills a bar. `link_width` pixels are left free at the right of a turn's lower
    text.
    """
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if heading.level is Level.TURN:
        _paint_turn(painter, box, heading, pens, largest, link_width)
        return
    left = ARROW_WIDTH + 16
    _paint_arrow(painter, QPointF(left - 12, box.center().y() + 1), heading.unfolded)
    right = _paint_badges(painter, box, _paint_size(painter, box, heading, pens, largest), heading, pens)
    if not is_narrow(box):
        right = _paint_work(painter, box, right, heading, pens)
    room = QRect(left, box.top(), right - left - GAP, box.height())
    font, colour = _title_style(heading, pens, pens.plain)
    if heading.passage:
        pens.passage(painter, room, heading.passage, font, colour)
    else:
        pens.text(painter, room, heading.title, font, colour)


def _paint_turn(painter: QPainter, box: QRect, heading: Heading, pens: Pens, largest: int, link_width: int) -> None:
    """Paint a turn's heading, with its request above and its answer below.

    In a narrow list, the badges take the place of the counts below, and leave the upper half to the request.
    """
    upper, lower = halves(box)
    painter.fillRect(QRect(0, 0, box.width(), 1), tinted(colours().border, 0.55))
    _paint_arrow(painter, QPointF(14, upper.center().y() + 1), heading.unfolded)
    pens.text(painter, QRect(18, upper.top(), ARROW_WIDTH - 26, upper.height()), str(heading.number), right=True)
    right = _paint_size(painter, upper, heading, pens, largest)
    if not is_narrow(box):
        right = _paint_badges(painter, upper, right, heading, pens)
    title = f"continued: {heading.title}" if heading.continues else heading.title
    room = QRect(ARROW_WIDTH, upper.top(), right - ARROW_WIDTH - GAP, upper.height())
    pens.text(painter, room, title, *_title_style(heading, pens, pens.bold))

    right = box.right() - GAP - link_width
    if heading.cost and not link_width:
        room = QRect(0, lower.top(), right, lower.height())
        right -= max(pens.text(painter, room, format_money(heading.cost), right=True) + GAP, pens.digit * 8)
    if is_narrow(box):
        right = _paint_badges(painter, lower, right, heading, pens)
    elif not link_width:
        right = _paint_work(painter, lower, right, heading, pens)
    room = QRect(ARROW_WIDTH, lower.top(), right - ARROW_WIDTH - GAP, lower.height())
    is_removed = heading.change and heading.change.removes
    font, colour = pens.struck if is_removed else pens.plain, pens.quiet
    if heading.answer_gone:
        font, colour = pens.italic, pens.dimmed
    if heading.passage:
        pens.passage(painter, room, heading.passage, font, colour)
    else:
        pens.text(painter, room, heading.answer, font, colour)


def _title_style(heading: Heading, pens: Pens, usual: QFont) -> tuple[QFont, str]:
    if heading.change and heading.change.removes:
        return pens.struck, pens.quiet
    return (pens.italic, pens.dimmed) if heading.title_gone else (usual, colours().text)


def _paint_badges(painter: QPainter, box: QRect, right: int, heading: Heading, pens: Pens) -> int:
    """Paint a heading's badges leftwards from `right`, and return the x at which the free space now ends."""
    for badge in heading.badges:
        right = pens.badge(painter, box, right, badge)
    return right


def _paint_arrow(painter: QPainter, at: QPointF, down: bool) -> None:
    corners = ((-4, -2), (0, 2), (4, -2)) if down else ((-2, -4), (2, 0), (-2, 4))
    painter.setPen(QPen(QColor(colours().muted), 1.4, c=Qt.PenCapStyle.RoundCap))
    painter.drawPolyline([at + QPointF(x, y) for x, y in corners])


def _paint_size(painter: QPainter, box: QRect, heading: Heading, pens: Pens, largest: int) -> int:
    """Paint a heading's tokens as a figure and a bar, and return the x at which the free space ends.

    The bar has the chart's colours, and is faint where tokens were cut.
    """
    c, tokens, full = colours(), sum(heading.by_kind), bar_width(box)
    left, thickness = box.right() - GAP - full, 8 if heading.level is Level.TURN else 6
    bar = QRectF(left, box.center().y() + 1 - thickness / 2, 0, thickness)
    scale = full / max(largest, tokens, 1)
    painter.fillRect(bar.adjusted(0, 0, min(full, heading.size * scale), 0), tinted(c.muted, 0.2))
    for kind, part in zip(Kind, heading.by_kind, strict=True):
        bar = QRectF(bar.right(), bar.top(), part * scale, thickness)
        painter.fillRect(bar, QColor(c.bands[kind.key]))
    if heading.change and heading.change.after < tokens:
        # As on the gauge, the share that would go is hatched.
        bar.setLeft(left + heading.change.after * scale)
        painter.fillRect(bar, QColor(c.preview))
        painter.fillRect(bar, QBrush(tinted(c.warning, 0.8), Qt.BrushStyle.BDiagPattern))
    heavy = not heading.dimmed and tokens >= 0.4 * largest
    room = QRect(0, box.top(), left - 8, box.height())
    font = pens.struck if heading.gone and not heading.change else pens.bold if heavy else pens.plain
    colour = c.warning if heading.change else c.text if heavy else pens.quiet
    width = pens.text(painter, room, figure_of(heading), font, colour, right=True)
    return room.right() - max(width + GAP, pens.digit * 8)


def _paint_work(painter: QPainter, box: QRect, right: int, heading: Heading, pens: Pens) -> int:
    """Paint the counts of tool calls, files and faults, and return the x at which the free space now ends."""
    work = work_in_words(heading.work)
    counts = ((heading.misses, "cache miss", "cache misses"), (heading.work.errors, "error", "errors"))
    faults = " · ".join(plural(*each) for each in counts if each[0])
    for text, colour in ((work, ""), (f"{faults} · " if faults and work else faults, pens.ink(colours().danger))):
        right -= pens.text(painter, QRect(0, box.top(), right, box.height()), text, colour=colour, right=True)
    return right
