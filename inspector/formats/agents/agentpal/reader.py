"""This module builds a `Session` from AgentPal's message rows.

Each summary is shown right after the rows that it replaced, but is sent in the order in which it is stored.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, takewhile
from typing import Any

from inspector.files.json_values import Record, count, image_at, mapping, string
from inspector.files.source import Source
from inspector.formats.agents.agentpal import rows, tables
from inspector.formats.agents.agentpal.tables import Stored
from inspector.formats.api_messages.envelope import role_of
from inspector.formats.api_messages.pieces import content_of
from inspector.formats.edit_notes import read_with_notes
from inspector.formats.reading.builder import SessionBuilder, settled
from inspector.formats.reading.memory_store import MemoryStore, numbered_records, row_with_text
from inspector.model.message import Kind, Message
from inspector.model.session import Action, Address, Author, Call, Cut, DividerPlace, Session, Traits

WINDOW = 128_000
"""This is the default of AgentPal's context window, which is a setting of its own and does not depend on the model."""
_SPEAKERS = {"user": Kind.USER, "assistant": Kind.ASSISTANT}


@dataclass(eq=False)
class AgentPalStore(MemoryStore):
    """An `AgentPalStore` holds a session's records in stored order, as they were before any of our edits."""

    in_database: bool = False
    others: Sequence[Any] = ()


def read(source: Source, wanted: str | None) -> Session:
    stored = tables.load(source, wanted) if source.is_database else _from_json(source)
    noted = next((ours["marks"] for ours in map(rows.note, reversed(stored.records)) if "marks" in ours), None)
    unedited = stored.records if noted is None else [rows.before_our_edits(record) for record in stored.records]
    without_notes = cache(lambda undo: _session(source, stored, unedited if undo else stored.records))
    session = read_with_notes(noted, without_notes)
    ids = [rows.id_of(record) for record in (unedited if session.saved else stored.records)]
    if session.saved:
        session = _whole_where_the_file_is(session, without_notes(True))
        session = _compressed_since_saving(session, dict(zip(ids, stored.records, strict=True)))
    return _without_oldest(session, ids, rows.sent(stored.records))


def _whole_where_the_file_is(session: Session, without_notes: Session) -> Session:
    """Return the session with no `missing` rows in each cut whose rows the file shows to be all present.

    The edit notes of an older copy can report a missing message for a summary that AgentPal counted as compressed but
    still sends.
    """
    whole = {cut.divider for cut in without_notes.cuts if cut.automatic and not cut.missing}
    cuts = (replace(cut, missing=0) if cut.rows and cut.divider in whole else cut for cut in session.cuts)
    return replace(session, cuts=tuple(cuts))


def _compressed_since_saving(session: Session, stored: dict[str, Record]) -> Session:
    """Return the session with corrected cuts for the summaries that AgentPal added after we saved the copy.

    AgentPal counted the rows as we saved them, not as they first were. So none of these cuts has missing rows, and the
    newest also takes the rows that the user brought back and AgentPal marked as compressed again.
    """
    since = set(takewhile(lambda key: "marks" not in rows.note(stored[key]), reversed(stored)))
    cuts, messages = list(session.cuts), session.messages
    added = [at for at, cut in enumerate(cuts) if cut.divider is not None and messages[cut.divider].id in since]
    taken = {row for cut in cuts if cut.action is not Action.CLEAR for row in cut.rows}
    marked = {key for key, record in stored.items() if rows.is_compressed(record) and not rows.is_summary(record)}
    again = [row for row, message in enumerate(messages) if message.id in marked and row not in taken]
    for at in added:
        gained = again if at == added[-1] else []
        cuts[at] = replace(cuts[at], rows=tuple(sorted([*gained, *cuts[at].rows])), missing=0)
    return replace(session, cuts=tuple(cuts))


def _from_json(source: Source) -> Stored:
    values = [value for _, value in numbered_records(source)]
    found = {rows.id_of(value): value for value in values if "role" in mapping(value)}
    others = [value for value in values if "role" not in mapping(value)]
    return Stored(sorted(found.values(), key=rows.time_of), others=others)


def _session(source: Source, stored: Stored, originals: list[Record]) -> Session:
    by_id = {rows.id_of(record): record for record in sorted(originals, key=rows.time_of)}
    counted = _counted(by_id)
    replaced = {key: [older for older in ids if not rows.is_summary(by_id[older])] for key, ids in counted.items()}
    builder, positions = SessionBuilder(), {identifier: at for at, identifier in enumerate(by_id)}
    for identifier in _reading_order(by_id, replaced):
        builder.add_record(identifier, [_message(identifier, by_id[identifier])])
    for reply, (first, *later) in _calls(builder.messages, stored):
        builder.add_call(reply, first, positions[reply])
        for call in later:
            builder.add_discarded_call(reply, call)
    for identifier, taken in replaced.items():
        _add_summary(builder, by_id[identifier], taken, len(counted[identifier]), positions[identifier])
    session = Session(
        address=Address(source.path, stored.id),
        format="agentpal",
        agent="AgentPal",
        store=AgentPalStore(by_id, source.is_database, stored.others),
        id=stored.id or "",
        model=stored.model,
        traits=Traits(divider_place=DividerPlace.NEWEST, brings_back=True, window=WINDOW),
        problems=tuple(stored.problems),
    )
    return builder.build(session)


