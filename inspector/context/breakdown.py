"""Break a context's tokens down by kind, turn, tool, file or message. Each breakdown adds up to the context's total.

One more breakdown splits only the fixed overhead by name, and adds up to that overhead.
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
    """A `BreakdownShare` is one entry of a breakdown, such as a tool or a file, with its tokens."""

    name: str
    tokens: int
    carried: int | None
    """This is the share's size at each call that held it, summed up to and including this call, or None if unknown."""
    rows: tuple[int, ...] = ()
    key: str = "other"
    """This key, as in `parts`, names the kind of most of the tokens, or is `overhead`, `unexplained` or `other`."""
    children: tuple["BreakdownShare", ...] = ()
    """The children are the tools of an MCP server, or the named parts of one kind of overhead."""

    is_part_of_overhead: bool = False
    """This is true for a named part of the fixed overhead, which need not have rows."""

    @property
    def is_named(self) -> bool:
        """Return whether the share is one of the grouping's own entries, and not a remainder such as "other
        messages".
        """
        return self.is_part_of_overhead or (bool(self.rows) and self.key != "other")


def breakdown(context: Context, grouping: GroupBy, progress: Progress = no_progress) -> list[BreakdownShare]:
    """Return the context's tokens grouped as asked, largest share first, followed by what the grouping
    does not cover.
    """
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
    """Return, for each row that is sent, the tokens that it has added to all calls up to and including this one."""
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
    """`_Scales` sums the tokens of groups of rows into `BreakdownShare` values."""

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
    """Return a share for each turn. Summaries get a separate share, because a summary stands for many turns."""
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
    """Return a share for each kind of fixed overhead, as measured at the first call, whichever call
    `context` is for.
    """
    named, shares = overhead_parts(context.session, context.ledger.counts), []
    for kind, title in KIND_TITLES.items():
        of_kind = [part for part in named if part.kind is kind]
        children = tuple(_overhead_share(part.name, [part]) for part in of_kind if part.name)
        shares.append(replace(_overhead_share(title, of_kind), children=children))
    return _heaviest_first(share for share in shares if share.tokens)


def _overhead_share(name: str, of_share: Sequence[OverheadPart]) -> BreakdownShare:
    """Combine overhead parts into one share, coloured as injected text if most of it is, else as the system prompt."""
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
    """Return the file that a tool call is about, relative to the project, or "" if it is about none.

    A call on several files gives "a.py and 2 more". A search gives "", because its path is only where it looked.
    """
    if tools.purpose(tool) is tools.Purpose.SEARCH:
        return ""
    paths = tools.files_named(request)
    if not paths and (command := tools.command(request)):
        paths = list(dict.fromkeys(part.path for part in shell.printed(command)))
    if not paths:
        return ""
    path = joined(project, tools.folder(request), paths[0])
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return relative(path, project) + more


def _title(context: Context, row: int) -> str:
    """Return the row's number, speaker and headline as one label. A tool result is labelled by its tool call."""
    named = call_of(context, row)
    message = context.message(named)
    cleared = " (cleared)" if context.states.item(row) == State.CLEARED else ""
    line = poll_headline(context, named) or headline(message, context.original(named), context.session.project)
    return f"{row + 1} {speaker(message)}{cleared}: {line}"
