"""This module reduces a session to its `Figures`: the numbers that the start page and `report` add up and cache.

They include the tokens and cost of each model call, and the sizes of the tool calls, results and other large rows.
Rows are sized from their length and from the reported growth of the context, without a tokenizer.
"""

import hashlib
import os
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector import tools
from inspector.context.breakdown import file_of
from inspector.context.overhead import preamble_parts, row_parts
from inspector.files.json_values import seconds_of
from inspector.formats.registry import read_session
from inspector.formats.subagents import started_by_calls, stored_inside
from inspector.formats.writing.naming import copied_rows
from inspector.library.figures import CALL, COMPANION, LONG_AGO, MISS_CAUSES, ROW, Figures, OfferedText
from inspector.model.errors import Progress
from inspector.model.message import Kind
from inspector.model.overhead import OverheadKind
from inspector.model.pairing import pairs
from inspector.model.session import Address, Call, Session
from inspector.text.wording import EDITED
from inspector.tokens.compactions import left_by_compactions
from inspector.tokens.counts import Counts, counts_from_length
from inspector.tokens.misses import Repaid
from inspector.tokens.prices import is_guessed, terms_of
from inspector.tokens.spending import (
    INPUT,
    OUTPUT,
    Spending,
    newest_known,
    sent,
)
from inspector.tokens.windows import window_of
from inspector.tools.servers import server_of

_HEAVY = 2000
_LONGEST_NAME = 200
_OF_NO_FILE = (tools.Purpose.SEARCH, tools.Purpose.PLAN)
_OPTIONAL = (OverheadKind.SKILL, OverheadKind.MCP)


def measure(address: Address, progress: Progress) -> Figures:
    """Read a session and return its `Figures`, or `COMPANION` if the file only accompanies another session."""
    session, source = read_session(address, progress)
    if source.path != address.path:
        return COMPANION
    counts, names = counts_from_length(session), {"": 0}
    calls, rows = _calls(session, counts), _rows(session, counts, names, progress)
    newest = next((call.input for call in reversed(session.calls) if call.input), None)
    facts = session.agent, session.project, session.model, window_of(session).size, newest, session.peak_tokens
    figures = Figures(session.format, *facts, list(names), calls.tobytes(), rows.tobytes())
    figures.offers = _offers_in(session, counts)
    figures.used = _uses_in(session, figures.offers)
    started = started_by_calls(session)
    for subagent in stored_inside(session, source, progress):
        theirs = _calls(subagent, counts_from_length(subagent))
        theirs["row"] = started.get(subagent.address, -1)
        figures.used |= _uses_in(subagent, figures.offers)
        figures.subagents.append(theirs.tobytes())
    figures.started = [(os.fsencode(path), row) for (path, _), row in started.items() if path != address.path]
    is_converted = any(call.inherited and not call.input for call in session.calls[:1])
    figures.is_copy = bool(copied_rows(session)) or is_converted or session.title.endswith(EDITED)
    figures.inherits = figures.is_copy or any(call.inherited for call in session.calls)
    figures.left_by_compactions = left_by_compactions(session, counts)
    return figures


def _calls(session: Session, counts: Counts) -> NDArray[Any]:
    """Return an array with the tokens and cost of each model call that the session paid for, as `CALL` records.

    The conversation's calls come first, in order. They are followed by the calls whose reply is not in the
    conversation, such as those that failed or were rewound.
    """
    spending, own = Spending(session, counts.sizes), len(session.calls)
    calls = np.zeros(len(spending.calls), dtype=CALL)
    rates = spending.rates(np.arange(len(calls)), spending.sizes)
    calls["priced"], rates = ~np.isnan(rates[:, INPUT]), np.nan_to_num(rates)
    costs = spending.usage * rates
    calls["input"], calls["output"] = spending.sizes, spending.usage[:, OUTPUT]
    calls["system"] = np.minimum(spending.sizes, [counts.overhead * call.requests for call in spending.calls])
    calls["cost"], calls["output_cost"] = costs.sum(axis=1), costs[:, OUTPUT]
    calls["row"] = [call.row for call in spending.calls]
    calls["model"] = [_name(call.model or session.model).encode() for call in spending.calls]
    _add_cache_misses(calls[:own], Repaid(session, spending))
    calls["rate"] = (sent(costs) - calls["missed_cost"] - calls["compacting_cost"]) / np.maximum(spending.sizes, 1)
    _add_summaries(calls[:own], spending)
    _add_identities(calls, session, spending)
    _add_remarks(calls, session, spending)
    return calls


def _add_identities(calls: NDArray[Any], session: Session, spending: Spending) -> None:
    """Fill in each call's time, and the keys by which the same call is recognised in another file."""
    moments, keys = [], []
    for call in spending.calls:
        reply = session.messages[call.row] if call.row < len(session.messages) else None
        response, time = (reply.response or reply.id, reply.time) if reply else ("", "")
        moments.append(LONG_AGO if call.inherited else seconds_of(time))
        keys.append(_keys(call, response, time, session))
    calls["time"], calls["keys"] = newest_known(np.array(moments)), np.frombuffer(b"".join(keys), "<u8").reshape(-1, 2)


