"""These checks find tool calls whose arguments or name the provider refuses, and references to tools that are gone."""

import json
import re
from collections.abc import Iterator
from typing import Any

from inspector import tools
from inspector.context.view import Context
from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault
from inspector.doctor.repairs import in_turn, removing_calls, rewording
from inspector.model.message import Kind
from inspector.model.session import Author
from inspector.text import for_models
from inspector.text.wording import one_line, plural

_LONGEST_ARGUMENTS = 1_048_576
_LONGEST_ARGUMENT_NAME, _DEEPEST = 256, 50
_OLD_STUB = re.compile(r"\[Cleared [\d,]+ (?:lines?|characters?|more) from the history\.")
_SOUND_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_REFERENCE = re.compile(r'\{(?=[^{}]*"tool_reference")[^{}]*"tool_name":"([^"]+)"[^{}]*\}')


def argument_faults(exam: Exam) -> Iterator[Fault]:
    """Yield faults for tool calls whose arguments are too long, have too long a name, or are not a JSON object."""
    calls = exam.of_kind(Kind.TOOL_CALL)
    if exam.for_gpt or exam.suspects(Complaint.ARGUMENTS):
        stated = exam.said(Complaint.ARGUMENTS, r"string.{0,40}maximum length (\d{4,12})")
        limit = min(map(int, stated), default=_LONGEST_ARGUMENTS)
        large = (row for row in calls if len(exam.content(row).text) > limit)
        if rows := [row for row in large if exam.refuses([row], Complaint.ARGUMENTS)]:
            message = f"The arguments of {plural(len(rows), 'call')} are over the limit of {limit:,} characters."
            yield _removal("oversized_arguments", rows, message)
    if not exam.complains(Complaint.ARGUMENTS):
        return
    given = {row: tools.arguments(exam.content(row).text) for row in calls}
    if rows := [row for row in calls if _has_long_name(given[row])]:
        message = f"An argument's name is over {_LONGEST_ARGUMENT_NAME} characters long."
        yield _removal("long_argument_name", rows, message)
    if exam.said(Complaint.ARGUMENTS, "json|dictionary|object"):
        # Some tools take free text, which is no attempt at JSON.
        texts = {row: exam.content(row).text.strip() for row in calls if not given[row]}
        if rows := [row for row, text in texts.items() if text[:1] in '{["' and not _is_object(text)]:
            message = f"The arguments of {plural(len(rows), 'call')} are not a JSON object."
            yield _removal("invalid_arguments", rows, message)


def stubs_in_arguments(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for tool calls whose arguments hold a stub, which is how earlier releases cleared a call.

    A copy that has lost our notes, as on an import, shows such a call as live, so the stub's words are looked for too.
    """
    cuts = exam.context.cuts.values()
    ours = {row for cut in cuts if cut.stubs and cut.author is not Author.AGENT for row in cut.rows}
    calls = exam.of_kind(Kind.TOOL_CALL)
    if rows := [row for row in calls if row in ours or _OLD_STUB.search(exam.content(row).text)]:
        message = (
            f"An earlier version of Transcript Inspector put its own words in the arguments of "
            f"{plural(len(rows), 'call')}. A model may copy them into your files."
        )
        yield _removal("stub_in_arguments", rows, message, blocks=False)


def _removal(kind: str, rows: list[int], message: str, blocks: bool = True) -> Fault:
    """Return a fault whose repair replaces these tool calls and their results with a note."""
    remedy = "Leave a note in place of each such call and its result."
    return Fault(kind, rows, message, remedy, blocks, removing_calls(rows))


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _has_long_name(value: Any, depth: int = 0) -> bool:
    if depth > _DEEPEST or not isinstance(value, dict | list):
        return False
    if isinstance(value, list):
        return any(_has_long_name(item, depth + 1) for item in value)
    return any(len(name) > _LONGEST_ARGUMENT_NAME or _has_long_name(item, depth + 1) for name, item in value.items())


def tool_name_faults(exam: Exam) -> Iterator[Fault]:
    if exam.complains(Complaint.TOOL_NAME):
        calls = exam.of_kind(Kind.TOOL_CALL)
        if rows := [row for row in calls if not _SOUND_TOOL_NAME.fullmatch(exam.message(row).tool)]:
            message = f"The provider does not take the tool's name in {plural(len(rows), 'call')}."
            yield _removal("invalid_tool_name", rows, message)


def stale_references(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for tool-search results that refer to a tool which is no longer available.

    The provider's error names only one tool, so all tools of the same MCP server are taken to be gone with it.
    """
    if not exam.complains(Complaint.TOOL_REFERENCE):
        return
    named = set(exam.said(Complaint.TOOL_REFERENCE, r"reference\W+([\w.:-]+)\W+not found"))
    servers = tuple(name.rpartition("__")[0] + "__" for name in named if "__" in name)

    def is_gone(name: str) -> bool:
        return not named or name in named or name.startswith(servers)

    def text(context: Context, row: int) -> str:
        def note(match: re.Match[str]) -> str:
            return (for_models.TOOL_GONE if is_gone(match[1]) else for_models.TOOL_UNLOADED).format(name=match[1])

        return _REFERENCE.sub(note, context.content(row).text)

    found = {
        row: list(filter(is_gone, _REFERENCE.findall(exam.content(row).text))) for row in exam.still_live(exam.rows)
    }
    if rows := [row for row, names in found.items() if names and exam.message(row).tool_id]:
        # The provider takes no stub for a search that it ran itself.
        fixed = [row for row in rows if exam.message(row).by_provider or exam.message(row).kind is not Kind.TOOL_RESULT]
        searches = {exam.message(row).tool_id for row in fixed}
        drop = removing_calls([row for row in exam.rows if exam.message(row).tool_id in searches])
        reword = rewording(set(rows).difference(fixed), text)
        names = one_line(", ".join(dict.fromkeys(name for row in rows for name in found[row])), 120)
        yield Fault(
            "stale_tool_reference",
            rows,
            f"A tool search refers to what is no longer there: {names}.",
            "Take out what it found; the agent can search again.",
            repair=in_turn(reword, drop),
        )
