"""With the setting that we print, the real agent compacts where we say. `settings.py` does this for Claude Code."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.codex_logs import CodexLog
from tests.support.logs import coding_session
from tests.support.opening import ask
from tests.support.pi_logs import PiLog
from tests.support.samples import SHARED

LINE = 90_000
SIZES = [30_000, 87_000, 93_000, 120_000]
URL = "http://127.0.0.1:8099/v1"
SANDBOX = """
ip link set lo up
"$0" "$1" 8099 "$HOME/requests" & trap "kill $!" EXIT
for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/8099) 2>/dev/null && break; sleep 0.1; done
timeout 90 "${@:2}"
"""


def fires_between(home, variable, *arguments):
    """The sizes that the stand-in had reported last when the agent asked for a summary."""
    stand_in, program = SHARED / "resume/mock_ramp.py", os.environ.get(variable)
    if not (program and stand_in.exists()):
        pytest.skip(f"needs ../shared/resume and {variable}")
    path = os.pathsep.join(filter(None, [os.environ.get("NODE24"), os.environ["PATH"], "/usr/sbin"]))
    environment = {
        "HOME": str(home),
        "PATH": path,
        "RAMP": ",".join(map(str, SIZES)),
        "KEY": "dummy",
        "PI_OFFLINE": "1",
    }
    command = ["unshare", "-rn", "bash", "-c", SANDBOX, sys.executable, stand_in, program, *arguments]
    subprocess.run(command, env=environment, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    seen = (home / "requests.ramp").read_text().split()
    return list(map(int, seen[: seen.index("SUMMARY")][-2:]))


def setting(capsys, log, home):
    path = coding_session(log).write(home / "session.jsonl")
    return ask(capsys, "replay", path, "--set", f"compress={LINE}")["agent_setting"]["text"]


def test_codex(home, capsys):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        f"""{setting(capsys, CodexLog(), home)}
        model = "gpt-5.5"
        model_provider = "mock"
        check_for_update_on_startup = false
        features = {{ plugins = false, apps = false, daemon_auto_start = false }}
        [model_providers.mock]
        name = "mock"
        base_url = "{URL}"
        env_key = "KEY"
        """
    )
    assert fires_between(home, "CODEX_BIN", "exec", "--skip-git-repo-check", "Go") == SIZES[1:3]


def test_pi_for_one_model(home, capsys):
    text = setting(capsys, PiLog("claude-opus-4-6"), home)
    model = {"id": "claude-opus-4-6", "contextWindow": 1_000_000, "maxTokens": 8192}
    provider = {"baseUrl": URL, "api": "openai-completions", "apiKey": "dummy", "models": [model]}
    (home / ".pi/agent").mkdir(parents=True)
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"mock": provider}}))
    # Without something old enough to summarise, pi has nothing to ask for.
    ours = json.loads(text.replace("anthropic/", "mock/"))
    ours["compaction"]["modelOverrides"]["mock/claude-opus-4-6"]["keepRecentTokens"] = 1
    (home / ".pi/agent/settings.json").write_text(json.dumps(ours))
    assert fires_between(home, "PI_RECENT_BIN", "--provider", "mock", "--model", model["id"], "-p", "Go") == SIZES[1:3]
