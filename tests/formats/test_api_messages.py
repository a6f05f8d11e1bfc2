import json

import pytest

from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_range
from inspector.model.edits import Clear, Compress
from inspector.model.message import Kind
from tests.support import api_rules
from tests.support.opening import opened, row_with, saved_and_reopened, sent
from tests.support.other_logs import anthropic_messages, chat_messages, response_items, write_json, write_lines
from tests.support.samples import sample

HELLO = [{"role": "user", "content": "Hello"}]
REPLY = {"role": "assistant", "content": "Hi"}


def saved_text(document, first, last=None):
    document.apply(snip_range(document.context, [row_with(document.context, text) for text in (first, last or first)]))
    return saved_and_reopened(document).session.address.path.read_text("utf-8")


@pytest.mark.parametrize(
    ("value", "name", "texts"),
    [
        (HELLO, "openai", ["Hello"]),
        ({"system": [{"type": "text", "text": "Rules"}], "messages": HELLO}, "anthropic", ["Rules", "Hello"]),
        ({"custom_id": "1", "params": {"model": "claude-x", "messages": HELLO}}, "anthropic", ["Hello"]),
        ({"request": {"messages": HELLO}, "response": {"choices": [{"message": REPLY}]}}, "openai", ["Hello", "Hi"]),
        ({"request": {"system": "Rules", "messages": HELLO}, "response": REPLY}, "anthropic", ["Rules", "Hello", "Hi"]),
        ({"model": "gpt-5", "input": "Hello", "output": [REPLY]}, "openai", ["Hello", "Hi"]),
        ({"object": "list", "data": [*HELLO, REPLY]}, "openai", ["Hello", "Hi"]),
    ],
)
def test_envelopes_are_read_and_saved(tmp_path, value, name, texts):
    document = opened(write_json(tmp_path / "request", value))
    assert (document.session.format, [text for _, text in sent(document.context)]) == (name, texts)
    saved = saved_text(document, texts[-1])
    assert texts[-1] not in saved and list(json.loads(saved)) == (list(value) if value != HELLO else json.loads(saved))


def test_usage_means_the_whole_input_for_both_apis(tmp_path):
    openai = {"prompt_tokens": 900, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 800}}
    anthropic = {"input_tokens": 100, "cache_read_input_tokens": 800, "output_tokens": 9}
    for usage in (openai, anthropic):
        (call,) = opened(write_json(tmp_path / "log", [*HELLO, {**REPLY, "usage": usage}])).session.calls
        assert (call.input, call.cache_read, call.output) == (900, 800, 9)


def test_one_message_a_line_stays_so_and_keeps_lines_of_other_kinds(tmp_path):
    messages, other = chat_messages(), {"type": "checkpoint", "at": 3}
    document = opened(write_lines(tmp_path / "log.jsonl", [*messages, other]))
    saved = [json.loads(line) for line in saved_text(document, "Request1", "Answer1").splitlines()]
    marker = {"role": "user", "content": "[6 messages removed here to free context.]"}
    assert saved == [*messages[:6], marker, *messages[11:], other]


def test_the_system_prompt_is_never_cut(tmp_path):
    document = opened(write_json(tmp_path / "log", chat_messages()))
    assert json.loads(saved_text(document, "Be brief", "Request0"))[0] == chat_messages()[0]


def test_an_edit_takes_anthropics_later_thinking_with_it(tmp_path):
    saved = saved_text(opened(write_json(tmp_path / "log", anthropic_messages())), "Answer1")
    assert [f"Thinking{turn}" in saved for turn in range(4)] == [True, True, False, False]


def test_a_cleared_image_becomes_text(tmp_path):
    document = opened(write_json(tmp_path / "log", chat_messages()))
    row = len(document.session.messages) - 1
    assert document.session.messages[row].images == 1
    document.apply(Proposal(document.context, (Clear((row,), ("[image]",)),), "", ""))
    saved = json.loads(saved_and_reopened(document).session.address.path.read_text("utf-8"))
    assert saved[-1]["content"][1] == {"type": "text", "text": "[image]"}


def test_half_a_tool_pair_is_reported_and_left_out(tmp_path):
    messages = chat_messages()
    del messages[3]
    document = opened(write_lines(tmp_path / "log.jsonl", messages))
    assert [(problem.line, "without its result" in problem.message) for problem in document.session.problems] == [
        (3, True)
    ]
    api_rules.check_chat([json.loads(line) for line in saved_text(document, "Answer2").splitlines()])


def test_repeated_records_count_once_but_repeated_words_do_not(tmp_path):
    for items in (chat_messages(), anthropic_messages(), response_items()):
        doubled = [copy for item in items for copy in [item] * (1 + ("call_" in str(item) or "id" in item))]
        assert sent(opened(write_json(tmp_path / "a", doubled)).context) == sent(
            opened(write_json(tmp_path / "b", items)).context
        )
    assert len(opened(write_json(tmp_path / "again", HELLO * 2)).session.messages) == 2


def test_an_item_of_a_newer_kind_is_shown_and_kept(tmp_path):
    item = {"type": "hologram_call", "id": "h_1", "scene": "a harbour"}
    document = opened(write_json(tmp_path / "log", [*response_items(), item]))
    assert document.session.messages[-1].label == "hologram call"
    assert json.loads(saved_text(document, "Answer1"))[-1] == item


def test_a_reopened_marker_is_a_divider_that_cannot_be_restored(tmp_path):
    document = opened(write_json(tmp_path / "log", chat_messages()))
    document.apply(snip_range(document.context, [row_with(document.context, "Output10")]))
    context = saved_and_reopened(document).context
    ((number, cut),) = context.cuts.items()
    assert (context.kinds[cut.divider], cut.count) == (Kind.SNIP_MARKER, 4)
    assert context.why_not_restorable(number) == "These messages were left out of this file."


def test_of_several_requests_the_last_is_read_and_that_is_said(tmp_path):
    document = opened(write_lines(tmp_path / "log.jsonl", [{"messages": HELLO}, {"messages": [*HELLO, REPLY]}]))
    assert len(document.session.messages) == 2 and "last request" in document.session.problems[0].message


def test_the_real_completion_reopens_at_the_previewed_size(tmp_path):
    document = opened(sample("real/plain/openai-completions.json"))
    document.apply(snip_range(document.context, [30, 80]))
    assert saved_and_reopened(document, tmp_path).context.total == pytest.approx(document.context.total, rel=0.002)


def test_the_preview_counts_the_heading_that_a_saved_summary_gets(tmp_path):
    document = opened(write_json(tmp_path / "chat.json", [{"role": "user", "content": "Hello " * 200}, REPLY, *HELLO]))
    document.apply(Proposal(document.context, (Compress((0, 1), "We met."),), "compressed", "Compress"))
    copy = saved_and_reopened(document)
    saved = copy.session.address.path.read_text("utf-8")
    as_plain_text = opened(write_json(tmp_path / "plain.json", json.loads(saved.replace("[Summary of", "[summary of"))))
    assert as_plain_text.context.message(0).kind is Kind.USER
    assert document.context.total == copy.context.total == as_plain_text.context.total
