"""Tool calls whose arguments or name the provider refuses, and references to tools that are gone."""

import json
import re
from collections.abc import Iterator
from typing import Any

from inspector import tools
from inspector.context.view import Context
from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault
from inspector.doctor.repairs import clearing, dropping_pairs, rewording
from inspector.model.message import Kind
from inspector.text import for_models
from inspector.text.wording import one_line, plural

_LONGEST_ARGUMENTS = 1_048_576
_LONGEST_ARGUMENT_NAME, _KEPT_OF_NAME, _DEEPEST = 256, 60, 50
_SOUND_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_REFERENCE = re.compile(r'\{(?=[^{}]*"tool_reference")[^{}]*"tool_name":"([^"]+)"[^{}]*\}')


def argument_faults(exam: Exam) -> Iterator[Fault]:
    calls = exam.of_kind(Kind.TOOL_CALL)
    if exam.for_gpt or exam.suspects(Complaint.ARGUMENTS):
        stated = exam.said(Complaint.ARGUMENTS, r"string.{0,40}maximum length (\d{4,12})")
        limit = min(map(int, stated), default=_LONGEST_ARGUMENTS)
        large = (row for row in calls if len(exam.content(row).text) > limit)
        if rows := [row for row in large if exam.refuses([row], Complaint.ARGUMENTS)]:
            message = f"The arguments of {plural(len(rows), 'call')} are over the limit of {limit:,} characters."
            yield Fault("oversized_arguments", rows, message, "Clear the bulky values.", repair=clearing(rows))
    if not exam.complains(Complaint.ARGUMENTS):
        return
    given = {row: tools.arguments(exam.content(row).text) for row in calls}
    if rows := [row for row in calls if _short_names(given[row]) != given[row]]:
        message = f"An argument's name is over {_LONGEST_ARGUMENT_NAME} characters long."
        repair = rewording(rows, lambda context, row: tools.arguments_text(_short_names(_arguments(context, row))))
        yield Fault("long_argument_name", rows, message, "Shorten the name.", repair=repair)
    if exam.said(Complaint.ARGUMENTS, "json|dictionary|object"):
        # Some tools take free text, which is no attempt at JSON.
        texts = {row: exam.content(row).text.strip() for row in calls if not given[row]}
        if rows := [row for row, text in texts.items() if text[:1] in '{["' and not _is_object(text)]:
            message = f"The arguments of {plural(len(rows), 'call')} are not a JSON object."
            repair = rewording(rows, lambda context, row: tools.arguments_text({"input": context.content(row).text}))
            yield Fault("invalid_arguments", rows, message, "Wrap them in one.", repair=repair)


def _arguments(context: Context, row: int) -> dict[str, Any]:
    return tools.arguments(context.content(row).text)


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _short_names(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_short_names(item, depth + 1) for item in value]
    return {
        f"{name[:_KEPT_OF_NAME]}_{at}" if len(name) > _LONGEST_ARGUMENT_NAME else name: _short_names(item, depth + 1)
        for at, (name, item) in enumerate(value.items())
    }


def tool_name_faults(exam: Exam) -> Iterator[Fault]:
    if exam.complains(Complaint.TOOL_NAME):
        calls = exam.of_kind(Kind.TOOL_CALL)
        if rows := [row for row in calls if not _SOUND_TOOL_NAME.fullmatch(exam.message(row).tool)]:
            message = f"The provider does not take the tool's name in {plural(len(rows), 'call')}."
            remedy, repair = "Leave out each such call, with its result.", dropping_pairs(exam.context, rows)
            yield Fault("invalid_tool_name", rows, message, remedy, repair=repair)


def stale_references(exam: Exam) -> Iterator[Fault]:
    """A tool search leaves a reference to what it found. The error names one, but a server's tools go together."""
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
        drop = dropping_pairs(exam.context, [row for row in exam.rows if exam.message(row).tool_id in searches])
        reword = rewording(set(rows).difference(fixed), text)
        names = one_line(", ".join(dict.fromkeys(name for row in rows for name in found[row])), 120)
        yield Fault(
            "stale_tool_reference",
            rows,
            f"A tool search refers to what is no longer there: {names}.",
            "Take out what it found; the agent can search again.",
            repair=lambda context: [*reword(context), *drop(context)],
        )
