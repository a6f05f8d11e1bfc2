"""Each agent's setup points it at the stand-in, turns off its updates and telemetry, and grants it nothing."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.support.real_agents.sandbox import PORT

SERVER = f"http://127.0.0.1:{PORT}"
WINDOW = 200_000
"""The window of `mock-1`, the model of every agent that needs one to be defined."""


class Setup(NamedTuple):
    command: str
    """The command is what a user types to start the agent."""
    files: Callable[[Path], dict[str, str | dict]]
    """Given the project's folder, this returns the text or JSON of each file, by its path from the home folder."""
    variables: dict[str, str]
    sessions: str
    """This pattern matches the agent's session files, from the home folder."""
    before_arguments: tuple[str, ...] = ()
    before_prompt: tuple[str, ...] = ("-p",)
    """To answer one prompt and end, the agent takes `before_arguments`, any arguments, these, and the prompt."""
    allowing_the_shell: tuple[str, ...] = ()
    """With these arguments, the agent runs shell commands without asking."""


def _claude_code(project: Path) -> dict:
    state = {"hasCompletedOnboarding": True, "theme": "dark"}
    state["customApiKeyResponses"] = {"approved": ["dummy"], "rejected": []}
    return {".claude.json": {**state, "projects": {str(project): {"hasTrustDialogAccepted": True}}}}


def _codex(_: Path) -> dict:
    settings = f"""
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.daemon_auto_start = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "{SERVER}/v1"
model_providers.mock.env_key = "MOCK_KEY"
model_providers.mock.request_max_retries = 0
model_providers.mock.stream_max_retries = 0
"""
    return {".codex/config.toml": settings}


def _pi(_: Path) -> dict:
    model = {"id": "mock-1", "reasoning": True, "input": ["text", "image"], "contextWindow": WINDOW, "maxTokens": 8192}
    provider = {"baseUrl": f"{SERVER}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [model]}
    return {
        ".pi/agent/models.json": {"providers": {"mock": provider}},
        ".pi/agent/settings.json": {"defaultProvider": "mock", "defaultModel": "mock-1"},
    }


def _opencode(_: Path) -> dict:
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{SERVER}/v1", "apiKey": "dummy"}}
    provider["models"] = {"mock-1": {"limit": {"context": WINDOW, "output": 8192}}}
    settings = {"model": "mock/mock-1", "autoupdate": False, "share": "disabled", "snapshot": False}
    return {".config/opencode/opencode.json": {**settings, "provider": {"mock": provider}}}


def _gemini_cli(project: Path) -> dict:
    updates = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    return {
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "general": {**updates, "sessionRetention": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
        },
        ".gemini/projects.json": {"projects": {str(project): "project"}},
        ".gemini/tmp/project/.project_root": str(project),
    }


def _qwen_code(_: Path) -> dict:
    settings = {"security": {"auth": {"selectedType": "openai"}}, "general": {"enableAutoUpdate": False}}
    settings |= {"memory": {"enableManagedAutoMemory": False}}
    return {".qwen/settings.json": {**settings, "model": {"generationConfig": {"contextWindowSize": WINDOW}}}}


def _cline(_: Path) -> dict:
    settings = {"provider": "openai-compatible", "apiKey": "dummy", "model": "mock-1", "baseUrl": f"{SERVER}/v1"}
    providers = {"openai-compatible": {"settings": settings, "updatedAt": "2027-01-01T00:00:00.000Z"}}
    stored = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": providers}
    return {".cline/data/settings/providers.json": stored}


def _switched_on(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "1")


_PI = Setup(
    "pi",
    _pi,
    {"PI_TELEMETRY": "0", **_switched_on("PI_OFFLINE", "PI_SKIP_VERSION_CHECK")},
    ".pi/agent/sessions/*/*.jsonl",
    ("--provider", "mock", "--model", "mock-1"),
)
_OPENCODE_EXTRAS = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
_OPENCODE = Setup(
    "opencode",
    _opencode,
    {"npm_config_offline": "true", **_switched_on(*(f"OPENCODE_DISABLE_{extra}" for extra in _OPENCODE_EXTRAS))},
    ".local/share/opencode/opencode.db",
    ("run", "-m", "mock/mock-1"),
    (),
)

SETUPS = {
    "Claude Code": Setup(
        "claude",
        _claude_code,
        {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": SERVER,
            **_switched_on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"),
            **_switched_on("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"),
        },
        ".claude/projects/*/*.jsonl",
        allowing_the_shell=("--allowedTools=Bash",),
    ),
    "Codex": Setup(
        "codex", _codex, {"MOCK_KEY": "dummy"}, ".codex/sessions/**/*.jsonl", ("exec", "--skip-git-repo-check"), ()
    ),
    "pi": _PI,
    "pi 0.73": _PI,
    "OpenCode 1": _OPENCODE,
    # Without --standalone, it would first start a background service.
    "OpenCode 2": _OPENCODE._replace(before_arguments=(*_OPENCODE.before_arguments, "--standalone")),
    "Gemini CLI": Setup(
        "gemini",
        _gemini_cli,
        {
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GOOGLE_GEMINI_BASE_URL": SERVER,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
        ".gemini/tmp/project/chats/*.jsonl",
        allowing_the_shell=("--yolo",),
    ),
    "Qwen Code": Setup(
        "qwen",
        _qwen_code,
        {
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{SERVER}/v1",
            "OPENAI_MODEL": "mock-1",
            "QWEN_USAGE_STATISTICS_ENABLED": "0",
        },
        ".qwen/projects/*/chats/*.jsonl",
        allowing_the_shell=("--yolo",),
    ),
    "Copilot CLI": Setup(
        "copilot",
        lambda _: {},
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "mock-1",
            "COPILOT_PROVIDER_BASE_URL": f"{SERVER}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": str(WINDOW),
            "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS": "8192",
        },
        ".copilot/session-state/*/events.jsonl",
        ("--model", "mock-1"),
        allowing_the_shell=("--allow-all-tools",),
    ),
    "Cline": Setup(
        "cline",
        _cline,
        {"CLINE_SESSION_BACKEND_MODE": "local", "CLINE_NO_AUTO_UPDATE": "1"},
        ".cline/data/sessions/*/*.messages.json",
        before_prompt=(),
    ),
}
