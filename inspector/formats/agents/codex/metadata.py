"""What a rollout's first and last records tell the session browser."""

from collections.abc import Iterable
from typing import Any

from inspector.files.json_values import count, mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.codex.items import item_content
from inspector.formats.agents.codex.lines import HEADER
from inspector.formats.agents.codex.rows import is_typed
from inspector.formats.format import Metadata, Records
from inspector.formats.writing.naming import as_edited


def read_metadata(head: Records, tail: Records) -> Metadata:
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
