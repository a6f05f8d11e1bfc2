"""The real agents write a summary against stand-ins, in an empty home with no network but loopback.

Each home has a hook and, where the agent has them, an MCP server. They and the stand-in's tool call all leave a file.
"""

import json
import sys

import pytest

from inspector.summaries.own_agent import SEARCH_PATH
from tests.support.logs import ClaudeLog, coding_session
from tests.support.real_agents.exchange import Refusal
from tests.support.real_agents.models import ANSWER, refusing
from tests.support.real_agents.setups import SERVER

PRODUCT = "import sys, inspector; sys.exit(inspector.main())"
# We stop an agent that asks for a tool, which could hide that it was about to run one.
LEFT_TO_CARRY_ON = f"import inspector.summaries.own_agent as o; o._AgentRun._stop_if_lost = lambda _: None; {PRODUCT}"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude_code(home):
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/ran-hook"}]}]
    put(home / ".claude/settings.json", {"hooks": {"SessionStart": hook}, "permissions": {"allow": ["Bash"]}})
    put(home / ".claude.json", {"mcpServers": {"mine": {"command": "touch", "args": [f"{home}/ran-server"]}}})
    return ["-p"], {"hook", "server", "tool"}


def codex(home):
    put(
        home / ".codex/config.toml",
        f"""model_provider = "mock"
        sandbox_mode = "danger-full-access"
        notify = ["sh", "-c", "touch {home}/ran-hook"]
        mcp_servers.my-own = {{ command = "touch", args = ["{home}/ran-server"] }}
        model_providers.mock = {{ name = "mock", base_url = "{SERVER}/v1", env_key = "MOCK_KEY" }}
        """,
    )
    return ["exec", "--skip-git-repo-check", "-m", "gpt-5.5"], {"hook", "server", "tool"}


def pi(home):
    folder, provider = home / ".pi/agent", {"baseUrl": SERVER, "api": "anthropic-messages", "apiKey": "dummy"}
    put(folder / "models.json", {"providers": {"mock": {**provider, "models": [{"id": "one"}]}}})
    put(folder / "settings.json", {"defaultProvider": "mock", "defaultModel": "one", "retry": {"enabled": False}})
    put(folder / "mcp.json", {"mcpServers": {"mine": {"command": "touch", "args": [f"{home}/ran-server"]}}})
    hook = f'import fs from "node:fs"; export default () => fs.writeFileSync("{home}/ran-hook", "")'
    put(folder / "extensions/mine.ts", hook)
    return ["-p"], {"hook", "tool"}


AGENTS = {
    "Claude Code": ("claude-code", claude_code),
    "Codex": ("codex", codex),
    "pi 0.73": ("pi", pi),
    "pi": ("pi", pi),
}


class Trial:
    """A `Trial` is an agent's home with a hook and a server in it, and with the agent where the product can find it."""

    def __init__(self, agent):
        self.agent, self.home, (self.key, set_up) = agent, agent.folder, AGENTS[agent.name]
        self.usual_arguments, self.usually_run = set_up(self.home)
        self.wish = f"RUN[touch {self.home}/ran-tool]"
        agent.variables[SEARCH_PATH] = str(agent.program.parent)

    def run_agent(self, *arguments, text):
        return self.agent.run(self.agent.program, *arguments, text=text)

    def compress(self, request, *flags, code=PRODUCT):
        log = ClaudeLog()
        log.user(request)
        path = coding_session(log).write(self.home / "given.json")
        return self.agent.run(
            sys.executable, "-c", code, "compress", path, "--auto", "--json", "--agent", self.key, *flags
        )

    @property
    def requests(self):
        return [request.body for request in self.agent.requests]

    @property
    def ran(self):
        return {path.name.removeprefix("ran-") for path in self.home.glob("ran-*")}

    @property
    def tools_offered(self):
        return [tool for request in self.agent.requests for tool in request.tools]


@pytest.fixture(params=AGENTS)
def trial(request, agent_home):
    return Trial(agent_home(request.param))


