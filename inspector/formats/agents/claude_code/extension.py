"""Claude Code's extension is a plugin with a JavaScript module, which it loads from its `skills` folder."""

from pathlib import Path

from inspector.formats.agents.claude_code.folders import projects_folder
from inspector.formats.agents.claude_code.settings import SETTINGS
from inspector.formats.extensions import DESCRIPTION, NAME, AgentVersion, Extension, Installation, json_file, scripts
from inspector.formats.folders import Folders


def _folder(folders: Folders) -> Path:
    return projects_folder(folders).parent / "skills" / NAME


def _files(installation: Installation) -> dict[str, bytes]:
    modules = ["inspect", "compact"] if installation.policy else ["inspect"]
    return {
        **scripts(__file__, [f"{name}.js" for name in modules], "hooks/"),
        "hooks/register.js": _registering(modules),
        "hooks/program.js": installation.as_module(),
        "hooks/hooks.json": json_file({"modules": ["./register.js"]}),
        ".claude-plugin/plugin.json": json_file({"name": NAME, "description": DESCRIPTION}),
    }


def _registering(modules: list[str]) -> bytes:
    """Return the one module that a plugin may name, which calls `register` in each of these."""
    imports = "".join(f'import {{ register as {name} }} from "./{name}.js"\n' for name in modules)
    calls = "".join(f"  {name}(on)\n" for name in modules)
    return f"{imports}\nexport function register(on) {{\n{calls}}}\n".encode()


def _obstacle(folders: Folders) -> str:
    layers = SETTINGS.layers(folders, None)
    is_off = layers.value("disableAllHooks") is True
    file = layers.overriding or projects_folder(folders).parent / "settings.json"
    return f"It will not run while {file} sets disableAllHooks." if is_off else ""


EXTENSION = Extension(
    _folder,
    _files,
    usage="Start Claude Code again. Then /inspect opens the window, and /inspect 50% fits the session without it.",
    obstacle=_obstacle,
    proved_version=AgentVersion("version", "2.1.358"),
)
