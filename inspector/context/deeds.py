"""Work out what each tool call did and how it ended, for the findings, the summaries, the planners and the window.

The functions take the row of a tool call or of its result, and read the original text, which no edit changes. A poll is
a later tool call that checks on a command which was left running, and names that command by a handle.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from inspector import tools
from inspector.context.ledger import Ledger
from inspector.context.row_cache import cached_per_context, cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.text.headlines import call_title, poll_title
from inspector.text.wording import one_line
from inspector.tools import Purpose, running, shell
from inspector.tools.effects import Effect, effects, last_of_each
from inspector.tools.failures import failure_line
from inspector.tools.output import bad_status, command_in_users_report, exited_well, is_users_shell_report
from inspector.tools.paths import base_name, relative
from inspector.tools.users_words import is_refusal

_MOST_ROWS_TO_A_POLL = 2000
_STARTERS: WeakKeyDictionary[Ledger, dict[int, int | None]] = WeakKeyDictionary()


class Status(StrEnum):
    SUCCEEDED = "succeeded"
    """Nothing in the session says that the tool call failed."""
    FAILED = "failed"
    REFUSED = "refused"
    """The user, or one of the user's rules, did not let the tool call run."""
    RUNNING = "running"
    """The latest report on the command says that it is still running."""
    STOPPED = "stopped"
    """The agent or the user ended the command before it was done."""
    UNANSWERED = "unanswered"
    """The call has no result."""


class Outcome(NamedTuple):
    status: Status
    line: str = ""
    """For a failure, this is the line of the output that reports it. The line may hold a secret."""
    row: int | None = None
    """This row says how the tool call ended. It is the call's own result, a later poll's result, or a notice."""


class Files(NamedTuple):
    """`Files` lists the paths that tool calls changed or removed, relative to the project.

    A file's last action counts.
    """

    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @property
    def touched(self) -> tuple[str, ...]:
        return (*self.changed, *self.removed)


def call_of(context: Context, row: int) -> int:
    """Return the row of the tool call behind a result. Any other row, or a result without a call, gives itself."""
    calls = context.ledger.call_of
    return calls.item(row) if row < len(calls) else row


def first_call_of(context: Context, row: int) -> int:
    """Return the tool call behind a row or, if that call polls a running command, the call that started the command."""
    call = call_of(context, row)
    starter = started_by(context, call)
    return call if starter is None else starter


def result_of(context: Context, row: int) -> int | None:
    """Return the row of a tool call's result, or None if it has none. A result gives its own row."""
    return row if context.kinds.item(row) == Kind.TOOL_RESULT else context.ledger.partners.get(row)


def tool_of(context: Context, row: int) -> str:
    return context.message(call_of(context, row)).tool


def poll_headline(context: Context, row: int) -> str:
    """Return a headline that names the polled command if the row is a poll, and otherwise ""."""
    return title_of(context, row) if _poll_of(context, row) else ""


def title_of(context: Context, row: int) -> str:
    """Return what a tool call did in a few words, such as "Edit api.py". A poll names the command that it waits for."""
    call = call_of(context, row)
    if (starter := started_by(context, call)) is not None and (poll := _poll_of(context, call)):
        return poll_title(poll, command_of(context, starter), context.session.project)
    text = context.original(call).text if context.kinds.item(call) == Kind.TOOL_CALL else ""
    return call_title(tool_of(context, call), text, context.session.project)


@cached_per_row
def command_of(context: Context, row: int) -> str:
    """Return the shell command that a tool call starts, or "". A script gives a line for each of its commands."""
    call = call_of(context, row)
    if context.kinds.item(call) != Kind.TOOL_CALL or tools.purpose(tool_of(context, call)) is not Purpose.COMMAND:
        return ""
    return tools.shell_command(context.original(call).text)


@cached_per_row
def purpose_of(context: Context, row: int) -> Purpose:
    """Return the purpose of a tool call, or of the call behind a result.

    A shell command that applies a patch, prints files or searches them counts as an edit, a read or a search.
    """
    call, purpose = call_of(context, row), tools.purpose(tool_of(context, row))
    if call != row:
        return purpose_of(context, call)
    if purpose is not Purpose.COMMAND or context.kinds.item(row) != Kind.TOOL_CALL:
        return purpose
    if tools.patched_paths(context.original(row).text):
        return Purpose.EDIT
    command = command_of(context, row)
    if not shell.only_shows_files(command):
        return purpose
    return Purpose.SEARCH if command.startswith(("grep ", "rg ")) else Purpose.READ


