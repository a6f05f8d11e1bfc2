"""This rule finds reads of a file that a later read, or a later write of the whole file, has made needless."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector import tools
from inspector.findings.exchanges import Exchange
from inspector.findings.finding import Finding, FindingKind
from inspector.model.message import State
from inspector.tools import shell
from inspector.tools.output import without_line_numbers
from inspector.tools.paths import is_absolute
from inspector.tools.scripts import script_calls

_AGENT_NOTE = re.compile(
    r"<system-reminder>.{0,2000}?</system-reminder>|^\[(?:Showing lines|\d+ more lines).*?\]$", re.DOTALL | re.MULTILINE
)
_ENDS_EARLY = re.compile(r"Showing lines|\d+ more lines|has more lines|<persisted-output>|^HAS_MORE: yes", re.MULTILINE)
_HAS_GAPS = re.compile(r"(?:tokens|chars|characters|lines|output|content|been|\[)\W?truncated|omitted \d+")
# Agents stop a read at about this many lines, some without saying so.
_SILENT_LIMIT = 1900
# A read is recognised by this many characters of its start and its end, as line numbers move with every edit.
_ANCHOR = 160
_MOST_COMPARED = 40


@dataclass(eq=False)
class _Look:
    """A `_Look` records what one tool call showed the model of a file, by reading it or by writing all of it."""

    exchange: Exchange
    text: str
    whole: bool = False
    written: bool = False
    gaps: bool = False
    placed: bool = True
    """`placed` is False if a shell command named the file by a relative path,
    as the shell's folder may have changed."""

    @cached_property
    def lines(self) -> frozenset[str]:
        return frozenset(self.text.splitlines())


def superseded_reads(exchanges: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield a finding for each read of a file whose text a later read or write also gives the model."""
    looks: dict[str, list[_Look]] = defaultdict(list)
    for exchange in exchanges:
        for path, look in _looks(exchange):
            looks[exchange.resolved(path)].append(look)
    for history in map(looks.pop, list(looks)):  # Only one file's sets of lines are in memory at a time.
        for at, early in enumerate(history):
            newest_first = () if early.written else reversed(history[max(at + 1, len(history) - _MOST_COMPARED) :])
            if later := next((look for look in newest_first if _supersedes(look, early)), None):
                yield _finding(early.exchange, later)


def _looks(exchange: Exchange) -> Iterator[tuple[str, _Look]]:
    if not exchange.succeeded or exchange.content.images:
        return
    for path in _written(exchange):
        yield path, _Look(exchange, "", whole=True, written=True)
    placed, pieced = True, False
    if exchange.purpose is tools.Purpose.COMMAND:
        parts = shell.printed(exchange.command)
        # The calls of a script can each run in another folder.
        if len({part.path for part in parts}) != 1 or len(script_calls(exchange.request)) > 1:
            return
        # A script may pass on only some of what it read.
        path, whole, pieced = parts[0].path, parts[0].whole and bool(exchange.arguments), len(parts) > 1
        placed = is_absolute(path) or bool(exchange.folder)
    elif exchange.purpose is tools.Purpose.READ:
        # Any argument besides the path may narrow the read.
        path, whole = next(iter(tools.files_named(exchange.request)), ""), len(exchange.arguments) == 1
    else:
        return
    if path:
        output = exchange.output
        # The plain searches come first, as the patterns are slow on a whole context.
        has_note = any(words in output for words in ("<system-reminder>", "[Showing lines", " more lines"))
        lines = without_line_numbers(_AGENT_NOTE.sub("", output) if has_note else output).splitlines()
        whole = whole and len(lines) < _SILENT_LIMIT and not _ENDS_EARLY.search(output)
        text = "\n".join(filter(None, map(str.strip, lines)))
        gaps = pieced or _has_gaps(output)
        yield path, _Look(exchange, text, whole, gaps=gaps, placed=placed)


def _has_gaps(output: str) -> bool:
    """Return whether an output says that parts of it were truncated or omitted.

    The plain searches come first, as the regular expression is slow on a whole context.
    """
    lower = output.lower()
    return ("truncated" in lower or "omitted" in lower) and _HAS_GAPS.search(lower) is not None


def _written(exchange: Exchange) -> list[str]:
    """Return the files whose whole new text is in a tool call's arguments, provided that the call is still sent."""
    if exchange.context.states[exchange.call] != State.LIVE:
        return []
    if exchange.purpose is not tools.Purpose.EDIT:
        return []
    given = exchange.arguments
    if len(given) == 2 and isinstance(given.get("content"), str):
        replaces = "write" in exchange.tool.lower()
        return tools.files_named(exchange.request)[:1] if replaces else []
    return tools.patched_paths(exchange.request, only="Add") if "patch" in exchange.tool.lower() else []


def _supersedes(later: _Look, early: _Look) -> bool:
    if later.written:
        return early.placed
    if later.gaps or not early.text:
        return False
    shared = len(early.lines & later.lines) / len(early.lines)
    # Lines in common rule out a notice such as "unchanged since last read", and another file of the same name.
    if shared < 0.5:
        return False
    start = later.text.find(early.text[:_ANCHOR])
    return later.whole or (start >= 0 and later.text.find(early.text[-_ANCHOR:], start) >= 0)


def _finding(early: Exchange, later: _Look) -> Finding:
    keeps = later.exchange.call if later.written else later.exchange.result
    fate = (
        "written anew in full" if later.written else "read again in full" if later.whole else "this part is read again"
    )
    tokens = int(early.context.tokens[early.result])
    return Finding(FindingKind.SUPERSEDED, (early.result,), tokens, early.title, f"{fate} at row {keeps + 1}", keeps)
