"""This module finds a pi session's title, project, model and size in its first and last records, for a listing."""

from inspector.files.json_values import Record, count, mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.pi.entries import blocks_content, blocks_of
from inspector.formats.agents.pi.window import usual_window
from inspector.formats.format import Metadata, Records
from inspector.formats.reading.usage import whole_input
from inspector.formats.writing.naming import as_edited
from inspector.text.wording import title_from


def read_metadata(head: Records, tail: Records) -> Metadata:
    newest = [*head, *tail][::-1]
    names = (string(entry.get("name")) for entry in newest if entry.get("type") == "session_info")
    opening = (mapping(entry.get("message")) for entry in head)
    requests = (blocks_content(blocks_of(message)).text for message in opening if message.get("role") == "user")
    # A reply from before the newest compaction, or from the start of a long file, says nothing of the size now.
    last = next((entry for entry in reversed(tail) if entry.get("type") == "compaction" or _size(entry)), {})
    name = next(names, "")
    is_copy = any(edit_notes.KEY in entry for entry in head if entry.get("type") == "session")
    provider, model = next((named for named in map(_model, newest) if named[1]), ("", ""))
    return Metadata(
        title=name or (as_edited(title_from(requests)) if is_copy else title_from(requests)),
        project=next((string(entry.get("cwd")) for entry in head if entry.get("type") == "session"), ""),
        model=model,
        window=usual_window(provider, model),
        tokens=_size(last) or None,
    )


def _model(entry: Record) -> tuple[str, str]:
    """Return the provider and the model that an entry names, if it is a change of model or a reply."""
    if model := string(entry.get("modelId")):
        return string(entry.get("provider")), model
    return string(_reply(entry).get("provider")), string(_reply(entry).get("model"))


def _reply(entry: Record) -> Record:
    message = mapping(entry.get("message"))
    real = message.get("stopReason") not in ("aborted", "error") and message.get("provider") != "openclaw"
    return message if real and message.get("role") == "assistant" else {}


def _size(entry: Record) -> int:
    usage = mapping(_reply(entry).get("usage"))
    sent = whole_input(usage.get("input", 0), usage.get("cacheRead"), usage.get("cacheWrite"))
    return count(usage.get("totalTokens")) or (sent + count(usage.get("output")) if sent else 0)
