"""The line of a turn or a step: what it says, and how that is painted."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from inspector.context.turns import turn_at
from inspector.model.message import Kind, State
from inspector.operations.facts.turns import Work
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.timing import Ints
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.pens import GAP, Pens
from inspector.ui.session.turn_facts import work_in_words

if TYPE_CHECKING:
    from inspector.context.matching import Passage
    from inspector.ui.session.transcript.view import Transcript

BAR_WIDTH = 110
ARROW_WIDTH = 52
"""A click this far from the left folds or unfolds."""
_PADDING = 4


class Heading(NamedTuple):
    level: Level
    number: int
    unfolded: bool
    title: str
    answer: str
    work: Work
    by_kind: tuple[int, ...]
    """The tokens that it adds to the context."""
    size: int
    """Those that it had before any cut."""
    after: int | None
    """Those that the preview would leave, if that differs."""
    gone: bool
    title_gone: bool
    answer_gone: bool
    badges: tuple[str, ...]
    passage: "Passage | None"


def heading_at(view: "Transcript", line: int, span: range) -> Heading:
    model, outline = view.rows, view.rows.outline
    context, level, rows = model.context, Level(outline.levels[line]), outline.rows_in(span)
    turn, said = turn_at(context.ledger, span.start), rows[context.kinds[rows] != Kind.SNIP_MARKER]
    said = said[~np.isin(said, list(context.ledger.heard_once))] if context.ledger.heard_once else said
    gone, tokens = not context.is_sent[said].any(), context.tokens[rows]
    hits = [row for row in rows.tolist() if row in view.passages] if view.passages else []
    unfolded, current = outline.is_unfolded(line), view.workspace.current
    fate = context.state(int(said[-1])).key if gone and len(said) else _partial_fate(view, said)
    badges: tuple[str, ...] = (fate, "pinned" if context.pinned and not context.pinned.isdisjoint(span) else "")
    if spoke := sum(row in span for row in turn.interjections):
        badges += (f"+{spoke} from you",)
    by_agent = (context.kinds[said] == Kind.ASSISTANT) | (context.kinds[said] == Kind.TOOL_CALL)
    quoted = list(turn.request[-1:]) if level is Level.TURN else said[by_agent][:1].tolist()
    answer = next((row for row in turn.answer if not model.is_blank(row)), None)
    return Heading(
        level=level,
        number=outline.turn_number(span.start) + 1,
        unfolded=unfolded,
        title=model.title(span, level),
        answer="" if level is Level.STEP or answer is None else model.headline(answer),
        work=model.work(span),
        by_kind=tuple(np.bincount(context.kinds[rows], tokens, len(Kind)).astype(np.int64).tolist()),
        size=int(context.sizes[said].sum()),
        after=tokens_after(view, span),
        gone=gone,
        title_gone=gone or not context.is_sent[quoted].all(),
        answer_gone=answer is None or not context.is_sent[answer],
        badges=tuple(filter(None, (*badges, plural(len(hits), "hit") if hits else ""))),
        passage=view.passages[next((hit for hit in hits if hit == current), hits[0])]
        if hits and not unfolded
        else None,
    )


def _partial_fate(view: "Transcript", rows: Ints) -> str:
    context = view.rows.context
    kinds, states = context.kinds[rows], context.states[rows]
    calls, others = states[kinds == Kind.TOOL_CALL], states[(kinds != Kind.THINKING) & (kinds != Kind.SYSTEM)]
    spoken = states[kinds == Kind.USER]
    if len(calls) and (calls == State.SNIPPED).all() and (spoken == State.LIVE).all():
        return "work dropped"
    fates = (state for state in (State.COMPRESSED, State.SNIPPED, State.CLEARED) if (others == state).any())
    return next((f"partly {state.key}" for state in fates), "")


def tokens_after(view: "Transcript", span: range) -> int | None:
    """What the preview would leave of these rows. None if it leaves them as they are."""
    proposal = view.workspace.proposal
    if not (proposal and proposal.before is view.rows.context and proposal.touched[span.start : span.stop].any()):
        return None
    after, new = proposal.after, slice(len(proposal.before.tokens), None)
    places = after.places[new]
    markers = (places >= span.start) & (places < span.stop) & (after.kinds[new] != Kind.SUMMARY.value)
    return int(after.tokens[view.rows.outline.rows_in(span)].sum() + after.tokens[new][markers].sum())


def halves(box: QRect) -> tuple[QRect, QRect]:
    """A turn's two lines of text."""
    upper = QRect(box.left(), box.top() + _PADDING, box.width(), box.height() // 2 - _PADDING)
    return upper, upper.translated(0, upper.height())


def paint_heading(painter: QPainter, box: QRect, heading: Heading, pens: Pens, largest: int, link_width: int) -> None:
    """`link_width` is left free at the right of a turn's second line."""
    c, is_turn = colours(), heading.level is Level.TURN
    upper, lower = halves(box) if is_turn else (box, box)
    left = ARROW_WIDTH + (0 if is_turn else 16)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_arrow(painter, QPointF(14 if is_turn else left - 12, upper.center().y() + 1), heading.unfolded)
    right = _paint_size(painter, upper, heading, pens, largest)
    for badge in heading.badges:
        right = pens.badge(painter, upper, right, badge)
    font = pens.italic if heading.title_gone else pens.bold if is_turn else pens.plain
    colour = c.muted if heading.title_gone else c.text
    if is_turn:
        painter.fillRect(QRect(0, 0, box.width(), 1), tinted(c.border, 0.55))
        pens.text(painter, QRect(18, upper.top(), left - 26, upper.height()), str(heading.number), right=True)
        pens.text(painter, QRect(left, upper.top(), right - left - GAP, upper.height()), heading.title, font, colour)
        right = box.right() - GAP
        right = right - link_width if link_width else _paint_work(painter, lower, right, heading.work, pens)
        font, colour = pens.italic if heading.answer_gone else pens.plain, c.muted
    else:
        right = _paint_work(painter, lower, right, heading.work, pens)
    rest = QRect(left, lower.top(), right - left - 2 * GAP, lower.height())
    if heading.passage:
        pens.passage(painter, rest, heading.passage, font, colour)
    else:
        unanswered = "No final answer" if heading.work.calls else ""
        pens.text(painter, rest, heading.answer or unanswered if is_turn else heading.title, font, colour)


def _paint_arrow(painter: QPainter, at: QPointF, down: bool) -> None:
    corners = ((-4, -2), (0, 2), (4, -2)) if down else ((-2, -4), (2, 0), (-2, 4))
    painter.setPen(QPen(QColor(colours().muted), 1.4, c=Qt.PenCapStyle.RoundCap))
    painter.drawPolyline([at + QPointF(x, y) for x, y in corners])


def _paint_size(painter: QPainter, box: QRect, heading: Heading, pens: Pens, largest: int) -> int:
    """A bar in the chart's colours, faint where tokens were cut. Returns where the space to its left ends."""
    c, tokens = colours(), sum(heading.by_kind)
    left, thickness = box.right() - GAP - BAR_WIDTH, 8 if heading.level is Level.TURN else 6
    bar = QRectF(left, box.center().y() + 1 - thickness / 2, 0, thickness)
    scale = BAR_WIDTH / max(largest, tokens, 1)
    painter.fillRect(bar.adjusted(0, 0, min(BAR_WIDTH, heading.size * scale), 0), tinted(c.muted, 0.2))
    for kind, part in zip(Kind, heading.by_kind, strict=True):
        bar = QRectF(bar.right(), bar.top(), part * scale, thickness)
        painter.fillRect(bar, QColor(c.bands[kind.key]))
    comes_back = heading.gone and bool(heading.after)
    figure = "0" if comes_back else format_estimate(heading.size if heading.gone else tokens)
    if heading.after is not None:
        figure += f" → {format_estimate(heading.after) if heading.after else 0}"
    heavy = not heading.gone and tokens >= 0.4 * largest
    room = QRect(0, box.top(), left - 8, box.height())
    font = pens.struck if heading.gone and not comes_back else pens.bold if heavy else pens.plain
    width = pens.text(painter, room, figure, font, c.text if heavy else c.muted, right=True)
    return room.right() - max(width + GAP, pens.digit * 8)


def _paint_work(painter: QPainter, box: QRect, right: int, work: Work, pens: Pens) -> int:
    """Returns where the space to its left ends."""
    errors = plural(work.errors, "error") if work.errors else ""
    for text, colour in ((work_in_words(work), ""), (errors and f"{errors} · ", colours().danger)):
        right -= pens.text(painter, QRect(0, box.top(), right, box.height()), text, colour=colour, right=True)
    return right
