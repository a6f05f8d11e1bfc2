"""This module runs the rules that find waste: outputs, images and thinking that the model no longer needs."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from inspector.context.deeds import is_users_output, users_command_title
from inspector.context.thinking import droppable_thinking
from inspector.context.view import Context
from inspector.findings.exchanges import Exchange, exchanges
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.retried import retried_failures
from inspector.findings.superseded import superseded_reads
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Content, Kind, State
from inspector.text.wording import plural

OVERSIZED_TOKENS = 5000
# A finding needs this many tokens, because replacing anything smaller with a stub would free next to nothing.
_SMALLEST_TOKENS = 120
_SHORTEST_REPEAT = 200
# The agent is taken to be still working from a row until this many model calls have carried it.
_RECENT_CALLS = 3
_OLD_IMAGE_CALLS = 10
_SMALLEST_THINKING = 1000


def waste(context: Context, progress: Progress = no_progress, without: Container[int] = ()) -> list[Finding]:
    """Return the findings of waste in a context, those with the most tokens first.

    A row belongs to the first rule that claims it, and the rules that lose no information run first. The tool
    results in `without` are not looked at.
    """
    live = [exchange for exchange in exchanges(context, progress) if exchange.result not in without]
    rules = _repeated(live), superseded_reads(live), retried_failures(live), _old_images(context), _oversized(live)
    taken = set(context.pinned)
    found = []
    for finding in chain(*rules, _users_long_outputs(context), _old_thinking(context)):
        rows = tuple(row for row in finding.rows if row not in taken and context.message(row).takes_stub)
        tokens = int(context.tokens[list(rows)].sum())
        if tokens >= _SMALLEST_TOKENS:
            taken.update(rows)
            found.append(replace(finding, rows=rows, tokens=tokens))
    return sorted(found, key=lambda finding: (-finding.tokens, finding.rows))


def _repeated(live: Sequence[Exchange]) -> Iterator[Finding]:
    copies: dict[tuple[Content, bool], list[Exchange]] = defaultdict(list)
    for exchange in live:
        images = exchange.content.images
        # Images that the file only links to cannot be compared.
        if all(image.base64 for image in images) and (images or len(exchange.output) >= _SHORTEST_REPEAT):
            copies[Content(exchange.output, images), exchange.failed].append(exchange)
    for *earlier, newest in copies.values():
        rows = tuple(copy.result for copy in earlier if newest.context.tokens[copy.result] >= _SMALLEST_TOKENS)
        if rows:
            why = f"the same output comes again at row {newest.result + 1}"
            yield Finding(FindingKind.REPEATED, rows, 0, earlier[0].title, why, newest.result)


def _age(context: Context, row: int) -> int:
    """Return how many model calls have had the row in their input."""
    return context.call - int(context.ledger.counts.timing.first_call[row])


def _old_images(context: Context) -> Iterator[Finding]:
    rows = [row for row in np.flatnonzero(context.states == State.LIVE).tolist() if context.message(row).images]
    for row in rows:
        age, newest = _age(context, row), row == rows[-1]
        if age >= (_OLD_IMAGE_CALLS if newest else _RECENT_CALLS):
            what = plural(context.message(row).images, "image")
            newer = "" if newest else f"; the newest is row {rows[-1] + 1}"
            yield Finding(FindingKind.OLD_SCREENSHOT, (row,), 0, what, f"sent in {age:,} calls{newer}")


def _oversized(live: Sequence[Exchange]) -> Iterator[Finding]:
    for exchange in live:
        context, row = exchange.context, exchange.result
        tokens, age = int(context.tokens[row]), _age(context, row)
        if tokens >= OVERSIZED_TOKENS and age >= _RECENT_CALLS and not exchange.content.images:
            why = f"a long output, sent in {age:,} calls so far"
            yield Finding(FindingKind.OVERSIZED, (row,), 0, exchange.title, why)


def _users_long_outputs(context: Context) -> Iterator[Finding]:
    """Yield a finding for each long output of a shell command that the user ran.

    The agent did not ask for these outputs, so even the newest is reported.
    """
    may_be_output = (context.kinds <= Kind.USER) & (context.states == State.LIVE)
    for row in np.flatnonzero(may_be_output & (context.tokens >= OVERSIZED_TOKENS)).tolist():
        if is_users_output(context, row):
            subject = users_command_title(context, row)
            yield Finding(FindingKind.OVERSIZED, (row,), 0, subject, "a long output, which is sent with every call")


def _old_thinking(context: Context) -> Iterator[Finding]:
    rows = [row for row in droppable_thinking(context) if context.tokens[row] and _age(context, row) >= _RECENT_CALLS]
    if context.tokens[rows].sum() >= _SMALLEST_THINKING:
        why = "what it led to is in the replies and calls that stay"
        yield Finding(FindingKind.OLD_THINKING, tuple(rows), 0, plural(len(rows), "thinking block"), why)
