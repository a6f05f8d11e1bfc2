"""This module reads the parts of a Gemini CLI message.

Its calls, results and thoughts each have two possible places.
"""

from inspector.files.json_values import Record, mapping, mappings, string
from inspector.formats.reading.gemini_parts import call_id, content_of, parts_of, result_of
from inspector.model.message import Content


def spoken(record: Record) -> Content:
    """Return a message's own text and attachments, without its thoughts, its tool results and what follows those."""
    return content_of([part for part in grouped(parts_of(record.get("content")))[0] if not part.get("thought")])


def thoughts(record: Record) -> list[str]:
    inline = [string(part.get("text")) for part in parts_of(record.get("content")) if part.get("thought")]
    beside = mappings(record.get("thoughts"))
    return inline or [f"**{string(item.get('subject'))}** {string(item.get('description'))}" for item in beside]


def calls(record: Record) -> list[Record]:
    inline = [mapping(part["functionCall"]) for part in parts_of(record.get("content")) if "functionCall" in part]
    return inline or mappings(record.get("toolCalls"))


def own_results(record: Record) -> list[tuple[str, Content, bool]]:
    """Return the tool results in a user message, each as its call id, its content and whether the tool failed."""
    return _results(parts_of(record.get("content")))


def attached_results(record: Record) -> list[tuple[str, Content, bool]]:
    """Return the tool results that a reply stores beside its calls, in the same form as `own_results`."""
    found = []
    for call in mappings(record.get("toolCalls")):
        if parts := parts_of(call.get("result")):
            _, content, failed = next(iter(_results(parts)), ("", content_of(parts), False))
            found.append((call_id(call), content, failed or call.get("status") == "error"))
    return found


def grouped(parts: list[Record]) -> list[list[Record]]:
    """Split parts into groups: first those before any tool result, then each result with the parts that follow it."""
    starts = [at for at, part in enumerate(parts) if "functionResponse" in part]
    return [parts[start:end] for start, end in zip([0, *starts], [*starts, len(parts)], strict=True)]


def _results(parts: list[Record]) -> list[tuple[str, Content, bool]]:
    return [result_of(*group) for group in grouped(parts)[1:]]
