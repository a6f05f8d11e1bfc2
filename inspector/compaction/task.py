"""This module finds what the agent needs for its current task: the brief, the files being edited, and key commands.

A brief is the issue, plan or specification that the agent fetched to learn its task, or a skill that it loaded.
A plan or a specification that the agent wrote to a file is a brief too.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from inspector import tools
from inspector.context.deeds import Status, call_of, command_of, failure_of, files_of, purpose_of, tool_of
from inspector.context.row_cache import cached_per_context, cached_per_row
from inspector.context.turns import request_text, turns_of
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.summaries.commands import CommandRun, Runs, run_of
from inspector.text.names import quotable, without_secrets
from inspector.tokens.timing import Ints
from inspector.tools import Purpose, shell
from inspector.tools.briefs import (
    is_named_as_a_brief,
    is_tracked_item,
    loads_a_skill,
    prose_read,
    refers_to,
    what_is_fetched,
)
from inspector.tools.paths import is_project_code, is_prose, relative

_SMALLEST_BRIEF = 80
_ROOM_FOR_BRIEFS, _SHARE_FOR_BRIEFS, _SHARE_FOR_NAMED_BRIEFS = 8000, 0.08, 0.2
_CALLS_SINCE_AN_EDIT = 10
_ROOM_FOR_FILES, _SHARE_FOR_FILES = 2000, 0.05
_MOST_PUBLISHED = 3
_MOST_WITH_SETTINGS, _LARGEST_WITH_SETTINGS = 2, 1000


class _Fetch(NamedTuple):
    """A `_Fetch` describes what a tool call fetched or read that could be the task's brief."""

    fetched: str
    paths: list[str]
    looks_like_a_brief: bool


class _Command(NamedTuple):
    run: CommandRun
    remark: str


def briefs(context: Context) -> list[int]:
    """Return the rows that hold the briefs of the current task, as far as there is room for them."""
    kept: list[int] = []
    for rows, share in zip(all_briefs(context), (_SHARE_FOR_NAMED_BRIEFS, _SHARE_FOR_BRIEFS), strict=True):
        room = max(_ROOM_FOR_BRIEFS, share * context.total) - context.tokens[kept].sum()
        kept += _as_many_as_fit(context, rows, room)
    return kept


def all_briefs(context: Context) -> tuple[list[int], list[int]]:
    """Return the rows that hold the current task's briefs: those that a request names, and the others with its skills.

    The task is taken to start at the newest request that named a brief, because later requests tend to say no more than
    "go on".
    """
    turns = turns_of(context.ledger)
    numbers = turns.numbers(context)
    fetches = {row: fetch for row in _large(context, Kind.TOOL_RESULT).tolist() if (fetch := _fetch_of(context, row))}
    named: list[int] = []
    others: list[int] = []
    requests = {turn: request_text(context.session, turns[turn]) for turn in set(numbers[list(fetches)].tolist())}
    for row, (fetched, paths, looks_like_a_brief) in sorted(fetches.items(), reverse=True):
        if named and numbers[row] < numbers[named[-1]]:
            break
        if refers_to(requests[numbers[row]], fetched, paths):
            named.append(row)
        elif looks_like_a_brief or any(refers_to(request, fetched, []) for request in requests.values()):
            others.append(row)
    start = numbers[named[-1]] if named else 0
    loaded = _holds_a_skill.among(context, _large(context, Kind.TOOL_RESULT, Kind.SYSTEM))
    skills = [row for row in loaded if numbers[row] >= start]
    written = [row for row in _writes_a_brief.among(context, _large(context, Kind.TOOL_CALL)) if numbers[row] >= start]
    newest_first = sorted([*others, *written], reverse=True)
    others = [row for row in dict.fromkeys([*newest_first, *skills[::-1]]) if row not in named]
    newest = {context.original(call_of(context, row)).text: row for row in sorted([*named, *others])}.values()
    return [row for row in named[::-1] if row in newest], [row for row in others if row in newest]


@cached_per_row
def _writes_a_brief(context: Context, call: int) -> bool:
    """Return whether a tool call wrote to nothing but prose files that are named as plans or the like."""
    paths = files_of(context, [call]).changed if purpose_of(context, call) is Purpose.EDIT else ()
    return bool(paths) and all(is_prose(path) and is_named_as_a_brief(path) for path in paths)


@cached_per_row
def _holds_a_skill(context: Context, row: int) -> bool:
    """Return whether a row holds a skill's instructions: it is the result of loading them, or was injected after it."""
    result = row - 1 if row and context.kinds.item(row) == Kind.SYSTEM else row
    if context.kinds.item(result) != Kind.TOOL_RESULT:
        return False
    fetch = _fetch_of(context, result) if result == row else None
    return loads_a_skill(tool_of(context, result), fetch.paths if fetch else []) and not failure_of(context, result)


