"""Each function here words a `Reply` as the events of one provider's API."""

import json
import uuid

from tests.support.real_agents.exchange import CHARACTERS_PER_TOKEN, Reply, Request


def response_to(request: Request, reply: Reply) -> tuple[str, str]:
    """Return the content type and the body of the HTTP response that carries `reply`."""
    tokens = request.tokens if reply.input_tokens is None else reply.input_tokens
    if request.api == "gemini":
        events = [whole := _gemini(reply, tokens)]
        if "stream" not in request.path:
            return "application/json", json.dumps(whole)
    elif request.api == "chat":
        events = _chat(request, reply, tokens)
        if not request.body.get("stream"):
            return "application/json", json.dumps(_whole_chat(events))
    else:
        events = (_anthropic if request.api == "anthropic" else _responses)(request, reply, tokens)
    ending = "data: [DONE]\n\n" if request.api == "chat" else ""
    return "text/event-stream", "".join(map(_server_sent, events)) + ending


def _server_sent(event: dict) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _output_tokens(reply: Reply) -> int:
    return len(json.dumps([reply.text, reply.calls, reply.thinking])) // CHARACTERS_PER_TOKEN


def _thinking_tokens(reply: Reply) -> int:
    return len(reply.thinking) // CHARACTERS_PER_TOKEN


def _anthropic(request: Request, reply: Reply, tokens: int) -> list[dict]:
    fresh = min(3, tokens)
    written = min(len(json.dumps(request.messages[-1:])) // CHARACTERS_PER_TOKEN, tokens - fresh)
    usage = {
        "input_tokens": fresh,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": tokens - fresh - written,
        "output_tokens": _output_tokens(reply),
    }
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request.body.get("model")}
    message |= {"content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": message}]
    for index, (block, *deltas) in enumerate(_anthropic_blocks(reply)):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


def _anthropic_blocks(reply: Reply):
    """Yield each content block as its empty start, followed by the deltas that fill it."""
    if reply.thinking:
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": reply.thinking},
            {"type": "signature_delta", "signature": reply.signature or "bW9jaw" + uuid.uuid4().hex},
        )
    if reply.text:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    for call in reply.calls:
        yield (
            {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )


def _responses(request: Request, reply: Reply, tokens: int) -> list[dict]:
    items = []
    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        items.append({"type": "reasoning", "id": new_id("rs"), "encrypted_content": "QUJD" * 300, "summary": summary})
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items.append({"type": "message", "id": new_id("msg"), "role": "assistant", "content": content})
    for call in reply.calls:
        ids = {"id": new_id("fc"), "call_id": new_id("call")}
        items.append({"type": "function_call", **ids, "name": call.name, "arguments": json.dumps(call.arguments)})
    usage = {
        "input_tokens": tokens,
        "input_tokens_details": {"cached_tokens": tokens // 2},
        "output_tokens": _output_tokens(reply),
        "output_tokens_details": {"reasoning_tokens": _thinking_tokens(reply)},
        "total_tokens": tokens + _output_tokens(reply),
    }
    response = {"id": new_id("resp")}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(request: Request, reply: Reply, tokens: int) -> list[dict]:
    opening = {"role": "assistant"} | ({"reasoning_content": reply.thinking} if reply.thinking else {})
    said = {"content": reply.text} if reply.text else {}
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        entry = {"index": index, "id": new_id("call"), "type": "function", "function": function}
        said.setdefault("tool_calls", []).append(entry)
    usage = {
        "prompt_tokens": tokens,
        "prompt_tokens_details": {"cached_tokens": tokens // 2},
        "completion_tokens": _output_tokens(reply),
        "completion_tokens_details": {"reasoning_tokens": _thinking_tokens(reply)},
        "total_tokens": tokens + _output_tokens(reply),
    }
    chunk = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "model": request.body["model"]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}
    return [
        *({**chunk, "choices": [{"index": 0, "delta": delta}]} for delta in (opening, said)),
        {**chunk, "choices": [ending], "usage": usage},
    ]


def _whole_chat(chunks: list[dict]) -> dict:
    """Join the chunks of a chat completion, for a request that does not want a stream."""
    opening, said, ending = (chunk["choices"][0] for chunk in chunks)
    message = {"content": None, **opening["delta"], **said["delta"]}
    choice = {"index": 0, "message": message, "finish_reason": ending["finish_reason"]}
    return {**chunks[-1], "object": "chat.completion", "created": 0, "choices": [choice]}


def _gemini(reply: Reply, tokens: int) -> dict:
    parts = [{"text": f"**Plan** {reply.thinking}", "thought": True}] if reply.thinking else []
    parts += [{"text": reply.text}] if reply.text else []
    for call in reply.calls:
        parts.append({"functionCall": {"name": call.name, "args": call.arguments}, "thoughtSignature": "QUJD"})
    usage = {
        "promptTokenCount": tokens,
        "cachedContentTokenCount": tokens // 2,
        "candidatesTokenCount": _output_tokens(reply) - _thinking_tokens(reply),
        "thoughtsTokenCount": _thinking_tokens(reply),
        "totalTokenCount": tokens + _output_tokens(reply),
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage}
