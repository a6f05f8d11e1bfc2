"""This module writes another agent's conversation as a new pi session, in version 3 of pi's format."""

import re
import secrets
import time
import uuid
from collections.abc import Iterator

from inspector.conversation.turns import NeutralMessage
from inspector.files import records
from inspector.formats.agents.pi.entries import IMPORTED, Entry, custom_message
from inspector.formats.agents.pi.folders import folder_for
from inspector.formats.folders import Folders
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.resuming import in_project
from inspector.formats.writing.target import NewSession, Target
from inspector.model.message import Content

# pi knows no such model, so it says so once and takes the user's default.
_IMPORTED = dict.fromkeys(("api", "provider", "model"), IMPORTED)
_NOTHING = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
_USAGE = {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}}


def _create(new: NewSession) -> Output:
    header = {"type": "session", "version": 3, "id": str(uuid.uuid4()), "timestamp": now(), "cwd": new.project}
    return Output(
        re.sub("[:.]", "-", f"{header['timestamp']}_{header['id']}") + ".jsonl",
        lines_writer(lambda: _lines(new, header)),
        lambda path: in_project(new.project, "pi", "--session", str(path)),
    )


def _lines(new: NewSession, header: Entry) -> Iterator[bytes]:
    yield records.dump(header)
    entries = [*(entry for turn in new.turns for entry in _entries(turn)), {"type": "session_info", "name": new.title}]
    parent = None
    for number, entry in enumerate(entries, secrets.randbits(31)):
        own = f"{number:08x}"
        yield records.dump({"type": None, "id": own, "parentId": parent, "timestamp": header["timestamp"], **entry})
        parent = own


def _entries(turn: NeutralMessage) -> Iterator[Entry]:
    said = [block for content in turn.said for block in _blocks(content)]
    if turn.role == "system":
        yield custom_message("transcript-inspector.handover", turn.said[0].text)
    elif turn.role == "user":
        yield _message("user", said)
    else:
        calls = [{"type": "toolCall", "id": use.id, "name": use.name, "arguments": use.input} for use in turn.uses]
        ending = "toolUse" if calls else "stop"
        yield _message("assistant", [*said, *calls], **_IMPORTED, usage=_USAGE, stopReason=ending)
    for use in turn.uses:
        yield _message("toolResult", _blocks(use.result), toolCallId=use.id, toolName=use.name, isError=use.failed)


def _message(role: str, content: list[Entry], **more: object) -> Entry:
    milliseconds = round(time.time() * 1000)
    return {"type": "message", "message": {"role": role, "content": content, **more, "timestamp": milliseconds}}


def _blocks(content: Content) -> list[Entry]:
    images = [{"type": "image", "data": image.base64, "mimeType": image.media_type} for image in content.images]
    return [{"type": "text", "text": content.text}, *images] if content.text else images


TARGET = Target(_create, lambda project: folder_for(project, Folders.of_user()))