@cached_per_row
def failure_of(context: Context, row: int) -> str:
    """Return the line in which this tool result reports a failure, or "".

    Unlike `outcome_of`, it ignores later polls.
    """
    if context.kinds.item(row) != Kind.TOOL_RESULT:
        return ""
    text, command = context.original(row).text, command_of(context, row)
    quotes = purpose_of(context, row) not in (Purpose.COMMAND, Purpose.OTHER) or _is_vouched_for(command, text)
    return failure_line(text, context.message(row).error, quotes)


@cached_per_context
def outcome_of(context: Context, row: int) -> Outcome:
    """Return how a tool call ended. For a command that was left running, and for its polls, the later polls decide."""
    result = result_of(context, first_call_of(context, row))
    if result is None:
        return Outcome(Status.UNANSWERED)
    if _left_running(context, result):
        return _outcome_of_polls(context, result)
    if _is_refused(context, result):
        return Outcome(Status.REFUSED, row=result)
    failure = failure_of(context, result)
    return Outcome(Status.FAILED if failure else Status.SUCCEEDED, failure, result)


def files_of(context: Context, rows: Iterable[int]) -> Files:
    """Return the files that the tool calls among these rows changed and removed.

    A change that a failure or a refusal prevented is left out.
    """
    calls = (row for row in rows if context.kinds.item(row) == Kind.TOOL_CALL)
    project = context.session.project
    had = (
        effect._replace(path=relative(effect.path, project)) for call in calls for effect in _effects_had(context, call)
    )
    removed = last_of_each(had)
    return Files(tuple(path for path in removed if not removed[path]), tuple(path for path in removed if removed[path]))


@cached_per_row
def is_users_output(context: Context, row: int) -> bool:
    """Return whether a row holds the output of a shell command that the user ran. Such a row is never a request."""
    message = context.message(row)
    if message.kind not in (Kind.USER, Kind.SYSTEM) or message.standing:
        return False
    return message.label == "shell command" or is_users_shell_report(context.original(row).text)


def users_command(context: Context, row: int) -> str:
    """Return the command that produced a row for which `is_users_output` is true, or "" if the session lacks it."""
    text = context.original(row).text
    if context.message(row).label == "shell command":
        return command_in_users_report(text) or text.partition("\n")[0]
    typed = context.session.typed(row - 1) if row and context.message(row - 1).command else ""
    return command_in_users_report(text) or (typed[1:] if typed.startswith("!") else "")


def users_command_title(context: Context, row: int) -> str:
    """Return the title for the output of a command that the user ran, such as "Your command `find .`"."""
    command = one_line(users_command(context, row), 60)
    return f"Your command `{command}`" if command else "A command that you ran"


def ending_in_words(context: Context, row: int) -> str:
    """Return a sentence on how a command that was left running ended, given its row or a poll's. Other rows give ""."""
    result, starter = result_of(context, row), started_by(context, row)
    if result is None or (starter is None and not _left_running(context, result)):
        return ""
    status, line, last = outcome_of(context, row)
    subject = "The command" if starter is None else f"The command of row {starter + 1:,}"
    ending = "was still running" if status is Status.RUNNING else "was stopped" if status is Status.STOPPED else status
    return f"{subject} {ending} at row {(last or result) + 1:,}" + (f": {one_line(line, 160)}" if line else ".")


def started_by(context: Context, row: int) -> int | None:
    """Return the tool call that started the command which this poll or notice reports on, or None for any other row."""
    known = _STARTERS.setdefault(context.ledger, {})
    chain, at = [], call_of(context, row)
    while at not in known and (earlier := _named_the_handle(context, at)) is not None:
        chain.append(at)
        at = earlier
    starter = known.setdefault(at, None)
    known.update(dict.fromkeys(chain, at if starter is None else starter))
    return known[call_of(context, row)]


def reports_on(context: Context, row: int) -> list[int]:
    """Return the later rows that report on a tool call's command: the results of its polls, and the
    notice of its end.
    """
    call, timing, reports = call_of(context, row), context.ledger.counts.timing, list[int]()
    start, own = call + 1, set(_left_running(context, result_of(context, call) or call))
    while start < (end := min(max([call, *reports[-1:]]) + _MOST_ROWS_TO_A_POLL, len(timing.kinds))):
        kinds, present = timing.kinds[start:end], context.states[start:end] < State.ABANDONED
        askers = start + np.flatnonzero(((kinds == Kind.TOOL_CALL) | (kinds == Kind.SYSTEM)) & present)
        for later, handles in _handles_asked_for.among(context, askers).items():
            report = later if context.kinds.item(later) == Kind.SYSTEM else result_of(context, later)
            if report is None:
                continue
            # A poll of several commands does not say which of them failed, so a failure is blamed on the first.
            is_shared = bool(own.intersection(handles[1:])) and not failure_of(context, report)
            if is_shared or started_by(context, later) == call:
                reports.append(report)
        start = end
    return reports


