"""Every request that was paid for is read, also where its reply is no part of the conversation."""

import pytest

from inspector.formats.registry import read_session
from inspector.model.session import Address
from tests.support import other_logs
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.part_logs import CopilotLog

ITERATIONS = [
    {"type": "message", "input_tokens": 15_000, "output_tokens": 30},
    {"type": "advisor_message", "input_tokens": 15_500, "output_tokens": 4000, "model": "claude-opus-4-7"},
    {"type": "message", "input_tokens": 15_100, "output_tokens": 40},
]


def read(path):
    return read_session(Address(path))[0]


@pytest.mark.parametrize("as_request", [False, True])
def test_each_iteration_of_a_reply_is_a_call_with_its_own_model(tmp_path, as_request):
    log = ClaudeLog("claude-sonnet-4-6")
    log.user("Ask the advisor")
    log.reply("It agrees", thinking="Ask first")
    for record in log.records[1:]:
        record["message"]["usage"] = {"input_tokens": 30_100, "output_tokens": 70, "iterations": ITERATIONS}
    messages = [log.records[0]["message"], {**log.records[2]["message"], "type": "message"}]
    session = read(other_logs.write_json(tmp_path / "s.json", messages) if as_request else log.write(tmp_path / "s"))
    assert [call.input for call in session.calls] == [15_100]
    assert [(call.input, call.output, call.model) for call in session.discarded_calls] == [
        (15_000, 30, "claude-sonnet-4-6"),
        (15_500, 4000, "claude-opus-4-7"),
    ]


def test_a_rewound_reply_was_paid_for_once(tmp_path):
    claude = coding_session(ClaudeLog(), 1)
    fork = claude.leaf
    claude.user("One way")
    claude.reply("Tried", thinking="In two records")
    claude.leaf = fork
    claude.user("Another way")
    claude.reply("Done")
    gemini = other_logs.GeminiLog()
    gemini.records.append({"$rewindTo": [each["id"] for each in gemini.records if each.get("type") == "gemini"][-1]})
    export = other_logs.OpenCodeLog().export
    export["info"]["revert"] = {"messageID": export["messages"][-1]["info"]["id"]}
    paths = (
        claude.write(tmp_path / "claude.jsonl"),
        other_logs.write_lines(tmp_path / "gemini.jsonl", gemini.records),
        other_logs.write_json(tmp_path / "opencode.json", export),
    )
    assert [len(read(path).discarded_calls) for path in paths] == [1, 1, 1]


def test_a_codex_call_has_the_class_of_service_that_was_set_last(tmp_path):
    log = CodexLog()
    for tier in ("priority", None, "flex"):
        log.event("thread_settings_applied", thread_settings={"service_tier": tier})
        log.user("Go on")
        log.reply("Done")
    assert [call.service for call in read(log.write(tmp_path / "s.jsonl")).calls] == ["priority", "", "flex"]


def older_copilot(*runs):
    """Each run is its number of replies, and the requests and input of its totals, or None if it was killed."""
    log = CopilotLog(turns=0, model="gpt-5.4")
    for replies, totals in runs:
        for _ in range(replies):
            log.user("Go on").add("assistant.message", content="Done", model=log.model, outputTokens=30)
        if totals:
            usage = {"inputTokens": totals[1], "outputTokens": 30 * totals[0], "cacheReadTokens": totals[1] // 2}
            log.add("session.shutdown", modelMetrics={log.model: {"requests": {"count": totals[0]}, "usage": usage}})
        log.add("session.resume")
    return log


@pytest.mark.parametrize(
    ("runs", "totals", "unknown"),
    [
        ([(4, (4, 60_000)), (2, (2, 35_000))], [(4, 60_000), (2, 35_000)], 0),
        ([(2, (2, 30_000)), (4, (4, 70_000))], [(2, 30_000), (4, 70_000)], 0),
        ([(2, (2, 30_000)), (2, (4, 70_000)), (0, (4, 70_000))], [(2, 30_000), (2, 40_000)], 0),
        ([(3, None), (2, (2, 30_000)), (1, None)], [(2, 30_000)], 4),
    ],
    ids=["each from nothing", "each from nothing, and growing", "running totals", "killed runs"],
)
def test_copilots_totals_stand_for_the_calls_of_their_run(tmp_path, runs, totals, unknown):
    session = read(older_copilot(*runs).write(tmp_path / "events.jsonl"))
    assert [(call.requests, call.input) for call in session.discarded_calls] == totals
    assert sum(call.requests for call in session.calls) == unknown


def test_copilots_totals_add_nothing_to_calls_that_report_their_own_usage(tmp_path):
    log = CopilotLog()
    log.add("session.shutdown", modelMetrics={log.model: {"requests": {"count": 99}, "usage": {"inputTokens": 10**6}}})
    assert not read(log.write(tmp_path / "events.jsonl")).discarded_calls
