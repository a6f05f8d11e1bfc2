"""Each real agent in a home folder of its own, where it runs the very command that we print after saving.

As in ../shared/resume, it has an empty environment, a dummy key and no network but loopback. Its settings name the
stand-in for the model and grant nothing. The project and the temporary folder hold none of the agent's own files, since
several agents may read both without asking.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.support import other_logs, reading_model
from tests.support.agents import PROGRAMS
from tests.support.codex_logs import THREAD, CodexLog
from tests.support.logs import ClaudeLog
from tests.support.part_logs import PROJECT, SESSION, ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import PiLog
from tests.support.reading_model import PROBE
from tests.support.samples import SHARED

STAND_INS = SHARED / "resume"
SERVER, ANTHROPIC_SERVER = "http://127.0.0.1:8099", "http://127.0.0.1:8100"
_SANDBOX = """
ip link set lo up
"$PYTHON" -B "$@" &
trap "kill $!" EXIT
for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/8099) 2>/dev/null && break; sleep 0.1; done
agent() { timeout 180 "$PROGRAM" "$@"; }
cd "$HOME/project"
"""


class Step(NamedTuple):
    """One turn of a session, in which the agent runs a shell command."""

    request: str
    command: str
    output: str
    answer: str


class Agent(NamedTuple):
    variable: str
    """The environment variable that names its program."""
    move_in: Callable
    """Given a `Home` and steps, it writes the settings and a session, and gives the arguments that open the session."""
    shell: str
    """It defines the agent's command so that it sends one prompt and ends."""
    read: tuple
    """The name and the arguments of the call that reads a file."""
    asks: bool = False
    """By default it needs permission to read a file outside the project."""


class Home:
    def __init__(self, folder, agent):
        if not STAND_INS.exists() or not PROGRAMS.get(agent.variable):
            pytest.skip(f"needs ../shared/resume and {agent.variable}")
        self.folder, self.agent, self.project = folder, agent, folder / "project"
        self.slug = re.sub("[^A-Za-z0-9]", "-", str(self.project))
        self.screen = ""
        for name in ("project", "tmp"):
            (folder / name).mkdir()

    def path(self, name):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, value):
        self.path(name).write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")

    def adopt(self, path, replacements=None):
        """Move a built session and the files beside it to this project, and make these further replacements."""
        for each in path.parent.iterdir():
            text = each.read_text("utf-8")
            for old, new in {PROJECT: str(self.project), **(replacements or {})}.items():
                text = text.replace(json.dumps(old), json.dumps(new))
            each.write_text(text, "utf-8")
        return [path]

    def run(self, command, further_paths=()):
        """The bodies of the requests that this shell command makes the agent send with the prompt."""
        log = self.folder / "requests.jsonl"
        environment = {
            "HOME": self.folder,
            "TMPDIR": self.folder / "tmp",
            "PATH": os.pathsep.join(filter(None, (os.environ.get("NODE24"), os.environ["PATH"], "/usr/sbin:/sbin"))),
            "LANG": "C.UTF-8",
            "PROGRAM": PROGRAMS[self.agent.variable],
            "PYTHON": sys.executable,
        }
        offline = ["unshare", "-n", *(["-r"] if os.getuid() else [])]
        model = [reading_model.__file__, STAND_INS, "8099", log, json.dumps(self.agent.read), *further_paths]
        script = "\n".join((_SANDBOX, self.agent.shell, command))
        # A pipe would be held open by any helper that the agent leaves running.
        with (self.folder / "screen.txt").open("w+", encoding="utf-8", errors="replace") as screen:
            streams = {"stdin": subprocess.DEVNULL, "stdout": screen, "stderr": screen}
            subprocess.run([*offline, "bash", "-c", script, "bash", *model], env=environment, timeout=600, **streams)
            screen.seek(0)
            self.screen = screen.read()
        requests = map(json.loads, log.read_bytes().splitlines() if log.exists() else ())
        bodies = (request["body"] for request in requests if "count" not in request["path"])
        return [body for body in bodies if body.get("tools") and PROBE in json.dumps(body)]


def _told(log, steps, tool, argument="command"):
    for step in steps:
        log.user(step.request)
        log.reply(calls=[(tool, {argument: step.command}, step.output)])
        log.reply(step.answer)
    return log


