"""Codex has no commands of the user's own, so its extension is a hook that takes the prompt `inspect` for itself."""

import json
import re
import shlex
import sys
from pathlib import Path

from inspector.files.json_values import mapping, string
from inspector.formats.agents.codex.folders import home_folder
from inspector.formats.agents.codex.settings import SETTINGS
from inspector.formats.extensions import NAME, AgentVersion, Asked, Extension, Installation, PromptHook, SettingsEntry
from inspector.formats.folders import Folders
from inspector.formats.writing.resuming import quoted_for_powershell
from inspector.model.errors import InspectorError

# Without a slash, "inspect 123" and "inspect the logs" are meant for the model.
_COMMAND = re.compile(r"/inspect(?:\s+(.*))?|inspect(?:\s+([\d.,]+ ?[%kKmM]))?")
_A_WEEK = 7 * 24 * 3600
_CANNOT_START = "Transcript Inspector cannot start. Install and connect it again, or delete its entry in hooks.json."


def _folder(folders: Folders) -> Path:
    return home_folder(folders) / NAME


def _entries(installation: Installation) -> list[SettingsEntry]:
    # Codex ends a hook after ten minutes unless it is told otherwise, and the window may be open for longer.
    hook = {"type": "command", "command": _command(installation.program), "timeout": _A_WEEK}
    return [SettingsEntry(installation.folder.parent / "hooks.json", ("hooks", "UserPromptSubmit"), {"hooks": [hook]})]


def _command(program: tuple[str, ...]) -> str:
    """Return the line for Codex's shell. It never ends with status 2, which would block every prompt."""
    arguments, warning = (*program, "inspect", "--hook", "codex"), json.dumps({"systemMessage": _CANNOT_START})
    if sys.platform != "win32":
        return f"{shlex.join(arguments)} || echo {shlex.quote(warning)}"
    # Without the pipe, PowerShell would not wait for a program that has no console.
    call = f"& {' '.join(map(quoted_for_powershell, arguments))} | Write-Output"
    return f"try {{ {call}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {quoted_for_powershell(warning)} }}; exit 0"


def _read(event: bytes) -> Asked | None:
    try:
        fields = mapping(json.loads(event.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError) as error:
        raise InspectorError("The hook's input is not JSON.") from error
    if not (command := _COMMAND.fullmatch(string(fields.get("prompt")).strip())):
        return None
    path = string(fields.get("transcript_path"))
    return Asked(Path(path) if path else None, command[1] or command[2] or "")


def _reply(message: str, switch: str | None) -> str:
    reason = f"{message}\nTo carry on in it, type:\n{switch}" if switch else message
    return json.dumps({"decision": "block", "reason": reason})


def _obstacle(folders: Folders) -> str:
    layers = SETTINGS.layers(folders, None)
    is_off = layers.value("features", "hooks") is False
    file = layers.overriding or home_folder(folders) / "config.toml"
    return f"It will not run while {file} says `hooks = false`." if is_off else ""


EXTENSION = Extension(
    _folder,
    lambda installation: {},
    usage=(
        "Start Codex again, and trust the hook when it asks. Then the prompt “inspect”, without a slash, opens the "
        "window, and “inspect 50%” fits the session without it."
    ),
    entries=_entries,
    cannot_compact="Codex lets no extension replace its compaction, so a policy cannot run in it.",
    hook=PromptHook(_read, _reply),
    obstacle=_obstacle,
    proved_version=AgentVersion("cli_version", "0.177.3"),
)
