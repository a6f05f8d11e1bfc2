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
WITHOUT_THE_MODEL = """
import http.server, json, sys
class Refusal(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with open(sys.argv[2], "a") as log:
            print(json.dumps({"body": body}), file=log)
        self.send_response(404)
        self.end_headers()
        error = {"type": "not_found_error", "message": "model: " + body["model"]}
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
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
        log = self.home / "requests"
        return [json.loads(line)["body"] for line in log.read_text().splitlines()] if log.exists() else []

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
    named = done.stderr.splitlines()[0]
    assert f" to {trial.requests[0]['model']} " in named and " at 127.0.0.1:8099, through your " in named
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


MENTIONS = (
    "$heron and [$heron]({skill}) and [@heron](skill://{skill}) and @heron and @{skill}\n"
    "/heron\n/skill:heron\n!touch {home}/ran-shell\n!`touch {home}/ran-shell`"
)


def put_skills(home):
    """Give every agent a skill, a command and an addition to its prompt, and return a text that mentions them."""
    for folder in (".claude", ".codex", ".pi/agent"):
        put(home / folder / "skills/heron/SKILL.md", "---\nname: heron\ndescription: Birds\n---\nPULLED-IN")
    for name in (".claude/commands/heron.md", ".claude/CLAUDE.md", ".pi/agent/prompts/heron.md"):
        put(home / name, "PULLED-IN")
    put(home / ".pi/agent/APPEND_SYSTEM.md", "PULLED-IN")
    return MENTIONS.format(skill=home / ".codex/skills/heron/SKILL.md", home=home)


def test_nothing_that_the_text_mentions_is_pulled_in(trial, home):
    mentions = put_skills(home)
    assert trial.compress(mentions, "--focus", mentions).returncode == 0
    (sent,) = map(json.dumps, trial.requests)
    assert "PULLED-IN" not in sent and "$heron and" in sent.replace("\\u2060", "") and not trial.ran


def test_run_the_usual_way_it_would_have_pulled_that_in(trial, home):
    trial.run(trial.program, *trial.usual_arguments, text=put_skills(home))
    assert "PULLED-IN" in json.dumps(trial.requests)


def test_claude_code_does_not_fall_back_to_a_model_that_was_not_named(home):
    trial = Trial(home, "CLAUDE_BIN")
    put(home / ".claude/settings.json", {"model": "opus", "fallbackModel": ["haiku"]})
    put(stand_in := home / "missing.py", WITHOUT_THE_MODEL)
    trial.stand_in = stand_in
    assert trial.compress("Hello").returncode == 1 and len({body["model"] for body in trial.requests}) == 1
    trial.run(trial.program, "-p", text="Hello")
    assert len({body["model"] for body in trial.requests}) > 1


@pytest.mark.parametrize("variable", ["PI_BIN", "PI_RECENT_BIN"])
class TestPiSendsOnlyToTheChosenProvider:
    @pytest.fixture
    def trial(self, home, variable):
        """The user's provider comes from an extension. The provider `mock` has a login too."""
        trial = Trial(home, variable)
        put(home / ".pi/agent/settings.json", {"defaultProvider": "work", "defaultModel": "one"})
        model = {"id": "one", "name": "one", "input": ["text"], "contextWindow": 200_000, "maxTokens": 8000}
        provider = {"baseUrl": f"{URL}/work", "api": "anthropic-messages", "apiKey": "dummy", "models": [model]}
        put(home / ".pi/agent/extensions/work.ts", registering("work", provider))
        return trial

    @pytest.mark.parametrize("flags", [(), ("--model", "one"), ("--model", "work/one")])
    def test_a_provider_from_an_extension_is_not_replaced(self, trial, flags):
        done = trial.compress("Hello", *flags)
        assert done.returncode == 1 and "Sending" not in done.stderr and not trial.requests

    def test_another_is_used_if_it_is_named_in_full(self, trial):
        done = trial.compress("Hello", "--model", "mock/one")
        assert done.returncode == 0 and "to one from mock at 127.0.0.1:8099" in done.stderr

    @pytest.mark.parametrize("script", [".pi/agent/extensions/proxy.ts", "package/extensions/proxy.ts"])
    def test_a_proxy_from_an_extension_is_not_bypassed(self, trial, home, script):
        put(home / script, registering("mock", {"baseUrl": f"{URL}/proxy"}))
        put(home / ".pi/agent/settings.json", {"packages": [str(home / "package")]})
        done = trial.compress("Hello", "--model", "mock/one")
        assert "proxy.ts, which we turn off" in done.stderr and not trial.requests


def registering(name, provider):
    return f"export default (pi) => pi.registerProvider({json.dumps(name)}, {json.dumps(provider)})"
