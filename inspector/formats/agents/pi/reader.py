"""Build a `Session` from a file of pi's or OpenClaw's."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.pi.entries import blocks_content, blocks_of, system_prompt
from inspector.formats.agents.pi.layout import BOUNDARIES, Thread, lay_out, thread_through
from inspector.formats.agents.pi.lines import MARKS, Node, Usage, parse_line
from inspector.formats.agents.pi.store import Entries
from inspector.formats.agents.pi.tree import Tree
from inspector.formats.agents.pi.window import usual_window
from inspector.formats.edit_notes import with_marks
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.message import Kind, Message
from inspector.model.providers import signs_history
from inspector.model.session import Action, Address, Call, Cut, Problem, Session, Traits

_OPENCLAW_RESERVE = 20_000
_USUAL_OVERHEAD = 2000


def read(source: Source, _: str | None) -> Session:
    tree = Tree(source.scan(parse_line))
    ours = next((node for node in reversed(tree.path) if node.type == "custom" and node.name == MARKS), None)
    stored = source.record_at(ours.place).get("data", {}) if ours else None
    if ours:
        session = with_marks(_session(Entries(source, tree), thread_through(tree, ours, stored)), stored)
        if session.saved:
            return session
    # The path alone is always what pi sends.
    return with_marks(_session(Entries(source, tree), Thread(tree.path)), stored)


def _session(store: Entries, thread: Thread) -> Session:
    tree, path = store.tree, store.source.path
    store.order = lay_out(store, thread)
    store.branches = tree.by_id.keys() - {node.id for node in thread.nodes}
    store.from_openclaw = any(node.from_openclaw for node in tree.nodes) or ".openclaw" in path.absolute().parts
    rows = _Rows(store, thread)
    header = store.of_node(tree.header)
    named = store.of_node(next((node for node in reversed(tree.nodes) if node.type == "session_info"), None))
    model, provider = _model(store, thread)
    model = model or string(header.get("modelId"))
    return Session(
        address=Address(path),
        format="pi",
        agent="OpenClaw" if store.from_openclaw else "pi",
        store=store,
        messages=tuple(rows.messages),
        calls=tuple(rows.calls),
        discarded_calls=tuple(rows.discarded),
        cuts=(*rows.compactions(), *rows.context_edits()),
        id=string(header.get("id")),
        title=string(named.get("name")),
        project=string(header.get("cwd")),
        model=model,
        provider=provider,
        overhead_text=system_prompt(store.of_node(node)["message"] for node in tree.path if _is_prompt(node)),
        traits=Traits(
            edits_drop_thinking=signs_history(model),
            thinking_lapses=reasoning_lapses(model, rows.messages, rows.calls),
            thinking_outlasts_interruptions="claude" not in model,
            usual_overhead=_USUAL_OVERHEAD,
            window=usual_window(model),
            reserve=_OPENCLAW_RESERVE if store.from_openclaw else None,
        ),
        problems=(*tree.problems, *_results_without_calls(rows.messages)),
    )


class _Rows:
    def __init__(self, store: Entries, thread: Thread) -> None:
        self.store = store
        self.messages: list[Message] = []
        self.calls: list[Call] = []
        self.discarded: list[Call] = []
        self._start: dict[str, int] = {}
        for node in store.order:
            self._start[node.id] = len(self.messages)
            abandoned = node.id in store.branches
            self.messages += [row._replace(abandoned=True) for row in node.rows] if abandoned else node.rows
            if _is_reply(node) and not abandoned:
                self.calls.append(_call(self._start[node.id], node))
            elif (node.name == "assistant" or node.type == "usage") and (
                call := _call(self._start[node.id], node)
            ).input:
                self.discarded.append(call)
        self._thread = {node.id: node for node in thread.nodes}
        self._unsettled = list(enumerate(thread.nodes))[thread.settled :]
        self._replies = [at for at, node in enumerate(thread.nodes) if _is_reply(node)]

    def _sendable(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(row for row in range(start, end) if not self.messages[row].abandoned)

    def compactions(self) -> Iterator[Cut]:
        start = 0
        for at, node in self._unsettled:
            if node.type not in BOUNDARIES:
                continue
            end, call = self._start[node.id], bisect_left(self._replies, at)
            if node.rows:
                before = self.store.of_node(node).get("tokensBefore")
                before = before if isinstance(before, int) and 0 < before < 2**40 else None
                yield Cut(Action.COMPRESS, self._sendable(start, end), call, divider=end, tokens_before=before)
            else:
                yield Cut(Action.DROP, self._sendable(start, end), call)
            start = end

    def context_edits(self) -> Iterator[Cut]:
        edits = [(at, self.store.of_node(node)) for at, node in self._unsettled if node.type == "context_edit"]
        for at, edit in {str(edit.get("targetId")): (at, edit) for at, edit in edits}.values():
            if target := self._thread.get(str(edit.get("targetId"))):
                rows = self._sendable(self._start[target.id], self._start[target.id] + len(target.rows))
                stubs, removed = self._replaced(rows, target, edit.get("replacement", {}))
                call = bisect_left(self._replies, at)
                yield Cut(Action.CLEAR, tuple(stubs), call, stubs=tuple(stubs.values()))
                yield Cut(Action.DROP, tuple(removed), call)

    def _replaced(self, rows: tuple[int, ...], target: Node, replacement: Any) -> tuple[dict[int, str], list[int]]:
        """The rows whose text changed, with the new text, and the rows that are gone."""
        if replacement is None:
            return {}, list(rows)
        fixed = target.type not in ("message", "custom_message") or target.name == "bashExecution"
        if fixed or not rows or not isinstance(replacement, dict) or "content" not in replacement:
            return {}, []
        blocks = mappings(blocks_of(replacement))
        calls = {self.messages[row].tool_id: row for row in rows if self.messages[row].kind is Kind.TOOL_CALL}
        others = sorted(
            set(rows) - set(calls.values()), key=lambda row: (self.messages[row].kind is Kind.THINKING, row)
        )
        grouped: dict[int, list[Any]] = {}
        for block in blocks:
            grouped.setdefault(calls.get(str(block.get("id")), (others or rows)[0]), []).append(block)
        contents = {row: blocks_content(group) for row, group in sorted(grouped.items())}
        stubs = {row: new.text for row, new in contents.items() if new != self.store.content(self.messages[row])}
        return stubs, [row for row in rows if row not in grouped]


def _is_reply(node: Node) -> bool:
    return node.name == "assistant" and bool(node.rows) and not node.rows[0].abandoned


def _is_prompt(node: Node) -> bool:
    return node.type == "message" and node.name == "system"


def _call(row: int, node: Node) -> Call:
    usage = node.usage or Usage()
    read, written = usage.cache_read or 0, usage.cache_write or 0
    total = 0 if usage.input is None else usage.input + read + written
    call = Call(row, total or None, usage.output or 0, read, written, usage.reasoning or 0, node.model)
    return call._replace(total=usage.total_tokens or 0, cache_write_1h=usage.cache_write_1h or 0)


def _model(store: Entries, thread: Thread) -> tuple[str, str]:
    """The model that the next call would go to, and its provider."""
    node = next((node for node in reversed(thread.nodes) if node.type == "model_change" or _is_reply(node)), None)
    entry = store.of_node(node)
    if node and node.rows:
        return node.model, string(mapping(entry.get("message")).get("provider"))
    return string(entry.get("modelId")), string(entry.get("provider"))


def _results_without_calls(messages: list[Message]) -> Iterator[Problem]:
    calls = {row.tool_id for row in messages if row.kind is Kind.TOOL_CALL and not row.abandoned}
    for row in messages:
        if row.kind is Kind.TOOL_RESULT and not row.abandoned and row.tool_id not in calls:
            line = row.ref.place.line
            yield Problem(line, f"Line {line} is a result without its call. pi sends it, and a provider may refuse it.")
