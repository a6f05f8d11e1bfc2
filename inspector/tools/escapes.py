r"""This module tells the backslash of an escape, as in `a\nb`, from that of a Windows path, as in `src\new.py`."""

import re
from functools import lru_cache

_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')
_RUN = re.compile(r"(?<![\w.:@$~%+\\-])[\w.:@$~%+-]*+\\[\w.:@$~%+\\-]*+")
_SEPARATOR = re.compile(r"\\+")
_ESCAPE = re.compile(r"\\+[nrt]?")
_ESCAPED_LINE = re.compile(r"""["'`]|\\[nrt](?:\\[nrt](?![a-z]{2})|[ +-]|$)""")
_ROOT = re.compile(r"(?:[A-Za-z]:|\.\.?|~|%\w+%)\\+[\w.$]{2}")
_NO_ESCAPE = re.compile(r"\w\\+(?![nrt]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})[\w.]{2}")
_EXTENSION = re.compile(r"\w\.[a-z][a-z0-9]{0,5}(?::[\d:]*|\.)?$")


def starts_as_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def from_json(text: str) -> str:
    """Return JSON text with the escaped quotes, backslashes, tabs and line breaks of its strings decoded."""
    return "\\".join(
        part.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t").replace('\\"', '"').replace("\\/", "/")
        for part in text.split("\\\\")
    )


def unescaped(text: str) -> str:
    """Return the text with its escapes replaced by spaces, so that the only backslashes left are those of paths."""
    if "\\" not in text:
        return text
    lines = (from_json(text) if starts_as_json(text) else text).split("\n")
    return "\n".join(_unescaped_line(line) if "\\" in line else line for line in lines)


def _unescaped_line(line: str) -> str:
    may_escape = _ESCAPED_LINE.search(line) is not None
    return _RUN.sub(lambda match: _unescaped_run(match[0], may_escape), line)


@lru_cache(maxsize=4096)
def _unescaped_run(run: str, may_escape: bool) -> str:
    if _is_path(run) or not (may_escape or _lists_files(run)):
        return _with_single_backslashes(run)
    return _ESCAPE.sub(" ", run)


def _is_path(run: str) -> bool:
    if _ROOT.match(run) or _NO_ESCAPE.search(run):
        return True
    *folders, name = _SEPARATOR.split(run)
    return all(len(folder) > 1 for folder in folders) and bool(_EXTENSION.search(name)) and not _lists_files(run)


def _lists_files(run: str) -> bool:
    r"""Return whether a run of characters is a list of files, such as `a.py\nb.py`, rather than one path.

    The sign is an extension before a backslash, as a folder seldom has one.
    """
    return any(_EXTENSION.search(part) for part in _SEPARATOR.split(run)[:-1])


def _with_single_backslashes(path: str) -> str:
    r"""Return a path with each run of backslashes reduced to one.

    If the path's backslashes are doubled, a single `\n`, `\r` or `\t` is an escape after all, and becomes a space.
    """
    if "\\\\" in path.lstrip("\\"):
        path = re.sub(r"(?<!\\)\\[nrt]", " ", path)
    return _SEPARATOR.sub(r"\\", path)
