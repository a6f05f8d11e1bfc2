"""This module builds a `Session` from a Copilot CLI log, or from one of the subagents in it."""

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import structs

from inspector.files import records
from inspector.files.json_values import Record, count, mapping, string
from inspector.files.source import Source
from inspector.formats.agents.copilot_cli.events import data_of, id_of, key_of, mark_of, pieces
from inspector.formats.agents.copilot_cli.history import CopilotHistory
from inspector.formats.agents.copilot_cli.setup import CopilotSetup
from inspector.formats.agents.copilot_cli.totals import with_totals
from inspector.formats.agents.copilot_cli.usage import CopilotUsage
from inspector.formats.originals import listing_beside, marked_origin, notes_beside, read_with_originals
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import MemoryStore
from inspector.formats.reading.pieces import rows_of
from inspector.model.errors import ReadError
from inspector.model.session import Address, Session, Traits

OWN_PROVIDER = "byok"
WORKSPACE = "workspace.yaml"


@dataclass(eq=False, kw_only=True)
class CopilotStore(MemoryStore):
    history: CopilotHistory
    referred: dict[str, Record]


def read(source: Source, subagent: str | None) -> Session:
    history = CopilotHistory(source)
    ours = None if subagent else notes_beside(source.path, session_of(history.start))
    return read_with_originals(history.events, ours, id_of, partial(_session, source, history, subagent))


def session_of(start: Record) -> str:
    return string(data_of(start).get("sessionId"))


def project_of(start: Record) -> str:
    return string(mapping(data_of(start).get("context")).get("cwd"))


def title_beside(path: Path) -> str:
    """Return the session's name from the workspace file beside its log, or else the title in our notes file.

    Only a name on a single line of YAML is read.
    """
    with suppress(OSError, ReadError), path.with_name(WORKSPACE).open("rb") as file:
        if match := re.search(rb"^name: ([^|>\r\n][^\r\n]*)", file.read(65_536), re.MULTILINE):
            name = records.text_of(match[1])
            if name.startswith("'"):
                return name[1:-1].replace("''", "'")
            return string(records.parse(match[1])) if name.startswith('"') else name
    return listing_beside(path)[0]


def _session(source: Source, history: CopilotHistory, subagent: str | None, events: list[Record]) -> Session:
    referred = {key_of(event): data_of(event) for event in events if key_of(event)}
    store = CopilotStore({id_of(event): event for event in events}, history=history, referred=referred)
    identifier = session_of(history.start)
    builder, usage = SessionBuilder(), CopilotUsage(source.path, "" if subagent else identifier)
    calls: set[str] = set()
    typed: dict[str, str] = {}
    response, setup = "", CopilotSetup()
    unlisted = deque(() if subagent else history.unlisted)
    for key, event in store.records.items():
        usage.note(event)
        if history.owners.get(key) != subagent:
            continue
        data, kind, line = data_of(event), event.get("type"), history.lines.get(key, 0)
        while unlisted and history.lines[id_of(unlisted[0])] <= line:
            setup.note(unlisted.popleft())
        setup.note(event)
        is_reply = kind == "assistant.message"
        response = key if is_reply and not count(data.get("chunkIndex")) else response
        rows = list(rows_of(key, pieces(event, referred), string(event.get("timestamp")), calls, response))
        builder.add_record(key, rows)
        if is_reply and response == key and rows:
            call = usage.call_of(event)
            builder.add_call(key, structs.replace(call, model=call.model or setup.model), line)
        elif kind == "user.message" and "transformedContent" in data:
            typed[string(data["transformedContent"])] = string(data.get("content"))
        elif kind == "session.error":
            builder.add_failure(string(data.get("message")), line)
    for event in unlisted:
        setup.note(event)
    for compaction in () if subagent else history.compactions:
        compaction.add_to(builder)
    builder.add_lone_dividers(lambda message: marked_origin(mark_of(store.records[message.id])))
    is_alone = source.path.absolute().parent.name == identifier
    model = builder.model or setup.model or string(data_of(history.start).get("selectedModel"))
    session = Session(
        address=Address(source.path, subagent),
        format="copilot-cli",
        agent="Copilot CLI",
        store=store,
        id=identifier,
        title=title_beside(source.path) if is_alone and not subagent else "",
        project=project_of(history.start),
        model=model,
        window=count(usage.newest.get("maxPromptTokens")) or setup.window,
        provider=OWN_PROVIDER if usage.newest.get("isByok") else "",
        overhead_text=setup.prompt,
        as_typed=partial(_as_typed, typed),
        traits=Traits(
            cannot_save="Copilot CLI cannot resume a subagent on its own." if subagent else "",
            brings_back=True,
            in_own_folder=is_alone,
            usual_overhead=setup.overhead,
            window=setup.usual_window(model),
        ),
        problems=tuple(history.problems),
    )
    return with_totals(builder.build(session), events)


def _as_typed(typed: dict[str, str], text: str) -> str:
    return typed.get(text, text).strip()
