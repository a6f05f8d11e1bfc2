"""Usage that cannot be the size of the context is set aside, and thinking that has left is not counted."""

import json
from itertools import pairwise

import pytest

from inspector.compaction.clear import drop_thinking
from inspector.compaction.snip import snip_range
from inspector.model.message import Kind
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened, row_with, saved_and_reopened
from tests.support.pi_logs import PiLog


def usages(log):
    messages = (record.get("message", {}) for record in log.records)
    return list({id(message["usage"]): message["usage"] for message in messages if "usage" in message}.values())


def summed(usages):
    usages[-1]["cache_read_input_tokens"] += sum(usage["cache_read_input_tokens"] for usage in usages[-3:-1])


def cumulative(usages):
    for before, usage in pairwise(usages):
        usage["cache_read_input_tokens"] += before["cache_read_input_tokens"]


def cache_twice(usages):
    previous = 0
    for usage in usages:
        whole = usage["cache_read_input_tokens"] + 3
        usage.update(input_tokens=whole, cache_read_input_tokens=previous)
        previous = whole


def stale(usages):
    for usage in usages[-2:]:
        usage.update(usages[-3])


def beyond(usages):
    usages[-1]["input_tokens"] = 40_000_000


@pytest.mark.parametrize("fault", [summed, cumulative, cache_twice, stale, beyond])
def test_impossible_usage_gets_a_warning_and_stays_out_of_the_size_and_the_copy(fault, tmp_path):
    log = coding_session(ClaudeLog())
    sound = opened(log.write(tmp_path / "sound.jsonl"))
    fault(usages(log))
    document = opened(log.write(tmp_path / "faulty.jsonl"))
    assert not sound.session.problems and "set aside" in document.session.problems[0].message
    assert document.context.total == pytest.approx(sound.context.total, rel=0.06)
    assert document.session.peak_tokens <= sound.session.peak_tokens

    document.apply(snip_range(document.context, [row_with(document.context, "Source 1")]))
    path = saved_and_reopened(document).session.address.path
    replies = [record for record in map(json.loads, path.read_bytes().splitlines()) if record["type"] == "assistant"]
    assert replies[-1]["message"]["usage"]["input_tokens"] == document.context.total


def test_parts_that_exceed_their_own_total_give_way_to_it(tmp_path):
    log = coding_session(PiLog())
    sound = opened(log.write(tmp_path / "sound.jsonl")).context.total
    usages(log)[-1]["cacheRead"] *= 3
    document = opened(log.write(tmp_path / "faulty.jsonl"))
    assert document.context.total == sound and "its own total" in document.session.problems[0].message


def test_a_jump_that_lasts_is_true(tmp_path):
    log = coding_session(ClaudeLog(), turns=1)
    log.context += 60_000
    document = opened(coding_session(log, turns=1).write(tmp_path / "session.jsonl"))
    assert not document.session.problems and document.context.total == pytest.approx(log.context, rel=0.01)


def test_our_estimate_is_not_reported_usage_in_a_fork(tmp_path):
    document = opened(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl"))
    document.apply(snip_range(document.context, [row_with(document.context, "Source 1")]))
    lines = saved_and_reopened(document).session.address.path.read_bytes().splitlines(keepends=True)
    (tmp_path / "fork.jsonl").write_bytes(b"".join(line for line in lines if "uuid" in json.loads(line)))
    fork = opened(tmp_path / "fork.jsonl")
    assert fork.session.calls[-1].input is None
    assert fork.context.total == pytest.approx(document.context.total, rel=0.03)


def test_thinking_that_left_without_a_record_is_no_saving(tmp_path):
    log, thought = ClaudeLog(), 0
    for turn in range(8):
        log.user(words(f"Request {turn}", 20))
        if turn == 6:
            log.context -= thought
        before = log.context
        log._grow(thinking := words(f"Thought {turn}", 600))
        thought, log.context = thought + log.context - before, before
        log.reply(words(f"Answer {turn}"), thinking)
    context = opened(log.write(tmp_path / "session.jsonl")).context
    assert context.by_kind[Kind.THINKING] == pytest.approx(thought / 4, rel=0.1)
    assert drop_thinking(context).freed <= context.by_kind[Kind.THINKING] and abs(context.unexplained) < 200


def test_without_usage_the_agents_usual_system_prompt_is_assumed(tmp_path):
    log = ClaudeLog()
    log.user("Hello")
    assert opened(log.write(tmp_path / "session.jsonl")).context.overhead == 27_000
