"""What fills a context, by kind, turn, tool, file and message. Each of these views adds up to the gauge.

One more view splits the fixed overhead by name, and adds up to that.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from inspector import tools
from inspector.context.deeds import call_of, poll_headline, tool_of
from inspector.context.overhead import KIND_TITLES, OverheadPart, overhead_parts
from inspector.context.parts import parts
from inspector.context.turns import turn_title, turns_of
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State
from inspector.model.session import Action
from inspector.text.headlines import headline, speaker
from inspector.text.wording import KIND_NAMES, one_line, plural
from inspector.tokens.timing import Ints
from inspector.tools import shell
from inspector.tools.paths import joined, relative

HEAVIEST = 50


class GroupBy(StrEnum):
    KIND = "Kind"
    TURN = "Turn"
    TOOL = "Tool"
    FILE = "File"
    MESSAGE = "Message"
    OVERHEAD = "Overhead"


@dataclass(frozen=True)
class BreakdownShare:
    name: str
    tokens: int
    carried: int | None
    """Its size at each call that it stayed for, summed up to and including this call. None where that is unknown."""
    rows: tuple[int, ...] = ()
    key: str = "other"
    """As in `parts`: the kind that most of it is, or `overhead`, `unexplained` or `other`."""
    children: tuple["BreakdownShare", ...] = ()
    """The tools of an MCP server, or the named parts of one kind of overhead."""

    is_part_of_overhead: bool = False
    """It is a named part of the fixed overhead, which need not have rows."""

    @property
    def is_named(self) -> bool:
        """False for what the grouping does not cover."""
        return self.is_part_of_overhead or (bool(self.rows) and self.key != "other")


def breakdown(context: Context, grouping: GroupBy, progress: Progress = no_progress) -> list[BreakdownShare]:
    """Heaviest first, then whatever the grouping does not cover."""
    if grouping is GroupBy.OVERHEAD:
        return _by_overhead(context)
    scales = _Scales(context)
    rows = np.flatnonzero(context.tokens).tolist()
    if grouping is GroupBy.KIND:
        shares = scales.grouped({row: KIND_NAMES[Kind(context.kinds[row])] for row in rows})
    elif grouping is GroupBy.TURN:
        shares = _by_turn(scales, rows, progress)
    elif grouping is GroupBy.TOOL:
        shares = _by_tool(scales, rows)
    elif grouping is GroupBy.FILE:
        shares = scales.grouped(_files(context, rows, progress))
    else:
        heaviest = sorted(rows, key=lambda row: -context.tokens[row])[:HEAVIEST]
        shares = [scales.share(_title(context, row), [row]) for row in heaviest]
    if rest := sorted(set(rows).difference(*(share.rows for share in shares))):
        shares.append(replace(scales.share(plural(len(rest), "other message"), rest), key="other"))
    overhead, *_, unexplained = parts(context)
    shares.append(
        BreakdownShare(overhead.name, overhead.tokens, overhead.tokens * (context.call + 1), key=overhead.key)
    )
    shares.append(BreakdownShare(unexplained.name, unexplained.tokens, None, key=unexplained.key))
    return [share for share in shares if share.tokens]


def carried(context: Context) -> Ints:
    """For each row that is sent, the tokens that it has put into all calls so far, this one included."""
    first_call = np.append(context.ledger.counts.timing.first_call, np.full(len(context.added), context.call))
    since, size, paid = first_call.astype(np.int64), context.sizes.copy(), np.zeros_like(context.sizes)
    recorded = context.session.cuts
    for number, cut in enumerate(recorded):
        # A clear that has since been restored still made the calls in between cheaper.
        if cut.action is Action.CLEAR and cut.call <= context.call:
            rows = list(cut.rows)
            cleared: Ints = np.maximum(since[rows], cut.call)
            paid[rows] += size[rows] * (cleared - since[rows])
            since[rows], size[rows] = cleared, context.ledger.stub_sizes[number]
    return np.where(context.tokens > 0, paid + size * (context.call - since) + context.tokens, 0)


class _Scales:
    def __init__(self, context: Context) -> None:
        self.context, self.carried = context, carried(context)

    def share(self, name: str, rows: Sequence[int]) -> BreakdownShare:
        tokens = self.context.tokens[rows]
        mostly = Kind(int(np.bincount(self.context.kinds[rows], weights=tokens).argmax()))
        return BreakdownShare(one_line(name), int(tokens.sum()), int(self.carried[rows].sum()), tuple(rows), mostly.key)

    def grouped(self, names: Mapping[int, str]) -> list[BreakdownShare]:
        groups: dict[str, list[int]] = defaultdict(list)
        for row, name in names.items():
            if name:
                groups[name].append(row)
        return _heaviest_first(self.share(name, rows) for name, rows in groups.items())


def _heaviest_first(shares: Iterable[BreakdownShare]) -> list[BreakdownShare]:
    return sorted(shares, key=lambda share: -share.tokens)


def _by_turn(scales: _Scales, rows: Sequence[int], progress: Progress) -> list[BreakdownShare]:
    """A summary stands for many turns, so it is a line of its own."""
    context, turns = scales.context, turns_of(scales.context.ledger)
    numbers, titles, names = turns.numbers(context).tolist(), {}, {}
    for row in rows:
        if (number := numbers[row]) not in titles:
            progress(number / len(turns))
            titles[number] = f"{number + 1:,}. {turn_title(context.session, turns[number])}"
        names[row] = KIND_NAMES[Kind.SUMMARY] if context.kinds.item(row) == Kind.SUMMARY else titles[number]
    return scales.grouped(names)


def _by_tool(scales: _Scales, rows: Sequence[int]) -> list[BreakdownShare]:
    servers: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        server, _, tool = tool_of(scales.context, row).removeprefix("mcp__").rpartition("__")
        servers[server][row] = tool
    shares = scales.grouped(servers.pop("", {}))
    for server, names in servers.items():
        shares.append(replace(scales.share(f"{server} (MCP)", list(names)), children=tuple(scales.grouped(names))))
    return _heaviest_first(shares)


def _by_overhead(context: Context) -> list[BreakdownShare]:
    """The overhead is that of the first call, whichever call the context is for."""
    named, shares = overhead_parts(context.session, context.ledger.counts), []
    for kind, title in KIND_TITLES.items():
        of_kind = [part for part in named if part.kind is kind]
        children = tuple(_overhead_share(part.name, [part]) for part in of_kind if part.name)
        shares.append(replace(_overhead_share(title, of_kind), children=children))
    return _heaviest_first(share for share in shares if share.tokens)


def _overhead_share(name: str, of_share: Sequence[OverheadPart]) -> BreakdownShare:
    """It takes the colour of injected text, or of the system prompt, by where most of it is."""
    tokens, injected = sum(part.tokens for part in of_share), sum(part.tokens for part in of_share if part.rows)
    rows = tuple(sorted({row for part in of_share for row in part.rows}))
    key = Kind.SYSTEM.key if 2 * injected > tokens else "overhead"
    return BreakdownShare(
        one_line(name), tokens, None, rows, key, is_part_of_overhead=any(part.name for part in of_share)
    )


def _files(context: Context, rows: Sequence[int], progress: Progress) -> dict[int, str]:
    calls = [row for row in rows if context.kinds.item(row) == Kind.TOOL_CALL]
    names = {}
    for done, call in enumerate(calls):
        progress(done / len(calls))
        names[call] = file_of(context.message(call).tool, context.original(call).text, context.session.project)
    partners = context.ledger.partners
    return {row: names.get(row) or names.get(partners.get(row, row), "") for row in rows}


def file_of(tool: str, request: str, project: str) -> str:
    """The path of a search is only where it looked. A patch or a read of several files is a line of its own."""
    if tools.purpose(tool) is tools.Purpose.SEARCH:
        return ""
    paths = tools.files_named(request) or list(
        dict.fromkeys(part.path for part in shell.printed(tools.command(request)))
    )
    if not paths:
        return ""
    path = joined(project, tools.folder(request), paths[0])
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return relative(path, project) + more


def _title(context: Context, row: int) -> str:
    """A result is known by its call."""
    named = call_of(context, row)
    message = context.message(named)
    cleared = " (cleared)" if context.states.item(row) == State.CLEARED else ""
    line = poll_headline(context, named) or headline(message, context.original(named), context.session.project)
    return f"{row + 1} {speaker(message)}{cleared}: {line}"
