"""This module extracts what a summary can quote from a range: requests, answers, findings and earlier summaries."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import numpy as np

from inspector import tools
from inspector.context.briefs import briefs_in
from inspector.context.deeds import call_of, files_of, is_users_output, title_of, users_command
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
# This matches a last sentence that ends in a colon, which only announces the tool call after it.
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
    """A `RemarkRole` says what sort of text a `Remark` is, which decides its label and its priority in a summary."""

    REQUEST = auto()
    ANSWER = auto()
    FINDING = auto()
    """A finding is what the agent said between tool calls, in a turn that has no final answer to tell it better."""
    ASIDE = auto()
    """An aside is what the agent said between tool calls, in a turn that also has a final answer."""
    REPORT = auto()
    """A report is the result that a subagent handed back."""
    BRIEF = auto()
    """A brief is the issue, plan or page that a request points to, as the agent read it."""
    SUMMARY = auto()
    EDIT = auto()
    """An edit is a file's path, followed on the next lines by what one of the range's last edits wrote there."""


class Remark(NamedTuple):
    """A `Remark` is one passage of the conversation that the built-in summary may quote."""

    role: RemarkRole
    text: str


def in_order_sent(context: Context, rows: Sequence[int]) -> list[int]:
    """Return the sent rows among these, in the order sent."""
    chosen: list[int] = context.sent[np.isin(context.sent, rows)].tolist()
    return chosen


def remarks_in(context: Context, rows: Sequence[int]) -> Iterator[Remark]:
    """Yield the passages that a summary may quote from these rows, which must be in the order sent.

    Each row is read as the model gets it, so that no cleared text comes back.
    """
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
    """Yield the row, the role and the text of each passage in one turn that a summary may quote."""
    answer = tuple(row for row in answer if row in rows and not _NO_ANSWER.fullmatch(context.content(row).text))
    is_heard = any(Kind.ASSISTANT <= context.kinds.item(row) <= Kind.TOOL_CALL for row in rows)
    for row in rows:
        kind = context.kinds.item(row)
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
    """Return whether the agent's text says that something did not work, or why, which is costly to find out again."""
    return _SETBACK.search(text) is not None


def _brief(context: Context, result: int) -> str:
    """Return the issue, plan or page in a tool result, under the call's title and without the tool's wrapping.

    If the result is JSON, only its strings of more than one word are kept.
    """
    text = from_json_fields(unwrap(context.content(result).text).text).strip()
    if given := tools.arguments(text):
        text = "\n".join(value for _, value in tools.strings_in(given) if " " in value)
    text = _REMINDER.sub("", LINE_NUMBER.sub("", text) if LINE_NUMBER.match(text) else text)
    return f"({title_of(context, result)})\n\n{text}"


def _plans_carried_out(context: Context, rows: Sequence[int]) -> set[int]:
    """Return the rows that hold a plan which has been carried out.

    A plan counts if the agent then changed files and reported nothing unfinished, and the user went on to another turn.
    """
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
    """Return the plan that a tool call puts to the user, or that a request hands to the agent, or an empty string."""
    if context.kinds.item(row) == Kind.USER:
        text = context.content(row).text
        return text if text.startswith(PLAN_HANDED_OVER) else ""
    if context.kinds.item(row) != Kind.TOOL_CALL or tools.purpose(context.message(row).tool) is not tools.Purpose.PLAN:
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
    """Return the agent's words in a row, with its Markdown links to files shortened to paths within the project."""

    def shorter(link: re.Match[str]) -> str:
        path = relative(link[2], context.session.project)
        return path if link[1].strip("`") in path else f"[{link[1]}]({path})"

    return _LINK_TO_FILE.sub(shorter, context.content(row).text).strip()


def said_in_result(context: Context, row: int) -> str:
    """Return what a person said in a tool result, or an empty string if nobody spoke or the result is cleared.

    The reason for refusing a call is preceded by the name of the refused tool.
    """
    if not context.message(row).holds_users_words or row in context.stubs:
        return ""
    tool, output = context.message(row).tool, context.content(row).text
    words = context.session.said_in_result(tool, context.content(call_of(context, row)).text, output)
    return f"(Refusing a call of {one_line(tool, 60)}) {words}" if words and is_refusal(output) else words


def _through_tool(context: Context, row: int) -> Iterator[Remark]:
    """Yield the passage that a tool call carries, if any: a plan that the user accepted, or a subagent's report."""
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
