"""This module ranks the pieces that a fit could clear, by the expected loss for each token freed.

A piece's cost is the number of needed lines that clearing it is expected to lose, divided by the tokens freed. The
ranking does not depend on the target.
"""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from inspector.compaction.call_notes import NOTE_TOKENS, bulky_calls
from inspector.compaction.clear import bare_stub_tokens, clearable
from inspector.compaction.fit.need import Clearable, LineIndex, LineOrigin, lines_of
from inspector.compaction.recall import POINTER_TOKENS
from inspector.compaction.task import all_briefs, briefs, files_being_edited
from inspector.context.deeds import call_of, purpose_of, tool_of
from inspector.context.row_cache import cached_per_context, in_memory
from inspector.context.view import Context
from inspector.findings.finding import Finding
from inspector.findings.waste import waste
from inspector.model.errors import Progress
from inspector.model.message import Kind
from inspector.tools import Purpose

_LINES_PER_TOKEN = 0.07
_IN_USE = 0.04 * _LINES_PER_TOKEN
"""A piece whose cost reaches `_IN_USE` counts as still in use, because the agent would be likely to fetch it again."""
_SPARE_COPY = 0.02
"""A line that has another copy counts for only this share of its worth, so that the older of two copies goes first."""
_BEING_EDITED = 1.0
"""`_BEING_EDITED` is the cost of a file that is being edited. It is above that of other text, but below a plan's or
a brief's.
"""
_LONG_BRIEF = 0.99 * _IN_USE
"""A brief for which there is no room costs at least this, so that it is the last of the stale pieces to go."""
_SMALLEST_GAIN = 40
"""A clear must free this many tokens, after its stub and its pointer, to be worth making."""
_OWN_EDIT = 2
"""The loss of a tool call that edits a file is multiplied by `_OWN_EDIT`, because the call is removed whole and
takes with it the record of what the agent changed.
"""
_GAP_TOKENS = 6
_GIVEN_PICTURE_CALLS = 80
# The names that a stub keeps take about this share of what it replaces.
_KEPT_SHARE = 0.05
_FINDING_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Ranking:
    """A `Ranking` lists the pieces that a fit could clear as wasted, stale or in use, each with the cheapest first."""

    context: Context
    """`context` is a copy of the ranked context that keeps its texts in memory."""
    wasted: list[Clearable]
    """`wasted` lists the pieces that lose nothing when cleared, because a finding names a later row that replaces
    them.
    """
    stale: list[Clearable]
    in_use: list[Clearable]
    savings: Mapping[Clearable, float]
    """`savings` estimates the tokens that clearing each piece frees."""
    blocks: Mapping[int, list[int]]
    """`blocks` gives, for each row that can be cleared, the numbers of its blocks that are still sent."""
    findings: Mapping[int, Finding]
    distant: frozenset[int]
    """`distant` holds the rows that were left out of the ranking, because a summary is going to replace them."""


_LATEST: WeakKeyDictionary[Context, tuple[list[int], Ranking]] = WeakKeyDictionary()


@cached_per_context
def with_texts_kept(context: Context) -> Context:
    """Return the one copy of a context in which all its fits share the texts that they have loaded."""
    return in_memory(context)


def ranking_of(context: Context, rows: list[int], distant: frozenset[int], progress: Progress) -> Ranking:
    """Return the ranking of what can be cleared among these rows, as if the `distant` rows were gone.

    The last ranking of each context is cached, because dragging the target asks for it again and again.
    """
    latest = _LATEST.get(context)
    if latest is None or latest[0] != rows or latest[1].distant != distant:
        latest = _LATEST[context] = rows, _ranked(with_texts_kept(context), rows, distant, progress)
    return latest[1]


def _ranked(context: Context, rows: Sequence[int], distant: frozenset[int], progress: Progress) -> Ranking:
    found = waste(context, lambda share: progress(share * _FINDING_SHARE), distant)
    findings = {row: finding for finding in found for row in finding.rows}
    lines = lines_of(context, lambda share: progress(_FINDING_SHARE + share * (1 - _FINDING_SHARE)), distant)
    calls = bulky_calls(context, rows, spared=set(context.sent.tolist()).difference(rows))
    outputs = clearable(context, rows, POINTER_TOKENS + _SMALLEST_GAIN)
    pieces, blocks = lines.pieces, dict[int, list[int]]({row: [] for row in (*outputs, *calls)})
    candidates = [at for at, piece in enumerate(pieces) if piece.row in blocks]
    for at in candidates:
        blocks[pieces[at].row].append(pieces[at].block)
    savings = {pieces[at]: _saving(context, pieces[at], len(blocks[pieces[at].row])) for at in candidates}
    lossless = {row for row in blocks if row in findings and findings[row].keeps is not None}
    old_plans, _ = _plans(context)
    fixed = needed_for_task(context) | dict.fromkeys(old_plans, 0.0) | dict.fromkeys(lossless, -1.0)
    order = _with_calls_last(context, list(_cheapest_first(context, lines, candidates, savings, fixed)))
    return Ranking(
        context=context,
        wasted=[piece for piece, cost in order if cost < 0],
        stale=[piece for piece, cost in order if 0 <= cost < _IN_USE],
        in_use=[piece for piece, cost in order if cost >= _IN_USE],
        savings=savings,
        blocks=blocks,
        findings=findings,
        distant=distant,
    )


