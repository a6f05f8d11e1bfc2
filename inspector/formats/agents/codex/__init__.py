"""This package reads and writes Codex's session files, which Codex calls rollouts."""

import re
from collections.abc import Iterable
from typing import Any

from inspector.files.json_values import count, mapping, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.codex.extension import EXTENSION
from inspector.formats.agents.codex.folders import files, resume
from inspector.formats.agents.codex.headless import HEADLESS
from inspector.formats.agents.codex.items import item_content
from inspector.formats.agents.codex.lines import HEADER
from inspector.formats.agents.codex.reader import read, subagent
from inspector.formats.agents.codex.rows import is_typed
from inspector.formats.agents.codex.settings import SETTINGS, setting_for
from inspector.formats.agents.codex.writer import write
from inspector.formats.format import Format, Metadata, Records
from inspector.formats.writing.naming import as_edited, cut_folder_beside

_HISTORY_BASE = re.compile(rb'"history_base": ?\{')


def _recognises(source: Source) -> bool:
    head = source.head
    if any(record.get("type") in ("session_meta", "response_item") and "payload" in record for record in head):
        return True
    # The oldest layout is bare Responses items under a header of its own.
    header = bool(head) and {"id", "timestamp"} <= head[0].keys() <= {"id", "timestamp", "instructions", "git"}
    return header or any(record.get("record_type") == "state" for record in head)


def _continues_another(source: Source) -> bool:
    """Return whether a file's header names another file for its earlier messages, as a fork or reverted thread does."""
    return bool(_HISTORY_BASE.search(next(source.blocks(0), b"")))


def _read_metadata(head: Records, tail: Records) -> Metadata:
    opening = [mapping(record.get("payload", record)) for record in head]
    newest = [mapping(record.get("payload")) for record in reversed([*head, *tail])]
    infos = [mapping(payload.get("info")) for payload in newest]
    headers = (mapping(record.get("payload")) for record in head if record.get("type") == HEADER)
    requests = (
        item_content(item).text for item in opening if (item.get("type"), item.get("role")) == ("message", "user")
    )
    title = string(_first(newest, "thread_name")) or next(filter(is_typed, requests), "")
    return Metadata(
        title=as_edited(title) if any(edit_notes.KEY in record for record in head[:1]) else title,
        project=string(_first(headers, "cwd")),
        model=string(_first(newest, "model")),
        tokens=count(_first((mapping(info.get("last_token_usage")) for info in infos), "total_tokens")) or None,
        window=count(_first([*infos, *newest], "model_context_window")) or None,
    )


def _first(objects: Iterable[dict[str, Any]], key: str) -> Any:
    return next((found[key] for found in objects if found.get(key)), None)


FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=subagent,
    has_text_elsewhere=_continues_another,
    files=files,
    read_metadata=_read_metadata,
    setting=setting_for,
    settings=SETTINGS,
    headless=HEADLESS,
    extension=EXTENSION,
    recall_folder=cut_folder_beside,
    resume=resume,
    session_variable="CODEX_THREAD_ID",
)
