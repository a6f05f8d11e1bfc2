"""This module reads and changes AgentPal's message rows, which are the same in its database and its API's JSON."""

import hashlib
from collections.abc import Sequence
from typing import Any

from inspector.files import records
from inspector.files.json_values import Record, listed, mapping, string
from inspector.formats import edit_notes
from inspector.formats.api_messages.envelope import role_of

NEWEST_READ = 20
"""AgentPal reads this many of the newest rows, and only then leaves out the compressed ones."""
NEWEST_SENT = NEWEST_READ - 1
"""At most this many stored rows are sent, because AgentPal stores the new prompt first and it takes one place."""
SUMMARY = "context_summary"
IMAGES = "images"
"""This key of a request's `meta` lists the URLs of its images, which are sent again with every turn."""


def meta(record: Record) -> Record:
    return mapping(record.get("meta"))


def note(record: Record) -> Record:
    """Return the note that we added to a row's `meta` when saving it, or an empty dict."""
    return mapping(meta(record).get(edit_notes.KEY))


def noting(record: Record, **facts: object) -> Record:
    """Return a copy of the row with these facts added to our note in its `meta`."""
    return {
        **record,
        "meta": {**meta(record), edit_notes.KEY: {**note(record), "version": edit_notes.VERSION, **facts}},
    }


def is_summary(record: Record) -> bool:
    return meta(record).get("type") == SUMMARY


def is_compressed(record: Record) -> bool:
    return bool(meta(record).get("compressed"))


def image_urls(record: Record) -> list[Any]:
    return listed(meta(record).get(IMAGES)) if role_of(record) == "user" else []


def time_of(record: Record) -> str:
    """Return the row's time in one normalised form, so that times sort as strings."""
    return string(record.get("created_at")).replace(" ", "T").removesuffix("Z").removesuffix("+00:00")


def id_of(record: Record) -> str:
    if isinstance(record.get("id"), str | int):
        return str(record["id"])
    return hashlib.sha256(records.dump([record.get("role"), time_of(record), record.get("content")])).hexdigest()[:12]


def sent(stored: Sequence[Record]) -> list[int]:
    """Return the positions of the rows that AgentPal sends. A summary is sent even if it is marked as compressed."""
    newest = range(max(0, len(stored) - NEWEST_SENT), len(stored))
    return [at for at in newest if is_summary(stored[at]) or not is_compressed(stored[at])]


def hidden(record: Record) -> Record:
    """Return a copy of the row marked as compressed, so that AgentPal shows it dimmed and does not send it."""
    changed = {**record, "meta": {**meta(record), "compressed": True}}
    if is_summary(record):
        del changed["meta"]["type"]
    return noting(changed, hidden=not is_compressed(record), wasSummary=is_summary(record))


def unhidden(record: Record) -> Record:
    """Return a copy of a row that AgentPal had compressed, without that mark, so that AgentPal sends it again."""
    kept = {key: value for key, value in meta(record).items() if key != "compressed"}
    return noting({**record, "meta": kept}, unhidden=True)


def before_our_edits(record: Record) -> Record:
    """Return the row as it was before we saved it.

    Our changes are undone one by one, not from a stored copy, because AgentPal may have marked the row since.
    """
    ours, restored = note(record), dict(meta(record))
    if not ours:
        return record
    if ours.get("hidden"):
        restored.pop("compressed", None)
    if ours.get("unhidden"):
        restored["compressed"] = True
    if ours.get("wasSummary"):
        restored["type"] = SUMMARY
    if IMAGES in ours:
        restored[IMAGES] = ours[IMAGES]
    restored[edit_notes.KEY] = {key: ours[key] for key in ("version", "divider", "shownAfter") if key in ours}
    if len(restored[edit_notes.KEY]) == 1:
        del restored[edit_notes.KEY]
    return {**record, **{key: ours[key] for key in ("content", "created_at") if key in ours}, "meta": restored}
