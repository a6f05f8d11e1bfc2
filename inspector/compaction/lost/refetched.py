"""This module finds the tool outputs that a compaction removed and that the agent then had to fetch again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from inspector import tools
from inspector.compaction.lost.item import Lost, LostKind
from inspector.context.deeds import call_of, command_of, purpose_of, tool_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Action
from inspector.text.headlines import headline
from inspector.text.lines import lines_in
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.tools import paths, shell
from inspector.tools.output import unwrap

_SAME_SHARE = 0.6
_SMALLEST_OUTPUT, _SMALLEST_COST = 100, 500


def refetched(context: Context, number: int, rows: Sequence[int], read: dict[int, list[str]]) -> Iterator[Lost]:
    """Yield an item for each file or tool whose output the agent fetched again after compaction `number`.

    An item's cost counts only the lines that came again, and each of them once. `read` caches the lines of the outputs
    that follow this compaction, because the next compaction removes those same outputs.
    """
    outputs = (row for row in rows if _only_fetches(context, row))
    sources = {line: row for row in outputs for line in (read[row] if row in read else _lines(context, row))}
    read.clear()
    earlier: dict[str, set[int]] = defaultdict(set)
    later: dict[str, list[int]] = defaultdict(list)
    costs: Counter[str] = Counter()
    for row, is_kept in _sent_until_next_summary(context, number) if sources else ():
        if not (is_kept or _only_fetches(context, row)):
            continue
        lines = read[row] = _lines(context, row)
        again = Counter(map(sources.pop, filter(sources.__contains__, lines)))
        if not is_kept and again and again.total() >= _SAME_SHARE * len(lines):
            source = again.most_common(1)[0][0]
            subject = _subject(context, source)
            earlier[subject].add(source)
            later[subject].append(row)
            costs[subject] += round(int(context.sizes[row]) * again.total() / len(lines))
    for subject, cost in costs.items():
        if cost >= _SMALLEST_COST:
            taken = tuple(sorted(earlier[subject]))
            reason = (
                f"The agent spent {format_estimate(cost)} on fetching it again, from row {later[subject][0] + 1:,}."
            )
            size = int(context.sizes[list(taken)].sum())
            yield Lost(number, LostKind.REFETCHED, taken, size, subject, reason, cost=cost)


def _sent_until_next_summary(context: Context, number: int) -> Iterator[tuple[int, bool]]:
    """Yield (row, is_kept) for the rows that a compaction kept or added, then for new rows up to the next one."""
    timing, cuts = context.ledger.counts.timing, context.session.cuts
    call = cuts[number].call
    end = next((cut.call for cut in cuts[number + 1 :] if cut.action is Action.COMPRESS), context.ledger.next_call)
    yield from ((row, True) for row in np.flatnonzero(timing.counted_at(call)).tolist())
    came = (timing.first_call > call) & (timing.first_call <= end) & ~timing.abandoned
    yield from ((row, False) for row in np.flatnonzero(came).tolist())


@cached_per_row
def _only_fetches(context: Context, row: int) -> bool:
    """Return whether the row is a sizeable output of a tool call that only looked something up.

    A command such as a test run does not count, because running it again is new work, whatever it prints.
    """
    if (
        context.kinds.item(row) != Kind.TOOL_RESULT
        or context.sizes[row] < _SMALLEST_OUTPUT
        or context.message(row).error
    ):
        return False
    purpose = purpose_of(context, row)
    if purpose is tools.Purpose.COMMAND:
        return shell.only_looks(command_of(context, row))
    return purpose not in (tools.Purpose.EDIT, tools.Purpose.PLAN)


def _lines(context: Context, row: int) -> list[str]:
    return lines_in(unwrap(context.original(row).text).text)


def _subject(context: Context, result: int) -> str:
    call, project = call_of(context, result), context.session.project
    text = context.original(call).text
    if files := tools.files_named(text) or shell.files_read(tools.command(text)):
        return one_line(paths.relative(files[0], project))
    if purpose_of(context, result) is tools.Purpose.OTHER:
        return one_line(f"Results of {tool_of(context, result)}")
    return one_line(headline(context.message(call), context.original(call), project))