def _story(steps):
    """The steps as `other_logs.story` gives its own."""
    for number, step in enumerate(steps):
        yield step.request, "Next", [(f"call_{number}", {"command": step.command}, step.output)], step.answer


def _claude_code(home, steps):
    log = _told(ClaudeLog(), steps, "Bash")
    return home.adopt(log.write(home.path(f".claude/projects/{home.slug}/{log.records[0]['sessionId']}.jsonl")))


_CODEX_SETTINGS = f"""
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}
model_providers.mock = {{ name = "mock", base_url = "{SERVER}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
"""


def _codex(home, steps):
    home.write(".codex/config.toml", _CODEX_SETTINGS)
    log = _told(CodexLog("gpt-5.5", model_provider="mock"), steps, "exec_command", "cmd")
    return home.adopt(log.write(home.path(f".codex/sessions/2026/01/01/rollout-2026-01-01T10-00-00-{THREAD}.jsonl")))


def _pi(home, steps):
    provider = {"baseUrl": f"{SERVER}/v1", "api": "openai-completions", "apiKey": "dummy"}
    models = [{"id": "mock-1", "contextWindow": 200_000}]
    home.write(".pi/agent/models.json", {"providers": {"mock": {**provider, "models": models}}})
    return home.adopt(_told(PiLog(), steps, "bash").write(home.path(f".pi/agent/sessions/-{home.slug}--/first.jsonl")))


def _opencode(home, export, importing):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{SERVER}/v1", "apiKey": "dummy"}}
    provider["models"] = {"mock-1": {"limit": {"context": 200_000, "output": 8192}}}
    settings = {"model": "mock/mock-1", "autoupdate": False, "share": "disabled", "snapshot": False}
    home.write(".config/opencode/opencode.json", {**settings, "provider": {"mock": provider}})
    path = other_logs.write_json(home.path("export/session.json"), export)
    home.adopt(path, {"/home/dev/two": str(home.project)})
    home.run(f'opencode {importing} "$HOME/export/session.json"')
    return [home.folder / ".local/share/opencode/opencode.db", "--session", export["info"]["id"]]


def _opencode_1(home, steps):
    log = other_logs.OpenCodeLog(0)
    log.info |= {"version": "1.19.5", "time": {"created": 1, "updated": 2}}
    about = {"mode": "build", "agent": "build", "path": {"cwd": PROJECT, "root": "/"}, "cost": 0}
    for request, _, (call,), answer in _story(steps):
        log.user({"type": "text", "text": request})
        log.reply({**log.tool(*call), "tool": "bash"}, **about)
        log.reply({"type": "text", "text": answer}, **about)
    return _opencode(home, log.export, "import")


def _opencode_2(home, steps):
    export = other_logs.opencode_second_story(_story(steps), "shell")
    for message in export["messages"]:
        if message["type"] == "assistant":
            # Its import leaves out a reply that has not ended.
            message["time"] = {**message["time"], "completed": message["time"]["created"]}
    return _opencode(home, export, "session import")


def _gemini_cli(home, steps):
    security = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
    general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    privacy = {"usageStatisticsEnabled": False}
    home.write(".gemini/settings.json", {"security": security, "general": general, "privacy": privacy})
    home.write(".gemini/projects.json", {"projects": {str(home.project): "project"}})
    home.write(".gemini/tmp/project/.project_root", str(home.project))
    path = home.path(".gemini/tmp/project/chats/session-2026-01-01T00-00-abc-123.jsonl")
    records = other_logs.GeminiLog(0).tell(_story(steps)).records
    return home.adopt(other_logs.write_lines(path, records), {"read_file": "run_shell_command"})


def _qwen_code(home, steps):
    settings = {"security": {"auth": {"selectedType": "openai"}}, "general": {"enableAutoUpdate": False}}
    settings |= {"memory": {"enableManagedAutoMemory": False}}
    home.write(".qwen/settings.json", {**settings, "model": {"generationConfig": {"contextWindowSize": 200_000}}})
    path = home.path(f".qwen/projects/{home.slug}/chats/{SESSION}.jsonl")
    return home.adopt(QwenLog(0).tell(_story(steps)).write(path), {"read_file": "run_shell_command"})


