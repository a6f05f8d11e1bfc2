"""Whichever files hold its settings, the real agent compacts where `stats` says, and follows the setting we print."""

import json

import pytest

from tests.support.real_agents.home import AgentHome
from tests.support.real_agents.models import Ramp, obedient

LOW, HIGH, NEW = 80_000, 100_000, 120_000
SONNET = "claude-sonnet-4-5"


def arrange(home: AgentHome, files: dict) -> None:
    """Write settings files, in which PROJECT stands for the project's path. With `.git`, work in a subfolder."""
    for name, values in files.items():
        text = values if isinstance(values, str) else json.dumps(values)
        if name == ".git":
            home.run("git", "init")
        elif "//" in text:
            home.write(name, text)
        else:
            home.add_settings(name, text.replace("PROJECT", str(home.project)))
    if files.get(".git"):
        home.project = home.path("project/sub/file").parent
    if any(name.startswith("etc/") for name in files):
        home.use_own_etc()


def check(home: AgentHome, files: dict, threshold: int | None, *arguments: str) -> None:
    """Check our reading of the files against the agent, and then that our setting works where we say to put it."""
    arrange(home, files)
    home.ask("Hello", *arguments)
    session = home.sessions[-1]
    window = ("--window", "200k") if home.name.startswith("OpenCode") else ()
    assert json.loads(home.inspector("stats", session, "--json", *window).stdout)["compacts_at"] == threshold
    printed = json.loads(home.inspector("replay", session, "--set", f"compress={NEW}", "--json", *window).stdout)
    assert_compacts_at(threshold, home, arguments)
    if setting := printed["agent_setting"]:
        file = setting["where"].partition(",")[0].replace("/etc/", "etc/").removeprefix("~/")
        if file.endswith(".toml"):
            others = [line for line in home.path(file).read_text().splitlines() if "compact_token" not in line]
            home.write(file, "\n".join([setting["text"], *others]))
        else:
            home.add_settings(home.project / file if file == "opencode.json" else file, setting["text"])
        assert_compacts_at(setting["tokens"], home, arguments)


def assert_compacts_at(threshold, home, arguments):
    sizes = [round((threshold or HIGH) * share) for share in (0.35, 0.7, 0.97, 1.03, 1.08)]
    ramp = Ramp(sizes)
    home.stand_in.model = lambda request: (
        ramp(request) if request.tools or request.asks_for_summary else obedient(request)
    )
    done = home.ask("Go", *arguments, *home.setup.allowing_the_shell)
    assert ramp.before_summary == (sizes[:4] if threshold else None), done.output


def window(threshold):
    return {"autoCompactWindow": threshold + 33_000}


USERS, SHARED, LOCAL = ".claude/settings.json", "project/.claude/settings.json", "project/.claude/settings.local.json"
MANAGED = "etc/claude-code/managed-settings"
BY_MODEL = {"modelSettings": {f"{SONNET}-20250929": window(HIGH)}}
PERCENT = {"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}
CLAUDE_CODE = {
    "project": ({USERS: window(LOW), SHARED: window(HIGH)}, HIGH),
    "local": ({SHARED: window(LOW), LOCAL: window(HIGH)}, HIGH),
    "managed": ({LOCAL: window(LOW), f"{MANAGED}.json": window(HIGH)}, HIGH),
    "drop-in": ({f"{MANAGED}.json": window(LOW), f"{MANAGED}.d/a.json": window(HIGH)}, HIGH),
    "the checkout's local": (
        {".git": "sub", "project/sub/.claude/settings.local.json": window(LOW), LOCAL: window(HIGH)},
        HIGH,
    ),
    "not the checkout's shared": ({".git": "sub", USERS: window(LOW), SHARED: window(HIGH)}, LOW),
    "one model": ({USERS: window(LOW) | BY_MODEL}, HIGH),
    "project over one model": ({USERS: BY_MODEL, SHARED: window(LOW)}, LOW),
    "variable": ({USERS: {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "133000"}}, SHARED: window(LOW)}, HIGH),
    "percentage": ({USERS: PERCENT, SHARED: {"autoCompactWindow": 500_000}}, 90_000),
    "invalid": ({USERS: window(HIGH), SHARED: {"autoCompactWindow": 5}}, HIGH),
    "comment": ({USERS: window(HIGH), SHARED: f"{json.dumps(window(LOW))} // ours"}, HIGH),
    "off": ({USERS: window(LOW), LOCAL: {"autoCompactEnabled": False}}, None),
    "off by variable": ({USERS: window(LOW) | {"env": {"DISABLE_AUTO_COMPACT": "1"}}}, None),
}


@pytest.mark.parametrize("case", CLAUDE_CODE)
def test_claude_code(agent_home, case):
    check(agent_home("Claude Code"), *CLAUDE_CODE[case], "--model", SONNET)


@pytest.mark.parametrize(
    ("model", "values", "threshold"),
    [("opus-4-7", window(500_000), 500_000), ("opus-4-7", PERCENT, 490_000), ("sonnet-4-6", PERCENT, 90_000)],
)
def test_claude_code_with_a_newer_model(agent_home, model, values, threshold):
    check(agent_home("Claude Code"), {USERS: values}, threshold, "--model", f"claude-{model}")


