"""This module saves a Qwen Code session as a single chain of the messages that are sent."""

import re
import sys
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from inspector.files import records
from inspector.files.json_values import Record, mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.qwen_code.parts import id_of, pieces, user_record
from inspector.formats.agents.qwen_code.reader import Chat, newest
from inspector.formats.reading.gemini_parts import cleared_part
from inspector.formats.writing.flat_copy import Fate, edited_pieces, flat_copy, only
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project
from inspector.model.draft import Draft
from inspector.model.session import Session

_ESSENTIAL = ("uuid", "timestamp", "type", "subtype", "provenance", "model", "usageMetadata", "contextWindowSize")


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, Chat)
    session, project, history = str(uuid.uuid4()), draft.session.project, store.history
    version = string(newest(list(store.records.values()), "version"))
    envelope = {"timestamp": now(), "cwd": project, "version": version}

    def edited(record: Record, fates: list[Fate]) -> Record | None:
        if not fates:
            return record if draft.keep_removed else None
        if draft.keep_removed and all(fate.stays and not fate.stub for fate in fates):
            return record
        parts = edited_pieces(
            pieces(record), fates, lambda part, fate: cleared_part(part, fate.stub, fate.message.error)
        )
        message = {**mapping(record.get("message")), "parts": parts}
        # The rest of `toolCallResult` is for display and repeats the text, so it is left out.
        outcome = (
            {"toolCallResult": only(mapping(record["toolCallResult"]), "callId", "status")}
            if "toolCallResult" in record
            else {}
        )
        return {**only(record, *_ESSENTIAL), "message": message, **outcome}

    untitled = {key: record for key, record in store.records.items() if record.get("subtype") != "custom_title"}
    copy = flat_copy(draft, untitled, divider=user_record, edited=edited, id_key="uuid")
    # A compression record without a history only tells Qwen Code the new size. Without it, Qwen Code would compact on
    # resuming.
    before = next((call.input for call in reversed(draft.session.calls) if call.input), draft.total)
    info = {"originalTokenCount": before, "newTokenCount": draft.total, "newTokenCountIsEstimated": True}
    size = _system("chat_compression", info={**info, "compressionStatus": 1}) | {edit_notes.KEY: copy.ours}
    title = _system("custom_title", customTitle=copy_title(draft), titleSource="manual")
    # The title comes last, because session lists read only the end of a file.
    title |= {edit_notes.KEY: {"version": edit_notes.VERSION, "total": draft.total}}

    def lines() -> Iterator[Record]:
        parent = None
        for record in (*copy.records, size, title):
            lacking = {key: value for key, value in envelope.items() if not record.get(key)}
            yield {**record, **lacking, "parentUuid": parent, "sessionId": session}
            parent = parent if id_of(record) in history.branches else id_of(record)
            if record is size and draft.keep_removed:
                yield from (
                    {**each, "sessionId": session} if "sessionId" in each else each for each in history.unlinked
                )

    command = partial(_command, draft.session, session)
    return Output(f"{session}.jsonl", lines_writer(lambda: map(records.dump, lines())), command)


def resume(session: Session) -> Resume | None:
    """Return the command that resumes the session, or None if its file is not named after its id.

    Qwen Code finds a session by its file name.
    """
    path = session.address.path.absolute()
    return _command(session, session.id, path) if path.name == f"{session.id}.jsonl" else None


def _command(original: Session, identifier: str, path: Path) -> Resume:
    project = original.project
    command = in_project(project, "qwen", "--resume", identifier)
    name = re.sub("[^a-zA-Z0-9]", "-", project.lower() if sys.platform == "win32" else project)
    is_beside = path.parent == original.address.path.absolute().parent
    if is_beside and path.parts[-4:-1] == ("projects", name, "chats"):
        return command
    return after_copying(path, AgentFolder("QWEN_HOME", ".qwen", f"projects/{name}/chats"), command)


def _system(subtype: str, **payload: object) -> Record:
    return {"uuid": str(uuid.uuid4()), "type": "system", "subtype": subtype, "systemPayload": payload}