def _copilot_cli(home, steps):
    path = home.path(f".copilot/session-state/{SESSION}/events.jsonl")
    return home.adopt(CopilotLog(0).tell(_story(steps)).write(path), {"view": "bash"})


def _cline(home, steps):
    log = ClineLog(0).tell(_story(steps))
    path = home.path(f".cline/data/sessions/{log.id}/{log.id}.messages.json")
    return home.adopt(log.write(path), {"editor": "run_commands"})


_CLAUDE_CODE = f"""
export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL={ANTHROPIC_SERVER} CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
export DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1
claude() {{ agent "$@" -p {PROBE}; }}
"""
_CODEX = f'codex() {{ MOCK_KEY=dummy agent exec --skip-git-repo-check "$@" {PROBE}; }}'
_PI = f"""
export PI_OFFLINE=1 PI_TELEMETRY=0 PI_SKIP_VERSION_CHECK=1
pi() {{ agent --provider mock --model mock-1 "$@" -p {PROBE}; }}
"""
_OPENCODE = f"""
export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
export OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_CLAUDE_CODE=1 npm_config_offline=true
opencode() {{ if [ "$1" = --session ]; then agent run $own -m mock/mock-1 "$@" {PROBE}; else agent "$@" $own; fi; }}
"""
_GEMINI_CLI = f"""
export GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL={SERVER} GEMINI_CLI_NO_RELAUNCH=true
gemini() {{ agent -m gemini-2.5-pro "$@" -p {PROBE}; }}
"""
_QWEN_CODE = f"""
export OPENAI_API_KEY=dummy OPENAI_BASE_URL={SERVER}/v1 OPENAI_MODEL=mock-1 QWEN_USAGE_STATISTICS_ENABLED=0
qwen() {{ agent "$@" -p {PROBE}; }}
"""
_COPILOT_CLI = f"""
export COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_PROVIDER_BASE_URL={SERVER}/v1 COPILOT_MODEL=mock-1
export COPILOT_PROVIDER_API_KEY=dummy COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000 COPILOT_PROVIDER_MAX_OUTPUT_TOKENS=8192
copilot() {{ agent --model mock-1 "$@" -p {PROBE}; }}
"""
# Cline resumes only in a terminal, and starts a daemon there that outlives it.
_CLINE = f"""
export CLINE_SESSION_BACKEND_MODE=local CLINE_NO_AUTO_UPDATE=1
cline() {{
  agent auth -p openai-compatible -k dummy -m mock-1 -b {SERVER}/v1
  "$PYTHON" "{STAND_INS}/in_terminal.py" "$HOME/requests.jsonl" mock-1 {PROBE} "$PROGRAM" "$@"
  agent hub stop
}}
"""

AGENTS = {
    "Claude Code": Agent("CLAUDE_BIN", _claude_code, _CLAUDE_CODE, ("Read", {"file_path": "PATH"}), asks=True),
    "Codex": Agent("CODEX_BIN", _codex, _CODEX, ("exec_command", {"cmd": "cat PATH", "login": False})),
    "pi": Agent("PI_RECENT_BIN", _pi, _PI, ("read", {"path": "PATH"})),
    "OpenCode 1": Agent("OPENCODE_BIN", _opencode_1, _OPENCODE, ("read", {"filePath": "PATH"}), asks=True),
    "OpenCode 2": Agent("OPENCODE2_BIN", _opencode_2, f"own=--standalone{_OPENCODE}", ("read", {"path": "PATH"})),
    "Gemini CLI": Agent("GEMINI_BIN", _gemini_cli, _GEMINI_CLI, ("read_file", {"file_path": "PATH"}), asks=True),
    "Qwen Code": Agent("QWEN_BIN", _qwen_code, _QWEN_CODE, ("read_file", {"file_path": "PATH"})),
    "Copilot CLI": Agent("COPILOT_BIN", _copilot_cli, _COPILOT_CLI, ("view", {"path": "PATH"}), asks=True),
    "Cline": Agent("CLINE_BIN", _cline, _CLINE, ("read_files", {"files": [{"path": "PATH"}]})),
}