def _add_remarks(calls: NDArray[Any], session: Session, spending: Spending) -> None:
    """Fill in how many requests each call counts as, and flag the calls with corrected or doubtful figures."""
    copied = copied_rows(session)
    calls["added_output"] = spending.added_output
    calls["aside"][len(session.calls) :] = True
    calls["is_total"] = [call.is_total for call in spending.calls]
    calls["input_corrected"] = [bool(call.doubted and call.input) for call in spending.calls]
    calls["doubted"] = spending.measured & np.array([not call.input for call in spending.calls], dtype=np.bool_)
    calls["price_guessed"] = [bool(call.service) and is_guessed(terms_of(session, call)) for call in spending.calls]
    # Without usage of its own, a call that was copied from elsewhere cannot be recognised there, so it never counts.
    calls["requests"] = [
        0 if (call.inherited or call.row < copied) and (call.is_total or not measured) else call.requests
        for call, measured in zip(spending.calls, spending.measured.tolist(), strict=True)
    ]


def _add_cache_misses(calls: NDArray[Any], repaid: Repaid) -> None:
    for column, chosen in (("missed", ~repaid.after_agents_cut), ("compacting", repaid.after_agents_cut)):
        calls[column], calls[f"{column}_cost"] = repaid.tokens * chosen, np.nan_to_num(repaid.costs) * chosen
    for miss in repaid.misses:
        calls["miss_cause"][miss.call] = MISS_CAUSES.index(miss.cause)
    calls["long_cache_saving"] = repaid.saved_by_long_life()


def _add_summaries(calls: NDArray[Any], spending: Spending) -> None:
    """Add the estimated tokens and cost of each summarising call to the call that follows it."""
    following, usage, costs = spending.summarising()
    np.add.at(calls["compacting"], following, usage.sum(axis=1))
    np.add.at(calls["summaries"], following, 1)
    for column in ("cost", "compacting_cost", "summary_cost"):
        np.add.at(calls[column], following, costs)


def _keys(call: Call, response: str, time: str, session: Session) -> bytes:
    """Return two hashes that identify a call across files: one from its reply's id, and one from its time.

    A copy may give a reply a new id or a new time, but not both. Each hash also covers the call's usage; without usage,
    both are made from the id and the time together.
    """
    usage = call.input, call.output, call.cache_read, call.cache_write
    # Parallel subagents can be alike in time and usage, so a key of the format's own is the only one taken.
    known_by = (call.key, call.key) if call.key else (response, time or response)
    marks = [(each, usage) if call.input else (response, time or str(session.address)) for each in known_by]
    return b"".join([hashlib.blake2b(ascii(mark).encode(), digest_size=8).digest() for mark in marks])


def _rows(session: Session, counts: Counts, names: dict[str, int], progress: Progress) -> NDArray[Any]:
    """Return a `ROW` record for each tool call, tool result and other large row that was sent to the model."""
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
    """Return the name, or an empty text if it is too long or unprintable to be cached as a name.

    A model can write any text where a path belongs.
    """
    return name if len(name) <= _LONGEST_NAME and name.isprintable() else ""


def _offers_in(session: Session, counts: Counts) -> list[OfferedText]:
    """Return the texts that told the model of a skill or an MCP server, each with the calls that carried it.

    The calls differ between offers, as a server may connect late and a compaction may remove a list of skills.
    """
    timing, calls = counts.timing, len(session.calls)
    offers = [OfferedText(part.kind, part.name, "", part.tokens, 0, calls) for part in preamble_parts(session, counts)]
    for row in np.flatnonzero(timing.kinds == Kind.SYSTEM).tolist():
        label = session.messages[row].label
        if session.overhead_names.may_list(label):
            first, end = int(timing.first_call[row]), min(int(timing.ends[row]), calls)
            parts = row_parts(session, counts, row)
            offers += [OfferedText(part.kind, part.name, label, part.tokens, first, end) for part in parts]
    return [offer for offer in offers if offer.kind in _OPTIONAL and offer.first < offer.end]


def _uses_in(session: Session, offers: list[OfferedText]) -> set[tuple[OverheadKind, str]]:
    """Return the kind and name of each skill and MCP server that was used in the session."""
    names = session.overhead_names
    servers = {server_of(tool) for tool in {message.tool for message in session.messages}}
    if any(offer.kind is OverheadKind.MCP for offer in offers):
        servers.update(names.servers_used(session))
    skills = {(OverheadKind.SKILL, name) for name in names.skills_used(session) if name}
    return skills | {(OverheadKind.MCP, name) for name in servers if name}
