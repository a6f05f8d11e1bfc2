"""The parts of a Gemini CLI message. Calls, results and thoughts can each be stored in two places."""

from inspector.files.json_values import Record, mapping, mappings, string
from inspector.formats.reading.gemini_parts import call_id, content_of, parts_of, result_of
from inspector.model.message import Content


def spoken(record: Record) -> Content:
    """What a message says, apart from its thoughts and whatever follows a tool's result."""
    return content_of([part for part in grouped(parts_of(record.get("content")))[0] if not part.get("thought")])


def thoughts(record: Record) -> list[str]:
    inline = [string(part.get("text")) for part in parts_of(record.get("content")) if part.get("thought")]
    beside = mappings(record.get("thoughts"))
    return inline or [f"**{string(item.get('subject'))}** {string(item.get('description'))}" for item in beside]


def calls(record: Record) -> list[Record]:
    inline = [mapping(part["functionCall"]) for part in parts_of(record.get("content")) if "functionCall" in part]
    return inline or mappings(record.get("toolCalls"))


def own_results(record: Record) -> list[tuple[str, Content, bool]]:
    """The results in a user message: each one's call id, content, and whether it is a failure."""
    return _results(parts_of(record.get("content")))


def attached_results(record: Record) -> list[tuple[str, Content, bool]]:
    """The results that a reply keeps beside its calls."""
    found = []
    for call in mappings(record.get("toolCalls")):
        if parts := parts_of(call.get("result")):
            _, content, failed = next(iter(_results(parts)), ("", content_of(parts), False))
            found.append((call_id(call), content, failed or call.get("status") == "error"))
    return found


def grouped(parts: list[Record]) -> list[list[Record]]:
    """What comes before any result, then each result with the parts that follow it."""
    starts = [at for at, part in enumerate(parts) if "functionResponse" in part]
    return [parts[start:end] for start, end in zip([0, *starts], [*starts, len(parts)], strict=True)]


def _results(parts: list[Record]) -> list[tuple[str, Content, bool]]:
    return [result_of(*group) for group in grouped(parts)[1:]]
