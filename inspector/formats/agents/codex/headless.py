"""This module runs `codex exec` without tools, so that Codex can write a summary.

No single option turns the tools off, because they come from features, MCP servers and the model catalogue.
"""

import json
from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.formats.headless import Destination, Headless, HeadlessSetup, Reply, UnsureError
from inspector.text.for_models import SUMMARISER

_FEATURES = (
    *("apps", "artifact", "browser_use", "code_mode", "code_mode_only", "computer_use", "context_management"),
    *("current_time_reminder", "daemon_auto_start", "deferred_executor", "goals", "hooks", "image_generation"),
    *("js_repl", "memories", "multi_agent", "multi_agent_v2", "plugins", "request_permissions_tool"),
    *("shell_snapshot", "shell_tool", "sleep_tool", "standalone_web_search", "token_budget", "tool_suggest"),
    *("unbounded_connection_retries", "unified_exec", "view_image"),
)
_SETTINGS = (
    *(f"features.{name}=false" for name in _FEATURES),
    *("web_search=disabled", "tools.update_plan.enabled=false", "tools.experimental_request_user_input.enabled=false"),
    *("notify=[]", "skills.include_instructions=false", "approval_policy=never", "developer_instructions="),
)
_WITHOUT_TOOLS: dict[str, object] = {
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_CLIENT = {"name": "transcript-inspector", "version": "1"}
_HARMLESS_ITEMS = ("agent_message", "reasoning", "error")


def _arguments(setup: HeadlessSetup) -> list[str]:
    """Return the arguments that run `codex exec` on one prompt with every tool turned off.

    The user's configuration is overridden rather than ignored, because it says which provider may receive their text.
    """
    settings = _as_flags(*_SETTINGS)
    models = mappings(mapping(json.loads(setup.output_of("debug", "models", *settings))).get("models"))
    servers = json.loads(setup.output_of("mcp", "list", "--json", *settings))
    if not models or not isinstance(servers, list):
        raise ValueError("no list of models or of MCP servers")
    catalogue, instructions = setup.folder / "models.json", setup.folder / "instructions.md"
    catalogue.write_text(json.dumps({"models": [model | _WITHOUT_TOOLS for model in models]}), encoding="utf-8")
    instructions.write_text(SUMMARISER, encoding="utf-8")
    names = (json.dumps(string(server.get("name")), ensure_ascii=False) for server in mappings(servers))
    stopped = ",".join(f"{name}={{enabled=false}}" for name in names)
    return [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", *settings),
        *_as_flags(f"model_catalog_json={catalogue}", f"model_instructions_file={instructions}"),
        *_as_flags(f"mcp_servers={{{stopped}}}"),
    ]


def _destination(setup: HeadlessSetup, model: str) -> Destination:
    """Return the model, provider and URL that Codex would send a prompt to.

    Codex's app server is asked for its merged configuration, and for its default model in case that names none.
    """
    events = setup.answers(
        ["app-server", *_as_flags(*_SETTINGS)],
        {"id": "hello", "method": "initialize", "params": {"clientInfo": _CLIENT}},
        {"method": "initialized"},
        {"id": "config", "method": "config/read", "params": {}},
        {"id": "models", "method": "model/list", "params": {}},
        until=lambda events: {"config", "models"} <= {string(event.get("id")) for event in events},
    )
    results = {string(event.get("id")): mapping(event.get("result")) for event in events}
    config = mapping(results["config"].get("config"))
    defaults = (string(one.get("model")) for one in mappings(results["models"].get("data")) if one.get("isDefault"))
    model = model or string(config.get("model")) or next(defaults, "")
    if not config or not model:
        raise UnsureError("It does not say which model and provider it uses. Update it.")
    provider = string(config.get("model_provider")) or "openai"
    own_url = mapping(mapping(config.get("model_providers")).get(provider)).get("base_url")
    url = config.get("openai_base_url") if provider == "openai" else own_url
    return Destination(model, provider, string(url), ("--model", model, *_as_flags(f"model_provider={provider}")))


def _as_flags(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def _after_event(reply: Reply, event: dict[str, Any]) -> Reply:
    item = mapping(event.get("item"))
    match event.get("type"):
        case "item.started" | "item.completed" if item.get("type") not in _HARMLESS_ITEMS:
            return reply._replace(wants_tool=True)
        case "item.completed" if item.get("type") == "agent_message":
            return reply._replace(text=string(item.get("text")))
        case "turn.completed":
            return Reply(reply.text, is_complete=True)
        case "error" | "turn.failed":
            return Reply(problem=string(mapping(event.get("error", event)).get("message")))
    return reply


# A "$name" anywhere in the prompt would make Codex send the skill of that name too.
HEADLESS = Headless("codex", _arguments, _destination, _after_event, mention_signs="$")
