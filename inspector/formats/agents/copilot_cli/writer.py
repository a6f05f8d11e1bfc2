"""This module saves a Copilot CLI session as a new folder.

The log gets no field or event of ours, because older releases refuse what they do not know.
"""

import json
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from inspector import tools
from inspector.files import database, records
from inspector.files.json_values import Record, mapping, mappings
from inspector.formats.agents.copilot_cli.events import data_of, id_of, key_of, references, user_event
from inspector.formats.agents.copilot_cli.reader import WORKSPACE, CopilotStore
from inspector.formats.agents.copilot_cli.usage import usage_in
from inspector.formats.originals import NOTES_FILE
from inspector.formats.writing.flat_copy import Fate, edited_parts, flat_copy, notes_writer, only
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.resuming import AgentFolder, Resume, folder_resumed, in_project
from inspector.model.draft import Draft
from inspector.model.message import Kind
from inspector.model.session import Author, Session

LOG = "events.jsonl"
_PLAN, _DATABASE = "plan.md", "session.db"
_FOLDER = AgentFolder("COPILOT_HOME", ".copilot", "session-state")
_SIGNED = ("reasoningOpaque", "encryptedContent", "reasoningBlocks")
"""These fields of signed reasoning are left out of a copy, as they are valid only in the original session."""
_OF_REPLY = ("messageId", "model", "apiCallId", "chunkIndex", "chunkCount", "outputTokens", "phase", "turnId")
_OF_RESULT = ("toolCallId", "success", "isUserRequested", "shellExecution", "turnId")


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, CopilotStore)
    session, time, title = str(uuid.uuid4()), now(), copy_title(draft)
    whole = {draft.messages[row].id for row in draft.sent if draft.content(row) == draft.original(row)}
    wanted = {key for identifier in whole for key in references(store.records.get(identifier, {}))}

    def edited(event: Record, fates: list[Fate]) -> Record | None:
        if draft.keep_removed and all(fate.stays and not fate.stub for fate in fates):
            return event
        if not fates:
            is_needed = key_of(event) in wanted if key_of(event) else usage_in(event)
            return event if is_needed or event.get("type") == "session.model_change" else None
        if event["type"] == "assistant.message":
            return {**event, "data": _reply(data_of(event), fates)}
        if fates[0].stub and fates[0].message.kind is not Kind.TOOL_RESULT:
            source = {"source": "system"} if fates[0].message.kind is Kind.SYSTEM else {}
            return {**event, "type": "user.message", "data": {"content": fates[0].stub, **source}}
        return {**event, "data": _result(data_of(event), fates[0])} if event["type"].startswith("tool.") else event

    copy = flat_copy(draft, store.records, divider=user_event, edited=edited, renewed=_unsigned)
    start = {"type": "session.start", "id": str(uuid.uuid4()), **store.history.start}
    start["data"] = {**data_of(start), "sessionId": session}

    def lines() -> Iterator[bytes]:
        parent = None
        for event in (start, *copy.records):
            line = records.dump({**event, "timestamp": event.get("timestamp") or time, "parentId": parent})
            yield line.replace("\u2028".encode(), rb"\u2028").replace("\u2029".encode(), rb"\u2029")
            parent = id_of(event)

    def companions(_: Path) -> dict[str, Callable[[Path], None]]:
        about = {"id": session, "cwd": draft.session.project, "name": title, "user_named": True, "summary_count": 0}
        about |= {"created_at": time, "updated_at": time}
        # A JSON value is valid YAML too.
        yaml = [
            f"{key}: {json.dumps(value, ensure_ascii=False)}".encode("utf-8", "replace") for key, value in about.items()
        ]
        notes = notes_writer(copy, session, title, LOG)
        return {WORKSPACE: lines_writer(lambda: yaml), NOTES_FILE: notes, **_plan(draft), **_database(draft)}

    command = partial(_command, draft.session, session)
    return Output(LOG, lines_writer(lines), command, folder=session, companions=companions)


def resume(session: Session) -> Resume | None:
    """Return the command that resumes the session, or None for a subagent or a folder not named after its id.

    Copilot CLI finds a session by the name of its folder.
    """
    path = session.address.path.absolute()
    is_named = path.parts[-2:] == (session.id, LOG) and session.address.session is None
    return _command(session, session.id, path) if is_named else None


def _command(original: Session, identifier: str, path: Path) -> Resume:
    command = in_project(original.project, "copilot", f"--resume={identifier}")
    return folder_resumed(path, original.address.path, _FOLDER, command)


def _plan(draft: Draft) -> dict[str, Callable[[Path], None]]:
    """Return a writer that copies the `plan.md` beside the log, keyed by that name, or an empty dict.

    The plan is not copied if the copy must hold nothing of what was cut and a cut tool call names the plan.
    """
    if not (plan := _beside(draft, _PLAN)):
        return {}
    cuts = () if draft.keep_removed else (cut for cut in draft.cuts if cut.author is Author.USER)
    calls = (row for cut in cuts for row in cut.rows if draft.messages[row].kind is Kind.TOOL_CALL)
    is_left_out = any(_PLAN in draft.original(row).text for row in calls)

    def copy(path: Path) -> None:
        shutil.copyfile(plan, path)

    return {} if is_left_out else {_PLAN: copy}


def _database(draft: Draft) -> dict[str, Callable[[Path], None]]:
    """Return a writer that copies the database in which the agent keeps its to-do list, or an empty dict.

    The database is not copied if the copy must hold nothing of what was cut, as it can quote any message.
    """
    original = _beside(draft, _DATABASE)
    if not (original and draft.keep_removed):
        return {}

    def copy(path: Path) -> None:
        with closing(sqlite3.connect(path)) as target, database.reading(original) as connection:
            connection.backup(target)

    return {_DATABASE: copy}


def _beside(draft: Draft, name: str) -> Path | None:
    """Return the path of a file in the session's own folder, or None if there is no such file."""
    path = draft.session.address.path.with_name(name)
    return path if draft.session.traits.in_own_folder and path.is_file() and not path.is_symlink() else None


def _unsigned(event: Record) -> Record:
    data = data_of(event)
    return (
        {**event, "data": only(data, *(key for key in data if key not in _SIGNED))} if data.keys() & _SIGNED else event
    )


def _reply(data: Record, fates: list[Fate]) -> Record:
    said = next((fate for fate in fates if fate.message.kind is Kind.ASSISTANT and fate.stays), None)
    calls = edited_parts(
        [only(call, "toolCallId", "name", "arguments", "type") for call in mappings(data.get("toolRequests"))],
        lambda call: True,
        [fate for fate in fates if fate.message.kind is Kind.TOOL_CALL],
        lambda call, fate: {**call, "arguments": tools.arguments(fate.stub) or fate.stub},
    )
    return {**only(data, *_OF_REPLY), "content": (said.stub or data["content"]) if said else "", "toolRequests": calls}


def _result(data: Record, fate: Fate) -> Record:
    """Return a tool result's data with only what the model gets, or with its stub, and no copies for display.

    For a failed tool, the model gets the error message.
    """
    result, error = mapping(data.get("result")), mapping(data.get("error"))
    if fate.message.error and (message := fate.stub or error.get("message")):
        return {**only(data, *_OF_RESULT), "error": {**only(error, "code"), "message": message}}
    result = {"content": fate.stub} if fate.stub else {"content": "", **only(result, "content", "binaryResultsForLlm")}
    return {**only(data, *_OF_RESULT, *(() if fate.stub else ("error",))), "result": result}