def needed_for_task(context: Context) -> dict[int, float]:
    """Return the fixed cost of clearing each row that holds a current plan, a brief or a file that is being edited.

    The logistic model predicts only which lines get quoted. A plan or a brief is followed without being quoted, until a
    newer one replaces it.
    """
    _, plans = _plans(context)
    return dict.fromkeys(files_being_edited(context), _BEING_EDITED) | dict.fromkeys([*plans, *briefs(context)], np.inf)


def _saving(context: Context, piece: Clearable, pieces_in_row: int) -> float:
    if context.kinds.item(piece.row) == Kind.TOOL_CALL:
        stub: float = NOTE_TOKENS
    else:
        stub = bare_stub_tokens(context, piece.row) + POINTER_TOKENS if pieces_in_row == 1 else _GAP_TOKENS
    return max(1.0, piece.tokens * (1 - _KEPT_SHARE) - stub)


def _with_calls_last(context: Context, order: list[tuple[Clearable, float]]) -> list[tuple[Clearable, float]]:
    """Move each tool call in the order to just after the last piece of its response, and raise its cost to match.

    Removing a tool call removes its whole response, so the call must wait until the rest of that could go.
    """
    units = context.ledger.units
    last = {units[piece.row]: at for at, (piece, _) in enumerate(order)}
    turns = [
        last[units[piece.row]] if context.kinds.item(piece.row) == Kind.TOOL_CALL else at
        for at, (piece, _) in enumerate(order)
    ]
    moved = sorted(range(len(order)), key=lambda at: (turns[at], at != turns[at]))
    return [(order[at][0], max(order[at][1], order[turns[at]][1])) for at in moved]


def _plans(context: Context) -> tuple[list[int], list[int]]:
    """Return two lists of rows: the agent's plans that a later call of the same tool replaced, and its current
    plans.
    """
    traffic = context.sent[np.isin(context.kinds[context.sent], (Kind.TOOL_CALL, Kind.TOOL_RESULT))].tolist()
    rows = [row for row in traffic if purpose_of(context, row) is Purpose.PLAN]
    newest = set({tool_of(context, row): call_of(context, row) for row in rows}.values())
    standing = [row for row in rows if call_of(context, row) in newest]
    return [row for row in rows if call_of(context, row) not in newest], standing


def _cheapest_first(
    context: Context,
    lines: LineIndex,
    candidates: Collection[int],
    savings: Mapping[Clearable, float],
    fixed: Mapping[int, float],
) -> Iterator[tuple[Clearable, float]]:
    """Yield each piece with its cost, cheapest first. `fixed` overrides the cost of the pieces of some rows.

    A short line counts as much as a long one, because the lack of either makes the agent fetch the text again. A line
    is lost only with its last copy, so a cost can rise as other pieces go. Each cost is therefore computed again when
    its piece reaches the front of the queue.
    """
    by_piece, worth = lines.chances()
    left, task = lines.copies.copy(), set[int]().union(*all_briefs(context))
    edges = np.searchsorted(lines.piece_of_copy, np.arange(len(lines.pieces) + 1)).tolist()
    held = {at: lines.line_of_copy[edges[at] : edges[at + 1]] for at in candidates}
    sharing = set(lines.piece_of_copy[lines.copies[lines.line_of_copy] > 1].tolist())

    def cost(at: int) -> float:
        piece, own = lines.pieces[at], held[at]
        if piece.row in fixed:
            return fixed[piece.row]
        if context.message(piece.row).images:
            return _picture_cost(context, piece.row, float(by_piece[at]))
        loss = float(worth[own] @ np.where(left[own] == 1, 1, _SPARE_COPY))
        # A brief says at its start what the task is, so it loses its end first.
        least = _LONG_BRIEF - piece.block * 1e-9 if piece.row in task else 0
        return max(least, (loss * _OWN_EDIT if piece.source is LineOrigin.CHANGE else loss) / savings[piece])

    queue = sorted((cost(at), at) for at in candidates)
    while queue:
        before, at = heapq.heappop(queue)
        now = cost(at) if at in sharing else before
        if queue and (now, at) > queue[0]:
            heapq.heappush(queue, (now, at))
        else:
            left[held[at]] -= 1
            yield lines.pieces[at], now


def _picture_cost(context: Context, row: int, chance: float) -> float:
    """Return the cost of clearing a picture, which counts as text of the same size.

    A picture from the user cannot be fetched again, so it counts as in use while it is recent.
    """
    age = context.call - context.ledger.counts.timing.first_call[row]
    is_held = context.kinds.item(row) == Kind.USER and age <= _GIVEN_PICTURE_CALLS
    return max(chance * _LINES_PER_TOKEN, _IN_USE if is_held else 0)
