"""This module finds the list of API messages in a JSON document, and puts an edited list back in the same place."""

from dataclasses import dataclass, field
from typing import Any

from inspector.files.json_values import Record, listed, mapping, mappings, string

_WRAPPERS = ("request", "body", "params")
"""Logs and batch files nest the API request under one of these keys."""
_LISTS = ("messages", "input", "data", "items", "output")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_ITEMS = ("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output", "reasoning")


def role_of(message: Record) -> str:
    """Return the message's role in lower case, as some programs log it in capitals."""
    return string(message.get("role")).lower()


def is_message(value: Any) -> bool:
    record = mapping(value)
    has_body = "content" in record or "tool_calls" in record or "function_call" in record
    return (role_of(record) in _ROLES and has_body) or record.get("type") in _ITEMS


@dataclass(frozen=True)
class ApiEnvelope:
    """An `ApiEnvelope` holds the API messages found in a file, with the JSON document around them."""

    items: list[Any]
    """These are the request's messages and any other entries among them, followed by the stored reply, if there is one.
    """
    document: Record = field(default_factory=dict)
    """This is the whole JSON document. It is empty if the file is a bare list of messages."""
    wrapper: str = ""
    key: str = ""
    reply: int | None = None
    """This is the index in `items` at which the stored reply starts, or None if no reply is stored."""

    @classmethod
    def of(cls, document: Record) -> "ApiEnvelope | None":
        """Return the envelope of a document that holds an API request or a list of items, and otherwise None."""
        for wrapper in ("", *_WRAPPERS):
            request = mapping(document.get(wrapper)) if wrapper else document
            if string(request.get("input")) and "model" in request and "role" not in request:
                asked = [{"role": "user", "content": request["input"]}]
                return cls._with_reply(document, wrapper, "input", asked)
            for key in _LISTS:
                if any(map(is_message, listed(request.get(key)))):
                    return cls._with_reply(document, wrapper, key, request[key])
        return None

    @classmethod
    def _with_reply(cls, document: Record, wrapper: str, key: str, items: list[Any]) -> "ApiEnvelope":
        if key == "output":
            return cls(items, document, wrapper, key, 0)
        response = mapping(document.get("response")) or document
        chosen = [choice.get("message") for choice in mappings(response.get("choices"))[:1]]
        whole = [{"role": "assistant", "content": response.get("content")}] if is_message(response) else []
        reply = [item for item in chosen or whole or listed(response.get("output")) if isinstance(item, dict)]
        return cls([*items, *reply], document, wrapper, key, len(items) if reply else None)

    @property
    def request(self) -> Record:
        return mapping(self.document.get(self.wrapper)) if self.wrapper else self.document

    @property
    def response(self) -> Record:
        return mapping(self.document.get("response")) or self.document

    def holding(self, items: list[Any]) -> Record:
        """Return a copy of the document that holds `items` in place of its own messages.

        If `items` still ends with the stored reply unchanged, the reply stays in the response. Otherwise it counts as
        one of the request's messages, and the response is emptied.
        """
        document = dict(self.document)
        reply = self.items[self.reply :] if self.reply else []
        if reply and items[-len(reply) :] == reply:
            items = items[: -len(reply)]
        elif reply and "response" in document:
            document["response"] = _without_reply(self.response)
        elif reply:
            document = _without_reply(document)
        # A stored error answered the unedited request, so it no longer applies.
        document.pop("response" if mapping(document.get("response")).get("error") else "error", None)
        request = {**(document[self.wrapper] if self.wrapper else document), self.key: items}
        if self.key == "output" and items != self.items:
            # OpenAI's SDKs repeat the text of the output items in `output_text`, which would keep what was cut.
            request.pop("output_text", None)
        ids = [item["id"] for item in mappings(items) if "id" in item] or [None]
        request |= {key: ids[at] for key, at in (("first_id", 0), ("last_id", -1)) if key in request}
        return {**document, self.wrapper: request} if self.wrapper else request


def _without_reply(response: Record) -> Record:
    emptied: Record = {key: [] for key in ("choices", "output", "content") if key in response}
    return {key: value for key, value in {**response, **emptied}.items() if key not in ("output_text", "role")}


def envelope_of(values: list[Any]) -> ApiEnvelope | None:
    """Return the envelope of the newest request among a file's records, or of the records themselves if they are
    messages.

    The result is None if the file holds no messages.
    """
    found = (ApiEnvelope.of(record) for record in reversed(mappings(values)) if not is_message(record))
    return next((envelope for envelope in found if envelope), None) or (
        ApiEnvelope(values) if any(map(is_message, values)) else None
    )
