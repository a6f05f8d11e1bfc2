"""Where an agent compacts, and the setting that moves that line."""

import json
import tomllib

import pytest

from inspector.context.derive import after, derive
from inspector.model.edits import Compress
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.settings import with_assignments
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import opened, row_with
from tests.support.pi_logs import pi_log
from tests.support.replaying import long_log, replayed, timeline_of


@pytest.fixture
def read(tmp_path):
    return lambda log: opened(log.write(tmp_path / "session.jsonl"))


@pytest.fixture
def setting(read):
    def made(log, line):
        document = read(coding_session(log))
        window = document.window.size
        policy, assumptions = with_assignments(document.policy, Assumptions(), [f"compress={line}"], window)
        return agent_setting(document.loaded.ledger, policy, window, assumptions)

    return made


def test_claude_code_is_given_the_window_that_puts_its_line_there(setting):
    large = setting(ClaudeLog("claude-opus-4-7"), "200k")
    assert json.loads(large.text) == {"autoCompactWindow": 233_000} and "200k window stay at 167k" in large.note
    low = json.loads(setting(ClaudeLog("claude-sonnet-4-5"), "60k").text)
    assert low == {"autoCompactWindow": 100_000, "env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "75"}}
    assert "will not wait" in setting(ClaudeLog("claude-sonnet-4-5"), "95%").note
    assert "again and again" in setting(ClaudeLog(), "20k").note


def test_codex_is_told_where_in_the_file(setting):
    found = setting(CodexLog(), "90k")
    assert tomllib.loads(found.text) == {"model_auto_compact_token_limit": 90_000} and "above the first" in found.where


def test_a_line_that_would_thrash_is_raised(setting):
    found = setting(CodexLog(), "20k")
    assert tomllib.loads(found.text)["model_auto_compact_token_limit"] == found.tokens > 30_000


@pytest.mark.parametrize(
    ("provider", "model", "line", "reserve"),
    [
        ("anthropic", "claude-sonnet-4-5", 150_000, 50_000),
        ("anthropic", "claude-opus-4-6", 200_000, 800_000),
        ("openai", "gpt-6.1-sol", 200_000, 72_000),
        ("openai-codex", "gpt-6.1-sol", 200_000, 300_000),
        ("openai", "gpt-5", 200_000, 200_000),
        ("my-gateway", "claude-opus-4-6", 150_000, 50_000),
        ("my-gateway", "claude-opus-4-6", 90_000, 38_000),
        ("my-gateway", "claude-opus-4-6", 500_000, 16_384),
    ],
)
def test_pis_reserve_is_for_one_model_and_from_the_window_that_pi_gives_it(setting, provider, model, line, reserve):
    sizes = {"reserveTokens": reserve, "keepRecentTokens": 20_000}
    found = json.loads(setting(pi_log(provider, model), line).text)
    assert found == {"compaction": {"modelOverrides": {f"{provider}/{model}": sizes}}}


def test_there_is_no_setting_without_a_line_or_for_an_agent_that_has_none(setting):
    assert setting(CodexLog(), "off") is None and setting(MiniCodeLog(), "50%") is None


def line_of(document):
    return document.policy.thresholds(document.window.size)["compress"]


def test_the_window_and_the_line_are_two_figures(read):
    document = read(coding_session(ClaudeLog("claude-opus-4-7")))
    assert (document.window.size, line_of(document)) == (1_000_000, 367_000)


def test_an_automatic_compaction_beats_the_table(read):
    log = long_log(70, compacts_at=60_000)
    assert line_of(read(log)) == pytest.approx(60_000, rel=0.06)
    for record in log.records:
        record.get("compactMetadata", {})["trigger"] = "manual"
    assert line_of(read(log)) == 167_000


def with_unrecorded_text():
    log = long_log(20)
    log.context += 9000
    for number in range(20):
        log.reply(calls=[("Bash", {"command": f"make {number}"}, words(f"Built {number}", 400))])
    return log


def test_a_summary_takes_the_unexplained_tokens_of_its_own_calls(read):
    context = read(with_unrecorded_text()).context
    early, late = (row_with(context, text) for text in ("Output 15", "Built 9"))
    assert after(context, Compress(tuple(range(1, early + 1)), "So far")).unexplained == pytest.approx(9000, abs=200)
    assert after(context, Compress(tuple(range(1, late + 1)), "So far")).unexplained == pytest.approx(0, abs=200)


def test_a_summary_has_one_size_as_a_preview_and_in_a_replay(tmp_path):
    timeline = timeline_of(with_unrecorded_text(), tmp_path)
    event = replayed(timeline, "compress=60k", "reread=0").events[0]
    before = derive(timeline.recorded, call=event.call)
    preview = after(before, *event.edits)
    assert before.unexplained > 8000 and before.total == event.before
    # A replay assumes the size of the summary, whose text it does not write.
    assert preview.total - preview.tokens[-1] + Assumptions().summary == event.after
