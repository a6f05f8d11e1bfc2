"""Build a `Session` from a Claude Code file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from inspector import tools
from inspector.files.json_values import count, listed, mapping, string
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats.agents.claude_code import markup, window
from inspector.formats.agents.claude_code.folders import file_of_subagent, subagent_files
from inspector.formats.agents.claude_code.layout import ClaudeLayout, lay_out
from inspector.formats.agents.claude_code.lines import (
    EDIT_NOTES,
    QUEUE_OPERATION,
    REQUEST_SHAPE,
    TITLES,
    ClaudeNode,
    ClaudeUsage,
    SideRecord,
    parse_line,
)
from inspector.formats.agents.claude_code.overhead import OVERHEAD_NAMES
from inspector.formats.agents.claude_code.queue import only_in_queue
from inspector.formats.agents.claude_code.store import Records
from inspector.formats.agents.claude_code.thread import ClaudeThread
from inspector.formats.edit_notes import KEY, read_with_notes
from inspector.formats.folders import Folders
from inspector.formats.reading.builder import SessionBuilder, abandoning_uncut
from inspector.model.errors import ReadError
from inspector.model.message import Kind, Message
from inspector.model.providers import claude_of, ignores_earlier_thinking, signs_history
from inspector.model.session import Action, Address, Author, Call, Problem, Session, Traits
from inspector.text.wording import plural
from inspector.tokens.doubts import Doubt, doubting, warning

_USUAL_OVERHEAD = 27_000
_MICROCOMPACT_STUB = "[Old tool result content cleared]"
_STOPPED = re.compile(r"Request was aborted|^No response requested")
_SUBAGENT_TOOLS = ("Task", "Agent")


def read(source: Source, subagent_root: str | None) -> Session:
    entries = source.scan(parse_line)
    nodes = [entry for entry in entries if isinstance(entry, ClaudeNode)]
    every_note = [entry for entry in entries if type(entry) is SideRecord]
    notes = {entry.type: entry for entry in every_note}
    store = Records(source, sidechains=[node for node in nodes if node.sidechain and node.parent is None])
    known = (*TITLES, EDIT_NOTES, REQUEST_SHAPE, "last-prompt")
    store.unknown = [entry for entry in every_note if entry.type not in known]
    store.request_shapes = [entry for entry in every_note if entry.type == REQUEST_SHAPE]
    main = [] if subagent_root else [node for node in nodes if not node.sidechain]
    is_subagent = not any(node.rows for node in main)
    if is_subagent:
        main, notes = _descendants(nodes, subagent_root) if subagent_root else nodes, {}

    def note(kind: str) -> dict[str, Any]:
        return store.record(notes[kind].place) if kind in notes else {}

    thread = ClaudeThread([node for node in main if not node.wrapped], store.of_node)
    stretches = thread.stretches(note("last-prompt"), notes["last-prompt"].place.line if "last-prompt" in notes else 0)
    queued = {} if is_subagent else only_in_queue(entries, store.text)
    layout = lay_out(stretches, thread.by_id, [node for node in main if node.wrapped], queued, store.text)
    store.layout = layout
    builder = _builder(layout, store, has_notes=EDIT_NOTES in notes)
    _add_cuts(builder, layout, store)
    undone = _set_aside_undone(builder, thread)
    newest = next((store.of_node(node) for node in reversed(layout.nodes) if node.rows), {})
    model = builder.model
    stated, since = _window(layout, builder, model)
    # A fork keeps none of our notes but those on its records.
    noted = next((node.ours.overhead for node in reversed(layout.live) if node.ours and node.ours.overhead), None)
    session = Session(
        address=Address(source.path, subagent_root),
        format="claude-code",
        agent="Claude Code",
        store=store,
        id=str(newest.get("sessionId", "")),
        title=next((title for kind, key in TITLES.items() if isinstance(title := note(kind).get(key), str)), ""),
        project=_project(store, layout),
        model=model,
        window=stated,
        window_since=since,
        as_typed=markup.as_typed,
        overhead_names=OVERHEAD_NAMES,
        traits=Traits(
            edits_drop_thinking=signs_history(model),
            brings_back=True,
            renames_calls=True,
            thinking_lapses=ignores_earlier_thinking(model),
            cannot_save="Claude Code cannot resume a subagent on its own." if is_subagent else "",
            usual_overhead=noted or _USUAL_OVERHEAD,
            usual_model=window.DEFAULT_MODEL,
        ),
        problems=(*thread.problems, *undone, *_other_sessions(store, layout, newest), *_forgotten(layout)),
    )
    session = read_with_notes(note(EDIT_NOTES) or None, lambda _: builder.build(session, drops_unpaired=True))
    # The CLI never sends a record that exists only in our wrapper, even if our notes on it are lost.
    removed = (node.id for node in layout.nodes if node.wrapped and node.id not in thread.by_id)
    session = abandoning_uncut(session, builder.rows_of(removed))
    return replace(session, traits=replace(session.traits, window=window.usual(session.counted_model)))


def subagent(session: Session, row: int) -> Address | None:
    store, call = session.store, session.messages[row]
    if not isinstance(store, Records) or call.kind is not Kind.TOOL_CALL or call.tool not in _SUBAGENT_TOOLS:
        return None
    prompt = tools.arguments(session.content(row).text).get("prompt")
    for root in store.sidechains:
        if root.rows and store.content(root.rows[0]).text == prompt:
            return Address(session.address.path, root.id)
    result = next((later for later in session.messages[row + 1 :] if later.tool_id == call.tool_id), None)
    details = store.record(result.ref[0]).get("toolUseResult") if result else None
    agent = str(details.get("agentId", "")) if isinstance(details, dict) else ""
    path = session.address.path
    if not re.fullmatch(r"[\w-]{1,128}", agent):
        # One that is still running, or was interrupted, is named only by the notes beside its file.
        folders = Folders.of_user()
        files = subagent_files(path, folders)
        noted = (
            each for each in files if folders.settings(each.with_suffix(".meta.json")).get("toolUseId") == call.tool_id
        )
        return next(map(Address, noted), None)
    found = file_of_subagent(path, agent)
    return Address(found) if found else None


def subagents_inside(session: Session) -> list[str]:
    """Return the root ids of the subagents that are stored in the session's own file.

    A subagent's own file also begins with a side chain, but that is the session itself, and is left out.
    """
    store, shown = session.store, {message.id for message in session.messages}
    return [root.id for root in store.sidechains if root.id not in shown] if isinstance(store, Records) else []


def _builder(layout: ClaudeLayout, store: Records, has_notes: bool) -> SessionBuilder:
    builder = SessionBuilder()
    responses: dict[str, list[ClaudeNode]] = defaultdict(list)
    rewound: dict[str, list[ClaudeNode]] = defaultdict(list)
    for node in layout.nodes:
        abandoned = node.id in layout.abandoned
        builder.add_record(node.id, node.rows, abandoned)
        if node.failed and not abandoned and not _STOPPED.search(error := _error(store, node)):
            builder.add_failure(error, node.line)
        if node.response and node.rows and not (node.failed or node.copy_of) and node.model != "<synthetic>":
            (rewound if abandoned else responses)[node.response].append(node)
    for nodes in responses.values():
        call, *others = _calls(nodes[-1].model, _reported(nodes[-1], has_notes))
        reason = max(node.miss_reason for node in nodes)
        builder.add_call(nodes[0].id, call, nodes[0].line, key=nodes[0].response, miss_reason=reason)
        for other in others:
            builder.add_discarded_call(nodes[0].id, other)
    for nodes in (nodes for response, nodes in rewound.items() if response not in responses):
        for call in _calls(nodes[-1].model, _reported(nodes[-1], has_notes)):
            builder.add_discarded_call(nodes[0].id, call)
    return builder


def _error(store: Records, node: ClaudeNode) -> str:
    """Return the text of an error record, with the provider's own words added if the CLI has reworded them."""
    text = " ".join(store.content(row).text for row in node.rows)
    details = string(store.of_node(node).get("errorDetails"))
    return text if details in text else f"{text} {details}"


