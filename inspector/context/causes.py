"""Say in one sentence why a context is as large as it is."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from inspector.context.breakdown import file_of
from inspector.context.deeds import (
    call_of,
    command_of,
    first_call_of,
    is_users_output,
    purpose_of,
    result_of,
    tool_of,
    users_command,
)
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural
from inspector.tools import Purpose

_MOST_CAUSES = 3
_SMALLEST_SHARE = 0.08
"""A cause under this share of the context is not worth naming, unless it is the largest."""
_LONGEST_SUBJECT = 40


class FullnessCause(NamedTuple):
    words: str
    tokens: int


class _CauseWording(NamedTuple):
    """A `_CauseWording` holds the words for one family of rows, such as file reads, in the sentence on
    what is large.
    """

    noun: str
    """This names what is counted, such as "file read". If `one` is empty, it is the whole name and gets no count."""
    one: str = ""
    """This template describes a single tool call, and has a placeholder for its subject."""
    several: str = ""
    is_of_files: bool = False


_COMMANDS = _CauseWording("command", "the output of `{subject}`", "{count} runs of `{subject}`")
_TOOLS = _CauseWording("miscellaneous call", "a call of {subject}", "{count} calls of {subject}")
_CLEARED = _CauseWording("what is left of cleared calls")
_BY_PURPOSE = {
    Purpose.READ: _CauseWording("file read", "a read of {subject}", "{count} reads of {subject}", is_of_files=True),
    Purpose.EDIT: _CauseWording("edit", "an edit of {subject}", "{count} edits of {subject}", is_of_files=True),
    Purpose.SEARCH: _CauseWording("search call", "the output of `{subject}`", "{count} runs of `{subject}`"),
    Purpose.COMMAND: _COMMANDS,
}
_BY_KIND = {
    Kind.SYSTEM: _CauseWording("the agent's own notes"),
    Kind.USER: _CauseWording("your messages"),
    Kind.ASSISTANT: _CauseWording("the model's answers"),
    Kind.THINKING: _CauseWording("thinking"),
    Kind.SUMMARY: _CauseWording("the summary of earlier work"),
    Kind.SNIP_MARKER: _CauseWording("the notes of cuts"),
}


def why_it_is_full(context: Context, progress: Progress = no_progress) -> str:
    found = largest_causes(context, progress)
    if not found:
        return "The context is empty."
    *first, last = (f"{cause.words} ({format_estimate(cause.tokens)})" for cause in found)
    listed = f"{', '.join(first)} and {last}" if first else last
    if 2 * sum(cause.tokens for cause in found) > context.total:
        return f"Most of it is {listed}."
    return f"The largest parts are {listed}." if first else f"The largest part is {listed}."


def largest_causes(context: Context, progress: Progress = no_progress) -> list[FullnessCause]:
    """Return up to three causes of the context's size, largest family of rows first. No token is counted twice."""
    families: dict[_CauseWording, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    rows = np.flatnonzero(context.tokens).tolist()
    for done, row in enumerate(rows):
        progress(done / len(rows))
        family, subject = _family_and_subject(context, row)
        families[family][subject].append(row)
    groups = [_causes(context, family, subjects) for family, subjects in families.items()]
    groups += [
        [FullnessCause("the system prompt and tools", context.overhead)],
        [FullnessCause("tokens that the file does not explain", context.unexplained)],
    ]
    groups.sort(key=lambda causes: -sum(cause.tokens for cause in causes))
    first, *others = (cause for causes in groups for cause in causes)
    worth_naming = [cause for cause in others if cause.tokens >= _SMALLEST_SHARE * context.total]
    return [first, *worth_naming][:_MOST_CAUSES] if first.tokens > 0 else []


def _family_and_subject(context: Context, row: int) -> tuple[_CauseWording, str]:
    """Return the row's family and its subject, which is the file, command or tool that it is about, or ""."""
    if is_users_output(context, row):
        return _COMMANDS, users_command(context, row)
    if (kind := Kind(context.kinds[row])) in _BY_KIND:
        return _BY_KIND[kind], ""
    call = first_call_of(context, row)
    purpose, tool = purpose_of(context, call), tool_of(context, call)
    result = result_of(context, call_of(context, row))
    if purpose is not Purpose.EDIT and result is not None and context.states.item(result) == State.CLEARED:
        return _CLEARED, ""
    if purpose in (Purpose.READ, Purpose.EDIT):
        request = context.original(call).text if context.kinds.item(call) == Kind.TOOL_CALL else ""
        return _BY_PURPOSE[purpose], file_of(tool, request, context.session.project)
    if purpose in _BY_PURPOSE:
        return _BY_PURPOSE[purpose], command_of(context, call)
    return _TOOLS, tool.rpartition("__")[2]


def _causes(context: Context, family: _CauseWording, subjects: dict[str, list[int]]) -> list[FullnessCause]:
    """Return a family as one cause, or as two if one subject stands out: that subject, and the rest of the family."""
    sizes = {subject: int(context.tokens[rows].sum()) for subject, rows in subjects.items()}
    if not family.one:
        return [FullnessCause(family.noun, sum(sizes.values()))]
    calls = {subject: len({first_call_of(context, row) for row in rows}) for subject, rows in subjects.items()}
    largest, total = max(sizes, key=lambda subject: sizes[subject] if subject else 0), sum(sizes.values())
    stands_out = len(sizes) == 1 or sizes[largest] >= max(_SMALLEST_SHARE * context.total, total / 4)
    if not largest or not stands_out:
        return [FullnessCause(plural(sum(calls.values()), family.noun), total)]
    words = family.one if calls[largest] == 1 else family.several
    subject = largest.rpartition("/")[2] if family.is_of_files else largest
    named = words.format(count=f"{calls[largest]:,}", subject=one_line(subject, _LONGEST_SUBJECT))
    rest = plural(sum(calls.values()) - calls[largest], f"other {family.noun}")
    return [FullnessCause(named, sizes[largest]), FullnessCause(rest, total - sizes[largest])]
