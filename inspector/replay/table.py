"""This module defines the rows and the wording of the table of replay results, for the window and the terminal."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from inspector.replay.results import Outlook, Result
from inspector.text.numbers import format_estimate, format_money


class TableRow(NamedTuple):
    name: str
    explanation: str
    cell: Callable[[Outlook, bool], str]
    """`cell` formats the row's value, given a policy's results and whether their sizes are estimates."""
    needs_prices: bool = False
    detail: bool = False
    """`detail` is true if the row gives a detail of the main row above it."""
    part: bool = False
    """`part` is true if the row is one part of the cost."""


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _span(figure: Callable[[Result], float], worded: Callable[[float], str]) -> Callable[[Outlook, bool], str]:
    def cell(outlook: Outlook, estimated: bool) -> str:
        low, high = map(worded, outlook.span(figure))
        if low == high:
            return "same" if len(outlook.cases) > 1 else ""
        return f"{low.removesuffix('%')}–{high.removeprefix('$')}"

    return cell


def _count(figure: Callable[[Result], int]) -> Callable[[Outlook, bool], str]:
    return lambda outlook, _: f"{figure(outlook.expected):,}"


def _part(name: str, explanation: str, charge: str) -> TableRow:
    def cell(outlook: Outlook, _: bool) -> str:
        return format_money(getattr(outlook.expected.charges.dollars, charge, 0))

    return TableRow(name, explanation, cell, needs_prices=True, detail=True, part=True)


def _sent(outlook: Outlook, estimated: bool) -> str:
    return format_estimate(outlook.expected.charges.sent, estimated or bool(outlook.expected.compactions))


_RANGE = "From the lowest to the highest that the assumptions allow."
OVERFLOWS = TableRow(
    "Overflows", "Calls that would not have fitted the window.", _count(lambda result: result.overflows)
)
LINES = (
    TableRow(
        "Peak sent",
        "The largest input that was sent. The curve also shows the size that set off a stage, which never was.",
        lambda outlook, estimated: format_estimate(outlook.expected.peak, estimated),
    ),
    OVERFLOWS,
    TableRow(
        "Compactions", "Fits, and summaries by collapsing or compressing.", _count(lambda result: result.compactions)
    ),
    TableRow("Other edits", "Snips, clears and outputs cut to a preview.", _count(lambda result: result.other_edits)),
    TableRow("Tokens sent", "The input of all calls, summarising ones included.", _sent),
    TableRow(
        "Cost",
        "At the list prices of the day, or yours.",
        lambda outlook, _: format_money(outlook.expected.cost or 0),
        True,
    ),
    TableRow(
        "range", _RANGE, _span(lambda result: result.cost or 0, partial(format_money, estimated=False)), True, True
    ),
    _part("cache reads", "Input that was read from the prompt cache.", "cache_read"),
    _part("cache writes", "Input that was written to the prompt cache.", "cache_write"),
    _part("other input", "Input that the cache played no part in.", "input"),
    _part("output", "The replies, which no policy changes.", "output"),
    _part("summarising", "The calls that write the summaries.", "summaries"),
    TableRow(
        "Needed later but lost",
        "Of the names and lines that tool calls took from earlier messages, the share that had been cut by then. "
        "A summary may keep some of them, and the agent can read back what a fit has cut.",
        lambda outlook, _: percent(outlook.expected.loss.share),
    ),
    TableRow("range", _RANGE, _span(lambda result: result.loss.share, percent), detail=True),
)
