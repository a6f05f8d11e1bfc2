"""Saved API messages and exports are requests that the providers' rules allow."""

import base64
import io
import json

import PIL.Image
import pytest

from inspector.compaction.snip import snip_range
from inspector.conversation import requests
from inspector.model.message import Kind, State
from tests.support import api_rules
from tests.support.logs import words
from tests.support.opening import export, opened, row_with, saved_and_reopened, sent
from tests.support.other_logs import PNG, AgentPalLog, OpenCodeLog, anthropic_messages, write_json


def user(content):
    return {"role": "user", "content": content}


def reply(content):
    return {"role": "assistant", "content": content}


def use(call):
    return {"type": "tool_use", "id": call, "name": "read", "input": {}}


def result(call, content="Output", **flags):
    return {"type": "tool_result", "tool_use_id": call, "content": content, **flags}


def picture(width=1, height=1, media_type="image/png"):
    PIL.Image.new("RGB", (width, height)).save(data := io.BytesIO(), "PNG")
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data.getvalue()).decode()}
    return {"type": "image", "source": source}


def claude(*messages, model="claude-opus-5-5"):
    return {"model": model, "system": "Rules", "messages": list(messages)}


def copies_after_each_snip(tmp_path, request, key="messages"):
    path = write_json(tmp_path / "request.json", request)
    for row in opened(path).context.sent.tolist():
        document = opened(path)
        if (proposal := snip_range(document.context, [row])).edits:
            document.apply(proposal)
            yield json.loads(saved_and_reopened(document).session.address.path.read_text("utf-8"))[key]


def exported(tmp_path, request, api="anthropic"):
    made = export(opened(write_json(tmp_path / "request.json", request)), api)
    messages = json.loads(made.text())["messages"]
    return messages, " ".join(made.losses)


def sizes_of_images(messages):
    blocks = (block for message in messages for block in message["content"] if block["type"] == "image")
    return [PIL.Image.open(io.BytesIO(base64.b64decode(block["source"]["data"]))).size for block in blocks]


def test_a_system_message_still_precedes_a_reply_or_ends_the_list(tmp_path):
    system = {"role": "system", "content": "In French"}
    request = claude(user("a"), reply("b"), user("c"), system, reply([use("t")]), user([result("t")]), reply("d"))
    request["messages"] += [user("e"), system]
    copies = list(copies_after_each_snip(tmp_path, request))
    assert len(copies) == 9
    for messages in copies:
        roles = [message["role"] for message in messages]
        assert all(roles[at + 1] == "assistant" for at, role in enumerate(roles[:-1]) if role == "system")


@pytest.mark.parametrize(
    ("request_", "name"),
    [
        (claude(user("a"), {"role": "system", "content": "x"}, reply("b")), "anthropic"),
        ({"model": "claude-x", "messages": [user("a"), {"role": "system", "content": "x"}, reply("b")]}, "anthropic"),
        ({"model": "claude-x", "messages": [{"role": "system", "content": "x"}, user("a")]}, "openai"),
    ],
)
def test_a_system_message_does_not_make_a_request_openais(tmp_path, request_, name):
    assert opened(write_json(tmp_path / "request.json", request_)).session.format == name


def test_a_server_tools_use_and_result_are_cut_together_across_replies(tmp_path):
    search = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "q"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}
    text = {"type": "text", "text": "So"}
    request = claude(user("a"), reply([search, use("t")]), user([result("t")]), reply([text, found]), user("b"))
    assert {json.dumps(messages).count("srv_1") for messages in copies_after_each_snip(tmp_path, request)} == {0, 2}


def test_reasoning_stays_with_the_item_after_it_and_an_approval_with_its_request(tmp_path):
    tool = {"name": "n", "server_label": "s", "arguments": "{}"}
    items = [
        user("a"),
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x" * 400},
        {"type": "mcp_approval_request", "id": "ask_1", **tool},
        {"type": "mcp_approval_response", "approval_request_id": "ask_1", "approve": True},
        {"type": "mcp_call", "id": "mcp_1", **tool, "output": "Done", "approval_request_id": "ask_1"},
        user("b"),
        {"type": "reasoning", "id": "rs_2", "summary": []},
        {"type": "item_reference", "id": "msg_2"},
        user("c"),
    ]
    for copy in copies_after_each_snip(tmp_path, {"model": "gpt-6", "input": items}, "input"):
        assert sum(item in copy for item in items[1:5]) in (0, 4)
        assert sum(item in copy for item in items[6:8]) in (0, 2)


def test_what_precedes_a_compaction_block_is_not_sent(tmp_path):
    compaction = reply([{"type": "compaction", "content": "So far"}, {"type": "text", "text": "On we go"}])
    failed = reply([{"type": "compaction", "content": None}, {"type": "text", "text": "Still here"}])
    request = claude(user(words("Long", 3000)), reply("a"), user("b"), compaction, user("c"), failed, user("d"))
    document = opened(write_json(tmp_path / "request.json", request))
    assert sent(document.context)[:3] == [("system", "Rules"), ("summary", "So far"), ("assistant", "On we go")]
    assert document.context.total < 100 and document.session.compactions == 1
    assert document.context.state(row_with(document.context, "Long")) is State.COMPRESSED
    for messages in copies_after_each_snip(tmp_path, request):
        assert "Long" not in json.dumps(messages)


