"""Work out a session's `Figures`. Rows are sized from their length and the reported growth, without a tokenizer."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector import tools
from inspector.context.breakdown import file_of
from inspector.formats.registry import format_named, read_session
from inspector.library.figures import CALL, COMPANION, ROW, Figures
from inspector.model.errors import Progress, ReadError
from inspector.model.message import Kind
from inspector.model.pairing import pairs
from inspector.model.session import Action, Address, Author, Call, Session
from inspector.tokens.counts import Counts, count_session
from inspector.tokens.prices import Prices, terms_of, tiers_for
from inspector.tokens.tally import Tally
from inspector.tokens.windows import window_of

_SMALLEST_MISS = 2048
"""Providers cache in blocks, so the end of a prompt is often paid for twice without anything being amiss."""
_HEAVY = 2000
_LONGEST_NAME = 200
_OF_NO_FILE = (tools.Purpose.SEARCH, tools.Purpose.PLAN)
_tiers_for = lru_cache(maxsize=4096)(tiers_for)


def measure(address: Address, progress: Progress) -> Figures:
    session, source = read_session(address, progress)
    if source.path != address.path:
        return COMPANION
    counts, names = _counts(session), {"": 0}
    calls = np.concatenate([_calls(session, counts), *_subagents_calls(session, {address}, progress)])
    rows = _rows(session, counts, names, progress)
    newest = next((call.input for call in reversed(session.calls) if call.input), None)
    facts = session.agent, session.project, session.model, window_of(session).size, newest, session.peak_tokens
    return Figures(session.format, *facts, list(names), calls.tobytes(), rows.tobytes())


def _counts(session: Session) -> Counts:
    guess = Tally.guess(session)
    return count_session(replace(guess, exact=~guess.exact))


def _subagents_calls(session: Session, seen: set[Address], progress: Progress) -> Iterator[NDArray[Any]]:
    """They are paid for too, and most agents keep them where no list of sessions looks."""
    subagent = format_named(session.format).subagent
    for row, message in enumerate(session.messages if subagent else ()):
        if subagent and message.kind is Kind.TOOL_CALL and tools.purpose(message.tool) is tools.Purpose.OTHER:
            with suppress(ReadError):
                if (address := subagent(session, row)) and address not in seen:
                    seen.add(address)
                    child, _ = read_session(address, lambda _: progress(1.0))
                    for calls in (_calls(child, _counts(child)), *_subagents_calls(child, seen, progress)):
                        calls["row"], calls["by_subagent"] = row, True
                        yield calls


def _calls(session: Session, counts: Counts) -> NDArray[Any]:
    """The session's calls in order, and then those that were paid for and discarded."""
    replies: dict[str, int] = {}
    for message, size in zip(session.messages, counts.sizes.tolist(), strict=True):
        if message.response and message.kind is not Kind.TOOL_RESULT:
            replies[message.response] = replies.get(message.response, 0) + size
    summaries = {
        cut.call: 0 if cut.divider is None else int(counts.sizes[cut.divider])
        for cut in session.cuts
        if cut.action is Action.COMPRESS and cut.author is Author.AGENT
    }
    cuts = sorted(cut.call for cut in session.cuts)
    caches = any(call.cache_read for call in session.calls)
    lines, previous, written, moment = [], 0, None, 0.0
    for number, call in enumerate((*session.calls, *session.discarded_calls)):
        reply = session.messages[call.row] if call.row < len(session.messages) else None
        response, time = (reply.response or reply.id, reply.time) if reply else ("", "")
        moment, size, kept = _seconds(time) or moment, call.input or 0, number < len(session.calls)
        written = summaries.get(number, written) if kept else None
        # Some agents log the output count before the reply has streamed in; then the reply's own size is nearer.
        output = own if size and kept and call.output < (own := replies.get(response, 0)) / 2 else call.output
        prices, unread = _prices(session, call), max(0, size - call.cache_read)
        fresh = _fresh_rate(call, prices)
        again = max(0, min(previous, size) - call.cache_read) if caches and kept else 0
        again = again if again >= _SMALLEST_MISS else 0
        missed, compacting, summarising = again, 0, 0.0
        if size:
            if cuts and cuts[0] <= number:
                missed, compacting, cuts = 0, again, [cut for cut in cuts if cut > number]
            if written is not None:
                compacting += previous + written
                summarising = previous * (prices.cache_read if caches else prices.input) + written * prices.output
            previous, written = size, None
        paid, extra = unread * fresh + (size - unread) * prices.cache_read, again * max(0, fresh - prices.cache_read)
        tokens = size, output, min(counts.overhead, size), missed, compacting
        costs = paid + output * prices.output + summarising, (paid - extra) / max(size, 1), output * prices.output
        extras = (extra, summarising) if missed else (0, extra + summarising)
        keys = _keys(call, response, time, session)
        lines.append((keys, moment, *tokens, *costs, *extras, call.row, any(prices), False))
    return np.array(lines, dtype=CALL)


