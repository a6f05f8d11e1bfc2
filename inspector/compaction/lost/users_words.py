"""This module finds the user's rules and decisions that a compaction removed and that the context no longer quotes."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from inspector.compaction.lost.item import Lost, LostKind
from inspector.compaction.lost.remains import Remains
from inspector.context.deeds import call_of, is_users_output, title_of
from inspector.context.turns import turn_at
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Author
from inspector.text import for_models
from inspector.text.wording import one_line
from inspector.tools.users_words import is_refusal

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_QUOTED_MATTER = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_COMMANDING = (
    r"(?:never|always|avoid|do not|don['’]?t)(?! (?:know|think|see|understand|worry|have|mind|remember|get)\b| \w+ed\b)"
)
_OPENS_AS_A_RULE = re.compile(rf"^\W*(?:please )?{_COMMANDING} ", re.IGNORECASE)
_RULE = re.compile(
    rf"(?:^\W*|[,;:–—-] |\b(?:please|and|but) ){_COMMANDING} |\b(?:must|should(?: not|n['’]?t| never| always))\b"
    r"|\b(?:from now on|going forward|I prefer|we (?:never|always))\b"
    r"|\bmake sure\b.*\b(?:never|always|not|don['’]?t|only|every\w*|should)\b|不要|必须|务必|必ず|ないで|禁止",
    re.IGNORECASE,
)
_OFFERS_A_CHOICE = re.compile(r"\b(?:which|prefer|your call|or)\b|どの|どちら|どれ|哪|还是", re.IGNORECASE)
_CHOOSES = re.compile(r"\b(?:let['’]?s (?:use|do|go|keep|switch|stick|skip|just)|go with|option \w|ignore)\b", re.I)
# An order to go on is carried out at once, and decides nothing that lasts.
_PASSING = re.compile(
    r"(?:\W|\b(?:y|yes|yeah|yep|no|ok|okay|sure|please|do|it|that|let['’]?s|go|ahead|keep|going|continue|proceed|and"
    r"|then|commit|push|create|open|a|the|draft|pr|thanks)\b|はい)*+",
    re.IGNORECASE,
)
_FOR_THE_MOMENT = re.compile(r"\b(?:first|hang on|hold on|wait|a sec|let me|not yet)\b", re.IGNORECASE)
_MARKUP = re.compile(r"^#+ |\*\*", re.MULTILINE)
_ASKED = "(Asked: "
"""`_ASKED` starts each question with its answer, in the user's words as they are taken from a tool result."""
_SHORTEST_RULE, _LONGEST_RULE, _LONGEST_REPLY = 12, 300, 400
_LONGEST_OWN_TEXT = 1200
"""In a request longer than this, such as a pasted review, only a sentence that opens like a rule counts as one."""
_QUESTION_WITH_OPTIONS = 1200


def lost_words(remains: Remains, cut: int, rows: Sequence[int]) -> Iterator[Lost]:
    context = remains.context
    for row in rows:
        message = context.message(row)
        if message.holds_users_words:
            item = _said_in_result(remains, cut, row)
        elif message.kind is Kind.USER and not message.command and not is_users_output(context, row):
            item = _reply_to_question(remains, cut, row) or _rules(remains, cut, row)
        else:
            item = None
        if item:
            yield item


def _item(context: Context, cut: int, kind: LostKind, rows: Sequence[int], quotes: Sequence[str], reason: str) -> Lost:
    rows = [row for row in rows if not context.is_sent[row] and not context.message(row).abandoned]
    size = int(context.sizes[rows].sum())
    return Lost(cut, kind, tuple(rows), size, one_line(" ".join(quotes), 400), reason, tuple(quotes))


def _rules(remains: Remains, cut: int, row: int) -> Lost | None:
    text = remains.context.session.typed(row)
    pattern = _RULE if len(text) <= _LONGEST_OWN_TEXT else _OPENS_AS_A_RULE
    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(_QUOTED_MATTER.sub("", text)))
    rules = [each for each in sentences if len(each.encode()) >= _SHORTEST_RULE and len(each) <= _LONGEST_RULE]
    rules = [each for each in rules if pattern.search(each) and not _asks(each) and not remains.says(each)]
    if not rules or text.startswith(for_models.PLAN_HANDED_OVER):
        return None
    return _item(remains.context, cut, LostKind.RULE, [row], rules, "It is no longer there in your words.")


def _said_in_result(remains: Remains, cut: int, result: int) -> Lost | None:
    """Return the user's lost words that a tool result holds, if any.

    The words are an answer to the agent's question, the reason for a refusal, or a rule typed while a tool ran.
    """
    context = remains.context
    words, call = context.session.typed(result), call_of(context, result)
    if words.startswith(_ASKED):
        quotes = [each.strip() for each in re.split(rf"\n(?={re.escape(_ASKED)})", words) if not remains.says(each)]
        reason = "You answered the agent's question."
    elif is_refusal(context.original(result).text) and _lasts(words):
        refusal = for_models.REFUSING.format(call=title_of(context, call), words=words)
        quotes, reason = [] if remains.says(words) else [refusal], "You said it on refusing a call."
    else:
        return _rules(remains, cut, result)
    return _item(context, cut, LostKind.DECISION, sorted({call, result}), quotes, reason) if quotes else None


def _reply_to_question(remains: Remains, cut: int, row: int) -> Lost | None:
    """Return a lost decision if this request answers a question with which the agent ended its previous turn.

    A reply such as "B, with British spelling" means nothing alone, so the item includes the question.
    """
    context = remains.context
    reply, turn = context.session.typed(row), turn_at(context.ledger, row)
    if not turn.rows.start or turn.request[:1] != (row,) or len(reply) > _LONGEST_REPLY:
        return None
    if reply.startswith("/") or _asks(reply) or _PASSING.fullmatch(reply):
        return None
    asking = turn_at(context.ledger, turn.rows.start - 1).answer[-1:]
    text = _MARKUP.sub("", "".join(context.original(each).text for each in asking)).strip()
    question = text.rpartition("\n\n")[2]
    if not _asks(question) or not (_OFFERS_A_CHOICE.search(question) or _CHOOSES.search(reply)):
        return None
    if any(not (context.is_sent[each] or _was_compacted(context, each)) for each in asking):
        return None
    if remains.says(question) and remains.says(reply):
        return None
    # The options that a reply such as "B" refers to stand above the question.
    options = text if len(text) <= _QUESTION_WITH_OPTIONS else text[-_QUESTION_WITH_OPTIONS:].partition("\n")[2]
    quote = for_models.REPLYING.format(question=textwrap.indent(options or question, "> ", bool), words=reply)
    item = _item(context, cut, LostKind.DECISION, [*asking, row], [quote], f"The agent had asked: {one_line(question)}")
    return item._replace(title=one_line(reply, _LONGEST_REPLY))


def _was_compacted(context: Context, row: int) -> bool:
    """Return whether the agent, and not the user, cut this row. What the user cut is not offered again."""
    number = context.taken_by(row)
    return number is not None and context.cuts[number].author is Author.AGENT


def _lasts(reason: str) -> bool:
    """Return whether the user's reason for refusing a tool call still matters after the next step."""
    return not (_asks(reason) or _PASSING.fullmatch(reason) or _FOR_THE_MOMENT.search(reason))


def _asks(text: str) -> bool:
    return text.rstrip(" *\n").endswith(("?", "？"))
