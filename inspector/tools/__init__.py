"""This package works out what a tool call does from the tool's name and the call's arguments.

Agents name their tools alike, so one set of rules serves them all. A parameter named `text` is a call's arguments.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

from inspector.tools.scripts import ScriptCall, script_calls


class Purpose(StrEnum):
    """A `Purpose` is the sort of work that a tool does, such as reading a file or running a command."""

    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    COMMAND = "command"
    PLAN = "plan"
    OTHER = "other"


# These words in a tool's name give its purpose. The first match wins, so TodoWrite and write_stdin are no file edits.
_WORDS = {
    Purpose.PLAN: {"todo", "todos", "todowrite", "todoread", "plan"},
    Purpose.COMMAND: {"bash", "shell", "exec", "command", "commands", "terminal", "stdin", "powershell"},
    Purpose.EDIT: {"edit", "editor", "multiedit", "write", "patch", "modify", "replace"},
    Purpose.SEARCH: {"grep", "glob", "search", "find", "ls", "list"},
    Purpose.READ: {"read", "view", "cat"},
}
REMOVING_WORDS = {"delete", "remove"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "filename", "file")
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory")
_PATCH_HEADING = re.compile(r"\*\*\* (?P<verb>Add|Update|Delete|Move) (?:File|to): ")
# In an escaped patch a file's line ends as the one before it did; in a plain one, `\n` is a part of a Windows path.
_PATCHED_FILE = re.compile(
    rf"(?:(?P<plain>^[ \t+]*+)|(?<!\\)(?P<end>\\++n))?{_PATCH_HEADING.pattern}"
    r"(?P<path>.+?)"
    r"(?:\r?$|(?(plain)$|(?<!\\)(?:\\++r)?(?(end)(?P=end)|\\n)))",
    re.MULTILINE,
)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_DOUBLED_BACKSLASH = re.compile(r"(?<=[^\\])\\{2,}|^\\{3}")


@lru_cache(maxsize=1024)
def words_of(tool: str) -> frozenset[str]:
    """Return the words of a tool's name in lower case, without the name of its MCP server."""
    return frozenset(word.lower() for word in _WORD.findall(tool.rpartition("__")[2]))


@lru_cache(maxsize=1024)
def purpose(tool: str) -> Purpose:
    """Return the sort of work that a tool does, judged by the words of its name."""
    words = words_of(tool)
    if words & REMOVING_WORDS and "file" in words:
        return Purpose.EDIT
    return next((found for found, signs in _WORDS.items() if words & signs), Purpose.OTHER)


def arguments(text: str) -> dict[str, Any]:
    """Parse a tool call's arguments as a JSON object.

    Return an empty dict if they are anything else, such as free text.
    """
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def strings_in(value: Any) -> Iterator[tuple[str, str]]:
    """Yield (key, string) for each string in a tool call's parsed arguments, in order and at any depth."""
    pending = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, str):
            yield key, item
        elif isinstance(item, dict):
            pending += reversed(item.items())
        elif isinstance(item, list):
            pending += ((key, each) for each in reversed(item))


def arguments_text(value: Any) -> str:
    """Return a tool call's parsed arguments as compact JSON, which is the one spelling that rows and stubs use."""
    return _ENCODER.encode(value)


def patched_paths(text: str, only: str = "") -> list[str]:
    """Return the paths that a patch in a tool call's arguments names, whichever tool carries the patch.

    If `only` is a verb such as "Add", only the paths under headings with that verb are returned.
    """
    return list(dict.fromkeys(path for verb, path in patch_headings(text) if only in ("", verb)))


def patch_headings(text: str) -> list[tuple[str, str]]:
    """Return the verb and the path of each heading of a patch. A "Move" gives the new path of the file before it."""
    if " File: " not in text:
        return []
    headings, end = [], 0
    # The whole pattern is slow to search for, so it is tried only from just before each heading.
    while heading := _PATCH_HEADING.search(text, end):
        start = heading.start()
        while start > end and text[start - 1] in " \t+\\n":
            start -= 1
        if (match := _PATCHED_FILE.search(text, start)) is None:
            break
        headings.append((match["verb"], _DOUBLED_BACKSLASH.sub(r"\\", match["path"])))
        end = match.end()
    return headings


@lru_cache(maxsize=1)
def _parsed(text: str) -> tuple[Mapping[str, Any], Sequence[ScriptCall]]:
    """Return a call's arguments, and its tool calls if it is a script. Callers ask several things about one call."""
    return arguments(text), script_calls(text)


def _arguments_of_each(text: str) -> list[Mapping[str, Any]]:
    """Return the arguments of each tool call in a script, or else those of the call itself."""
    given, calls = _parsed(text)
    return [call.arguments for call in calls] or [given]


def files_named(text: str) -> list[str]:
    """Return the paths that a tool call works on: its path argument, or else the files that its patch names."""
    given, _ = _parsed(text)
    for key in _PATH_KEYS:
        if (path := given.get(key)) and isinstance(path, str):
            return [path]
    return patched_paths(text)


def command(text: str) -> str:
    """Return the shell command in a tool call's arguments, or an empty string.

    A script gives one line for each tool that it calls: that call's command, or else the tool's name.
    """
    given, calls = _parsed(text)
    if calls:
        return "\n".join(_command(call.arguments) or call.tool for call in calls)
    return _command(given)


def shell_command(text: str) -> str:
    """Return the shell commands in a tool call's arguments. Unlike `command`, skip a script's calls that run none."""
    return "\n".join(filter(None, map(_command, _arguments_of_each(text)))).strip()


def folder(text: str) -> str:
    """Return the working folder that a tool call's arguments name, or an empty string if they name none or several."""
    givens = _arguments_of_each(text)
    named = {next((given[key] for key in _FOLDER_KEYS if isinstance(given.get(key), str)), "") for given in givens}
    return named.pop() if len(named) == 1 else ""


def _command(given: Mapping[str, Any]) -> str:
    """Return the shell command in parsed arguments, which may hold a string, an argv list or a list of commands."""
    if isinstance(several := given.get("commands"), list):
        return "\n".join(each for each in several if isinstance(each, str))
    value = given.get("command") or given.get("cmd") or ""
    if isinstance(value, list):
        wrapped = len(value) == 3 and value[1] in ("-c", "-lc")
        return str(value[2]) if wrapped else " ".join(map(str, value))
    return value if isinstance(value, str) else ""
