"""This module turns the arguments of a tool call that edits files into diffs, whichever form the tool takes them in."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from inspector import tools
from inspector.tools.scripts import script_texts

OLD_AND_NEW_KEYS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("search", "replace"),
)
"""Each pair names the arguments in which some tool takes the old and the new text of an edit."""
WHOLE_FILE_KEYS = ("content", "file_text")
"""These are the arguments in which a tool takes the whole new text of a file."""
_BEGIN, _END = "*** Begin Patch", "*** End Patch"
# Matching lines takes quadratic time at worst.
_MOST_COMPARED = 1000
GAP = "@@"
"""In a diff, a line that starts with `GAP` separates two changed places in one file."""


class ChangedFile(NamedTuple):
    """A `ChangedFile` holds the diff that a tool call makes to one file."""

    path: str
    lines: list[str]
    """`lines` holds the lines of the diff, each of which starts with `+`, `-`, a space or `GAP`."""
    deletes_file: bool = False

    def count_of(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.lines)


def changes(tool: str, text: str) -> list[ChangedFile]:
    """Return a diff for each file that a tool call changes, or an empty list if its arguments show no changes."""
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
    """Return the diff lines for an edit that is given as old and new texts, or as the whole text of a file."""
    several = given.get("edits")
    lines: list[str] = []
    for edit in several if isinstance(several, list) else [given]:
        for before, after in OLD_AND_NEW_KEYS if isinstance(edit, dict) else ():
            if isinstance(edit.get(before), str) and isinstance(edit.get(after), str):
                lines += _compared(edit[before].splitlines(), edit[after].splitlines())
    written = next((given[key] for key in WHOLE_FILE_KEYS if isinstance(given.get(key), str)), "")
    return lines[1:] or [f"+{line}" for line in written.splitlines()]


def _compared(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [GAP, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    # A hunk's line numbers are dropped, because they count from the start of the passage and not of the file.
    return [GAP if line.startswith(GAP) else line for line in difflib.unified_diff(old, new, n=2, lineterm="")][2:]


def _patched(text: str) -> Iterator[ChangedFile]:
    for patch in text.split(_BEGIN)[1:]:
        found: list[ChangedFile] = []
        for line in patch.partition(f"\n{_END}")[0].splitlines():
            if line.startswith("*** ") and (headings := tools.patch_headings(line)):
                found += [ChangedFile(path, [], deletes_file=verb == "Delete") for verb, path in headings]
            elif found and (found[-1].lines or line != GAP) and line != "*** End of File":
                found[-1].lines.append(line if line.startswith(("+", "-", " ", GAP)) else f" {line}")
        yield from found
