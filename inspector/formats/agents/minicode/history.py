"""This module replays a MiniCode log in file order.

It finds which messages are shown, which are sent, and which were removed by each compaction, snip or collapse.
"""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from msgspec import structs

from inspector.formats.agents.minicode.lines import OUR_DIVIDER, MiniCodeEntry
from inspector.formats.reading.builder import DIVIDER_ACTIONS
from inspector.model.message import Kind, Message
from inspector.model.session import Action


@dataclass
class Removal:
    """A `Removal` is a cut in a MiniCode log, which names its rows by id because they are not yet numbered."""

    action: Action
    removed: list[str]
    divider: str | None
    line: int
    details: dict[str, Any]
    in_force: bool = True


@dataclass
class MiniCodeHistory:
    """A `MiniCodeHistory` is the result of replaying a log: its messages, their order, the context and the cuts."""

    shown: dict[str, MiniCodeEntry] = field(default_factory=dict)
    """This maps each message's id to the newest copy of that message in the log."""
    first_lines: dict[str, int] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    live: dict[str, int] = field(default_factory=dict)
    """This maps the id of each message in the context to a number by which they are sorted for sending."""
    removals: list[Removal] = field(default_factory=list)
    restated: set[str] = field(default_factory=set)
    """These are the ids of the messages listed after one of our boundaries, which are sent whatever came before it."""
    divider_lines: dict[str | None, int] = field(default_factory=dict)
    _first_places: dict[str, int] = field(default_factory=dict)

    def add(self, removal: Removal) -> None:
        self.removals.append(removal)
        self.divider_lines[removal.divider] = removal.line

    def show(self, identifier: str, at: int | None = None) -> None:
        self._first_places[identifier] = at = len(self.order) if at is None else at
        self.order.insert(at, identifier)

    def place(self, identifier: str) -> int:
        """Return a message's position in the reading order.

        Insertions only ever move a message later, so the search starts at its first position and not at the top of a
        long session.
        """
        return self.order.index(identifier, self._first_places[identifier])


def history_of(entries: list[MiniCodeEntry]) -> MiniCodeHistory:
    boundaries = {entry.id: at for at, entry in reversed(list(enumerate(entries))) if entry.type == "compact_boundary"}
    history = MiniCodeHistory()
    start = 0
    for end in [*sorted(filter(None, boundaries.values())), len(entries)]:
        _add_stretch(history, entries[start:end])
        start = end
    return history


def without_second_copy(entries: list[MiniCodeEntry]) -> list[MiniCodeEntry]:
    """Return the entries without the second copy, if the log was appended to itself and holds a compaction.

    The messages that the compaction removed would otherwise seem to have been kept.
    """
    start = next((at for at in range(len(entries) - 1, 0, -1) if entries[at].id == entries[0].id), len(entries))
    again = [
        a
        for a, _ in takewhile(
            lambda pair: pair[0].id == pair[1].id, zip(entries[:start], entries[start:], strict=False)
        )
    ]
    has_boundary = any(entry.type == "compact_boundary" for entry in again)
    return entries[:start] + entries[start + len(again) :] if has_boundary else entries


def without_restatements(entries: list[MiniCodeEntry]) -> list[MiniCodeEntry]:
    """Return the entries without our restatements: our boundaries, and the repeated messages that follow them."""
    kept: list[MiniCodeEntry] = []
    seen: set[str] = set()
    restating = False
    for entry in entries:
        if entry.type == "compact_boundary":
            restating = entry.restates
        if not (entry.restates or (restating and entry.message and entry.id in seen)):
            kept.append(entry)
            seen.add(entry.id)
    return kept


def message_of(entry: MiniCodeEntry) -> Message:
    assert entry.message is not None
    return entry.message


