"""With the setting that we print, the real agent compacts where we say, and a second model does not thrash."""

import json
import os
import re
import subprocess
import sys

import pytest

from inspector.formats.registry import format_named
from tests.summaries.test_real_agents import AT_THE_LIMIT, put
from tests.support.agents import PROGRAMS
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask
from tests.support.other_logs import GeminiLog, OpenCodeLog, opencode_second_story, write_json, write_lines
from tests.support.part_logs import ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import pi_log
from tests.support.samples import SHARED

LINE = 90_000
URL = "http://127.0.0.1:8099/v1"
SANDBOX = """
ip link set lo up
"$0" "$1" "$PORT" "$HOME/requests" & trap "kill $!" EXIT
for _ in $(seq 100); do (: <"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null && break; sleep 0.1; done
timeout 120 "${@:2}" & agent=$!
while [ -n "$UNTIL" ] && kill -0 $agent; do grep -qrs --include events.jsonl "$UNTIL" . && kill $agent; sleep 0.5; done
wait $agent
"""


def run(home, variable, stand_in, arguments, **variables):
    stand_in, program = SHARED / "resume" / stand_in, PROGRAMS.get(variable)
    if not (program and stand_in.exists()):
        pytest.skip(f"needs ../shared/resume and {variable}")
    path = os.pathsep.join(filter(None, [os.environ.get("NODE24"), "/usr/bin", "/bin", "/usr/sbin"]))
    environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": path, "PORT": "8099", **variables}
    command = ["unshare", "-rn", "bash", "-c", SANDBOX, sys.executable, stand_in, program, *arguments]
    return subprocess.run(command, env=environment, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def assert_compacts_at(line, home, variable, *arguments, **variables):
    """The stand-in reports rising sizes. The agent must pass one 3% below the line, and stop at one 3% above it."""
    sizes = [round(line * share) for share in (0.35, 0.7, 0.97, 1.03, 1.08)]
    run(home, variable, "mock_ramp.py", arguments, RAMP=",".join(map(str, sizes)), **variables)
    seen = (home / "requests.ramp").read_text().split()
    assert seen[:5] == [*map(str, sizes[:4]), "SUMMARY"]


@pytest.fixture
def setting(capsys):
    return lambda path, line=LINE: ask(capsys, "replay", path, "--set", f"compress={line}")["agent_setting"]


def written(log, home):
    return coding_session(log).write(home / "session.jsonl")


@pytest.mark.parametrize(("model", "line"), [("claude-opus-4-7", 250_000), ("claude-sonnet-4-5", 167_000)])
def test_claude_code(home, setting, model, line):
    put(home / ".claude/settings.json", setting(written(ClaudeLog("claude-opus-4-7"), home), 250_000)["text"])
    variables = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:8765", "PORT": "8765"}
    arguments = ("-p", "Go", "--model", model, "--allowedTools", "Bash")
    assert_compacts_at(line, home, "CLAUDE_BIN", *arguments, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **variables)


@pytest.mark.parametrize("is_set", [False, True])
def test_claude_code_asks_for_a_cache_of_an_hour(home, is_set):
    put(home / ".claude/settings.json", format_named("claude-code").long_cache.text if is_set else "{}")
    variables = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:8765", "PORT": "8765"}
    run(
        home, "CLAUDE_BIN", "mock_anthropic.py", ("-p", "Go"), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **variables
    )
    marks = re.findall(r'"cache_control": (\{.*?\})', (home / "requests").read_text())
    assert {json.loads(mark).get("ttl") for mark in marks} == {"1h" if is_set else None}


@pytest.mark.parametrize("model", ["gpt-5.5", "one-of-my-own"])
def test_codex(home, setting, model):
    put(
        home / ".codex/config.toml",
        f"""{setting(written(CodexLog(), home))["text"]}
        model = "{model}"
        model_provider = "mock"
        check_for_update_on_startup = false
        features = {{ plugins = false, apps = false, daemon_auto_start = false }}
        model_providers.mock = {{ name = "mock", base_url = "{URL}", env_key = "KEY" }}
        """,
    )
    assert_compacts_at(LINE, home, "CODEX_BIN", "exec", "--skip-git-repo-check", "Go", KEY="dummy")


@pytest.mark.parametrize(
    ("provider", "tuned", "used", "line"),
    [
        ("openai", "gpt-6.1-sol", "gpt-6.1-sol", LINE),
        ("openai", "gpt-6.1-sol", "gpt-5.5", 272_000 - 16_384),
        ("openai", "gpt-5", "gpt-5", LINE),
        ("gateway", "claude-opus-4-6", "claude-opus-4-6", LINE),
    ],
)
def test_pi(home, setting, provider, tuned, used, line):
    """The windows are pi's own: from its catalogue, or for the gateway the one that it takes when none is stated."""
    ours = json.loads(setting(written(pi_log(provider, tuned), home))["text"])
    # Without something old enough to summarise, pi has nothing to ask for.
    for sizes in (ours["compaction"], *ours["compaction"]["modelOverrides"].values()):
        sizes["keepRecentTokens"] = 1
    put(home / ".pi/agent/settings.json", ours)
    server = {"baseUrl": URL, "apiKey": "dummy"}
    gateway = {**server, "api": "openai-completions", "models": [{"id": "claude-opus-4-6"}]}
    put(home / ".pi/agent/models.json", {"providers": {"openai": server, "gateway": gateway}})
    arguments = ("--provider", provider, "--model", used, "-p", "Go")
    assert_compacts_at(line, home, "PI_RECENT_BIN", *arguments, PI_OFFLINE="1")


@pytest.mark.parametrize(
    ("variable", "used", "line"),
    [
        ("OPENCODE_BIN", "claude-opus-4-6", LINE),
        ("OPENCODE_BIN", "other", 168_000),
        ("OPENCODE2_BIN", "claude-opus-4-6", LINE),
        ("OPENCODE2_BIN", "other", 170_000),
    ],
)
def test_opencode(home, setting, variable, used, line):
    is_v1 = variable == "OPENCODE_BIN"
    export = json.dumps(OpenCodeLog().export if is_v1 else opencode_second_story())
    export = export.replace("mock-1", "claude-opus-4-6").replace('"providerID": "a"', '"providerID": "mock"')
    put(home / "opencode.json", setting(write_json(home / "session.json", json.loads(export)))["text"])
    windows = {"claude-opus-4-6": 1_000_000, "other": 200_000}
    models = {name: {"limit": {"context": window, "output": 32_000}} for name, window in windows.items()}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": URL, "apiKey": "dummy"}, "models": models}
    put(home / ".config/opencode/opencode.json", {"snapshot": False, "provider": {"mock": provider}})
    switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
    arguments = ("run", *(() if is_v1 else ("--standalone",)), "--title", "Trial", "-m", f"mock/{used}", "Go")
    assert_compacts_at(line, home, variable, *arguments, **variables)


@pytest.mark.parametrize("window", [1_000_000, 128_000])
def test_qwen_code(home, setting, window):
    """A tenth of the large window is asked for, which would be 13k of the small one."""
    log = QwenLog()
    for record in log.records:
        record["contextWindowSize"] = 1_000_000
    printed = setting(log.write(home / "session.jsonl"), 100_000)
    line = printed["tokens"] * window // 1_000_000
    assert line > 30_000
    own = {
        "security": {"auth": {"selectedType": "openai"}},
        "memory": {"enableManagedAutoMemory": False},
        "model": {"generationConfig": {"contextWindowSize": window}},
    }
    put(home / ".qwen/settings.json", own | json.loads(printed["text"]))
    variables = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": URL, "OPENAI_MODEL": "mock-1"}
    assert_compacts_at(line, home, "QWEN_BIN", "--yolo", "-p", "Go", QWEN_USAGE_STATISTICS_ENABLED="0", **variables)


@pytest.mark.parametrize("model", ["gemini-2.5-pro", "gemini-2.5-flash"])
def test_gemini_cli(home, setting, model):
    # It cuts only at a typed message, so it resumes a session that has some.
    project = home / ".gemini/tmp/project"
    put(project / ".project_root", str(home))
    put(home / ".gemini/projects.json", {"projects": {str(home): "project"}})
    (project / "chats").mkdir()
    printed = setting(write_lines(project / "chats/session-2027-01-01T00-00-abc-123.jsonl", GeminiLog().records))
    own = {"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}}
    own["general"] = {"sessionRetention": {"enabled": False}}
    put(home / ".gemini/settings.json", own | json.loads(printed["text"]))
    variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL.removesuffix("/v1")}
    arguments = ("--yolo", "-m", model, "--resume", "abc-123", "-p", "Go")
    assert_compacts_at(LINE, home, "GEMINI_BIN", *arguments, GEMINI_CLI_NO_RELAUNCH="true", **variables)


# These two go by their own estimate, so the context really has to grow. Each then tells where its line is.
GROW = "Go " + " ".join(f"RUN[seq {number}0000 {number}1100]" for number in range(10, 32))


@pytest.mark.parametrize("model", ["mock-1", "gpt-4o"])
def test_cline(home, setting, model):
    printed = setting(ClineLog(model="claude-sonnet-4-5").write(home / "session.json"), 72_000)
    own = {"provider": "openai-compatible", "apiKey": "dummy", "model": model, "baseUrl": URL}
    entry = {"settings": own | json.loads(f"{{{printed['text']}}}"), "updatedAt": "2027-01-01T00:00:00.000Z"}
    providers = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": entry}}
    put(home / ".cline/data/settings/providers.json", providers)
    variables = {"CLINE_SESSION_BACKEND_MODE": "local", "CLINE_NO_AUTO_UPDATE": "1"}
    put(stand_in := home / "refusing.py", AT_THE_LIMIT.replace("429", "400"))
    long = "words " * 20_000
    events = run(home, "CLINE_BIN", stand_in, ("--json", "--system", long, long), **variables).stdout
    assert set(re.findall(r'"triggerTokens":(\d+)', events)) == {"72000"}


@pytest.mark.parametrize("model", ["mock-1", "gpt-4o"])
def test_copilot_cli(home, setting, model):
    log = CopilotLog()
    for record in log.records:
        if "inputTokens" in (text := json.dumps(record)):
            record |= json.loads(text.replace('"inputTokens"', '"isByok": true, "inputTokens"'))
    name, value = setting(log.write(home / "session.jsonl"), 48_000)["text"].split("=")
    # The stand-in would go on asking for commands, so the agent is stopped once it has logged a compaction.
    own = {"BASE_URL": URL, "API_KEY": "dummy", "MAX_OUTPUT_TOKENS": "8192"}
    variables = {f"COPILOT_PROVIDER_{key}": text for key, text in own.items()} | {name: value, "COPILOT_MODEL": model}
    variables["UNTIL"] = "session.compaction_start"
    run(home, "COPILOT_BIN", "mock_llm.py", ("--allow-all-tools", "-p", GROW), COPILOT_OFFLINE="true", **variables)
    (events,) = home.glob(".copilot/session-state/*/events.jsonl")
    starts = [line for line in events.read_text().splitlines() if '"session.compaction_start"' in line]
    first = json.loads(starts[0])["data"]
    size = first["systemTokens"] + first["conversationTokens"] + first["toolDefinitionsTokens"]
    assert 48_000 <= size <= 54_000
