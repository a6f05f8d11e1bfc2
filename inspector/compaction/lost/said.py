"""Requests, rules, answers and changed files of which the summary and the kept messages say too little."""

import math
import re
from collections.abc import Iterator, Sequence

from inspector import tools
from inspector.compaction.lost.item import Lost, LostKind
from inspector.compaction.lost.remains import Remains, terms
from inspector.context.deeds import files_of
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.text.wording import one_line, plural
from inspector.tools.paths import base_name, is_absolute

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_RULE = re.compile(
    r"(?:^\W*|[,;:] |\b(?:please|and|but|we|you) )(?:never|always|must|do not|don'?t|avoid|should(?:n'?t| not))\b"
    r"|\b(?:make sure|from now on|prefer)\b|不要|必须|务必|必ず|ないで|禁止",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:again|earlier|previous(?:ly)?|remember|remind|recap)\b"
    r"|\byou (?:said|mentioned|listed|suggested|found|proposed)\b|之前|刚才|先ほど|さっき",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"^#+ |\*\*|`", re.MULTILINE)
_FEWEST_TERMS, _FEWEST_OF_A_RULE = 5, 3
_LONGEST_RULE = 300
_SMALLEST_ANSWER = 150
# A summary rewords, so a text counts as lost only when this share of what it says is missing.
_LOST_SHARE, _LOST_SHARE_IF_MISSED = 0.6, 0.4
# What follows this much of a request is mostly a pasted log, which no summary should keep.
_OPENING = 500
_FILES_NAMED = 4


def lost_requests(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    context = remains.context
    for row, text in _words_of_the_user(context, rows):
        size, newness = int(context.sizes[row]), _newness(context, row, remains.call)
        rule = max(_rules_in(text), key=lambda sentence: remains.missing(terms(sentence)), default="")
        words = terms(text[:_OPENING])
        if rule and (share := remains.missing(terms(rule))) >= _LOST_SHARE:
            reason = "It reads like a rule, and nothing that was kept repeats it."
            yield Lost(cut, LostKind.RULE, (row,), size, one_line(rule), reason, 1 + share * (0.5 + newness))
        elif len(words) >= _FEWEST_TERMS and (share := remains.missing(words)) >= _LOST_SHARE:
            weight = share * (0.5 + newness) * _substance(min(size, _OPENING) * share)
            yield Lost(cut, LostKind.REQUEST, (row,), size, one_line(text), _how_much(remains, share), weight)


def _words_of_the_user(context: Context, rows: Sequence[int]) -> Iterator[tuple[int, str]]:
    """The requests, and what the person said inside tool results."""
    for row in rows:
        message = context.message(row)
        if message.is_request or message.holds_users_words:
            yield row, context.session.typed(row)


def _rules_in(text: str) -> Iterator[str]:
    """In a long text, such as a pasted plan or review, these words are seldom the user's own."""
    for sentence in _SENTENCE_END.split(text) if len(text) <= 4 * _LONGEST_RULE else ():
        is_rule = _RULE.search(sentence) and not sentence.rstrip().endswith(("?", "？"))
        if is_rule and len(sentence) <= _LONGEST_RULE and len(terms(sentence)) >= _FEWEST_OF_A_RULE:
            yield sentence


def lost_answers(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    context = remains.context
    answers = dict(_answers(context, rows))
    words = {answer: terms(text) for answer, text in answers.items()}
    asked_for = _asked_for_again(remains, cut, words)
    for answer, text in answers.items():
        size, share = int(context.sizes[list(answer)].sum()), remains.missing(words[answer])
        is_lost = share >= _LOST_SHARE and size >= _SMALLEST_ANSWER
        if not (is_lost or (answer in asked_for and share >= _LOST_SHARE_IF_MISSED)):
            continue
        reason = _how_much(remains, share)
        weight = share * (0.5 + _newness(context, answer[0], remains.call)) * _substance(size * share)
        if answer in asked_for:
            reason, weight = f"You seem to come back to it at row {asked_for[answer] + 1:,}. {reason}", weight + 1.5
        yield Lost(cut, LostKind.ANSWER, answer, size, one_line(_MARKUP.sub("", text[:2000])), reason, weight)


def _answers(context: Context, rows: Sequence[int]) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each turn's final answer, and each plan that was put to the user."""
    turns, taken = turns_of(context.ledger), set(rows)
    for number in dict.fromkeys(turns.numbers(context)[list(rows)].tolist()):
        if (answer := turns[number].answer) and taken.issuperset(answer):
            yield answer, "\n\n".join(context.original(row).text for row in answer)
    for row in rows:
        if context.kinds[row] == Kind.TOOL_CALL and tools.purpose(context.message(row).tool) is tools.Purpose.PLAN:
            plan = tools.arguments(context.original(row).text).get("plan")
            if isinstance(plan, str) and not context.message(context.ledger.partners.get(row, row)).error:
                yield (row,), plan


def _asked_for_again(
    remains: Remains, cut: int, answers: dict[tuple[int, ...], set[str]]
) -> dict[tuple[int, ...], int]:
    """The answers that a later request points back to, each with the first such request."""
    found: dict[tuple[int, ...], int] = {}
    for row in remains.requests_after(remains.context.cuts[cut].call) if answers else ():
        text = remains.context.session.typed(row)
        if len(text) <= _LONGEST_RULE and _POINTS_BACK.search(text):
            asked = terms(_POINTS_BACK.sub(" ", text))
            best = max(reversed(answers), key=lambda answer: remains.rarity(asked & answers[answer]))
            if len(asked & answers[best]) >= max(2, len(asked) / 2):
                found.setdefault(best, row)
    return found


def changed_files(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    """One item for the project's files that were changed and are named nowhere, with the last change to each."""
    context = remains.context
    last = {path: row for row in rows for path in files_of(context, [row]).changed if not is_absolute(path)}
    unnamed = {path: row for path, row in reversed(last.items()) if base_name(path) not in remains.text}
    if unnamed:
        calls, names = tuple(sorted(set(unnamed.values()))), list(map(base_name, unnamed))
        more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
        title = one_line(", ".join(names[:_FILES_NAMED]) + more)
        reason = f"No longer mentioned: {len(unnamed):,} of the {plural(len(last), 'file')} changed."
        weight = (0.5 + len(unnamed) / len(last)) * (1 if remains.is_readable else 0.4)
        yield Lost(cut, LostKind.FILES, calls, int(context.sizes[list(calls)].sum()), title, reason, weight)


def _how_much(remains: Remains, share: float) -> str:
    where = "the summary or a kept message" if remains.is_readable else "a kept message"
    return f"{share:.0%} of its wording is not in {where}."


def _newness(context: Context, row: int, call: int) -> float:
    """From 0 at the session's start to 1 at its newest compaction. Old matters are more often settled."""
    return min(1.0, int(context.ledger.counts.timing.first_call[row]) / max(call, 1))


def _substance(tokens: float) -> float:
    """1 for a paragraph, and 2 for a few pages."""
    return math.log10(1 + tokens / 12)
