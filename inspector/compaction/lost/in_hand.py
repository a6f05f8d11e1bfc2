"""This module finds the work in progress that a compaction lost: the request, the files, and the last answer or
plan.
"""

import re
from collections.abc import Iterator, Sequence

from inspector import tools
from inspector.compaction.lost.item import LARGEST_ESSENTIAL, Lost, LostKind
from inspector.compaction.lost.remains import Remains, bare_words
from inspector.context.deeds import Status, files_of, is_users_output, outcome_of
from inspector.context.row_cache import cached_per_row
from inspector.context.turns import turn_at
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.text.for_models import OMISSION
from inspector.text.wording import one_line, plural
from inspector.tools.paths import base_name, is_absolute

_ROWS_IN_HAND, _MOST_FILES = 150, 8
_LARGEST_EDIT = 3000
"""A file whose last edit has more tokens than this is cheaper to read again than to bring back."""
_SHORTEST_REQUEST, _SMALLEST_ANSWER = 40, 150
_POINTS_BACK = re.compile(
    r"\b(?:again|earlier|previous(?:ly)?|remember|remind|recap)\b"
    r"|\byou (?:said|mentioned|listed|suggested|found|proposed)\b",
    re.IGNORECASE,
)
_FILLERS = {"that", "thi", "what", "with", "from", "have", "were", "show", "pleas", "could", "would", "about", "your"}
_LONGEST_POINTER, _OPENING = 300, 2000
_MARKUP = re.compile(r"^#+ |\*\*|`", re.MULTILINE)


def request_in_hand(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    """Yield the request that the agent was working on when it compacted, unless the context still quotes it."""
    context = remains.context
    turn = turn_at(context.ledger, rows[-1])
    if turn.answer and turn.answer[-1] <= rows[-1]:
        return
    asked = [row for row in turn.request if row in rows and context.message(row).is_request]
    asked = [row for row in asked if not is_users_output(context, row)]
    text = "\n\n".join(map(context.session.typed, asked))
    if len(text.encode()) < _SHORTEST_REQUEST or remains.says(text):
        return
    size, reason = int(context.sizes[asked].sum()), "The agent was working on it, and no longer has it in your words."
    if size > LARGEST_ESSENTIAL:
        text, reason = f"{text[:_OPENING]} {OMISSION}", f"{reason} It is too long to come back with the others."
    yield Lost(cut, LostKind.REQUEST, tuple(asked), size, one_line(text), reason, (text,))


def files_in_hand(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    """Yield one item for the files that were edited last and not seen since, with the last edit of each."""
    context, newest = remains.context, rows[-_ROWS_IN_HAND:]
    there = set(files_of(context, range(newest[0], len(context.session.messages))).changed)
    edits = {path: row for row in newest for path in files_of(context, [row]).changed if path in there}
    own = [path for path in edits if not is_absolute(path)] or list(edits)
    paths = sorted(own, key=edits.__getitem__, reverse=True)[:_MOST_FILES]
    if paths := [path for path in paths if not remains.shows(path)]:
        calls = sorted({edits[path] for path in paths if context.sizes[edits[path]] <= _LARGEST_EDIT})
        reason = f"The agent no longer sees what it wrote in {plural(len(paths), 'file')}."
        title = one_line(", ".join(map(base_name, paths)))
        yield Lost(cut, LostKind.FILES, tuple(calls), int(context.sizes[calls].sum()), title, reason, tuple(paths))


def answers_in_hand(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    """Yield the plan that the agent was following and its last long answer, which the next request may be about."""
    context = remains.context
    turn = turn_at(context.ledger, rows[-1])
    for row in [row for row in rows if row in turn.rows and _approved_plan(context, row)][-1:]:
        yield from _answer(remains, cut, (row,), _approved_plan(context, row), "The plan that you approved.")
    answers = [each for each in _answers_among(context, rows) if context.sizes[list(each)].sum() >= _SMALLEST_ANSWER]
    for answer in answers[-1:]:
        reason = "The agent's last long answer before the compaction."
        yield from _answer(remains, cut, answer, _text_of(context, answer), reason)


def _answers_among(context: Context, rows: Sequence[int]) -> list[tuple[int, ...]]:
    """Return the rows of each final answer that lies wholly within `rows`, oldest first."""
    found = (turn_at(context.ledger, row).answer for row in rows if context.kinds.item(row) == Kind.ASSISTANT)
    taken = set(rows)
    return [answer for answer in dict.fromkeys(found) if answer and taken.issuperset(answer)]


def _text_of(context: Context, rows: Sequence[int]) -> str:
    return "\n\n".join(context.original(row).text for row in rows)


def _answer(remains: Remains, cut: int, rows: tuple[int, ...], text: str, reason: str) -> Iterator[Lost]:
    size = int(remains.context.sizes[list(rows)].sum())
    if size >= _SMALLEST_ANSWER and not remains.says(text):
        yield Lost(cut, LostKind.ANSWER, rows, size, one_line(_MARKUP.sub("", text[:2000])), reason)


def _approved_plan(context: Context, row: int) -> str:
    if context.kinds.item(row) != Kind.TOOL_CALL or tools.purpose(context.message(row).tool) is not tools.Purpose.PLAN:
        return ""
    plan = tools.arguments(context.original(row).text).get("plan")
    return plan if isinstance(plan, str) and outcome_of(context, row).status is Status.SUCCEEDED else ""


def answers_asked_for(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    """Yield the long answers that a request after the compaction points back to, as in "show me the review again"."""
    context = remains.context
    pointing = _pointing_back.among(context, context.requests[context.requests > rows[-1]])
    answers = _answers_among(context, rows) if pointing else []
    texts = {each: _text_of(context, each) for each in answers}
    topics = {each: _topics(text) for each, text in texts.items()}
    for row, asked in pointing.items() if answers else ():
        best = max(reversed(answers), key=lambda each: len(asked & topics[each]))
        if len(asked & topics[best]) >= max(2, len(asked) / 2):
            yield from _answer(remains, cut, best, texts[best], f"You seem to come back to it at row {row + 1:,}.")


@cached_per_row
def _pointing_back(context: Context, row: int) -> set[str]:
    """Return the topics of a request that points back to something said earlier. Any other row has none."""
    request = context.session.typed(row)[:_LONGEST_POINTER] if context.message(row).is_request else ""
    return _topics(_POINTS_BACK.sub(" ", request)) if _POINTS_BACK.search(request) else set()


def _topics(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about: the long words, and labels such as "P2"."""
    words = (word for word in bare_words(text).split() if not word.isdigit())
    return {word.removesuffix("s")[:5] for word in words if len(word) > 3 or not word.isalpha()} - _FILLERS
