"""What was said in a range, turn by turn: requests, answers, what the agent found on the way, and earlier summaries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import numpy as np

from inspector import tools
from inspector.context.briefs import briefs_in
from inspector.context.deeds import files_of, is_users_output, title_of, users_command
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.summaries.shortening import bulk
from inspector.text.for_models import PLAN_HANDED_OVER
from inspector.text.wording import escape_controls, one_line, plural
from inspector.tools.output import LINE_NUMBER, from_json_fields, unwrap
from inspector.tools.paths import is_absolute, relative
from inspector.tools.users_words import is_refusal

_NO_ANSWER = re.compile(r"No response requested\.|\(no content\)")
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_LINK_TO_FILE = re.compile(r"\[([^\[\]]{1,200})\]\((?!\w+://)([^()\s]*[./][^()\s]*)\)")
# The last sentence before a tool call only announces it if it ends in a colon.
_ANNOUNCEMENT = re.compile(r"(?:(?<=[.!?] )|(?<=[。！？\n])|\A)(?:(?![.!?] )[^。！？\n]){1,300}[:：]\Z")
# Shorter remarks between tool calls are narration, and shorter results of a subagent are notices.
_SHORTEST_SETBACK, _SHORTEST_FINDING, _SHORTEST_REPORT = 80, 200, 1000
_SETBACK = re.compile(
    r"(?:n[o'’]t|never|no longer) (?:work|support|exist|accept|allow|compile|build|available|possible)"
    r"|\b(?:can(?:not|['’]t)|instead|revert(?:ing|ed)?|back(?:ing|ed)? out|fall(?:ing)? back|work ?around)\b"
    r"|\b(?:root cause|turns out|pre-?existing|incompatible|unsupported|flaky|blocked|reject(?:s|ed|ing))\b"
    r"|\b(?:fail\w*|issue|problem|error) (?:is|was|because)\b|原因|代わりに|できません|无法|改用",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"[?？]\W*\Z|\b(?:remaining|not yet|still to|next (?:phase|step)s?|proceed|phase \d|step \d of)\b"
    r"|\b(?:blocked|could ?n[o'’]t|partial(?:ly)?|skipped)\b",
    re.IGNORECASE,
)
_REPORT_IN_NOTICE = re.compile(r"\A.{0,400}?<task-notification>.*?<result>(.*)</result>", re.DOTALL)
_REMINDER = re.compile(r"<system-reminder>.{0,2000}?</system-reminder>", re.DOTALL)
CARRIED_OUT = "(This plan has been carried out.)"


class RemarkRole(Enum):
    REQUEST = auto()
    ANSWER = auto()
    FINDING = auto()
    """Said between tool calls, in a turn that has no answer to tell it better."""
    ASIDE = auto()
    """The same in a turn that has one."""
    REPORT = auto()
    """By a subagent."""
    BRIEF = auto()
    """The issue, plan or page that a request points to, as the agent read it."""
    SUMMARY = auto()
    EDIT = auto()
    """A file's path, and on the next lines what one of the last edits wrote there."""


class Remark(NamedTuple):
    role: RemarkRole
    text: str


def in_order_sent(context: Context, rows: Sequence[int]) -> list[int]:
    """The rows that are sent, each followed by any words typed in mid-turn that the model read with it."""
    typed: dict[int, list[int]] = defaultdict(list)
    for row, before in context.ledger.heard_once.items():
        typed[before].append(row)
    chosen = context.sent[np.isin(context.sent, rows)].tolist()
    return [each for row in chosen for each in (row, *typed.get(row, ()))]


def remarks_in(context: Context, rows: Sequence[int]) -> Iterator[Remark]:
    """Of rows in the order sent, as the model gets them, so that nothing cleared comes back."""
    turns, briefs = turns_of(context.ledger), [result for _, result in briefs_in(context, rows)]
    done = _plans_carried_out(context, rows)
    for number, turn_rows in groupby(rows, turns.numbers(context).__getitem__):
        for row, role, text in _turn(context, list(turn_rows), turns[number].answer, briefs[-1:]):
            text = f"{CARRIED_OUT}\n{text}" if row in done else text
            if text := escape_controls(text).strip():
                yield Remark(role, text)


