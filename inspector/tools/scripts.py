"""This module parses scripts from which some agents call their tools, such as `await tools.exec_command({cmd: "ls"})`.

A script is only read, and never run.
"""

import re
from typing import NamedTuple

# A pattern that starts with plain letters is searched for much faster than one that starts with `\b`.
_CALL = re.compile(r"tools\.(?<!\wtools\.)(\w+)\(")
# The end of the text closes a string too. Otherwise each quote inside a truncated string would start another search.
_STRING = (
    r"""(?:"(?:[^"\\\n]|\\.)*+(?:"|\\?(?=\n|\Z))|'(?:[^'\\\n]|\\.)*+(?:'|\\?(?=\n|\Z))|`(?:[^`\\]|\\.)*+(?:`|\\?\Z))"""
)
# Strings are matched whole even where they are no field, so that nothing inside one is taken for code.
_TOKEN = re.compile(
    rf"""{_CALL.pattern}|(?:\b(\w{{1,40}})|"(\w{{1,40}})")\s*:\s*({_STRING}|\d+)(?=\s*[,}}])|{_STRING}""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "\n": ""}
_MOST_READ = 20_000


class ScriptCall(NamedTuple):
    """A `ScriptCall` is one call of a tool inside an agent's script."""

    tool: str
    arguments: dict[str, str]
    """`arguments` holds the call's arguments that the script gives as a literal string or a whole number."""


def script_calls(script: str) -> list[ScriptCall]:
    """Return the tool calls that a script makes, in order, or an empty list if the text is no script."""
    calls: list[ScriptCall] = []
    if not script.startswith(("{", "*** Begin Patch")) and _CALL.search(script, 0, _MOST_READ):
        for token in _TOKEN.finditer(script, 0, _MOST_READ):
            tool, key, quoted_key, value = token.groups()
            if tool:
                calls.append(ScriptCall(tool, {}))
            elif value and calls:
                calls[-1].arguments.setdefault(key or quoted_key, value if value.isdigit() else _unquoted(value))
    return calls


def script_texts(script: str) -> list[str]:
    """Return a script's string literals, such as commands and patches, without the code around them."""
    return [_unquoted(literal) for literal in re.findall(_STRING, script[: 2 * _MOST_READ], re.DOTALL)]


def _unquoted(literal: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), literal[1:-1])
