"""Chosen thinking can leave any session that we save, with no divider, and come back if the copy keeps it."""

import json

import pytest

from inspector.context.derive import after
from inspector.model.edits import Restore
from inspector.model.session import Action
from tests.support import api_rules
from tests.support.codex_logs import CodexLog
from tests.support.dropping import live_thinking, without_thinking
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import opened, save, sent
from tests.support.other_logs import OpenCodeLog, anthropic_messages, chat_messages, response_items, write_json
from tests.support.pi_logs import PiLog


def opencode():
    log = OpenCodeLog(2).compact(3)
    log.messages[-1]["parts"].insert(1, {"type": "reasoning", "text": "Summing up"})
    log.talk().reply({"type": "reasoning", "text": "Alone"})
    return log.export


def chat():
    keys = {"reasoning_content": "Thinking", "reasoning": "Thinking", "reasoning_details": [{"text": "Thinking"}]}
    return [{**message, **keys} if message["role"] == "assistant" else message for message in chat_messages()]


KEEPING = {
    "claude-code": lambda path: coding_session(ClaudeLog()).write(path),
    "codex": lambda path: coding_session(CodexLog()).write(path),
    "pi": lambda path: coding_session(PiLog()).write(path),
    "minicode": lambda path: coding_session(MiniCodeLog()).write(path),
    "opencode": lambda path: write_json(path, opencode()),
}
WRITERS = {
    **KEEPING,
    "anthropic": lambda path: write_json(path, anthropic_messages()),
    "chat": lambda path: write_json(path, chat()),
    "responses": lambda path: write_json(path, response_items()),
}
CHOICES = {"all": slice(None), "first": slice(1), "last": slice(-1, None), "every other": slice(1, None, 2)}


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("name", WRITERS)
def test_any_thinking_can_be_dropped_and_brought_back(tmp_path, name, choice, keep_removed):
    document = opened(WRITERS[name](tmp_path / "session"))
    rows = live_thinking(document.context)[CHOICES[choice]]
    context = without_thinking(document.context, rows)
    reopened = opened(*save(document.loaded, context, keep_removed=keep_removed).address)
    assert rows and sent(reopened.context) == sent(context) and not reopened.session.problems
    if name in KEEPING and keep_removed:
        (number,) = (number for number, cut in reopened.context.cuts.items() if cut.action is Action.DROP)
        restored = opened(*save(reopened.loaded, after(reopened.context, Restore(number))).address)
        assert sent(restored.context) == sent(document.context)


def test_dropped_reasoning_leaves_no_twin_and_no_id_that_asks_for_it(tmp_path):
    def saved(value):
        document = opened(write_json(tmp_path / "session", value))
        context = without_thinking(document.context, live_thinking(document.context))
        return json.loads(save(document.loaded, context).address.path.read_text("utf-8"))

    assert saved(chat()) == chat_messages()
    text = [{"type": "output_text", "text": "Looking", "annotations": []}]
    said = {"type": "message", "id": "msg_1", "status": "completed", "role": "assistant", "content": text}
    request, reasoning, call, _, output, *_ = response_items()
    items = saved([request, reasoning, said, {**call, "id": "fc_1"}, output])
    assert items == [request, {"type": "message", "role": "assistant", "content": "Looking"}, call, output]
    api_rules.check_responses(items)
