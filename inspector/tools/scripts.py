"""Some agents call their tools from a script: `await tools.exec_command({cmd: "ls"})`. It is read, never run."""

import re
from typing import NamedTuple

_CALL = re.compile(r"\btools\.(\w+)\(")
# The end of what is read closes a string too, or each quote inside one that is cut off would start another search.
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
    tool: str
    arguments: dict[str, str]
    """Those that are written out as text or as a whole number."""


def script_calls(script: str) -> list[ScriptCall]:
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
    """A script's strings, such as commands and patches, without the code around them."""
    return [_unquoted(literal) for literal in re.findall(_STRING, script[: 2 * _MOST_READ], re.DOTALL)]


def _unquoted(literal: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), literal[1:-1])
