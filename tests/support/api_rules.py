"""What each API demands of a list of messages. The shapes are checked against the makers' own SDK types."""

import re
from functools import cache

from pydantic import TypeAdapter


@cache
def _adapter(api):
    if api == "anthropic":
        from anthropic.types import MessageParam as Message
    elif api == "chat":
        from openai.types.chat import ChatCompletionMessageParam as Message
    else:
        from openai.types.responses import ResponseInputItemParam as Message
    return TypeAdapter(Message)


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if hasattr(value, "__iter__") and not isinstance(value, str) else value


def _check_shapes(api, messages):
    """Validation drops the keys that it does not know, so any such key makes the two differ."""
    for message in messages:
        assert _plain(_adapter(api).validate_python(message)) == message


def check_chat(messages):
    _check_shapes("chat", messages)
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        waiting = {call["id"] for call in message.get("tool_calls", ())}
        assert all(len(call) <= 40 for call in waiting)
        assert message.get("content") or waiting
    assert not waiting


def check_responses(items):
    _check_shapes("responses", items)
    calls, outputs = (
        [i["call_id"] for i in items if i.get("type") == f"function_call{end}"] for end in ("", "_output")
    )
    assert sorted(calls) == sorted(outputs)
    for item, following in zip(items, [*items, {}][1:], strict=True):
        if item.get("type") == "reasoning":
            assert following.get("type") == "function_call" or following.get("role") == "assistant"


def check_anthropic(messages):
    _check_shapes("anthropic", messages)
    assert messages[0]["role"] == "user"
    waiting, used = [], set()
    for message in messages:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text")
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        assert sorted(results) == sorted(waiting)
        assert all(block["type"] == "tool_result" for block in blocks[: len(results)])
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert used.isdisjoint(waiting) and all(re.fullmatch(r"[\w-]+", call, re.ASCII) for call in waiting)
        used.update(waiting)
    assert not waiting


def check_gemini(contents):
    """The responses to a turn's calls are all in the next turn. The makers' types are not at hand for its shapes."""
    assert contents[0]["role"] == "user"
    waiting = []
    for content in contents:
        parts = content["parts"]
        assert parts and content["role"] in ("user", "model")
        assert sorted(part["functionResponse"]["id"] for part in parts if "functionResponse" in part) == sorted(waiting)
        waiting = [part["functionCall"]["id"] for part in parts if "functionCall" in part]
    assert not waiting
