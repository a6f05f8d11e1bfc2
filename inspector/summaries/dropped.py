"""This module finds the files and code names that a range mentions, and which of them its summary leaves out."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from inspector import tools
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.text.names import symbols_in
from inspector.text.wording import one_line
from inspector.tools import shell
from inspector.tools.output import from_json_fields
from inspector.tools.paths import base_name, relative
from inspector.tools.scripts import script_calls, script_texts

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TOKEN = re.compile(r"[A-Za-z0-9_.~@+/\\:-]+")
_PATH = re.compile(r"(?!.*://)(?:[A-Za-z]:)?[^:]*[/\\][^:/\\]*[A-Za-z][^:/\\]*\.[A-Za-z]\w{0,7}")
_MOST_READ = 40_000
# A name that was only ever in tool output is listed once it has come up this often.
_ENOUGH = 3
_WEIGHTS = {Kind.USER: 12, Kind.SUMMARY: 6, Kind.ASSISTANT: 6, Kind.TOOL_CALL: _ENOUGH, Kind.TOOL_RESULT: 1}


class Mentions(NamedTuple):
    """`Mentions` holds the file paths and the code names that a range of rows mentions, the most prominent first."""

    files: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def dropped_by(self, summary: str) -> "Mentions":
        """Return the files and names that a summary does not mention.

        A file's base name counts as a mention only if no other file of the range has that name.
        """
        words, tokens = set(_WORD.findall(summary)), {base_name(token) for token in _tokens(summary)}
        sharing = Counter(map(base_name, self.files))
        files = (
            path
            for path in self.files
            if not _holds(summary, path) and not (sharing[base_name(path)] == 1 and base_name(path) in tokens)
        )
        return Mentions(tuple(files), tuple(name for name in self.names if name not in words))


def _holds(summary: str, path: str) -> bool:
    return path in summary and re.search(rf"(?<![\w./\\-]){re.escape(path)}(?![\w/\\-])", summary, re.ASCII) is not None


def _tokens(text: str) -> list[str]:
    return [re.sub(r"(?::[\d:-]*|\.+)$", "", token) for token in _TOKEN.findall(text) if len(token) < 300]


def mentions(context: Context, rows: Sequence[int], progress: Progress = no_progress) -> Mentions:
    """Return the files and code names that these rows mention, ranked by how often and by whom they are mentioned."""
    files: Counter[str] = Counter()
    names: Counter[str] = Counter()
    for done, row in enumerate(rows):
        progress(done / len(rows))
        message = context.message(row)
        if message.kind not in _WEIGHTS or not context.is_sent[row]:
            continue
        text = context.content(row).text
        weight = _ENOUGH if message.error else _WEIGHTS[message.kind]
        # The path that a search is given is a folder, and not a file.
        paths = [] if tools.purpose(message.tool) is tools.Purpose.SEARCH else _paths(message.kind, text)
        if message.kind is Kind.TOOL_CALL:
            weight *= 2 if tools.purpose(message.tool) is tools.Purpose.EDIT else 1
        files.update({one_line(relative(path, context.session.project), 240): weight for path in paths})
        names.update({symbol.rpartition(".")[2]: weight for symbol in symbols_in(_own_words(message.kind, text))})
    _merge_spellings(files)
    stems = {base_name(path).partition(".")[0] for path in files}
    return Mentions(
        tuple(path for path, _ in files.most_common()),
        tuple(name for name, weight in names.most_common() if weight >= _ENOUGH and name not in stems),
    )


def _own_words(kind: Kind, text: str) -> str:
    """Return a row's text without the JSON keys, script code and escapes that a tool call or result wraps it in."""
    if kind is Kind.TOOL_CALL:
        if script_calls(text):
            text = "\n".join(script_texts(text))
        elif given := tools.arguments(text):
            text = "\n".join(value for key, value in tools.strings_in(given) if key != "status")
    text = text[:_MOST_READ]
    if kind is not Kind.TOOL_RESULT:
        return text
    return from_json_fields(text)


def _merge_spellings(files: Counter[str]) -> None:
    """Add the count of each partial path to the one longer path that ends with it, and remove the partial path.

    People write only the end of a path, where a tool takes all of it.
    """
    longer: dict[str, list[str]] = {}
    for path in sorted(files, key=len, reverse=True):
        others = longer.setdefault(base_name(path), [])
        whole = [other for other in others if _slashed(f"/{other}").endswith("/" + _slashed(path).lstrip("./"))]
        if len(whole) == 1:
            files[whole[0]] += files.pop(path)
        else:
            others.append(path)


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _paths(kind: Kind, text: str) -> list[str]:
    """Return the paths that a tool call worked on or that a message names.

    A tool result, such as a listing, gives none.
    """
    if kind is Kind.TOOL_CALL:
        command = shell.essence(tools.shell_command(text))
        return [*tools.files_named(text), *shell.files_read(command), *shell.files_written(command)]
    if kind is Kind.TOOL_RESULT:
        return []
    return [token for token in _tokens(text[:_MOST_READ]) if _PATH.fullmatch(token)]
