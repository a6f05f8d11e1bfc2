"""This module describes each turn for the `turns` command, and counts the work done in a turn or a step."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from inspector.context.costs import Costs
from inspector.context.deeds import failure_of, files_of
from inspector.context.turns import answer_text, interjection_texts, request_text, turns_of
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind


class Interjection(Struct):
    n: int
    text: str


class TurnFacts(Struct, kw_only=True):
    n: int
    tokens: int
    cost: float | None
    first: int
    last: int
    request: str
    interjections: list[Interjection]
    answer: str
    tool_calls: int
    files_changed: list[str]
    errors: int
    steps: list[int]


class WorkCounts(NamedTuple):
    calls: int
    files: tuple[str, ...] = ()
    errors: int = 0


def turn_facts(context: Context) -> list[TurnFacts]:
    sizes = turns_of(context.ledger).tokens(context).tolist()
    costs = Costs(context.ledger)
    return [_facts(context, number, tokens, costs) for number, tokens in enumerate(sizes)]


def count_calls(context: Context, span: range) -> int:
    return int((context.kinds[span.start : span.stop] == Kind.TOOL_CALL).sum())


def work_of(context: Context, span: range, progress: Progress = no_progress) -> WorkCounts:
    """Return the tool calls, changed files and errors of these rows. A rewound branch adds no file and no error."""
    rows, errors = np.arange(span.start, span.stop), 0
    counted = rows[~context.ledger.counts.timing.abandoned[rows]].tolist()
    for row in counted:
        progress(0)
        errors += bool(failure_of(context, row))
    return WorkCounts(count_calls(context, span), files_of(context, counted).touched, errors)


def _facts(context: Context, number: int, tokens: int, costs: Costs) -> TurnFacts:
    session, turns = context.session, turns_of(context.ledger)
    turn = turns[number]
    work, cost = work_of(context, turn.rows), costs.of_rows(turn.rows)
    return TurnFacts(
        n=number + 1,
        tokens=tokens,
        cost=cost and round(cost, 4),
        first=turn.rows.start + 1,
        last=turn.rows.stop,
        request=request_text(session, turn),
        interjections=[Interjection(row + 1, text) for row, text in interjection_texts(session, turn).items()],
        answer=answer_text(session, turn),
        tool_calls=work.calls,
        files_changed=list(work.files),
        errors=work.errors,
        steps=(turns.steps[(turns.steps >= turn.rows.start) & (turns.steps < turn.rows.stop)] + 1).tolist(),
    )