@cached_per_row
def _fetch_of(context: Context, result: int) -> _Fetch | None:
    tool, arguments = tool_of(context, result), context.original(call_of(context, result)).text
    command = command_of(context, result)
    fetched, paths = what_is_fetched(tool, arguments, command), prose_read(tool, arguments, command)
    if not (fetched or paths) or failure_of(context, result):
        return None
    is_item = bool(fetched) and is_tracked_item(tool, fetched)
    return _Fetch(fetched, paths, is_item or any(map(is_named_as_a_brief, paths)))


def files_being_edited(context: Context) -> list[int]:
    """Return the rows that edit or read the files which the newest calls changed, newest first, up to a token
    budget.
    """
    recorded = context.sent[context.sent < len(context.ledger.units)]
    is_new = context.ledger.counts.timing.first_call[recorded] > context.call - _CALLS_SINCE_AN_EDIT
    paths = set(files_of(context, recorded[is_new].tolist()).changed)
    if not paths:
        return []
    shown = _files_shown.among(context, recorded[np.isin(context.kinds[recorded], (Kind.TOOL_CALL, Kind.TOOL_RESULT))])
    rows = (row for row in sorted(shown, reverse=True) if paths.issuperset(shown[row]))
    return list(_as_many_as_fit(context, rows, max(_ROOM_FOR_FILES, _SHARE_FOR_FILES * context.total)))


@cached_per_row
def _files_shown(context: Context, row: int) -> list[str]:
    """Return the files whose text a row holds, either as an edit or as the result of a read."""
    if purpose_of(context, row) is not (Purpose.EDIT if context.kinds.item(row) == Kind.TOOL_CALL else Purpose.READ):
        return []
    paths = tools.files_named(context.original(call_of(context, row)).text) or shell.files_read(
        command_of(context, row)
    )
    return [relative(path, context.session.project) for path in paths]


def _large(context: Context, *kinds: Kind) -> Ints:
    """Return the rows of these kinds that are sent and large enough to be a brief."""
    return np.flatnonzero(context.is_sent & np.isin(context.kinds, kinds) & (context.tokens >= _SMALLEST_BRIEF))


def _as_many_as_fit(context: Context, rows: Iterable[int], room: float) -> Iterator[int]:
    for row in rows:
        if context.tokens[row] <= room:
            room -= context.tokens[row]
            yield row


@cached_per_context
def remarks_on_commands(context: Context) -> dict[int, str]:
    """Return a line for a snip's note about each notable command, keyed by the row of its tool call.

    A command is notable if it was the last to build, test, serve or publish, or if another command replaced it. The
    lines omit values, such as those of variables, which may be secret.
    """
    return {
        call: quotable(remark, programs=[word for job in run.jobs for word in job.name.split()])
        for call, (run, remark) in _commands(context).items()
    }


def commands_with_settings(context: Context) -> list[int]:
    """Return the newest tool calls that built, tested or served with variables set, and did not fail.

    These calls are worth keeping whole, because a note would have to leave the variables' values out.
    """
    units, found = context.ledger.units, []
    for call, (run, _) in _commands(context).items():
        is_plain = without_secrets(command_of(context, call)) == command_of(context, call)
        if run.jobs and run.status is not Status.FAILED and shell.sets_variables(run.command) and is_plain:
            found += (
                [call] if context.tokens[: len(units)][units == units[call]].sum() <= _LARGEST_WITH_SETTINGS else []
            )
    return sorted(found)[-_MOST_WITH_SETTINGS:]


@cached_per_context
def _commands(context: Context) -> dict[int, _Command]:
    runs, newest, edits = Runs(), {}, 0
    for row in context.sent.tolist():
        if context.message(row).is_request:
            runs.start_turn()
        elif context.kinds.item(row) == Kind.TOOL_CALL and context.state(row) is State.LIVE:
            edits += any(map(is_project_code, files_of(context, [row]).changed))
            if command_of(context, row) and (run := run_of(context, row, edits)):
                runs.add(run)
                newest[run.subject] = row, run
    items = [*runs.published()[-_MOST_PUBLISHED:], *runs.jobs(edits), *runs.detours()]
    commits = {run.gist: (row, run) for row, run in newest.values()}
    found = {}
    for subject, ending in items:
        call, run = newest.get(subject) or commits[subject]
        found[call] = _Command(run, f"{subject}: {ending}" if ending else subject)
    return found
