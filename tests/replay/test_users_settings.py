"""The setting that the user was told to paste is read back."""

import json

import pytest

from inspector.document.loading import load
from inspector.formats.format import UsersSetting
from inspector.formats.registry import users_settings
from inspector.model.session import Address
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.session_policy import line_source, session_policy
from inspector.replay.trials import policy_at
from inspector.tokens.windows import window_of
from tests.support.logs import ClaudeLog


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text, encoding="utf-8")


@pytest.fixture
def ledger(tmp_path):
    log = ClaudeLog("claude-sonnet-4-5")
    log.user("Hello")
    log.reply("Hello")
    log.write(tmp_path / "s.jsonl")
    return load(Address(tmp_path / "s.jsonl")).ledger


def line_and_source(ledger):
    window = window_of(ledger.session)
    return session_policy(ledger, window).compress.line(window.size), line_source(ledger, window)


@pytest.mark.parametrize("line", [60_000, 108_000, 167_000])
def test_a_pasted_setting_gives_back_its_line(home, ledger, line):
    window = window_of(ledger.session)
    setting = agent_setting(ledger, policy_at(ledger, window, line), window.size, Assumptions())
    put(home, ".claude/settings.json", setting.text)
    assert line_and_source(ledger) == (line, "setting")


def test_a_setting_beyond_the_window_leaves_the_usual_line(home, ledger):
    put(home, ".claude/settings.json", '{"autoCompactWindow": 500000}')
    assert line_and_source(ledger) == (167_000, "setting")


@pytest.mark.parametrize(
    "text", ["{", "[]", *(json.dumps({"autoCompactWindow": each}) for each in (50_000, "x", True))]
)
def test_a_setting_that_the_agent_ignores_leaves_the_default(home, ledger, text):
    put(home, ".claude/settings.json", text)
    assert line_and_source(ledger) == (167_000, "default")


def test_other_agents_settings_are_read(home):
    put(home, ".codex/config.toml", "[tui]\nmodel_auto_compact_token_limit = 90000\n")
    put(home, ".gemini/settings.json", '{"model": {"compressionThreshold": 7}}')
    assert users_settings() == {}
    put(home, ".codex/config.toml", "model_auto_compact_token_limit = 90000\n[tui]\n")
    put(home, ".gemini/settings.json", '{"model": {"compressionThreshold": 0.2}} // mine')
    put(home, ".qwen/settings.json", '{"context": {"autoCompactThreshold": 0.6}}')
    shares = {"gemini-cli": UsersSetting(share=0.2), "qwen-code": UsersSetting(share=0.6)}
    assert users_settings() == {"codex": UsersSetting(tokens=90_000), **shares}