def _add_stretch(history: MiniCodeHistory, entries: list[MiniCodeEntry]) -> None:
    plain = {
        entry.id: entry
        for entry in entries
        if entry.message and entry.type not in ("snip_boundary", "context_collapse", OUR_DIVIDER)
    }
    fresh = [identifier for identifier in plain if identifier not in history.shown]
    for identifier, entry in plain.items():
        history.shown[identifier] = _as_before(entry, history.shown.get(identifier))
        history.first_lines.setdefault(identifier, entry.place.line)
    if entries and entries[0].restates:
        history.restated.update(plain)
        if dropped := [identifier for identifier in history.live if identifier not in plain]:
            history.add(Removal(Action.DROP, dropped, None, entries[0].place.line, {}))
    elif entries and entries[0].type == "compact_boundary":
        summary = next(iter(plain), None)
        summary = summary if summary in fresh and plain[summary].type in ("user", "summary") else None
        removed = [identifier for identifier in history.live if identifier not in plain]
        history.add(Removal(Action.COMPRESS, removed, summary, entries[0].place.line, entries[0].details))
        if summary is not None:
            entry = plain[summary]
            history.shown[summary] = entry._replace(message=structs.replace(message_of(entry), kind=Kind.SUMMARY))
            kept = next((identifier for identifier in history.live if identifier in plain), None)
            history.show(fresh.pop(0), history.place(kept) if kept else None)
    for identifier in fresh:
        history.show(identifier)
    history.live = {identifier: at for at, identifier in enumerate(plain)}
    for entry in entries:
        if entry.type == "snip_boundary" and entry.id not in history.shown:
            listed = set(_ids(entry.details.get("removedMessageIds")))
            present = (found for found in listed if found in plain and found in history.live)
            _replace(history, entry, Action.SNIP, sorted(present, key=history.live.__getitem__))
            if not listed:
                _replace(history, entry, Action.SNIP, _ids(entry.details["once removed"]), in_force=False)
    _add_collapses(history, [entry for entry in entries if entry.type == "context_collapse"])
    for entry in entries:
        if entry.type == OUR_DIVIDER and entry.message and entry.id not in history.shown:
            _replace(history, entry, DIVIDER_ACTIONS[entry.message.kind], _ids(entry.details.get("removedIds")))


def _as_before(copy: MiniCodeEntry, earlier: MiniCodeEntry | None) -> MiniCodeEntry:
    """Return a repeated entry with the kind of its earlier copy, if that was a divider.

    A divider stays a divider, whatever type of record it is later sent as.
    """
    if earlier is None or (kind := message_of(earlier).kind) not in DIVIDER_ACTIONS:
        return copy
    return copy._replace(message=structs.replace(message_of(copy), kind=kind))


def _add_collapses(history: MiniCodeHistory, collapses: list[MiniCodeEntry]) -> None:
    sent = sorted(history.live, key=history.live.__getitem__)
    position = {identifier: at for at, identifier in enumerate(sent)}
    spans = [(entry, _ids(entry.details.get("messageIds"))) for entry in {e.id: e for e in collapses}.values()]
    for entry, listed in sorted(spans, key=lambda span: position.get(span[1][0], -1) if span[1] else -1):
        if listed and entry.id not in history.shown:
            start = position.get(listed[0], 0)
            intact = sent[start : start + len(listed)] == listed and all(found in history.live for found in listed)
            _replace(history, entry, Action.COMPRESS, listed, intact and entry.details.get("status") == "committed")


def _replace(
    history: MiniCodeHistory, divider: MiniCodeEntry, action: Action, removed: list[str], in_force: bool = True
) -> None:
    """Show a divider after the rows that it removes, and take those rows out of the context if it is `in_force`.

    A divider that is not in force is still shown, as it may be one of ours that a later cut covers.
    """
    removed = [found for found in dict.fromkeys(removed) if found in history.shown]
    last = max(map(history.place, removed), default=None)
    if last is None:
        return
    line = divider.place.line
    while last + 1 < len(history.order) and history.divider_lines.get(history.order[last + 1], line) < line:
        if action is Action.SNIP and history.order[last + 1] in history.live:
            break
        last += 1
    history.shown[divider.id] = divider
    history.show(divider.id, last + 1)
    history.add(Removal(action, removed, divider.id, line, divider.details, in_force))
    if in_force:
        places = [history.live.pop(found) for found in removed if found in history.live]
        history.live[divider.id] = min(places, default=len(history.live))


def _ids(value: Any) -> list[str]:
    return [str(identifier) for identifier in value] if isinstance(value, list) else []
