"""This module writes another agent's conversation as a new Claude Code session.

The session is one straight chain of records, with no model, usage or attachment.
"""

import os
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from inspector.conversation.losses import Losses
from inspector.conversation.requests import anthropic_blocks
from inspector.conversation.turns import NeutralMessage, ToolUse
from inspector.files import records
from inspector.files.json_values import Record
from inspector.formats.agents.claude_code.folders import projects_folder
from inspector.formats.folders import Folders
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.resuming import Resume, in_project
from inspector.formats.writing.target import NewSession, Target

# The CLI ends a longer folder name with a hash of its own.
_LONGEST_SLUG = 200


def _slug(project: str) -> str:
    """Return the project's path with a dash for each UTF-16 unit that is not an ASCII letter or digit."""
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", project)


def _folder(project: str) -> Path:
    name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or _slug(project)[:_LONGEST_SLUG]
    return projects_folder(Folders.of_user()) / name


def _create(new: NewSession) -> Output:
    identifier = str(uuid.uuid4())

    def resume(path: Path) -> Resume:
        is_found = path.parent == _folder(new.project) and len(_slug(new.project)) <= _LONGEST_SLUG
        return in_project(new.project, "claude", "--resume", identifier if is_found else str(path))

    return Output(f"{identifier}.jsonl", lines_writer(lambda: _lines(new, identifier)), resume)


def _lines(new: NewSession, identifier: str) -> Iterator[bytes]:
    envelope = {"isSidechain": False, "sessionId": identifier, "cwd": new.project, "timestamp": now()}
    parent = None
    for record in (record for turn in new.turns for record in _records(turn)):
        own = str(uuid.uuid4())
        yield records.dump({"parentUuid": parent, **record, "uuid": own, **envelope})
        parent = own
    yield records.dump({"type": "custom-title", "customTitle": new.title, "sessionId": identifier})


def _records(turn: NeutralMessage) -> Iterator[Record]:
    said = [block for content in turn.said for block in anthropic_blocks(content)]
    if turn.role != "assistant":
        meta = {"isMeta": True} if turn.role == "system" else {}
        yield {"type": "user", "message": {"role": "user", "content": said}, **meta}
        return
    calls = [{"type": "tool_use", "id": use.id, "name": use.name, "input": use.input} for use in turn.uses]
    reply = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [*said, *calls]}
    yield {"type": "assistant", "message": reply}
    if turn.uses:
        yield {"type": "user", "message": {"role": "user", "content": [_result(use) for use in turn.uses]}}


def _result(use: ToolUse) -> Record:
    content = anthropic_blocks(use.result) if use.result.images else use.result.text
    return {"type": "tool_result", "tool_use_id": use.id, "content": content, "is_error": use.failed}


def _adapted(turns: list[NeutralMessage], losses: Losses) -> list[NeutralMessage]:
    """Return the turns with no failure flag on any tool result that has an image, which the API would refuse."""

    def accepted(use: ToolUse) -> ToolUse:
        refused = use.failed and bool(use.result.images)
        losses.add("failed tool result", "not flagged, so that its image can go along", refused)
        return use._replace(failed=False) if refused else use

    return [replace(turn, uses=[accepted(use) for use in turn.uses]) for turn in turns]


TARGET = Target(_create, _folder, _adapted)