def _counted(by_id: dict[str, Record]) -> dict[str, list[str]]:
    """Return the ids of the rows that each summary's `compressed_count` covers, keyed by the summary's id.

    A summary covers the oldest rows marked as compressed that no earlier summary covers. An older summary can be among
    them, though it is still sent.
    """
    waiting: list[str] = []
    counted = {}
    newest = next((key for key in reversed(by_id) if _is_agents_summary(by_id[key])), None)
    for identifier, record in by_id.items():
        if rows.is_summary(record):
            number = count(rows.meta(record).get("compressed_count")) if _is_agents_summary(record) else 0
            number = len(waiting) if identifier == newest else number
            counted[identifier] = waiting[:number]
            del waiting[:number]
        if rows.is_compressed(record):
            waiting.append(identifier)
    return counted


def _is_agents_summary(record: Record) -> bool:
    return rows.is_summary(record) and "divider" not in rows.note(record)


def _reading_order(by_id: dict[str, Record], replaced: dict[str, list[str]]) -> list[str]:
    followers: dict[str, list[str]] = defaultdict(list)
    for summary, taken in replaced.items():
        anchor = rows.note(by_id[summary]).get("shownAfter", taken[-1] if taken else None)
        if isinstance(anchor, str) and (not anchor or anchor in by_id):
            followers[anchor].append(summary)
    moved = {summary for summaries in followers.values() for summary in summaries}
    stack = [*followers[""], *(identifier for identifier in by_id if identifier not in moved)][::-1]
    shown: dict[str, None] = {}
    while stack:
        if (identifier := stack.pop()) not in shown:
            shown[identifier] = None
            stack += reversed(followers[identifier])
    # A record is left over only if damaged notes make summaries follow each other in a circle.
    return [*shown, *(identifier for identifier in by_id if identifier not in shown)]


def _message(identifier: str, record: Record) -> Message:
    kind = _SPEAKERS.get(role_of(record), Kind.SYSTEM)
    if rows.is_summary(record):
        kind = Kind.SNIP_MARKER if rows.note(record).get("divider") == Action.SNIP else Kind.SUMMARY
    response = identifier if kind is Kind.ASSISTANT else ""
    time = f"{rows.time_of(record)}Z" if rows.time_of(record) else ""
    content = content_of(record.get("content"))
    content = content._replace(images=(*content.images, *map(image_at, rows.image_urls(record))))
    return row_with_text(identifier, kind, content, response=response, time=time)


def _add_summary(builder: SessionBuilder, summary: Record, taken: list[str], found: int, when: int) -> None:
    action = Action.SNIP if rows.note(summary).get("divider") == Action.SNIP else Action.COMPRESS
    missing = max(0, count(rows.meta(summary).get("compressed_count")) - found)
    author = Author.AGENT if _is_agents_summary(summary) else Author.USER
    automatic = author is Author.AGENT
    builder.add_cut(
        action, taken, when, divider=rows.id_of(summary), author=author, missing=missing, automatic=automatic
    )


def _calls(messages: list[Message], stored: Stored) -> Iterator[tuple[str, list[Call]]]:
    """Yield each reply's id with the model calls of its turn, one for each round of tool use.

    Only the first call's input is the context, as later rounds add tool traffic that is never sent again. The first
    call therefore stands for the reply, and swaps its output count with the last call, which wrote the reply.
    """
    requests = [message.time.removesuffix("Z") for message in messages if message.kind is Kind.USER]
    rounds: dict[int, list[Record]] = defaultdict(list)
    for log in stored.logs:
        rounds[bisect_right(requests, rows.time_of(log))].append(log)
    turn = 0
    for message in messages:
        turn += message.kind is Kind.USER
        if message.kind is Kind.ASSISTANT:
            logs = (rounds.pop(turn, None) if turn else None) or [{}]
            outputs = [count(log.get("output_tokens")) for log in logs]
            outputs[0], outputs[-1] = outputs[-1], outputs[0]
            model = string(logs[0].get("model_name")) or stored.model
            inputs = [count(log.get("input_tokens")) or None for log in logs]
            yield message.id, [Call(0, *tokens, model=model) for tokens in zip(inputs, outputs, strict=True)]


def _without_oldest(session: Session, stored: list[str], sent: list[int]) -> Session:
    """Return the session with a drop for the rows that are too old for AgentPal to send.

    Each row is dropped from the first call at which it was no longer among the newest.
    """
    row_of = {message.id: row for row, message in enumerate(session.messages)}
    order = [row_of[identifier] for identifier in stored]
    replies = [at for at, row in enumerate(order) if session.messages[row].kind is Kind.ASSISTANT]
    taken = {row for cut in session.cuts if cut.action is not Action.CLEAR for row in cut.rows}
    lost = [at for at, row in enumerate(order) if row not in taken and at not in sent]
    drops = [
        Cut(Action.DROP, tuple(order[at] for at in group), call, automatic=True)
        for call, group in groupby(lost, lambda at: bisect_right(replies, at + rows.NEWEST_READ))
    ]
    return replace(session, cuts=settled([*_sent_as_stored(session, row_of), *drops]))


def _sent_as_stored(session: Session, row_of: dict[str, int]) -> list[Cut]:
    """Return the session's cuts with `sent_at` set, so that each summary is sent after the message stored before it."""
    assert isinstance(session.store, AgentPalStore)
    order = [row_of[identifier] for identifier in session.store.records]
    dividers = {cut.divider for cut in session.cuts}
    places, previous = {}, -1
    for at, row in enumerate(order, 1):
        previous = previous if row in dividers else row
        places[row] = previous + at / (len(order) + 1)
    return [cut if cut.divider is None else replace(cut, sent_at=places[cut.divider]) for cut in session.cuts]
