"""A row or a session in one line."""

import re
from collections.abc import Iterable

from inspector import tools
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Session
from inspector.text.wording import one_line, plural
from inspector.tools import output
from inspector.tools.paths import relative

_SPEAKERS = {
    Kind.SYSTEM: "Context",
    Kind.USER: "You",
    Kind.ASSISTANT: "Agent",
    Kind.THINKING: "Thinking",
    Kind.TOOL_CALL: "Tool",
    Kind.TOOL_RESULT: "Result",
    Kind.SUMMARY: "Summary",
    Kind.SNIP_MARKER: "Snip",
}
_SLASH_COMMAND = re.compile(r"^/[\w:-]*(?:\s+|$)")
_MARKDOWN = re.compile(r"\*\*|^```\w*$|`|^#{1,6} |^\|[-:| ]+$|\[([^][\n]{1,200})\]\([^()\s]{1,300}\)", re.MULTILINE)
_MOST_READ = 2000


def title_from(requests: Iterable[str]) -> str:
    """The first of these typed requests that says something about the work. Of a slash command, its arguments do."""
    for typed in requests:
        if (text := _SLASH_COMMAND.sub("", typed.strip())) and not text.startswith(("<", "!")):
            return text
    return ""


def speaker(message: Message) -> str:
    if message.kind is Kind.TOOL_CALL and message.tool:
        return one_line(message.tool.rpartition("__")[2], 40)
    return _SPEAKERS[message.kind]


def shown_speaker(message: Message) -> str:
    """The speaker in a list of rows, where a result that holds the user's words is theirs."""
    return _SPEAKERS[Kind.USER] if message.holds_users_words else speaker(message)


def headline(message: Message, content: Content, project: str = "") -> str:
    """One line that tells a row from its neighbours."""
    text = _subject(content.text, project) if message.kind is Kind.TOOL_CALL else content.text
    if message.kind is Kind.TOOL_RESULT:
        text = output.opening(text)
    if message.kind in (Kind.ASSISTANT, Kind.THINKING):
        text = _MARKDOWN.sub(r"\1", text.lstrip()[:_MOST_READ])
    parts = [f"{message.label}:"] if message.label else []
    if content.images:
        parts.append(f"[{plural(len(content.images), 'image')}]")
    parts.append(one_line(text) or ("" if content.images else "(hidden)" if message.hidden else "(empty)"))
    return one_line(" ".join(parts))


def row_headline(session: Session, row: int) -> str:
    """The line for a recorded row. A result in which a person speaks is told by their words."""
    message = session.messages[row]
    if message.holds_users_words:
        return one_line(session.typed(row))
    return headline(message, session.content(row), session.project)


def _subject(arguments: str, project: str) -> str:
    given = tools.arguments(arguments)
    words = [value for value in given.values() if isinstance(value, str)]
    pattern = given.get("pattern")
    named = ([pattern] if isinstance(pattern, str) else []) + tools.files_named(arguments)
    command = tools.command(arguments)
    if not given:
        command = command.replace("\n", "; ")  # A script has a line for each call.
    subject = "  ".join(named) or command or "  ".join(words) or arguments
    return relative(subject, project)
