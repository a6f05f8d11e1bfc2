"""With the setting that we print, the real agent compacts where we say, and a second model does not thrash."""

import json
import re

import pytest

from inspector.formats.registry import format_named
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask
from tests.support.other_logs import GeminiLog, OpenCodeLog, opencode_second_story, write_lines
from tests.support.part_logs import ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import pi_log
from tests.support.real_agents.exchange import Refusal
from tests.support.real_agents.models import Ramp, refusing, scripted
from tests.support.real_agents.resuming import place
from tests.support.real_agents.setups import SERVER

THRESHOLD = 90_000


def assert_compacts_at(threshold, home, *arguments):
    """Report rising sizes to the agent. It must pass one 3% below the threshold, and stop at one 3% above it."""
    sizes = [round(threshold * share) for share in (0.35, 0.7, 0.97, 1.03, 1.08)]
    home.stand_in.model = ramp = Ramp(sizes)
    done = home.run(home.program, *arguments)
    assert ramp.before_summary == sizes[:4], done.output


@pytest.fixture
def setting(capsys):
    return lambda path, at=THRESHOLD: ask(capsys, "replay", path, "--set", f"compress={at}")["agent_setting"]


def written(log, home):
    return coding_session(log).write(home.folder / "session.jsonl")


@pytest.mark.parametrize(
    ("tuned", "asked", "used", "threshold"),
    [
        ("claude-opus-4-7", 250_000, "claude-opus-4-7", 250_000),
        ("claude-opus-4-7", 250_000, "claude-sonnet-4-5", 167_000),
        ("claude-sonnet-4-5", 120_000, "claude-sonnet-4-5", 120_000),
        ("claude-opus-4-6", 60_000, "claude-opus-4-6", 60_000),
    ],
)
def test_claude_code(agent_home, setting, tuned, asked, used, threshold):
    home = agent_home("Claude Code")
    home.write(".claude/settings.json", setting(written(ClaudeLog(tuned), home), asked)["text"])
    assert_compacts_at(threshold, home, "-p", "Go", "--model", used, "--allowedTools", "Bash")


@pytest.mark.parametrize("is_set", [False, True])
def test_claude_code_asks_for_a_cache_of_an_hour(agent_home, is_set):
    home = agent_home("Claude Code")
    home.write(".claude/settings.json", format_named("claude-code").long_cache.text if is_set else "{}")
    (request,) = home.ask("Go").requests
    marks = re.findall(r'"cache_control": (\{.*?\})', request.text)
    assert {json.loads(mark).get("ttl") for mark in marks} == {"1h" if is_set else None}


@pytest.mark.parametrize("model", ["gpt-5.5", "one-of-my-own"])
def test_codex(agent_home, setting, model):
    home = agent_home("Codex")
    home.add_settings(".codex/config.toml", setting(written(CodexLog(), home))["text"])
    assert_compacts_at(THRESHOLD, home, "exec", "--skip-git-repo-check", "--model", model, "Go")


@pytest.mark.parametrize(
    ("provider", "tuned", "used", "threshold"),
    [
        ("openai", "gpt-6.1-sol", "gpt-6.1-sol", THRESHOLD),
        ("openai", "gpt-6.1-sol", "gpt-5.5", 272_000 - 16_384),
        ("openai", "gpt-5", "gpt-5", THRESHOLD),
        ("gateway", "claude-opus-4-6", "claude-opus-4-6", THRESHOLD),
    ],
)
def test_pi(agent_home, setting, provider, tuned, used, threshold):
    """The windows are pi's own: from its catalogue, or for the gateway the one that it takes when none is stated."""
    home = agent_home("pi")
    ours = json.loads(setting(written(pi_log(provider, tuned), home))["text"])
    # Without something old enough to summarise, pi has nothing to ask for.
    for sizes in (ours["compaction"], *ours["compaction"]["modelOverrides"].values()):
        sizes["keepRecentTokens"] = 1
    home.write(".pi/agent/settings.json", ours)
    server = {"baseUrl": f"{SERVER}/v1", "apiKey": "dummy"}
    gateway = {**server, "api": "openai-completions", "models": [{"id": "claude-opus-4-6"}]}
    home.write(".pi/agent/models.json", {"providers": {"openai": server, "gateway": gateway}})
    assert_compacts_at(threshold, home, "--provider", provider, "--model", used, "-p", "Go")