def _is_vouched_for(command: str, output: str) -> bool:
    """Return whether the exit status proves that a command worked, so that any error in its output was only logged."""
    return bool(command) and exited_well(output) and not shell.hides_status(command)


def _outcome_of_polls(context: Context, result: int) -> Outcome:
    pending, last, is_stopped = set(_left_running(context, result)), result, False
    failures = [(failure_of(context, result), result)]
    for report in reports_on(context, result):
        text, call = context.original(report).text, call_of(context, report)
        # A poll that failed by itself, such as one of a closed input, says nothing about the command.
        if context.message(report).error and not bad_status(text) and not text.startswith("Script failed"):
            continue
        poll = _poll_of(context, call)
        is_stopped = is_stopped or running.says_stopped(text) or bool(pending and poll and poll.stops)
        if not running.says_still_running(text):
            pending.difference_update(_handles_asked_for(context, call))
        pending.update(_left_running(context, report))
        failures.append((failure_of(context, report) or failure_line(text, flagged=False, quotes=True), report))
        last = report
    if pending or is_stopped:
        return Outcome(Status.RUNNING if pending else Status.STOPPED, row=last)
    if _is_vouched_for(command_of(context, result), context.original(last).text):
        return Outcome(Status.SUCCEEDED, row=last)
    named = [(line, row) for line, row in failures if line]
    # A program's own error message says more than its exit status, even if an earlier poll showed the message.
    line, row = next((each for each in named if not bad_status(each[0])), named[-1] if named else ("", last))
    return Outcome(Status.FAILED if line else Status.SUCCEEDED, line, row)


def _named_the_handle(context: Context, row: int) -> int | None:
    """Return the newest earlier tool call whose result gave the handle that this poll or notice refers to, or None.

    The newest is taken because agents reuse handles.
    """
    handle = next(iter(_handles_asked_for(context, row)), "")
    recorded = min(row, len(context.session.messages))
    for earlier in range(recorded - 1, max(-1, recorded - _MOST_ROWS_TO_A_POLL), -1) if handle else ():
        if context.kinds.item(earlier) == Kind.TOOL_RESULT and handle in _left_running(context, earlier):
            return call_of(context, earlier)
    return None


@cached_per_row
def _handles_asked_for(context: Context, row: int) -> tuple[str, ...]:
    if context.kinds.item(row) == Kind.SYSTEM and not context.message(row).standing:
        return running.handles_in_notice(context.original(row).text)
    poll = _poll_of(context, row)
    return poll.handles if poll else ()


@cached_per_row
def _poll_of(context: Context, row: int) -> running.Poll | None:
    message = context.message(row)
    if message.kind is not Kind.TOOL_CALL or not running.may_poll(message.tool):
        return None
    return running.poll_in(message.tool, context.original(row).text)


@cached_per_row
def _left_running(context: Context, row: int) -> tuple[str, ...]:
    if context.kinds.item(row) != Kind.TOOL_RESULT or not running.may_poll(tool_of(context, row)):
        return ()
    return running.handles_left_running(context.original(row).text)


@cached_per_row
def _is_refused(context: Context, result: int) -> bool:
    message = context.message(result)
    return (message.error or message.holds_users_words) and is_refusal(context.original(result).text)


@cached_per_row
def _effects_meant(context: Context, call: int) -> list[Effect]:
    tool = tool_of(context, call)
    may_change = tools.purpose(tool) in (Purpose.EDIT, Purpose.COMMAND)
    return effects(tool, context.original(call).text) if may_change else []


def _effects_had(context: Context, call: int) -> list[Effect]:
    meant = _effects_meant(context, call)
    if not meant:
        return []
    outcome = outcome_of(context, call)
    if outcome.status is Status.FAILED:
        return [effect for effect in meant if effect.comes_first and not _is_blamed(effect, outcome.line)]
    return [] if outcome.status is Status.REFUSED else meant


def _is_blamed(effect: Effect, failure: str) -> bool:
    """Return whether the failure hit the step that would have had this effect, as in "rm: old.go: No such file"."""
    return failure.startswith(("rm:", "mv:", "cp:", "sed:", "cd:", "fatal:", "<tool_use_error>")) or (
        base_name(effect.path) in failure and any(words in failure for words in ("No such file", "denied"))
    )
