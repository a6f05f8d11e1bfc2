"""MiniCode's loader and estimate, stated apart from our reader so that a saved copy can be held to them."""

import json
import math

_PER_TOKEN = {"user": 3, "assistant_thinking": 3, "assistant_tool_call": 2.5, "tool_result": 2}


def records_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def active(path):
    records = records_in(path)
    start = max((at for at, record in enumerate(records) if record["type"] == "compact_boundary"), default=-1)
    return records[start + 1 :]


def loaded(path):
    """The history that a turn measures. Collapses are not applied to it."""
    records = active(path)
    markers = [record for record in records if record["type"] == "snip_boundary"]
    messages, placed = [], set()
    for record in records:
        if "message" in record and record["type"] != "snip_boundary":
            naming = [marker for marker in markers if record["uuid"] in marker["snipMetadata"]["removedMessageIds"]]
            messages += [m["message"] for m in naming if m["uuid"] not in placed] if naming else [record["message"]]
            placed.update(marker["uuid"] for marker in naming)
    return messages


def text_of(message):
    if "blocks" in message:
        return "\n".join(block["thinking"] for block in message["blocks"])
    return _compact(message["input"]) if "input" in message else message["content"]


def estimate(messages):
    total = 0
    for message in reversed(messages):
        if "providerUsage" in message and not message.get("usageStale"):
            return total + message["providerUsage"]["totalTokens"]
        text = _compact(message["blocks"]) if "blocks" in message else text_of(message)
        total += math.ceil(len(text.encode("utf-16-le")) / 2 / _PER_TOKEN.get(message["role"], 3.5))
    return total


def _compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