@pytest.mark.parametrize(
    ("name", "used", "threshold"),
    [
        ("OpenCode 1", "claude-opus-4-6", THRESHOLD),
        ("OpenCode 1", "other", 168_000),
        ("OpenCode 2", "claude-opus-4-6", THRESHOLD),
        ("OpenCode 2", "other", 170_000),
    ],
)
def test_opencode(agent_home, setting, name, used, threshold):
    home, is_v1 = agent_home(name), name == "OpenCode 1"
    export = json.dumps(OpenCodeLog().export if is_v1 else opencode_second_story())
    export = export.replace("mock-1", "claude-opus-4-6").replace('"providerID": "a"', '"providerID": "mock"')
    home.write("project/opencode.json", setting(home.write("session.json", export))["text"])
    windows = {"claude-opus-4-6": 1_000_000, "other": 200_000}
    models = {model: {"limit": {"context": window, "output": 32_000}} for model, window in windows.items()}
    home.add_settings(".config/opencode/opencode.json", {"provider": {"mock": {"models": models}}})
    arguments = ("run", *(() if is_v1 else ("--standalone",)), "--title", "Trial", "-m", f"mock/{used}", "Go")
    assert_compacts_at(threshold, home, *arguments)


@pytest.mark.parametrize("window", [1_000_000, 128_000])
def test_qwen_code(agent_home, setting, window):
    """A tenth of the large window is asked for, which would be 13k of the small one."""
    home, log = agent_home("Qwen Code"), QwenLog()
    for record in log.records:
        record["contextWindowSize"] = 1_000_000
    printed = setting(log.write(home.folder / "session.jsonl"), 100_000)
    threshold = printed["tokens"] * window // 1_000_000
    assert threshold > 30_000
    home.add_settings(".qwen/settings.json", {"model": {"generationConfig": {"contextWindowSize": window}}})
    home.add_settings(".qwen/settings.json", printed["text"])
    assert_compacts_at(threshold, home, "--yolo", "-p", "Go")


@pytest.mark.parametrize("model", ["gemini-2.5-pro", "gemini-2.5-flash"])
def test_gemini_cli(agent_home, setting, model):
    home = agent_home("Gemini CLI")
    # It cuts only at a typed message, so it resumes a session that has some.
    path = write_lines(home.folder / "session.jsonl", GeminiLog().records)
    home.add_settings(".gemini/settings.json", setting(path)["text"])
    assert_compacts_at(THRESHOLD, home, "--yolo", "-m", model, *place(home, path), "-p", "Go")


def test_cline_gets_no_setting_as_its_only_one_would_overflow_a_smaller_model(agent_home, setting):
    home = agent_home("Cline", refusing(Refusal(400, "Refused by the test")))
    assert setting(ClineLog(model="claude-sonnet-4-5").write(home.folder / "session.json")) is None
    provider = {"settings": {"model": "gpt-4o", "contextWindow": 160_000}}
    home.add_settings(".cline/data/settings/providers.json", {"providers": {"openai-compatible": provider}})
    home.write("project/AGENTS.md", "words " * 100_000)
    # The window of gpt-4o is 128,000.
    assert set(re.findall(r'"triggerTokens":(\d+)', home.ask("Go on", "--json").stdout)) == {"144000"}


@pytest.mark.parametrize(("model", "window"), [("mock-1", 128_000), ("gpt-4o", 64_000)])
def test_copilot_cli(agent_home, setting, model, window):
    """It goes by its own estimate, so the context really has to grow. The windows are those of its catalogue."""
    home, log = agent_home("Copilot CLI", scripted(f"seq {n}0000 {n}1100" for n in range(10, 32))), CopilotLog()
    for record in log.records:
        if "inputTokens" in (text := json.dumps(record)):
            record |= json.loads(text.replace('"inputTokens"', '"isByok": true, "inputTokens"'))
    name, share = setting(log.write(home.folder / "session.jsonl"), 48_000)["text"].split("=")
    del home.variables["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"]
    home.variables |= {name: share, "COPILOT_MODEL": model}
    home.run(home.program, "--allow-all-tools", "-p", "Go")
    starts = [line for line in home.sessions[-1].read_text().splitlines() if '"session.compaction_start"' in line]
    first = json.loads(starts[0])["data"]
    assert float(share) < 0.6 and first["tokenLimit"] == window
    assert 0 <= first["currentTokens"] - float(share) * window <= 6000
