"""This module builds a `Session` from Cline's messages, with the manifest and the compaction file beside them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from inspector.files.json_values import Record, count, iso_time, mapping, mappings, string
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats.agents.cline import compaction
from inspector.formats.agents.cline.blocks import blocks_of, id_of, is_for_display, metadata_of, pieces
from inspector.formats.originals import marked_origin, notes_beside, read_with_originals
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import MemoryStore, numbered_records
from inspector.formats.reading.pieces import RecordedCompaction, rows_of
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.errors import ReadError
from inspector.model.providers import signs_history
from inspector.model.session import Address, Call, Problem, Session, Traits

MESSAGES, MANIFEST, COMPACTION = ".messages.json", ".json", ".compaction.json"


@dataclass(eq=False, kw_only=True)
class ClineStore(MemoryStore):
    document: Record
    manifest: Record


def is_messages(value: Any) -> bool:
    return mapping(value).keys() >= {"sessionId", "agent", "updated_at", "messages"}


def file_of(session: object, ending: str, beside: Path) -> Path | None:
    """Return the path of the file with this session id and ending next to `beside`, or None if there is none."""
    is_plain = re.fullmatch(r"[\w-]{1,200}", string(session))
    return path if is_plain and (path := beside.with_name(f"{session}{ending}")).is_file() else None


def document_at(path: Path | None) -> Record:
    with suppress(OSError, ReadError):
        return next(iter(Source(path).head if path else ()), {})
    return {}


def reported_call(message: Record) -> Call:
    metrics = mapping(message.get("metrics"))
    size, output, read, written = (
        count(metrics.get(f"{key}Tokens")) for key in ("input", "output", "cacheRead", "cacheWrite")
    )
    return Call(0, size or None, output, read, written, model=string(mapping(message.get("modelInfo")).get("id")))


def project_in(document: Record) -> str:
    match = re.search(r"Working Directory: (.+)", string(document.get("system_prompt")))
    return match[1].strip() if match else ""


def read(source: Source, _: str | None) -> Session:
    documents = [value for _, value in numbered_records(source) if is_messages(value)]
    if not documents:
        raise ReadError("it holds no messages")
    document, session = documents[0], string(documents[0]["sessionId"])
    problems = [several_sessions(None, "only the first is shown")] if any(d != document for d in documents[1:]) else []
    messages, cut, later = _each_once(mappings(document["messages"])), None, []
    if path := file_of(session, COMPACTION, source.path):
        state = document_at(path)
        if end := compaction.covered(state, messages):
            (messages, cut), later = compaction.applied(state, messages[:end]), messages[end:]
        else:
            why = "does not match the messages" if state else "is damaged"
            problems.append(Problem(None, f"{path.name} {why}, so Cline would send the whole history."))
    parts = {id_of(message): list(_split(message)) for message in (*messages, *later)}
    if cut:
        replaced, adds = ([id_of(part) for key in keys for part in parts[key]] for keys in (cut.replaced, cut.adds))
        cut = cut._replace(replaced=replaced, adds=adds)
    after = id_of(parts[id_of(later[0])][0]) if later else ""
    build = partial(_session, source, document, cut, after, problems)
    split = [part for each in parts.values() for part in each]
    return read_with_originals(split, notes_beside(source.path, session), id_of, build)


def _each_once(messages: list[Record]) -> list[Record]:
    """Return the messages without exact duplicates, giving a new id to each whose id is missing or already taken."""
    found: dict[str, Record] = {}
    for message in messages:
        if not id_of(message) or found.setdefault(id_of(message), message) != message:
            identifier = f"{id_of(message) or 'message'}-{len(found)}"
            found[identifier] = {**message, "id": identifier}
    return list(found.values())


def _split(message: Record) -> Iterator[Record]:
    """Yield each tool result in a message as a message of its own, and then any other blocks as one more.

    Cline splits messages in this way on resuming. Using the same ids keeps our edit notes valid after that.
    """
    blocks, identifier = blocks_of(message), id_of(message)
    results = [block for block in blocks if block.get("type") == "tool_result"]
    if len(blocks) == 1 or not results:
        yield message
        return
    for block in results:
        ending = f"_tool_{string(block.get('tool_use_id'))}"
        yield {**message, "id": identifier.removesuffix(ending) + ending, "content": [block]}
    if others := [block for block in blocks if block.get("type") != "tool_result"]:
        yield {**message, "content": others}


def _session(
    source: Source,
    document: Record,
    cut: RecordedCompaction | None,
    after: str,
    problems: list[Problem],
    messages: list[Record],
) -> Session:
    """Build the session from these messages. `after` is the id of the first message newer than the compaction."""
    identifier, is_lead = string(document["sessionId"]), document["agent"] not in ("subagent", "teammate")
    manifest = document_at(file_of(identifier, MANIFEST, source.path))
    store = ClineStore({id_of(message): message for message in messages}, document=document, manifest=manifest)
    builder, compacted = SessionBuilder(), len(messages)
    calls: set[str] = set()
    for at, (key, message) in enumerate(store.records.items()):
        compacted = at if key == after else compacted
        own = pieces(message)
        rows = builder.add_record(key, rows_of(key, own, iso_time(message.get("ts")), calls), is_for_display(message))
        if is_for_display(message):
            if own and metadata_of(message).get("displayRole") == "error":
                builder.add_failure(own[0].content.text, at)
        elif rows and message["role"] == "assistant" and message.keys() & {"metrics", "modelInfo"}:
            builder.add_call(key, reported_call(message), at)
    if cut:
        cut._replace(when=compacted).add_to(builder)
    builder.add_lone_dividers(lambda row: marked_origin(metadata_of(store.records[row.id])))
    model = builder.model or string(manifest.get("model"))
    session = Session(
        address=Address(source.path),
        format="cline",
        agent="Cline",
        store=store,
        id=identifier,
        title=string(metadata_of(manifest).get("title")),
        project=string(manifest.get("cwd")) or project_in(document),
        model=model,
        overhead_text=string(document.get("system_prompt")),
        traits=Traits(
            edits_drop_thinking=signs_history(model),
            thinking_lapses=reasoning_lapses(model, builder.messages, builder.calls),
            cannot_save="" if is_lead else "Cline cannot resume a subagent on its own.",
            brings_back=True,
            in_own_folder=source.path.absolute().parent.name == identifier,
        ),
        problems=tuple(problems),
    )
    return builder.build(session)
