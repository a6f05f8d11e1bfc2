"""This module applies Cline's compaction file, which replaces the start of a session's history.

Cline uses that file only while the messages that it covers are unchanged.
"""

import hashlib
import json
import re
from decimal import Decimal
from typing import Any

from inspector.files import records
from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.formats.agents.cline.blocks import id_of, is_for_display, metadata_of, unwrapped
from inspector.formats.reading.pieces import RecordedCompaction

_HASHED = ("agent", "sessionId", "metadata", "modelInfo", "metrics")
_TEAM = "spawn a team of agents for the following task:"


def covered(state: Record, messages: list[Record]) -> int | None:
    """Return how many leading messages the compaction file covers, or None if Cline would ignore the file."""
    places = [at for at, message in enumerate(messages) if not is_for_display(message)]
    number = count(state.get("source_message_count"))
    if state.get("version") != 1 or not 0 < number <= len(places):
        return None
    if stated := state.get("source_prefix_hash"):
        holds = stated == prefix_hash([messages[at] for at in places[:number]])
    else:
        holds = state.get("source_last_message_key") == f"id:{id_of(messages[places[number - 1]])}"
    return places[number - 1] + 1 if holds else None


def applied(state: Record, start: list[Record]) -> tuple[list[Record], RecordedCompaction]:
    """Return the covered messages with the compaction file's new messages inserted, and the compaction itself.

    Messages at the end that the compaction kept unchanged appear only once.
    """
    replaced, new = list(start), mappings(state.get("messages"))
    kept: list[Record] = []
    while replaced and new and (is_for_display(replaced[-1]) or _said(replaced[-1]) == _said(new[-1])):
        if not is_for_display(replaced[-1]):
            new.pop()
        kept.append(replaced.pop())
    # The compaction's copy of a reply loses its usage, so that it does not count as another model call.
    new = [
        {key: value for key, value in message.items() if key not in ("metrics", "modelInfo")}
        | {"id": f"compacted-{len(start)}-{at}"}
        for at, message in enumerate(new)
    ]
    summary = next((message for message in new if metadata_of(message).get("kind") == "compaction_summary"), {})
    adds = [id_of(each) for each in new if each is not summary]
    compaction = RecordedCompaction(0, [*map(id_of, replaced)], id_of(summary) or None, adds)
    return [*replaced, *new, *reversed(kept)], compaction


def prefix_hash(messages: list[Record]) -> str:
    digest = hashlib.sha256(f"cline-session-compaction-source-v2\n{len(messages)}\n".encode())
    for message in messages:
        role, content = _said(message)
        fields = [["role", role], ["content", content], *([key, message.get(key)] for key in _HASHED)]
        digest.update(_stringified(fields) + b"\n")
    return f"sha256:{digest.hexdigest()}"


def _said(message: Record) -> tuple[Any, Any]:
    role, content = message.get("role"), message.get("content")
    if role == "user" and isinstance(content, list):
        content = [
            {**block, "text": _as_displayed(string(block.get("text")))}
            if mapping(block).get("type") == "text"
            else block
            for block in content
        ]
    return role, _as_displayed(content) if role == "user" and isinstance(content, str) else content


def _as_displayed(text: str) -> str:
    plain = re.sub(r"<mode_notice>[^<]*</mode_notice>", "", unwrapped(text)).strip()
    command = re.match(r'\s*<user_command\b[^<>]*slash="([^"]+)"', text)
    if command and command[1] == "team" and plain.lower().startswith(_TEAM):
        plain = plain[len(_TEAM) :].strip()
    return f"/{command[1]} {plain}".strip() if command else plain


def _stringified(value: Any) -> bytes:
    """Serialise a value as JavaScript's `JSON.stringify` does, so that our hash matches Cline's.

    JavaScript writes small numbers, such as costs, differently from Python.
    """
    if isinstance(value, list):
        return b"[" + b",".join(map(_stringified, value)) + b"]"
    if isinstance(value, dict):
        return b"{" + b",".join(records.dump(key) + b":" + _stringified(item) for key, item in value.items()) + b"}"
    if isinstance(value, float) and (value == 0 or 1e-6 <= abs(value) < 1e21):
        return format(Decimal(repr(value)).normalize(), "f").encode()
    return json.dumps(value).replace("e-0", "e-").encode() if isinstance(value, float) else records.dump(value)
