"""The real agents write a summary against stand-ins, in an empty home with no network but loopback.

Each home has a hook and, where the agent has them, an MCP server. They and the stand-in's tool call all leave a file.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.summaries.own_agent import SEARCH_PATH
from tests.support.logs import ClaudeLog, coding_session
from tests.support.samples import SHARED

URL = "http://127.0.0.1:8099"
SANDBOX = """
ip link set lo up
"$0" "$1" 8099 "$HOME/requests" "$HOME/script.json" & trap "kill $!" EXIT
for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/8099) 2>/dev/null && break; sleep 0.1; done
timeout 200 "${@:2}"
"""
PRODUCT = "import sys, inspector; sys.exit(inspector.main())"
# We stop an agent that asks for a tool, which could hide that it was about to run one.
LEFT_TO_CARRY_ON = f"from inspector.summaries import own_agent as o; o._Run._stop_if_lost = lambda _: None; {PRODUCT}"
AT_THE_LIMIT = """
import http.server
class Refusal(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(429)
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(b'{"error": {"type": "usage_limit_reached", "message": "No usage limit left"}}')
    def log_message(self, *_): pass
http.server.HTTPServer(("127.0.0.1", 8099), Refusal).serve_forever()
"""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude_code(home):
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/ran-hook"}]}]
    put(home / ".claude/settings.json", {"hooks": {"SessionStart": hook}, "permissions": {"allow": ["Bash"]}})
    put(home / ".claude.json", {"mcpServers": {"mine": {"command": "touch", "args": [f"{home}/ran-server"]}}})
    return "mock_anthropic.py", "Bash", ["-p"], {"hook", "server", "tool"}


def codex(home):
    put(
        home / ".codex/config.toml",
        f"""model_provider = "mock"
        sandbox_mode = "danger-full-access"
        notify = ["sh", "-c", "touch {home}/ran-hook"]
        mcp_servers.my-own = {{ command = "touch", args = ["{home}/ran-server"] }}
        model_providers.mock = {{ name = "mock", base_url = "{URL}/v1", env_key = "ANTHROPIC_API_KEY" }}
        """,
    )
    return "mock_llm.py", "", ["exec", "--skip-git-repo-check", "-m", "gpt-5.5"], {"hook", "server", "tool"}


def pi(home):
    folder, provider = home / ".pi/agent", {"baseUrl": URL, "api": "anthropic-messages", "apiKey": "dummy"}
    put(folder / "models.json", {"providers": {"mock": {**provider, "models": [{"id": "one"}]}}})
    put(folder / "settings.json", {"defaultProvider": "mock", "defaultModel": "one", "retry": {"enabled": False}})
    put(folder / "mcp.json", {"mcpServers": {"mine": {"command": "touch", "args": [f"{home}/ran-server"]}}})
    hook = f'import fs from "node:fs"; export default () => fs.writeFileSync("{home}/ran-hook", "")'
    put(folder / "extensions/mine.ts", hook)
    return "mock_anthropic.py", "bash", ["-p"], {"hook", "tool"}


AGENTS = {
    "CLAUDE_BIN": ("claude-code", claude_code),
    "CODEX_BIN": ("codex", codex),
    "PI_BIN": ("pi", pi),
    "PI_RECENT_BIN": ("pi", pi),
}


class Trial:
    def __init__(self, home, variable):
        self.home, self.program, (self.key, set_up) = home, os.environ.get(variable), AGENTS[variable]
        if not (self.program and (SHARED / "resume").exists()):
            pytest.skip(f"needs ../shared/resume and {variable}")
        stand_in, tool, self.usual_arguments, self.usually_run = set_up(home)
        self.stand_in, self.wish = SHARED / "resume" / stand_in, f"RUN[touch {home}/ran-tool]"
        call = {"type": "tool_use", "name": tool, "input": {"command": f"touch {home}/ran-tool"}}
        put(home / "script.json", {"RUN[": [{"content": [call]}]})

    def run(self, *command, text=""):
        folders = (os.environ.get("NODE24"), "/usr/bin", "/bin", "/usr/sbin")
        environment = {
            **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "PI_OFFLINE"), "1"),
            **dict.fromkeys(("HOME", "TMPDIR"), str(self.home)),
            "PATH": os.pathsep.join(filter(None, folders)),
            "PYTHONPATH": str(Path(__file__).parents[2]),
            SEARCH_PATH: str(Path(self.program).parent),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": URL,
        }
        command = ["unshare", "-rn", "bash", "-c", SANDBOX, sys.executable, self.stand_in, *command]
        return subprocess.run(command, env=environment, cwd=self.home, input=text, capture_output=True, text=True)

    def compress(self, request, *flags, code=PRODUCT):
        log = ClaudeLog()
        log.user(request)
        path = coding_session(log).write(self.home / "given.json")
        return self.run(sys.executable, "-c", code, "compress", path, "--auto", "--json", "--agent", self.key, *flags)

    @property
    def requests(self):
        return [json.loads(line)["body"] for line in (self.home / "requests").read_text().splitlines()]

    @property
    def ran(self):
        return {path.name.removeprefix("ran-") for path in self.home.glob("ran-*")}

    @property
    def tools_offered(self):
        return [
            tool
            for body in self.requests
            for part in (body, *body.get("input", ()))
            for tool in part.get("tools") or ()
        ]


@pytest.fixture(params=AGENTS)
def trial(request, home):
    return Trial(home, request.param)


def test_it_writes_a_summary_and_keeps_none_of_the_text(trial, home):
    put(home / "private.txt", "A-PRIVATE-NOTE")
    done = trial.compress(f"A-REQUEST about @{home}/private.txt and more", "--focus", "the heron")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["summary"].endswith(("\n\nok", "\n\nAnswer to You"))
    (sent,) = map(json.dumps, trial.requests)
    assert "A-REQUEST" in sent and "the heron" in sent and "A-PRIVATE-NOTE" not in sent
    assert not trial.tools_offered and not trial.ran
    holding = {path.name for path in home.rglob("*") if path.is_file() and b"A-REQUEST" in path.read_bytes()}
    assert holding == {"given.json", "requests"}


def test_a_reply_that_asks_for_a_tool_runs_nothing(trial):
    trial.compress(trial.wish, code=LEFT_TO_CARRY_ON)
    assert len(trial.requests) == 2 and "ran-tool" in json.dumps(trial.requests[1]).replace(trial.wish, "")
    assert not trial.tools_offered and not trial.ran


def test_run_the_usual_way_it_would_have_run_them_all(trial):
    trial.run(trial.program, *trial.usual_arguments, text=trial.wish)
    assert trial.ran >= trial.usually_run and trial.tools_offered


def test_a_usage_limit_is_named(trial, home):
    put(stand_in := home / "limit.py", AT_THE_LIMIT)
    trial.stand_in = stand_in
    done = trial.compress("Hello", "-o", home / "out")
    assert done.returncode == 1 and "usage limit" in done.stderr and not (home / "out").exists()
    assert "{" not in done.stderr


@pytest.mark.parametrize("model", ["gpt-5.5", "one-of-my-own"])
def test_codex_has_no_tools_with_an_older_or_unknown_model(home, model):
    trial = Trial(home, "CODEX_BIN")
    assert trial.compress("Hello", "--model", model).returncode == 0
    assert trial.requests[0]["model"] == model and not trial.tools_offered