def _add_cuts(builder: SessionBuilder, layout: ClaudeLayout, store: Records) -> None:
    def origin(divider: Message) -> tuple[Author, int]:
        ours = mapping(store.record(divider.ref[0]).get(KEY))
        return Author.USER if ours.get("divider") or divider.id in built else Author.AGENT, count(
            ours.get("removedCount")
        )

    built = {node.id for node in layout.nodes if node.is_built}
    for run in layout.policy_runs:
        run.add_cuts(builder)
    builder.add_cleared_outputs(_microcompacted(builder, layout, store))
    for stretch, replaced in layout.compactions:
        assert stretch.boundary is not None
        sent = (node for node in stretch.nodes if builder.rows_of([node.id]))
        opening = list(takewhile(lambda node: not node.response, sent))
        before = stretch.metadata.get("preTokens")
        builder.add_cut(
            Action.COMPRESS,
            (node.id for node in replaced),
            stretch.boundary.line,
            divider=next((node.id for node in opening if any(row.kind is Kind.SUMMARY for row in node.rows)), None),
            adds=(node.id for node in opening),
            tokens_before=before if isinstance(before, int) and 0 < before < 2**40 else None,
            automatic=stretch.metadata.get("trigger") == "auto",
        )
    builder.add_lone_dividers(origin)