def _turn(
    context: Context, rows: list[int], answer: tuple[int, ...], briefs: Sequence[int]
) -> Iterator[tuple[int, RemarkRole, str]]:
    answer = tuple(row for row in answer if row in rows and not _NO_ANSWER.fullmatch(context.content(row).text))
    is_heard = any(Kind.ASSISTANT <= context.kinds[row] <= Kind.TOOL_CALL for row in rows)
    for row in rows:
        kind = context.kinds[row]
        if kind == Kind.SUMMARY:
            yield row, RemarkRole.SUMMARY, context.content(row).text
        elif kind == Kind.USER:
            text = _typed(context, row)
            if not (_BARE_COMMAND.fullmatch(text) and (context.message(row).command or not is_heard)):
                yield row, RemarkRole.REQUEST, text
        elif kind == Kind.ASSISTANT and row in answer:
            yield row, RemarkRole.ANSWER, said(context, row)
        elif kind == Kind.ASSISTANT and context.message(row).size * 3 >= _SHORTEST_SETBACK:
            text = _ANNOUNCEMENT.sub("", said(context, row))
            least = _SHORTEST_SETBACK if tells_of_setback(text) else _SHORTEST_FINDING * (2 if answer else 1)
            if bulk(text) >= least:
                yield row, RemarkRole.ASIDE if answer else RemarkRole.FINDING, text
        elif kind == Kind.TOOL_CALL:
            yield from ((row, *remark) for remark in _through_tool(context, row))
        elif words := said_in_result(context, row):
            yield row, RemarkRole.REQUEST, words
        elif row in briefs:
            yield row, RemarkRole.BRIEF, _brief(context, row)
        elif kind == Kind.SYSTEM and not context.message(row).standing:
            report = _REPORT_IN_NOTICE.search(context.content(row).text)
            if report and bulk(report[1]) >= _SHORTEST_REPORT:
                yield row, RemarkRole.REPORT, relative(report[1], context.session.project)


def tells_of_setback(text: str) -> bool:
    """Whether the agent says here that something did not work, or why, which would be costly to find out again."""
    return _SETBACK.search(text) is not None


def _brief(context: Context, result: int) -> str:
    """The document without the tool's wrapping. Of a JSON answer, only the texts count."""
    text = from_json_fields(unwrap(context.content(result).text).text).strip()
    if given := tools.arguments(text):
        text = "\n".join(value for _, value in tools.strings_in(given) if " " in value)
    text = _REMINDER.sub("", LINE_NUMBER.sub("", text) if LINE_NUMBER.match(text) else text)
    return f"({title_of(context, result)})\n\n{text}"


def _plans_carried_out(context: Context, rows: Sequence[int]) -> set[int]:
    """The plans after which the agent changed files and reported without a question, and the user went on."""
    turns, done = turns_of(context.ledger), set()
    numbers = turns.numbers(context)
    for row in rows:
        if _plan_in(context, row) and numbers[row] < numbers[rows[-1]]:
            turn = turns[numbers[row]]
            report = "\n".join(context.original(each).text for each in turn.answer)
            has_worked = any(not is_absolute(path) for path in files_of(context, range(row, turn.rows.stop)).changed)
            if report and has_worked and not _UNFINISHED.search(report):
                done.add(row)
    return done


def _plan_in(context: Context, row: int) -> str:
    """The plan that a row puts to the user, or that a request hands to the agent."""
    if context.kinds[row] == Kind.USER:
        text = context.content(row).text
        return text if text.startswith(PLAN_HANDED_OVER) else ""
    if context.kinds[row] != Kind.TOOL_CALL or tools.purpose(context.message(row).tool) is not tools.Purpose.PLAN:
        return ""
    plan = tools.arguments(context.content(row).text).get("plan")
    return plan if isinstance(plan, str) else ""


def _typed(context: Context, row: int) -> str:
    content = context.content(row)
    if is_users_output(context, row):
        return f"!{users_command(context, row)}"
    images = f" [{plural(len(content.images), 'image')}]" if content.images else ""
    return context.session.as_typed(content.text) + images


def said(context: Context, row: int) -> str:
    """The agent's words, less the project's folder in the links that some agents make of every file's name."""

    def shorter(link: re.Match[str]) -> str:
        path = relative(link[2], context.session.project)
        return path if link[1].strip("`") in path else f"[{link[1]}]({path})"

    return _LINK_TO_FILE.sub(shorter, context.content(row).text).strip()


def said_in_result(context: Context, row: int) -> str:
    """What the person said in this row, if it is a tool result that is not cleared. A refusal names its tool."""
    if not context.message(row).holds_users_words or row in context.stubs:
        return ""
    tool, output = context.message(row).tool, context.content(row).text
    words = context.session.said_in_result(tool, context.content(int(context.ledger.call_of[row])).text, output)
    return f"(Refusing a call of {one_line(tool, 60)}) {words}" if words and is_refusal(output) else words


def _through_tool(context: Context, row: int) -> Iterator[Remark]:
    """An accepted plan, or a subagent's report."""
    tool, result = context.message(row).tool, context.ledger.partners.get(row)
    if result is None or not context.is_sent[result] or context.message(result).error:
        return
    if tools.purpose(tool) not in (tools.Purpose.OTHER, tools.Purpose.PLAN):
        return
    given, text = tools.arguments(context.content(row).text), context.content(result).text
    if plan := _plan_in(context, row):
        yield Remark(RemarkRole.ANSWER, plan)
    elif "prompt" in given and bulk(text) >= _SHORTEST_REPORT and not text.lstrip().startswith(("{", "[", "<")):
        yield Remark(RemarkRole.REPORT, relative(text, context.session.project))
