"""Describe a row or a tool call in one line."""

import re
from itertools import islice
from typing import Any

from inspector import tools
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Session
from inspector.text.wording import one_line, plural
from inspector.tools import Purpose, output, shell
from inspector.tools.changes import holds_patch
from inspector.tools.effects import effects
from inspector.tools.paths import relative
from inspector.tools.plans import plan_items
from inspector.tools.running import Poll, handles_left_running, poll_in

_SPEAKERS = {
    Kind.SYSTEM: "Injected",
    Kind.USER: "You",
    Kind.ASSISTANT: "Reply",
    Kind.THINKING: "Thinking",
    Kind.TOOL_CALL: "Tool",
    Kind.TOOL_RESULT: "Result",
    Kind.SUMMARY: "Summary",
    Kind.SNIP_MARKER: "Snip",
}
_MARKDOWN = re.compile(r"\*\*|^```\w*$|`|^#{1,6} |^\|[-:| ]+$|\[([^][\n]{1,200})\]\([^()\s]{1,300}\)", re.MULTILINE)
_MOST_READ = 2000
_VERBS = {Purpose.READ: "Read", Purpose.EDIT: "Edit", Purpose.SEARCH: "Search for", Purpose.PLAN: "Plan:"}
_LONGEST_SUBJECT = 100


def speaker(message: Message) -> str:
    if message.kind is Kind.TOOL_CALL and message.tool:
        return one_line(message.tool.rpartition("__")[2], 40)
    return _SPEAKERS[message.kind]


def shown_speaker(message: Message) -> str:
    """Return the speaker's label for a list of rows. A tool result that holds the user's words is labelled "You"."""
    return _SPEAKERS[Kind.USER] if message.holds_users_words else speaker(message)


def headline(message: Message, content: Content, project: str = "") -> str:
    """Return a one-line preview of a row, such as the start of its text or the subject of its tool call."""
    text = _subject(message.tool, content.text, project) if message.kind is Kind.TOOL_CALL else content.text
    if message.kind is Kind.TOOL_RESULT:
        text = output.opening(text) or _in_place_of_output(text)
    if message.kind in (Kind.ASSISTANT, Kind.THINKING):
        text = _MARKDOWN.sub(r"\1", text.lstrip()[:_MOST_READ])
    parts = [f"{message.label}:"] if message.label else []
    if content.images:
        parts.append(f"[{plural(len(content.images), 'image')}]")
    parts.append(one_line(text) or ("" if content.images else "(hidden)" if message.hidden else "(empty)"))
    return one_line(" ".join(parts))


def _in_place_of_output(wrapper: str) -> str:
    """Return a note such as "(no output)" for a command that printed nothing, from the agent's wrapper text."""
    if handles_left_running(wrapper):
        return "(still running, with no output)"
    if status := output.bad_status(wrapper):
        return f"(no output) {status[0]}"
    return "(no output)" if wrapper.strip() else ""


def row_headline(session: Session, row: int) -> str:
    """Return the headline of a recorded row. A tool result in which the user speaks shows the user's words."""
    message = session.messages[row]
    if message.holds_users_words:
        return one_line(session.typed(row))
    return headline(message, session.content(row), session.project)


def call_title(tool: str, arguments: str, project: str = "") -> str:
    """Return a short title for a tool call, such as "Edit api.py" or "Run `make test`"."""
    if poll := poll_in(tool, arguments):
        return poll_title(poll)
    purpose = Purpose.EDIT if holds_patch(tool, arguments) else tools.purpose(tool)
    if purpose is Purpose.COMMAND and (command := shell.essence(tools.shell_command(arguments))):
        return f"Run {_as_code(command, project)}"
    name, subject = one_line(tool.rpartition("__")[2], 40) or "a tool", _subject(tool, arguments, project)
    subject = one_line(subject, _LONGEST_SUBJECT)
    if purpose is Purpose.EDIT and (found := effects(tool, arguments)) and all(effect.removes for effect in found):
        return f"Remove {subject}"
    if purpose is Purpose.EDIT and "write" in tools.words_of(tool) and subject:
        return f"Write {subject}"
    # An MCP server's tool, such as `list_issues` or `read_page`, is best known by its own name.
    if purpose in _VERBS and subject and "__" not in tool and not tools.words_of(tool) & {"ls", "list"}:
        return f"{_VERBS[purpose]} {subject}"
    return f"Use {name}: {subject}" if subject else f"Use {name}"


def poll_title(poll: Poll, command: str = "", project: str = "") -> str:
    """Return a title for a tool call that polls a running command, such as "Wait for `make`".

    Without the command, the title says "a running task".
    """
    verb = "Stop" if poll.stops else "Type into" if poll.typed else "Wait for"
    command = shell.essence(command)
    return f"{verb} {_as_code(command, project) if command else 'a running task'}"


def _as_code(command: str, project: str) -> str:
    return f"`{one_line(relative(shell.as_one_line(command), project), _LONGEST_SUBJECT)}`"


def _subject(tool: str, arguments: str, project: str) -> str:
    """Return what a tool call is about, such as its files, pattern or command, without the name of its tool."""
    if poll := poll_in(tool, arguments):
        return poll_title(poll)
    if items := plan_items(arguments):
        begun = [item.text for item in items if item.status == "in_progress"]
        return begun[0] if begun else f"{sum(item.is_done for item in items)} of {plural(len(items), 'step')} done"
    given = tools.arguments(arguments)
    pattern, files = given.get("pattern"), tools.files_named(arguments)
    if named := ([pattern] if isinstance(pattern, str) else []) + files:
        return relative("  ".join(named), project)
    if command := tools.command(arguments):
        return relative(command if given else command.replace("\n", "; "), project)
    return relative(_in_words(given) if given else "" if arguments.strip() == "{}" else arguments, project)


def _in_words(given: dict[str, Any]) -> str:
    """Join a tool call's string arguments, preferring top-level ones. If it has none, list its numbers and flags."""
    texts = [value for value in given.values() if isinstance(value, str) and value]
    texts = texts or [value for _, value in islice(tools.strings_in(given), 20) if value]
    settings = (f"{key.replace('_', ' ')} {value}" for key, value in given.items() if isinstance(value, int | float))
    return "  ".join(texts) or ", ".join(settings)