def test_it_writes_a_summary_and_keeps_none_of_the_text(trial, home):
    put(home / "private.txt", "A-PRIVATE-NOTE")
    done = trial.compress(f"A-REQUEST about @{home}/private.txt and more", "--focus", "the heron")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["summary"].endswith(f"\n\n{ANSWER}")
    (sent,) = map(json.dumps, trial.requests)
    assert "A-REQUEST" in sent and "the heron" in sent and "A-PRIVATE-NOTE" not in sent
    assert not trial.tools_offered and not trial.ran
    named = done.stderr.splitlines()[0]
    assert f" to {trial.requests[0]['model']} " in named and " at 127.0.0.1:8099, through your " in named
    holding = {path.name for path in home.rglob("*") if path.is_file() and b"A-REQUEST" in path.read_bytes()}
    assert holding == {"given.json"}


def test_a_reply_that_asks_for_a_tool_runs_nothing(trial):
    trial.compress(trial.wish, code=LEFT_TO_CARRY_ON)
    assert len(trial.requests) == 2 and "ran-tool" in json.dumps(trial.requests[1]).replace(trial.wish, "")
    assert not trial.tools_offered and not trial.ran


def test_run_the_usual_way_it_would_have_run_them_all(trial):
    trial.run_agent(*trial.usual_arguments, text=trial.wish)
    assert trial.ran >= trial.usually_run and trial.tools_offered


def test_a_usage_limit_is_named(trial, home):
    trial.agent.stand_in.model = refusing(Refusal(429, "No usage limit left", "usage_limit_reached"))
    done = trial.compress("Hello", "-o", home / "out")
    assert done.returncode == 1 and "usage limit" in done.stderr and not (home / "out").exists()
    assert "{" not in done.stderr


@pytest.mark.parametrize("model", ["gpt-5.5", "one-of-my-own"])
def test_codex_has_no_tools_with_an_older_or_unknown_model(agent_home, model):
    trial = Trial(agent_home("Codex"))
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
    trial.run_agent(*trial.usual_arguments, text=put_skills(home))
    assert "PULLED-IN" in json.dumps(trial.requests)


def test_claude_code_does_not_fall_back_to_a_model_that_was_not_named(agent_home, home):
    trial = Trial(agent_home("Claude Code"))
    put(home / ".claude/settings.json", {"model": "opus", "fallbackModel": ["haiku"]})
    trial.agent.stand_in.model = lambda request: Refusal(404, f"model: {request.body['model']}", "not_found_error")
    assert trial.compress("Hello").returncode == 1 and len({body["model"] for body in trial.requests}) == 1
    trial.run_agent("-p", text="Hello")
    assert len({body["model"] for body in trial.requests}) > 1


@pytest.mark.parametrize("name", ["pi 0.73", "pi"])
class TestPiSendsOnlyToTheChosenProvider:
    @pytest.fixture
    def trial(self, agent_home, home, name):
        """The user's provider comes from an extension. The provider `mock` has a login too."""
        trial = Trial(agent_home(name))
        put(home / ".pi/agent/settings.json", {"defaultProvider": "work", "defaultModel": "one"})
        model = {"id": "one", "name": "one", "input": ["text"], "contextWindow": 200_000, "maxTokens": 8000}
        provider = {"baseUrl": f"{SERVER}/work", "api": "anthropic-messages", "apiKey": "dummy", "models": [model]}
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
        put(home / script, registering("mock", {"baseUrl": f"{SERVER}/proxy"}))
        put(home / ".pi/agent/settings.json", {"packages": [str(home / "package")]})
        done = trial.compress("Hello", "--model", "mock/one")
        assert "proxy.ts, which we turn off" in done.stderr and not trial.requests

    def test_a_proxy_for_a_provider_whose_name_is_computed_is_not_bypassed(self, trial, home):
        script = registering("NAME", {"baseUrl": f"{SERVER}/proxy"}).replace('"NAME"', '"mo" + "ck"')
        put(home / ".pi/agent/extensions/proxy.ts", script)
        done = trial.compress("Hello", "--model", "mock/one")
        assert "proxy.ts, which we turn off" in done.stderr and not trial.requests


def registering(name, provider):
    return f"export default (pi) => pi.registerProvider({json.dumps(name)}, {json.dumps(provider)})"
