"""Agents that we do not read yet, but whose files would pass for another format's or deserve a better refusal."""

from collections.abc import Callable

from inspector.files.json_values import Record, mapping
from inspector.files.source import Source


def _is_cline(record: Record) -> bool:
    """Its messages, its compacted context, or its manifest."""
    signs = (
        {"sessionId", "agent", "updated_at", "messages"},
        {"source_message_count", "messages"},
        {"session_id", "messages_path"},
    )
    return any(record.keys() >= keys for keys in signs)


def _is_qwen_code(record: Record) -> bool:
    """Claude Code's envelope around Gemini's parts."""
    message = mapping(record.get("message"))
    return "uuid" in record and "sessionId" in record and "parts" in message and "content" not in message


def _is_copilot(record: Record) -> bool:
    return record.get("type") == "session.start" and "sessionId" in mapping(record.get("data"))


_BY_RECORD: dict[str, Callable[[Record], bool]] = {
    "a Cline session": _is_cline,
    "a Qwen Code session": _is_qwen_code,
    "a Copilot CLI session": _is_copilot,
}


def lookalike(source: Source) -> str:
    """What the file is, such as "a Cline session"; empty unless it is one of these."""
    return next((name for name, is_one in _BY_RECORD.items() if any(map(is_one, source.head))), "")