def _keys(call: Call, response: str, time: str, session: Session) -> tuple[int, ...]:
    """A copy may give a reply a new id, or a new time, but not both. Without usage only the two together will do."""
    usage = call.input, call.output, call.cache_read, call.cache_write
    alone = response, time or str(session.address)
    marks = ((response, usage), (time or response, usage)) if call.input else (alone, alone)
    return tuple(int.from_bytes(hashlib.blake2b(ascii(mark).encode(), digest_size=8).digest()) for mark in marks)


def _prices(session: Session, call: Call) -> Prices:
    """All 0 for a model that the price list lacks."""
    tiers = _tiers_for(terms_of(session, call)) if call.input else ()
    if not tiers:
        return Prices(0, 0, 0, 0)
    tier = next(tier for tier in reversed(tiers) if (call.input or 0) > tier.above)
    for_an_hour = min(call.cache_write_1h / max(call.cache_write, 1), 1)
    *others, write = tier.prices
    return Prices._make([*others, write + for_an_hour * (tier.cache_write_1h - write)])


def _fresh_rate(call: Call, prices: Prices) -> float:
    """The price of a token that was not read from the cache."""
    written = min(call.cache_write / max((call.input or 0) - call.cache_read, 1), 1)
    return written * prices.cache_write + (1 - written) * prices.input


def _seconds(time: str) -> float:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(time)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return 0.0


def _rows(session: Session, counts: Counts, names: dict[str, int], progress: Progress) -> NDArray[Any]:
    messages, timing, calls = session.messages, counts.timing, len(session.calls)
    ends = np.minimum(timing.ends, calls)
    for cut, rows in zip(session.cuts, timing.cut_rows, strict=True):
        ends[rows] = np.minimum(ends[rows], cut.call)
    call_of = {result: call for call, result, _ in pairs(messages)}
    of_tools = (timing.kinds == Kind.TOOL_CALL) | (timing.kinds == Kind.TOOL_RESULT)

    @cache
    def tool_and_file(call: int) -> list[int]:
        progress(1.0)
        tool, file = messages[call].tool, ""
        if messages[call].kind is Kind.TOOL_CALL and tools.purpose(tool) not in _OF_NO_FILE:
            file = file_of(tool, session.content(call).text, session.project)
        return [names.setdefault(_name(name), len(names)) for name in (tool, file)]

    rows = np.flatnonzero((timing.first_call < ends) & (of_tools | (counts.sizes >= _HEAVY)))
    named = np.array([tool_and_file(call_of.get(row, row)) for row in rows.tolist()], dtype=np.int32).reshape(-1, 2)
    columns = rows, timing.kinds[rows], counts.sizes[rows], timing.first_call[rows], ends[rows], *named.T
    return np.rec.fromarrays(list(columns), dtype=ROW)


def _name(name: str) -> str:
    """A model can put anything where a path belongs, and that is no name to keep."""
    return name if len(name) <= _LONGEST_NAME and name.isprintable() else ""
