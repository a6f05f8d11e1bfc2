"""A shell command as a summary quotes it."""

import re

from inspector import tools
from inspector.tools.scripts import script_calls

_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;|\n)\s*")
_PLUMBING = re.compile(r" +2>&1| *\| *(?:head|tail)(?: -n)? -?\d+(?= *(?:$|;|&&))", re.MULTILINE)
_MOST_READ = 4000


def command_in(arguments: str) -> str:
    """Without the plumbing that differs between runs of one command."""
    other_tools = {call.tool for call in script_calls(arguments)}
    lines = (line for line in tools.command(arguments).strip()[:_MOST_READ].split("\n") if line not in other_tools)
    return _PLUMBING.sub("", _CHANGE_OF_FOLDER.sub("", "\n".join(lines)))


def as_one_line(command: str) -> str:
    """A commit message comes straight after its flag, where there is room to see it."""
    joined = re.sub(r"""\\\n|(?<=")\$\(cat <<'?\w+'?\n""", "", command)
    return re.sub(r"(?<=[^\s|&;{(])[ \t]*\n", "; ", joined)