def limit(threshold):
    return f"model_auto_compact_token_limit = {threshold}"


UNTRUSTED = {".codex/config.toml": limit(LOW), "project/.codex/config.toml": limit(HIGH)}
TRUSTED = UNTRUSTED | {".codex/config.toml": f'{limit(LOW)}\n[projects."PROJECT"]\ntrust_level = "trusted"'}
CODEX = {
    "untrusted": (UNTRUSTED, LOW),
    "trusted": (TRUSTED, HIGH),
    "subfolder": (TRUSTED | {".git": "sub"}, HIGH),
    "system": ({".codex/config.toml": limit(LOW), "etc/codex/config.toml": limit(HIGH)}, LOW),
    "managed": (TRUSTED | {"etc/codex/managed_config.toml": limit(90_000)}, 90_000),
}


@pytest.mark.parametrize("case", CODEX)
def test_codex(agent_home, case):
    check(agent_home("Codex"), *CODEX[case])


def reserve(threshold):
    return {"reserveTokens": 200_000 - threshold, "keepRecentTokens": 1}


PI_USERS = {".pi/agent/settings.json": {"compaction": reserve(LOW)}}
PI_PROJECT = PI_USERS | {
    "project/.pi/settings.json": {"compaction": {"modelOverrides": {"mock/mock-1": reserve(HIGH)}}}
}
PI = {
    "untrusted": (PI_PROJECT, LOW),
    "trusted": (PI_PROJECT | {".pi/agent/trust.json": {"PROJECT": True}}, HIGH),
    "off": ({".pi/agent/settings.json": {"compaction": reserve(LOW) | {"enabled": False}}}, None),
}


@pytest.mark.parametrize("case", PI)
def test_pi(agent_home, case):
    home = agent_home("pi")
    add = home.add_settings
    # Without something old enough to summarise, pi has nothing to ask for.
    home.add_settings = lambda name, text: add(name, text.replace('Tokens": 20000', 'Tokens": 1'))
    check(home, *PI[case])


def most(tokens):
    limits = {"context": 200_000, "output": 32_000, "input": tokens}
    return {"provider": {"mock": {"models": {"mock-1": {"limit": limits}}}}}


OPENCODE_USERS = ".config/opencode/opencode.json"
OPENCODE = {
    "project": ({OPENCODE_USERS: most(100_000), "project/opencode.json": most(140_000)}, 120_000, 119_000),
    "folder": ({"project/opencode.json": most(140_000), "project/.opencode/opencode.json": most(100_000)}, LOW, 84_000),
    "above": ({".git": "", OPENCODE_USERS: most(100_000), "opencode.json": most(140_000)}, LOW, 119_000),
    "managed": ({"project/opencode.json": most(140_000), "etc/opencode/opencode.json": most(100_000)}, LOW, 84_000),
    "reserve": ({OPENCODE_USERS: most(140_000) | {"compaction": {"reserved": 60_000}}}, LOW, LOW),
    "off": ({OPENCODE_USERS: most(100_000) | {"compaction": {"auto": False}}}, None, None),
}


@pytest.mark.parametrize("case", OPENCODE)
@pytest.mark.parametrize("version", [1, 2])
def test_opencode(agent_home, case, version):
    check(agent_home(f"OpenCode {version}"), OPENCODE[case][0], OPENCODE[case][version], "--title", "Trial")


def share(value):
    return {"context": {"autoCompactThreshold": value}}


QWEN_PROJECT = {".qwen/settings.json": share(0.4), "project/.qwen/settings.json": share(0.5)}
ASKING = QWEN_PROJECT | {".qwen/settings.json": share(0.4) | {"security": {"folderTrust": {"enabled": True}}}}
QWEN_CODE = {
    "project": (QWEN_PROJECT, HIGH),
    "untrusted": (ASKING, LOW),
    "trusted": (ASKING | {".qwen/trustedFolders.json": {"PROJECT/sub": "TRUST_PARENT"}}, HIGH),
    "defaults": ({"etc/qwen-code/system-defaults.json": share(0.4)}, LOW),
    "managed": (QWEN_PROJECT | {"etc/qwen-code/settings.json": share(0.4)}, LOW),
}


@pytest.mark.parametrize("case", QWEN_CODE)
def test_qwen_code(agent_home, case):
    check(agent_home("Qwen Code"), *QWEN_CODE[case])


@pytest.mark.parametrize("file", ["project/.gemini/settings.json", "etc/gemini-cli/settings.json"])
def test_gemini_cli(agent_home, file):
    home = agent_home("Gemini CLI")
    # It cuts only at a typed message, so each run resumes a session that has some.
    home.ask("words " * 5000)
    files = {".gemini/settings.json": {"model": {"compressionThreshold": 0.2}}}
    check(home, files | {file: {"model": {"compressionThreshold": 0.1}}}, 104_858, "--resume", "latest")