def test_usage_keeps_what_its_price_depends_on(tmp_path):
    def call(usage):
        return opened(write_json(tmp_path / "log", [user("a"), {**reply("b"), "usage": usage}])).session.calls[0]

    cached = {"cache_creation_input_tokens": 900, "cache_creation": {"ephemeral_1h_input_tokens": 600}}
    found = call({"input_tokens": 100, "speed": "fast", **cached})
    assert (found.input, found.cache_write, found.cache_write_1h, found.service) == (1000, 900, 600, "fast")
    for name in ("prompt", "input"):
        usage = {f"{name}_tokens": 1000, f"{name}_tokens_details": {"cache_write_tokens": 700}, "total_tokens": 1009}
        found = call(usage)
        assert (found.input, found.cache_write, found.total, found.service) == (1000, 700, 1009, "")


@pytest.mark.parametrize(
    ("model", "left"),
    [("claude-opus-5-5", 2), ("claude-opus-4-6", 4), ("", 2), ("my-gateway", 2), ("deepseek-v4", 4), ("kimi-k3", 4)],
)
def test_an_edit_drops_later_thinking_only_where_it_may_be_signed_over_the_history(tmp_path, model, left):
    document = opened(write_json(tmp_path / "request.json", claude(*anthropic_messages(), model=model)))
    document.apply(snip_range(document.context, [row_with(document.context, "Answer1")]))
    assert saved_and_reopened(document).session.address.path.read_text("utf-8").count("Thinking") == left


@pytest.mark.parametrize(("model", "left"), [("claude-fable-5-1", 2), ("claude-opus-4-6", 4), ("deepseek-v4", 4)])
def test_so_does_an_edit_of_an_opencode_session(tmp_path, model, left):
    document = opened(write_json(tmp_path / "export.json", OpenCodeLog(model=model).export))
    document.apply(snip_range(document.context, [row_with(document.context, "Answer1")]))
    assert [kind for kind, _ in sent(saved_and_reopened(document).context)].count("thinking") == left


@pytest.mark.parametrize("model", ["deepseek-v4-pro", "moonshotai/Kimi-K3"])
def test_deepseek_and_kimi_keep_the_reasoning_of_tool_turns(tmp_path, model):
    thought = words("Thought", 900)
    call = {"id": "t", "type": "function", "function": {"name": "read", "arguments": "{}"}}
    chat = [{**reply(None), "reasoning_content": thought, "tool_calls": [call]}]
    chat.append({"role": "tool", "tool_call_id": "t", "content": "x"})
    blocks = [reply([{"type": "thinking", "thinking": thought, "signature": "id"}, use("t")]), user([result("t")])]
    for turn in (chat, blocks):
        request = {"model": model, "messages": [user("a"), *turn, reply("b"), user("c")]}
        assert opened(write_json(tmp_path / "request.json", request)).context.by_kind[Kind.THINKING] > 800
        assert exported(tmp_path, request, "openai")[0][1]["reasoning_content"] == thought
        messages, losses = exported(tmp_path, request)
        assert messages[1]["content"][0]["thinking"] == thought and "thinking" not in losses
        api_rules.check_anthropic(messages)


def test_a_role_is_known_in_any_letter_case(tmp_path):
    messages = [{"role": role, "content": "x"} for role in ("SYSTEM", "USER", "Assistant")]
    rows = [{**row, "role": row["role"].upper()} for row in AgentPalLog(1).rows]
    for value, kinds in ((messages, ["system", "user", "assistant"]), (rows, ["user", "assistant"])):
        assert [kind for kind, _ in sent(opened(write_json(tmp_path / "log", value)).context)] == kinds


def test_a_failed_result_is_exported_with_only_text_and_its_image_after_it(tmp_path):
    failure = result("t", [{"type": "text", "text": "Missed"}, picture()], is_error=True)
    messages, losses = exported(tmp_path, claude(user("a"), reply([use("t"), use("u")]), user([failure, result("u")])))
    api_rules.check_anthropic(messages)
    assert messages[2]["content"] == [result("t", "Missed", is_error=True), result("u"), picture()]
    assert "moved from a failed tool result" in losses


def test_an_exported_image_is_labelled_by_its_bytes(tmp_path):
    request = claude(user([picture(media_type="image/jpeg")]))
    assert exported(tmp_path, request)[0][0]["content"] == [picture()]
    assert "data:image/png;" in json.dumps(exported(tmp_path, request, "openai")[0])


@pytest.mark.parametrize(("width", "others", "sent_width"), [(8000, 19, 8000), (8800, 0, 8000), (2200, 20, 2000)])
def test_an_image_too_large_for_anthropic_is_scaled_down(tmp_path, width, others, sent_width):
    messages, losses = exported(tmp_path, claude(user([picture(width, 44), *[picture()] * others])))
    assert [size[0] for size in sizes_of_images(messages)] == [sent_width, *[1] * others]
    assert ("scaled down" in losses) == (width != sent_width)


def test_a_request_that_is_too_large_loses_its_oldest_images(tmp_path, monkeypatch):
    image = picture()
    image["source"]["data"] = base64.b64encode(base64.b64decode(PNG) + bytes(30_000)).decode()
    request = claude(user("a"), reply([use("t")]), user([result("t", [image])]), reply("b"), user([image, image]))
    monkeypatch.setattr(requests, "LARGEST_REQUEST", 50_000)
    messages, losses = exported(tmp_path, request)
    api_rules.check_anthropic(messages)
    assert len(json.dumps(messages)) < 50_000 and messages[-1]["content"][-1] == image
    assert "2 images: left out, oldest first" in losses
