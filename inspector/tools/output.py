"""This module parses the wrapper that tools put around an output: a header, JSON, an exit status or line numbers."""

import re
from typing import NamedTuple

from inspector.tools import arguments

_HEADER = (
    r"(?:Exit code|Command:|Command exited|Chunk ID|Wall time|Process (?:exited|running)|Original token"
    r"|Script (?:compl|runn|fail|termin)|Total output lines)"
)
_WHOLE_HEADER = re.compile(rf"(?:Command: (?s:.{{0,2000}}?)\n)??(?:{_HEADER}.*\n){{1,8}}Output:\n")
_WRAPPER_LINE = re.compile(rf"{_HEADER}|Output:|Shell cwd|hint:|\(\w+ completed with no output|\(no output")
_BEGINS_AS_JSON = re.compile(rf"(?:(?:{_WRAPPER_LINE.pattern}).*\n|\n){{0,10}}[\[{{]")
_OUTPUT_FIELD = re.compile(r'"output": ?"(?:[^"\\]|\\.)*+"')
_FIELD_START = re.compile(r'\{[^{}]{0,400}?("output": ?"(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4}){0,1000})')
_BAD_STATUS = re.compile(
    r"^(?:(?:Process|Command) exited with code|(?:Error: )?Exit [Cc]ode:?) -?[1-9]\d*.*|\"exit_code\": ?-?[1-9]\d*"
    r"|^<exit_code>-?[1-9]\d*</exit_code>|(?<=^<summary>).* failed with exit code \d+|^<status>failed</status>"
    r"|^<(?:shellId: \S+ completed|exited) with exit code -?[1-9]\d*>",
    re.MULTILINE,
)
_GOOD_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) 0$", re.MULTILINE)
_STATUS_REACH = 500
_USERS_SHELL = re.compile(r"\s*(?:<bash-std(?:out|err)>|<user_shell_command|I ran the following shell command:\n```)")
_USERS_COMMAND = re.compile(
    r"\ARan `(.*?)`\n|\A\s*<user_shell_command.{0,200}?(?:<command>(.*?)</command>|^Command:\n(.*?)\n\nOutput:)"
    r"|\AI ran the following shell command:\n```sh\n(.*?)\n```",
    re.DOTALL | re.MULTILINE,
)
_OPENING_OF_USERS_OUTPUT = re.compile(
    r"\s*(?:<bash-std(?:out|err)>|<result>|This produced the following result:)?\s*(?:```\n)?"
)
_CLOSING_OF_USERS_OUTPUT = re.compile(
    r"(?:\s*(?:</?(?:bash-std\w+|result|user_shell_command\w*)>|```))+\s*(?:Command exited .*)?\Z"
)
# A digit after the colon makes it a time of day.
LINE_NUMBER = re.compile(r"^[ \t]*\d+(?:[→\t]|\| ?|:(?!\d) ?)", re.MULTILINE)
# A pattern that starts with a line feed is far quicker to search for than one that starts with `^`.
_LINE_FEED_AND_NUMBER = re.compile(LINE_NUMBER.pattern.replace("^", "\n", 1))


class Unwrapped(NamedTuple):
    text: str
    failed: bool
    """`failed` is True if the wrapper gave an exit status other than 0."""


def unwrap(output: str) -> Unwrapped:
    """Return a tool's output without the header or JSON around it, and whether that wrapper reports a failure.

    Outputs are compared without their wrappers, whose timings differ even between runs that print the same.
    """
    if header := _WHOLE_HEADER.match(output):
        return Unwrapped(output[header.end() :], _BAD_STATUS.search(header[0]) is not None)
    if output.startswith('{"output":'):
        fields = arguments(output)
        if isinstance(fields.get("output"), str) and isinstance(fields.get("metadata"), dict):
            return Unwrapped(fields["output"], bool(fields["metadata"].get("exit_code")))
    return Unwrapped(output, False)


def without_line_numbers(text: str) -> str:
    return _LINE_FEED_AND_NUMBER.sub("\n", f"\n{text}")[1:]


def opening(output: str) -> str:
    """Return the start of what a program printed, without the tool's wrapper or a file listing's line numbers.

    The result may be empty. Only the start of the output is parsed.
    """
    if header := _WHOLE_HEADER.match(output):
        output = output[header.end() :].lstrip()
    if field := _FIELD_START.match(output):
        output = arguments(f'{{{field[1]}"}}').get("output", output)
    # A search's line numbers, which end in a colon, say where it found something, so they stay. A file listing's go.
    numbered = LINE_NUMBER.match(output)
    return LINE_NUMBER.sub("", output[:2000]) if numbered and numbered[0][-1] in "→\t" else output


def from_json_fields(output: str) -> str:
    """Return the joined `output` fields of a tool result that is JSON, or the result unchanged if it has none.

    A script that runs several programs hands over their outputs in this way.
    """
    fields = _OUTPUT_FIELD.findall(output) if _BEGINS_AS_JSON.match(output) else ()
    return "\n".join(arguments(f"{{{field}}}").get("output", "") for field in fields) if fields else output


def starts_with_wrapper(text: str) -> bool:
    """Return whether a text's first line is the tool's own, such as `Exit code: 1`, and not the program's."""
    return _WRAPPER_LINE.match(text) is not None


def bad_status(output: str) -> re.Match[str] | None:
    """Find the line of an output that gives an exit status other than 0. Only the output's two ends are searched."""
    for start in dict.fromkeys((0, max(0, len(output) - _STATUS_REACH))):
        part = output[start : start + _STATUS_REACH]
        # Every such line has one of these words, which are far quicker to search for.
        if ("xit" in part or "failed" in part) and (found := _BAD_STATUS.search(output, start, start + _STATUS_REACH)):
            return found
    return None


def exited_well(output: str) -> bool:
    """Return whether the tool's header before an output gives an exit status of 0."""
    header = _WHOLE_HEADER.match(output)
    return header is not None and _GOOD_STATUS.search(header[0]) is not None


def is_users_shell_report(text: str) -> bool:
    """Return whether a message is an agent's report of a shell command that the user ran, with its output."""
    return _USERS_SHELL.match(text) is not None


def output_in_users_report(text: str) -> slice:
    """Return the slice that holds the output in an agent's report of a shell command that the user ran.

    The output lies between the command and any closing tags. A report without tags or a fence is taken to have the
    command on its first line.
    """
    command = _USERS_COMMAND.match(text)
    start = command.end() if command else 0 if is_users_shell_report(text) else text.find("\n") + 1
    opening = _OPENING_OF_USERS_OUTPUT.match(text, start)
    start = opening.end() if opening else start
    closing = _CLOSING_OF_USERS_OUTPUT.search(text, max(start, len(text) - _STATUS_REACH))
    return slice(start, closing.start() if closing else len(text))


def command_in_users_report(text: str) -> str:
    """Return the command in an agent's report of a shell command that the user ran, or else an empty string."""
    found = _USERS_COMMAND.search(text, 0, 2000)
    return "".join(found.groups("")).strip() if found else ""
