"""This module removes the extra copies of a conversation from a logged API request.

A log can hold the conversation more than once in a document, and an edit changes only the copy that was read.
"""

from typing import Any

from inspector.files.json_values import Record, listed
from inspector.formats.api_messages.envelope import ApiEnvelope, is_message

_REPLY = ("choices", "output", "content")
_SENT_TOO = ("tools", "functions", "system", "instructions", "response_format", "text")
"""These keys of a request are always kept, though they may hold something shaped like a message, such as a tool's
examples.
"""


def without_other_messages(envelope: ApiEnvelope) -> Record:
    """Return the envelope's document with no messages in it but the request's own and their reply."""

    def pruned(record: Record) -> Record:
        own = (envelope.key, *_SENT_TOO) * (record is envelope.request) + _REPLY * (record is envelope.response)
        kept: Record = {}
        for key, value in record.items():
            if value is envelope.request or value is envelope.response:
                kept[key] = pruned(value)
            elif key in own or not _holds_a_message(value):
                kept[key] = listed(value)[:1] if key == "choices" and key in own else value
        return kept

    return pruned(envelope.document)


def _holds_a_message(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else listed(value)
    return is_message(value) or any(map(_holds_a_message, inner))
