"""This module finds the tool results that OpenClaw pruned, which it sends shortened or as a placeholder.

OpenClaw leaves their entries whole, and logs a list of the pruned results before each model call.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from inspector.files.json_values import Record, listed, mapping, mappings, string
from inspector.formats.agents.pi.store import Entries
from inspector.model.message import Content, Kind
from inspector.model.session import Action, Cut, Session

_LIST = ("custom", "openclaw.cache-ttl")
_KEY = re.compile(r"tool:([^:]+)(?::(\d+))?")
_LONGEST_WHOLE, _KEPT_AT_EACH_END = 4000, 1500
# OpenClaw sends these exact texts to the model.
_NO_IMAGE = "[image removed during context pruning]"
_TRIMMED = "{}\n...\n{}\n\n[Tool result trimmed: kept first 1500 chars and last 1500 chars of {} chars.]"


def pruned(session: Session) -> Iterator[Cut]:
    """Yield a clearing cut for each model call before which OpenClaw pruned more tool results."""
    store = session.store
    assert isinstance(store, Entries)
    results = _PrunableResults(session, store)
    replies = {session.messages[call.row].id: made for made, call in enumerate(session.calls, 1)}
    changes: dict[int, list[tuple[int, str]]] = defaultdict(list)
    calls, newest = 0, set[int]()
    for node in store.tree.path:
        calls = replies.get(node.id, calls)
        if (node.type, node.name) == _LIST and "prunedToolResults" in (
            data := mapping(store.of_node(node).get("data"))
        ):
            stubs = dict(results.stubs(data))
            newest = set(stubs)
            for row, stub in stubs.items():
                if not changes[row] or changes[row][-1][1] != stub:
                    changes[row].append((calls, stub))
    # The newest list decides: a result that it no longer names is sent whole again, unless another cut removed it.
    shortened = newest.union(*(cut.rows for cut in session.cuts if cut.action is not Action.CLEAR))
    by_call: dict[int, dict[int, str]] = defaultdict(dict)
    for row in sorted(shortened & changes.keys()):
        for call, stub in changes[row]:
            by_call[call][row] = stub
    for call, stubs in by_call.items():
        yield Cut(Action.CLEAR, tuple(stubs), call, stubs=tuple(stubs.values()), automatic=True)


class _PrunableResults:
    """`_PrunableResults` finds the row and the stub for each mark in OpenClaw's lists of pruned results."""

    def __init__(self, session: Session, store: Entries) -> None:
        self._session, self._store = session, store
        self._rows: dict[str, list[int]] = defaultdict(list)
        self._known: dict[str, tuple[int, str] | None] = {}
        for row, message in enumerate(session.messages):
            if message.kind is Kind.TOOL_RESULT and not message.abandoned:
                self._rows[_plain(message.tool_id)].append(row)

    def stubs(self, data: Record) -> Iterator[tuple[int, str]]:
        """Yield the row and the stub of each result in one list. Marks are cached, as each list repeats the last."""
        trimmed = (mark for mark in mappings(data.get("frozenToolResults")) if mark.get("texts"))
        for mark in (*trimmed, *mappings(data["prunedToolResults"])):
            if (name := repr(mark)) not in self._known:
                self._known[name] = self._stub(mark)
            if found := self._known[name]:
                yield found

    def _stub(self, mark: Record) -> tuple[int, str] | None:
        key = _KEY.search(string(mark.get("key")))
        row = key and next((row for row in self._rows[_plain(key[1])] if key[2] in (None, self._time(row))), None)
        if row is None:
            return None
        content = self._session.content(row)
        if mark.get("mode") == "soft":
            stub = _trimmed(content)
        else:
            stub = string(mark.get("placeholder")) or "\n".join(map(string, listed(mark.get("texts"))))
        return (row, stub) if stub and Content(stub) != content else None

    def _time(self, row: int) -> str:
        return str(self._store.entry(self._session.messages[row].ref)["message"].get("timestamp"))


def _plain(call: str) -> str:
    """Return a tool call's id without punctuation.

    OpenClaw strips that for some providers, and may list the id in either form.
    """
    return re.sub("[^A-Za-z0-9]", "", call)


def _trimmed(content: Content) -> str:
    text = "\n".join(filter(None, [content.text, *(_NO_IMAGE for _ in content.images)]))
    if len(text) <= _LONGEST_WHOLE:
        return text
    return _TRIMMED.format(text[:_KEPT_AT_EACH_END], text[-_KEPT_AT_EACH_END:], len(text))
