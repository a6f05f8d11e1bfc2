"""This module saves a Cline session as a new folder, with the sent messages, a manifest and no compaction file."""

import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from inspector import tools
from inspector.files.json_values import Record, mapping, mappings, string
from inspector.formats import edit_notes
from inspector.formats.agents.cline.blocks import is_for_display, metadata_of, pieces, user_message, with_blank_middles
from inspector.formats.agents.cline.reader import MANIFEST, MESSAGES, ClineStore
from inspector.formats.originals import NOTES_FILE
from inspector.formats.writing.flat_copy import Fate, edited_pieces, flat_copy, notes_writer, only
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, document_writer, now
from inspector.formats.writing.resuming import AgentFolder, Resume, folder_resumed, in_project
from inspector.model.draft import Draft
from inspector.model.message import Kind
from inspector.model.session import Session

_FOLDER = AgentFolder("CLINE_DIR", ".cline", "data/sessions")
_SETTINGS = (
    "source",
    "interactive",
    "provider",
    "model",
    "cwd",
    "workspace_root",
    "enable_tools",
    "enable_spawn",
    "enable_teams",
)


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, ClineStore)
    session, title = f"{time.time_ns() // 1_000_000}_{secrets.token_hex(3)[:5]}", copy_title(draft)

    def edited(message: Record, fates: list[Fate]) -> Record | None:
        if not fates or is_for_display(message):
            return message if draft.keep_removed else None
        if not any(draft.is_sent(fate.row) for fate in fates):
            return None  # The message holds only a result without its call, which a provider would refuse.
        if any(fate.stub or not fate.stays for fate in fates):
            message = {**message, "content": edited_pieces(pieces(message), fates, _cleared)}
        if isinstance(message.get("content"), list) and not draft.keep_removed:
            # No row shows the middle of a long output, so the user cannot tell whether it repeats what was cut.
            message = {**message, "content": [with_blank_middles(block) for block in mappings(message["content"])]}
        if "metadata" in message and not draft.keep_removed:
            message = {**message, "metadata": only(metadata_of(message), "kind", "displayRole")}
        return message

    copy = flat_copy(draft, store.records, divider=user_message, edited=edited)
    document = (
        store.document if draft.keep_removed else only(store.document, "version", "agent", "origin", "system_prompt")
    )
    document = {**document, "sessionId": session, "updated_at": now(), "messages": copy.records}
    if "origin" in document:
        document["origin"] = {**mapping(document["origin"]), "sessionId": session}

    def companions(path: Path) -> dict[str, Callable[[Path], None]]:
        manifest = _manifest(draft, store) | {"session_id": session, "metadata": {"title": title}, "prompt": title}
        return {
            session + MANIFEST: document_writer(lambda: {**manifest, "messages_path": str(path)}),
            NOTES_FILE: notes_writer(copy, session, title, path.name),
        }

    command = partial(_command, draft.session, session)
    return Output(session + MESSAGES, document_writer(lambda: document), command, folder=session, companions=companions)


def resume(session: Session) -> Resume | None:
    """Return the command that resumes the session, or None if its folder and file are not named after its id.

    Cline finds a session by the name of its folder.
    """
    path = session.address.path.absolute()
    return _command(session, session.id, path) if path.parts[-2:] == (session.id, session.id + MESSAGES) else None


def _command(original: Session, identifier: str, path: Path) -> Resume:
    command = in_project(original.project, "cline", "--id", identifier)
    command = folder_resumed(path, original.address.path, _FOLDER, command)
    return command.remarking("Keep the saved folder, as Cline reads the messages there.") if command.copy else command


def _manifest(draft: Draft, store: ClineStore) -> Record:
    """Return the manifest for a copy, with the original's settings and defaults for any that are missing.

    Cline starts an empty conversation if the manifest is incomplete. Only settings are copied, so that nothing points
    to the original's files.
    """
    providers = (string(mapping(each.get("modelInfo")).get("provider")) for each in reversed(store.records.values()))
    folder, time = draft.session.project or ".", now()
    usual = {"source": "cli", "interactive": True, "cwd": folder, "workspace_root": folder}
    usual |= {"provider": next(filter(None, providers), "cline"), "model": draft.session.model or "unknown"}
    usual |= {"enable_tools": True, "enable_spawn": True, "enable_teams": False}
    ended = {"version": 1, "pid": 0, "started_at": time, "ended_at": time, "exit_code": 0, "status": "completed"}
    return {**ended, **usual, **only(store.manifest, *_SETTINGS)}


def _cleared(block: Record, fate: Fate) -> Record:
    match fate.message.kind:
        case Kind.TOOL_RESULT:
            failed = {"is_error": True} if fate.message.error else {}
            return {**only(block, "type", "tool_use_id", "name"), "content": fate.stub, **failed}
        case Kind.TOOL_CALL:
            return {**block, "input": tools.arguments(fate.stub)}
        case _ if block.get("type") == "file":
            return {"type": "text", "text": fate.stub, **edit_notes.COPY_STAMP}
        case _:
            return {"type": "text", "text": fate.stub}
