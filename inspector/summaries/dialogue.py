"""What was said in a range, turn by turn: requests, answers, what the agent found on the way, and earlier summaries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import numpy as np

from inspector import tools
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.summaries.shortening import bulk
from inspector.text.wording import escape_controls, one_line, plural
from inspector.tools.paths import relative
from inspector.tools.users_words import is_refusal

_NO_ANSWER = re.compile(r"No response requested\.|\(no content\)")
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_LINK_TO_FILE = re.compile(r"\[([^\[\]]{1,200})\]\((?!\w+://)([^()\s]*[./][^()\s]*)\)")
# The last sentence before a tool call only announces it if it ends in a colon.
_ANNOUNCEMENT = re.compile(r"(?:(?<=[.!?] )|(?<=[。！？\n])|\A)(?:(?![.!?] )[^。！？\n]){1,300}[:：]\Z")
# Shorter remarks between tool calls are narration, and shorter results of a subagent are notices.
_SHORTEST_FINDING, _SHORTEST_REPORT = 200, 1000


class Role(Enum):
    REQUEST = auto()
    ANSWER = auto()
    FINDING = auto()
    """Said between tool calls, in a turn that has no answer to tell it better."""
    ASIDE = auto()
    """The same in a turn that has one."""
    REPORT = auto()
    """By a subagent."""
    SUMMARY = auto()
    EDIT = auto()
    """A file's path, and on the next lines what one of the last edits wrote there."""


class Remark(NamedTuple):
    role: Role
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
    turns = turns_of(context.ledger)
    for number, turn_rows in groupby(rows, turns.numbers(context).__getitem__):
        for role, text in _turn(context, list(turn_rows), turns[number].answer):
            if text := escape_controls(text).strip():
                yield Remark(role, text)


def _turn(context: Context, rows: list[int], answer: tuple[int, ...]) -> Iterator[Remark]:
    answer = tuple(row for row in answer if row in rows and not _NO_ANSWER.fullmatch(context.content(row).text))
    is_heard = any(Kind.ASSISTANT <= context.kinds[row] <= Kind.TOOL_CALL for row in rows)
    for row in rows:
        kind = context.kinds[row]
        if kind == Kind.SUMMARY:
            yield Remark(Role.SUMMARY, context.content(row).text)
        elif kind == Kind.USER:
            text = _typed(context, row)
            if not (_BARE_COMMAND.fullmatch(text) and (context.message(row).command or not is_heard)):
                yield Remark(Role.REQUEST, text)
        elif kind == Kind.ASSISTANT and row in answer:
            yield Remark(Role.ANSWER, said(context, row))
        elif kind == Kind.ASSISTANT and context.message(row).size * 3 >= _SHORTEST_FINDING:
            text = _ANNOUNCEMENT.sub("", said(context, row))
            if bulk(text) >= _SHORTEST_FINDING * (2 if answer else 1):
                yield Remark(Role.ASIDE if answer else Role.FINDING, text)
        elif kind == Kind.TOOL_CALL:
            yield from _through_tool(context, row)
        elif words := said_in_result(context, row):
            yield Remark(Role.REQUEST, words)


def _typed(context: Context, row: int) -> str:
    content = context.content(row)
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
    if isinstance(given.get("plan"), str):
        yield Remark(Role.ANSWER, given["plan"])
    elif "prompt" in given and bulk(text) >= _SHORTEST_REPORT and not text.lstrip().startswith(("{", "[", "<")):
        yield Remark(Role.REPORT, relative(text, context.session.project))