def _microcompacted(builder: SessionBuilder, layout: ClaudeLayout, store: Records) -> Iterator[tuple[int, str, int]]:
    for at, node in enumerate(layout.nodes):
        if node.subtype == "microcompact_boundary":
            metadata = mapping(store.of_node(node).get("microcompactMetadata"))
            cleared = set(map(str, listed(metadata.get("compactedToolIds"))))
            for row in builder.rows_of(earlier.id for earlier in layout.nodes[:at]):
                if builder.messages[row].tool_id in cleared and builder.messages[row].kind is Kind.TOOL_RESULT:
                    yield row, _MICROCOMPACT_STUB, node.line


def _reported(node: ClaudeNode, has_notes: bool) -> ClaudeUsage | None:
    """Return the usage that the provider reported for a reply, or None if it cannot be trusted.

    In a fork of our copy, which lacks our notes, neither our estimate nor the usage beside it describes the rows that
    are left.
    """
    if node.ours is None:
        return node.usage
    return node.ours.usage if has_notes else None


def _calls(model: str, whole: ClaudeUsage | None) -> list[Call]:
    """Return the calls that a reply was billed for: first the one that holds the context, then any others.

    An advisor tool's request is an example of such another call.
    """
    if whole is None:
        return [Call(model=model, inherited=not model)]  # A converted session's replies name no model.
    # The top level can be a sum over several requests.
    parts = whole.iterations or []
    last = next((part for part in reversed(parts) if part.type == "message"), None)
    if last is None:
        return [_call(model, whole, whole)]
    others = (_call(part.model or model, part, part if part.model else whole) for part in parts if part is not last)
    return [_call(model, last, whole), *others]


def _call(model: str, usage: ClaudeUsage, whole: ClaudeUsage) -> Call:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    reasoning = usage.output_tokens_details.thinking_tokens if usage.output_tokens_details else 0
    total = 0 if usage.input_tokens is None else usage.input_tokens + read + written
    writes = usage.cache_creation or whole.cache_creation
    return Call(
        0,
        total or None,
        usage.output_tokens or 0,
        read,
        written,
        reasoning or 0,
        model,
        cache_write_1h=(writes and writes.ephemeral_1h_input_tokens) or 0,
        service="fast" if whole.speed == "fast" else "",
    )


def _window(layout: ClaudeLayout, builder: SessionBuilder, model: str) -> tuple[int | None, int]:
    """Return the window that the newest evidence gives this model, and the first call that could prove a larger one."""
    for node in reversed([node for node in layout.nodes if node.window is not None]):
        if node.model == "<synthetic>":
            since = builder.calls_before(node.line)
            if all(call.model == model for call in builder.calls[max(since - 1, 0) :]):
                return node.window, since
        elif (claude_of(node.model) or node.model) == (claude_of(model) or model) or not model:
            return node.window or None, 0
    return None, 0


def _set_aside_undone(builder: SessionBuilder, thread: ClaudeThread) -> list[Problem]:
    """Mark the usage after a compaction that the conversation later bypassed as doubtful, and return a warning.

    That usage is too low until a resume sends the whole history again.
    """
    undone = []
    for boundary in thread.bypassed():
        first = builder.calls_before(boundary.line)
        reported = [(number, call.input) for number, call in enumerate(builder.calls) if call.input]
        size = next((size for number, size in reversed(reported) if number < first), 0)
        later = [pair for pair in reported if pair[0] >= first]
        fall = size - later[0][1] if later else 0
        for number, now in later if fall > 0 else ():
            if now - size > 0.8 * fall:
                break
            builder.calls[number], size = doubting(builder.calls[number]), now
            undone.append(number)
    return [warning(Doubt.UNDONE, undone)] if undone else []


def _project(store: Records, layout: ClaudeLayout) -> str:
    """Return the folder that the session started in, which is where the CLI looks for it."""
    folder = next((store.of_node(node).get("cwd") for node in layout.nodes if node.rows), "")
    return folder if isinstance(folder, str) else ""


def _other_sessions(store: Records, layout: ClaudeLayout, newest: dict[str, Any]) -> Iterator[Problem]:
    """Yield a warning if the file is several sessions joined together, of which only the last is the context."""
    first = layout.nodes[0] if layout.nodes else None
    if first and first.id in layout.abandoned and store.of_node(first).get("sessionId") != newest.get("sessionId"):
        yield several_sessions(None, "only the last is the context, and the others are shown as abandoned")


def _forgotten(layout: ClaudeLayout) -> Iterator[Problem]:
    """Yield a warning if the context holds words that the CLI would not send again on resuming this very file."""
    if lines := [node.line for node in layout.live if node.subtype == QUEUE_OPERATION]:
        typed = f"{plural(len(lines), 'message')} that you typed in mid-turn"
        yield Problem(lines[0], f"Resuming this file, Claude Code forgets {typed}. A saved copy is mended.")


def _descendants(nodes: list[ClaudeNode], root: str) -> list[ClaudeNode]:
    family: dict[str, ClaudeNode] = {}
    for node in nodes:
        if node.id == root or node.parent in family:
            family[node.id] = node
    if not family:
        raise ReadError(f"it has no subagent {root}")
    return list(family.values())
