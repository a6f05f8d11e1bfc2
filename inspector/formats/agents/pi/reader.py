"""Build a `Session` from a file of pi's or OpenClaw's."""

from collections.abc import Iterator
from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.pi.entries import IMPORTED, blocks_content, blocks_of, system_prompt
from inspector.formats.agents.pi.layout import BOUNDARIES, PiThread, lay_out, thread_through
from inspector.formats.agents.pi.lines import EDIT_NOTES, PiNode, PiUsage, parse_line
from inspector.formats.agents.pi.overhead import overhead_names
from inspector.formats.agents.pi.policy_runs import add_policy_cuts
from inspector.formats.agents.pi.store import Entries
from inspector.formats.agents.pi.tree import Tree
from inspector.formats.agents.pi.window import usual_window
from inspector.formats.edit_notes import read_with_notes
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.message import Kind, Message
from inspector.model.providers import is_claude, signs_history
from inspector.model.session import Action, Address, Call, Problem, Session, Traits

_OPENCLAW_RESERVE = 20_000
_USUAL_OVERHEAD = 2000


def read(source: Source, _: str | None) -> Session:
    tree = Tree(source.scan(parse_line))
    ours = next((node for node in reversed(tree.path) if node.type == "custom" and node.name == EDIT_NOTES), None)
    stored = source.record_at(ours.place).get("data", {}) if ours else None

    def reading(undo_edits: bool) -> Session:
        thread = thread_through(tree, ours, stored) if ours and undo_edits else PiThread(tree.path)
        return _session(Entries(source, tree), thread)

    return read_with_notes(stored, reading)


def _session(store: Entries, thread: PiThread) -> Session:
    tree, path = store.tree, store.source.path
    store.order = lay_out(store, thread)
    store.branches = tree.by_id.keys() - {node.id for node in thread.nodes}
    store.from_openclaw = any(node.from_openclaw for node in tree.nodes) or ".openclaw" in path.absolute().parts
    builder = _builder(store, thread)
    _add_context_edits(builder, store, thread)
    _add_compactions(builder, store, thread)
    header = store.of_node(tree.header)
    named = store.of_node(next((node for node in reversed(tree.nodes) if node.type == "session_info"), None))
    model, provider = _model(store, thread)
    model = model or string(header.get("modelId"))
    prompts = [store.of_node(node)["message"] for node in tree.path if _is_prompt(node)]
    session = Session(
        address=Address(path),
        format="pi",
        agent="OpenClaw" if store.from_openclaw else "pi",
        store=store,
        id=string(header.get("id")),
        title=string(named.get("name")),
        project=string(header.get("cwd")),
        model=model,
        provider=provider,
        overhead_text=system_prompt(prompts),
        overhead_names=overhead_names(prompts[0] if prompts else {}),
        traits=Traits(
            edits_drop_thinking=signs_history(model),
            thinking_lapses=reasoning_lapses(model, builder.messages, builder.calls),
            thinking_outlasts_interruptions=not is_claude(model),
            brings_back=True,
            renames_calls=True,
            usual_overhead=_USUAL_OVERHEAD,
            window=usual_window(provider, model),
            reserve=_OPENCLAW_RESERVE if store.from_openclaw else None,
        ),
        problems=(*tree.problems, *_results_without_calls(builder.messages)),
    )
    return builder.build(session)


def _builder(store: Entries, thread: PiThread) -> SessionBuilder:
    """Return a `SessionBuilder` filled with the rows, calls and failures, each timed by its position on the thread."""
    builder, positions = SessionBuilder(), {node.id: at for at, node in enumerate(thread.nodes)}
    for node in store.order:
        builder.add_record(node.id, node.rows, abandoned=node.id in store.branches)
        if _is_reply(node) and node.id in positions:
            builder.add_call(node.id, _call(node), positions[node.id])
        elif node.name == "assistant" or node.type == "usage":
            builder.add_discarded_call(node.id, _call(node))
        if node.failed and node.id in positions:
            builder.add_failure(string(store.of_node(node)["message"].get("errorMessage")), positions[node.id])
    return builder


def _add_compactions(builder: SessionBuilder, store: Entries, thread: PiThread) -> None:
    ids, start = [node.id for node in store.order], 0
    for at, node in thread.unsettled(BOUNDARIES):
        end = ids.index(node.id)
        before = store.of_node(node).get("tokensBefore") if node.rows else None
        before = before if isinstance(before, int) and 0 < before < 2**40 else None
        action = Action.COMPRESS if node.rows else Action.DROP
        builder.add_cut(action, ids[start:end], at, divider=node.id, tokens_before=before)
        start = end


def _add_context_edits(builder: SessionBuilder, store: Entries, thread: PiThread) -> None:
    ours = add_policy_cuts(builder, store, thread.nodes, thread.settled)
    edits = [(at, store.of_node(node)) for at, node in thread.unsettled(["context_edit"]) if at not in ours]
    targets = {node.id: node for node in thread.nodes}
    for name, (at, edit) in {str(edit.get("targetId")): (at, edit) for at, edit in edits}.items():
        if target := targets.get(name):
            rows = builder.rows_of([name])
            stubs, removed = _replaced(builder.messages, store, rows, target, edit.get("replacement", {}))
            builder.add_cut_of_rows(Action.CLEAR, stubs, at, stubs=tuple(stubs.values()))
            builder.add_cut_of_rows(Action.DROP, removed, at)


def _replaced(
    messages: list[Message], store: Entries, rows: tuple[int, ...], target: PiNode, replacement: Any
) -> tuple[dict[int, str], list[int]]:
    """Return the effect of a `context_edit` on an entry's rows: the new text of those changed, and the rows removed."""
    if replacement is None:
        return {}, list(rows)
    fixed = target.type not in ("message", "custom_message") or target.name == "bashExecution"
    if fixed or not rows or not isinstance(replacement, dict) or "content" not in replacement:
        return {}, []
    blocks = mappings(blocks_of(replacement))
    calls = {messages[row].tool_id: row for row in rows if messages[row].kind is Kind.TOOL_CALL}
    others = sorted(set(rows) - set(calls.values()), key=lambda row: (messages[row].kind is Kind.THINKING, row))
    grouped: dict[int, list[Any]] = {}
    for block in blocks:
        grouped.setdefault(calls.get(str(block.get("id")), (others or rows)[0]), []).append(block)
    contents = {row: blocks_content(group) for row, group in sorted(grouped.items())}
    stubs = {row: new.text for row, new in contents.items() if new != store.content(messages[row])}
    return stubs, [row for row in rows if row not in grouped]


def _is_reply(node: PiNode) -> bool:
    return node.name == "assistant" and bool(node.rows) and not node.rows[0].abandoned


def _is_prompt(node: PiNode) -> bool:
    return node.type == "message" and node.name == "system"


def _call(node: PiNode) -> Call:
    usage = node.usage or PiUsage()
    read, written = usage.cache_read or 0, usage.cache_write or 0
    total = 0 if usage.input is None else usage.input + read + written
    reasoning = usage.reasoning or usage.reasoning_tokens or 0
    return Call(
        *(0, total or None, usage.output or 0, read, written, reasoning, node.model),
        total=usage.total_tokens or 0,
        cache_write_1h=usage.cache_write_1h or 0,
        inherited=node.model == IMPORTED,
    )


def _model(store: Entries, thread: PiThread) -> tuple[str, str]:
    """Return the model that the next call would go to, and its provider."""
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
