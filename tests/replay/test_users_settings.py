"""The setting that the user was told to paste is read back."""

import json
import os

import pytest

from inspector.document.loading import load
from inspector.formats.folders import SYSTEM_SETTINGS, Folders
from inspector.formats.projects import project_on_disk
from inspector.formats.registry import can_set_long_cache, format_named, settings_stamp
from inspector.model.session import Address
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.session_policy import session_policy, threshold_source
from inspector.replay.trials import policy_at
from inspector.tokens.windows import window_of
from tests.support.logs import ClaudeLog


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text, encoding="utf-8")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop/.claude").mkdir(parents=True)
    return tmp_path / "shop"


@pytest.fixture
def etc(tmp_path, monkeypatch):
    monkeypatch.setenv(SYSTEM_SETTINGS, str(tmp_path / "etc"))
    return tmp_path / "etc"


@pytest.fixture
def ledger(tmp_path, project):
    log = ClaudeLog("claude-sonnet-4-5")
    log.user("Hello")
    log.reply("Hello")
    for record in log.records:
        record["cwd"] = str(project)
    log.write(tmp_path / "s.jsonl")
    return load(Address(tmp_path / "s.jsonl")).ledger


def line_and_source(ledger):
    window = window_of(ledger.session)
    return session_policy(ledger, window).compress.threshold(window.size), threshold_source(ledger, window)


@pytest.mark.parametrize("line", [60_000, 108_000, 167_000])
def test_a_pasted_setting_gives_back_its_line(home, ledger, line):
    window = window_of(ledger.session)
    setting = agent_setting(ledger, policy_at(ledger, window, line), window.size, Assumptions())
    put(home, ".claude/settings.json", setting.text)
    assert line_and_source(ledger) == (line, "setting")


def test_a_setting_beyond_the_window_leaves_the_usual_threshold(home, ledger):
    put(home, ".claude/settings.json", '{"autoCompactWindow": 500000}')
    assert line_and_source(ledger) == (167_000, "setting")


@pytest.mark.parametrize(
    "text", ["{", "[]", *(json.dumps({"autoCompactWindow": each}) for each in (50_000, "x", True))]
)
def test_a_setting_that_the_agent_ignores_leaves_the_default(home, ledger, text):
    put(home, ".claude/settings.json", text)
    assert line_and_source(ledger) == (167_000, "default")


def test_each_file_overrides_those_below_it_and_takes_the_new_setting(home, project, etc, ledger):
    window, rising = window_of(ledger.session), [home / ".claude/settings.json"]
    rising += [project / ".claude/settings.json", project / ".claude/settings.local.json"]
    rising += [etc / "claude-code/managed-settings.json", etc / "claude-code/managed-settings.d/10.json"]
    for size, path in zip(range(100_000, 150_000, 10_000), rising, strict=True):
        put(path.parent, path.name, json.dumps({"autoCompactWindow": size}))
        assert line_and_source(ledger) == (size - 33_000, "setting")
        where = agent_setting(ledger, policy_at(ledger, window, 90_000), window.size, Assumptions()).where
        assert where == ("~/.claude/settings.json" if path == rising[0] else str(path))


@pytest.mark.parametrize("make", ["folder", "pipe", "huge", "deep", "binary", "loop"])
def test_a_bad_project_file_leaves_the_users_setting(home, project, ledger, make):
    put(home, ".claude/settings.json", '{"autoCompactWindow": 133000}')
    path = project / ".claude/settings.json"
    texts = {"huge": b'{"autoCompactWindow": 100000}' + b" " * 2**21, "deep": b"[" * 10**5, "binary": b"\xff\0"}
    if make in texts:
        path.write_bytes(texts[make])
    elif make == "folder":
        path.mkdir()
    elif os.name == "posix":
        os.mkfifo(path) if make == "pipe" else path.symlink_to(path)
    assert line_and_source(ledger) == (100_000, "setting")


def test_only_a_folder_of_this_computer_is_a_project(project, monkeypatch):
    monkeypatch.chdir(project)
    assert project_on_disk(str(project)) == project
    for folder in (
        "",
        ".",
        f"/{project}",
        "\\\\server\\share",
        f"{project}\0",
        "/a" * 10**6,
        f"{project}/gone",
        "/\ud800",
    ):
        assert project_on_disk(folder) is None


@pytest.mark.skipif(os.name != "posix", reason="Windows names the folder in a variable")
def test_a_home_that_is_not_the_accounts_has_no_system_settings(home):
    import pwd

    assert Folders({}, home).system_folders("agent", "Agent") == []
    own = type(home)(pwd.getpwuid(os.getuid()).pw_dir)
    assert len(Folders({}, own).system_folders("agent", "Agent")) == 1
    assert Folders({SYSTEM_SETTINGS: ""}, own).system_folders("agent", "Agent") == []


def test_cached_replays_go_stale_with_the_threshold_only_and_hold_no_key(project):
    def stamp(values):
        put(project, ".claude/settings.local.json", json.dumps(values))
        return settings_stamp("Claude Code", str(project))

    assert stamp({}) == stamp({"permissions": {"allow": ["Bash"]}}) != stamp({"autoCompactWindow": 133_000})
    assert "made-up" not in stamp({"env": {"ANTHROPIC_API_KEY": "made-up"}})


def test_the_long_cache_is_not_suggested_where_another_file_decides(project, etc):
    assert can_set_long_cache("claude-code", str(project))
    put(project, ".claude/settings.json", '{"promptCacheTtl": "5m"}')
    assert not can_set_long_cache("claude-code", str(project))
    assert can_set_long_cache("claude-code", "/elsewhere")
    put(etc, "claude-code/managed-settings.json", '{"promptCacheTtl": "1h"}')
    assert not can_set_long_cache("claude-code", "/elsewhere")


def test_an_administrators_limit_on_old_sessions_ends_the_warning(etc):
    expiry = format_named("claude-code").remedies.expiry
    assert expiry(Folders.of_user())
    put(etc, "claude-code/managed-settings.json", '{"cleanupPeriodDays": 90}')
    assert expiry(Folders.of_user()) is None
