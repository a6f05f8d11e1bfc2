"""This module follows shell commands that keep running after their tool call has returned.

The call's result gives a handle, such as a process id. Later polls, or a notice from the agent, say how the command
ended.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from inspector import tools
from inspector.tools.scripts import script_calls

_HANDLE_KEYS = ("session_id", "sessionId", "cell_id", "bash_id", "shell_id", "shellId", "task_id", "pid")
_POLLING_WORDS = {"stdin", "wait", "output", "process", "bash", "shell", "powershell", "kill", "stop"}
_STOPPING_WORDS = {"kill", "stop"}
_INTERRUPTS = ("\x03", "u0003", "x03")
_CELL = "cell "
"""This prefix marks the handle of a script, because scripts and the commands inside them are numbered separately."""
_LEFT_RUNNING = re.compile(
    r"^(?:Script running with cell ID (?P<cell>\w+)"
    r"|(?:Process running with session ID |SESSION_ID=|Command still running \(session "
    r"|Command .{0,80}?background.{0,20}?\bP?ID: |Background shell started\.\nid: |Background command started\.\nTASK: "
    r"|<command (?=.{0,80}(?:still running|background)).{0,40}?shellId: )(?P<process>[\w-]+))",
    re.MULTILINE,
)
_IN_SCRIPTS_REPORT = re.compile(r'(?<!\\)"session_id": ?(\d+)|^SESSION_ID=(\d+)$', re.MULTILINE)
_STILL_RUNNING = re.compile(r"^<status>(?:running|pending)</status>|^Process still running", re.MULTILINE)
_STOPPED = re.compile(r"^<status>(?:killed|stopped|cancelled)</status>", re.MULTILINE)
_NOTICE = re.compile(r"<task-notification>\s*<task-id>([\w-]+)</task-id>(?s:.{0,1500}?)<status>")
_REACH = 400
"""The lines that a tool adds to an output stand within this many characters of its start or its end."""
_SCRIPT_REPORT = "Script completed\n"


class Poll(NamedTuple):
    """A `Poll` is a tool call that waits for a running command, types into it or stops it."""

    handles: tuple[str, ...]
    """`handles` holds the handles of the polled commands. A script can poll several at once."""
    typed: str = ""
    stops: bool = False


def poll_in(tool: str, text: str) -> Poll | None:
    """Return the `Poll` that a tool call makes, or None if the call starts a command or has nothing to do with one."""
    if not may_poll(tool):
        return None
    if calls := script_calls(text):
        polls = [poll for call in calls if (poll := _poll(call.tool, call.arguments))]
        handles = tuple(handle for poll in polls for handle in poll.handles)
        return polls[0]._replace(handles=handles) if len(polls) == len(calls) else None
    return _poll(tool, tools.arguments(text))


def may_poll(tool: str) -> bool:
    """Return whether a tool of this name can poll a running command, so that other tools' calls need not be read."""
    return tools.purpose(tool) is tools.Purpose.COMMAND or bool(tools.words_of(tool) & _POLLING_WORDS)


def _poll(tool: str, given: Mapping[str, Any]) -> Poll | None:
    key = next((key for key in _HANDLE_KEYS if isinstance(given.get(key), str | int)), None)
    if key is None or any(name in given for name in ("command", "cmd")):
        return None
    typed = str(given.get("chars") or given.get("input") or given.get("data") or "")
    is_told_to_stop = given.get("action") == "kill" or given.get("terminate") is True or typed in _INTERRUPTS
    stops = is_told_to_stop or bool(tools.words_of(tool) & _STOPPING_WORDS)
    return Poll((f"{_CELL if key == 'cell_id' else ''}{given[key]}",), "" if stops else typed, stops)


def handles_left_running(output: str) -> tuple[str, ...]:
    """Return the handles of the commands that a tool result says are still running."""
    if output.startswith(_SCRIPT_REPORT):
        named = _IN_SCRIPTS_REPORT.findall(output) if "session_id" in output or "SESSION_ID" in output else ()
        return tuple(dict.fromkeys(first or second for first, second in named))
    # What follows the header is the command's own output, which may quote anything.
    header, is_divided, _ = output[: 2000 + _REACH].partition("\nOutput:\n")
    edges = header if is_divided else f"{output[:_REACH]}\n{output[-_REACH:]}"
    found = _LEFT_RUNNING.search(edges)
    return () if found is None else (found["process"] or _CELL + found["cell"],)


def says_still_running(output: str) -> bool:
    """Return whether a poll's result says, without giving the handle again, that its command is still running."""
    return _STILL_RUNNING.search(f"{output[:_REACH]}\n{output[-_REACH:]}") is not None


def says_stopped(output: str) -> bool:
    """Return whether an output reports that a background command was killed, stopped or cancelled."""
    return _STOPPED.search(output, 0, 2000) is not None


def handles_in_notice(text: str) -> tuple[str, ...]:
    """Return the handle of the background command whose end an agent announces in injected text, or an empty tuple."""
    notice = _NOTICE.search(text, 0, 2000)
    return (notice[1],) if notice else ()
