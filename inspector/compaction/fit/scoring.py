"""How much the agent would miss each output and each call's arguments, for every token that it takes up.

An agent goes back to the files that it is changing and to text that it wrote itself, far more than to what a
command or a search once printed. It goes back less the longer ago it last touched the subject, and it does not miss
lines that it can also see further down.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from inspector import tools
from inspector.compaction.names import names_of
from inspector.compaction.row_cache import cached_per_row, call_of, failure_of, purpose_of
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.text.wording import plural
from inspector.tools import Purpose
from inspector.tools.escapes import from_json
from inspector.tools.output import LINE_NUMBER
from inspector.tools.paths import base_name


class _Sort(NamedTuple):
    weight: float
    phrase: str


_OWN_CHANGE = _Sort(1.0, "The change is in the file")
_WORKING_FILE = _Sort(0.35, "The file can be read again")
_OWN_WORDS = _Sort(0.6, "The call has been made")
_GIVEN_IMAGE = _Sort(1.0, "The image has been seen")
_REPORT = _Sort(0.14, "The answer has been read")
_OTHER_FILE = _Sort(0.14, "It was read, and not changed")
_EXCERPT = _Sort(0.14, "The file can be searched again")
_FAILURE = _Sort(0.1, "The stub keeps the error")
_PRINTOUT = _Sort(0.03, "It was only printed")
_OLD_PLAN = _Sort(0.01, "A newer plan replaces it")

_ON_FILES = (Purpose.READ, Purpose.SEARCH, Purpose.EDIT)
_HALF_WORTH_CALLS = 20
_IN_USE = 0.2
_SIZE_POWER = 0.2
_REPEATED_WORTH = 0.05
_SHORTEST_LINE = 12
_TEST_AFFIX = re.compile(r"^tests?_|[_-](?:tests?|spec)$|Tests?$")
_LINE_PREFIX = re.compile(rf"{LINE_NUMBER.pattern}|^[ \t]*[+-]", re.MULTILINE)


class Worth(NamedTuple):
    per_token: float
    in_use: bool
    """The agent is likely to fetch it again, which would undo the saving."""
    reason: str


def worth_of(context: Context, rows: Sequence[int], leaving: Collection[int] = ()) -> dict[int, Worth]:
    """Lines that come again only in the `leaving` rows do not count as repeated."""
    first_call = context.ledger.counts.timing.first_call
    calls = [row for row in context.sent.tolist() if context.kinds[row] == Kind.TOOL_CALL]
    touched = _last_mentions(context)
    changed = {
        _subject(path) for call in calls if purpose_of(context, call) is Purpose.EDIT for path in _files(context, call)
    }
    newest_plan = max((call for call in calls if purpose_of(context, call) is Purpose.PLAN), default=None)
    fresh = _fresh_shares(context, leaving)
    found = {}
    for row in rows:
        call = call_of(context, row)
        files = _files(context, call)
        sort = _sort(context, row, any(_subject(path) in changed for path in files), call == newest_plan)
        age = context.call - int(first_call[row])
        idle = min([age, *(context.call - touched.get(base_name(path), 0) for path in files)])
        recency = 1 / (1 + (age * idle) ** 0.5 / _HALF_WORTH_CALLS)
        share = fresh.get(row, 1.0)
        likelihood = sort.weight * recency * max(share, _REPEATED_WORTH)
        per_token = likelihood / int(context.tokens[row]) ** _SIZE_POWER
        phrase = f"{1 - share:.0%} of it comes again later" if share < 0.5 else sort.phrase
        found[row] = Worth(per_token, likelihood >= _IN_USE, f"{plural(age, 'call')} old. {phrase}.")
    return found


def _sort(context: Context, row: int, changed: bool, newest_plan: bool) -> _Sort:
    purpose, kind = purpose_of(context, row), context.kinds[row]
    if kind not in (Kind.TOOL_CALL, Kind.TOOL_RESULT):
        return _GIVEN_IMAGE
    if purpose is Purpose.PLAN:
        return _OWN_WORDS if newest_plan else _OLD_PLAN
    if kind == Kind.TOOL_CALL:
        return _OWN_CHANGE if purpose is Purpose.EDIT else _OWN_WORDS
    if failure_of(context, row):
        return _FAILURE
    if changed:
        return _EXCERPT if purpose is Purpose.SEARCH else _WORKING_FILE
    if purpose in (Purpose.READ, Purpose.EDIT):
        return _OTHER_FILE
    return _REPORT if purpose is Purpose.OTHER else _PRINTOUT


@cached_per_row
def _files(context: Context, row: int) -> tuple[str, ...]:
    """Those that a call reads, searches or changes."""
    if context.kinds[row] != Kind.TOOL_CALL or purpose_of(context, row) not in _ON_FILES:
        return ()
    text = context.original(row).text
    paths = tools.files_named(text) or [name for name in names_of(context, row) if "." in base_name(name)]
    return tuple(path.replace("\\", "/") for path in paths)


def _subject(path: str) -> str:
    """The same for a file and its tests, which tend to change together."""
    return _TEST_AFFIX.sub("", base_name(path).lstrip(".").partition(".")[0])


def _last_mentions(context: Context) -> dict[str, int]:
    """For each file name, the last call at which the user or the agent brought it up."""
    first_call = context.ledger.counts.timing.first_call
    spoken = (Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL)
    return {
        base_name(name): int(first_call[row])
        for row in context.sent.tolist()
        if context.kinds[row] in spoken
        for name in (*names_of(context, row), *_files(context, row))
    }


def _fresh_shares(context: Context, leaving: Collection[int]) -> dict[int, float]:
    """How much of each row's text is in no later row."""
    seen: set[int] = set()
    shares = {}
    for row in reversed(context.sent.tolist()):
        if context.states[row] == State.LIVE and context.kinds[row] != Kind.THINKING:
            lines = _lines(context, row)
            if lines and not context.message(row).images:
                shares[row] = sum(size for line, size in lines.items() if line not in seen) / sum(lines.values())
            seen.update(() if row in leaving else lines)
    return shares


@cached_per_row
def _lines(context: Context, row: int) -> dict[int, int]:
    """The length of each distinct line, by its hash."""
    text = context.original(row).text
    if context.kinds[row] == Kind.TOOL_CALL:
        text = from_json(text)
    lines = map(str.strip, _LINE_PREFIX.sub("", text).splitlines())
    return {hash(line): len(line) for line in lines if len(line) >= _SHORTEST_LINE}
