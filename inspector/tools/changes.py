"""The changes to files that a call's arguments spell out, whichever way its tool takes them."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from inspector import tools
from inspector.tools.scripts import script_texts

_BEFORE_AND_AFTER = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("search", "replace"),
)
_WHOLE_FILE = ("content", "file_text")
_FILE_LINE = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_BEGIN, _END = "*** Begin Patch", "*** End Patch"
# Matching lines takes quadratic time at worst.
_MOST_COMPARED = 1000
GAP = "@@"
"""Starts the line between two places in one file."""


class ChangedFile(NamedTuple):
    path: str
    lines: list[str]
    """Each starts with `+`, `-`, a space or `GAP`."""
    deletes_file: bool = False

    def count_of(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.lines)


def changes(tool: str, text: str) -> list[ChangedFile]:
    """Empty for a call that does not show what it changes."""
    given = tools.arguments(text)
    is_edit = tools.purpose(tool) is tools.Purpose.EDIT
    if is_edit and (lines := _replacements(given)):
        return [ChangedFile(next(iter(tools.files_named(text)), ""), lines)]
    if not holds_patch(tool, text):
        return []
    if given:
        texts = [tools.command(text) or next((each for each in given.values() if _BEGIN in str(each)), "")]
    else:
        texts = [text] if text.lstrip().startswith(_BEGIN) else script_texts(text)
    return [change for patch in texts if isinstance(patch, str) for change in _patched(patch)]


def holds_patch(tool: str, text: str) -> bool:
    return tools.purpose(tool) in (tools.Purpose.EDIT, tools.Purpose.COMMAND) and _BEGIN in text


def _replacements(given: Mapping[str, Any]) -> list[str]:
    several = given.get("edits")
    lines: list[str] = []
    for edit in several if isinstance(several, list) else [given]:
        for before, after in _BEFORE_AND_AFTER if isinstance(edit, dict) else ():
            if isinstance(edit.get(before), str) and isinstance(edit.get(after), str):
                lines += _compared(edit[before].splitlines(), edit[after].splitlines())
    written = next((given[key] for key in _WHOLE_FILE if isinstance(given.get(key), str)), "")
    return lines[1:] or [f"+{line}" for line in written.splitlines()]


def _compared(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [GAP, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    # Its line numbers count from the start of the passage, not of the file.
    return [GAP if line.startswith(GAP) else line for line in difflib.unified_diff(old, new, n=2, lineterm="")][2:]


def _patched(text: str) -> Iterator[ChangedFile]:
    for patch in text.split(_BEGIN)[1:]:
        found: list[ChangedFile] = []
        for line in patch.partition(f"\n{_END}")[0].splitlines():
            if named := _FILE_LINE.fullmatch(line):
                found.append(ChangedFile(named[2], [], deletes_file=named[1] == "Delete"))
            elif found and (found[-1].lines or line != GAP) and line != "*** End of File":
                found[-1].lines.append(line if line.startswith(("+", "-", " ", GAP)) else f" {line}")
        yield from found
