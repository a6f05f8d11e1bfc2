"""This module has pi write a summary in its non-interactive print mode, with no tools."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inspector.files.json_values import listed, mapping, mappings, string
from inspector.formats.agents.pi.folders import home_of
from inspector.formats.folders import Folders
from inspector.formats.headless import Destination, Headless, HeadlessSetup, Reply, UnsureError
from inspector.storage import read_json
from inspector.text.for_models import SUMMARISER

_SWITCHES = (
    *("--no-tools", "--no-extensions", "--no-skills", "--no-prompt-templates", "--no-context-files"),
    *("--no-session", "--offline"),
)
_SCRIPTS = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")
_QUOTED_NAME = r"""["'`][\w ./@-]+["'`]"""
_CONSTANT = re.compile(rf"\bconst ([\w$]+)(?:: string)? = {_QUOTED_NAME}(?: as const)?(?:;|\r?$)", re.MULTILINE)
_REGISTRATION = re.compile(rf"\bregisterProvider\b(?:\(\s*(?:(?P<quoted>{_QUOTED_NAME})|(?P<constant>[\w$]+))\s*,)?")
_COMMENT_LINE = re.compile(r"^[ \t]*(?://|/?\*(?!.*\*/)).*", re.MULTILINE)


def _arguments(_: HeadlessSetup) -> list[str]:
    # An empty addition to the system prompt stands in for the user's APPEND_SYSTEM.md.
    return ["--print", "--mode", "json", *_SWITCHES, "--system-prompt", SUMMARISER, "--append-system-prompt", ""]


def _require_switches(setup: HeadlessSetup) -> None:
    """Raise `ValueError` unless the program's help lists every switch that we need to run it without tools.

    An old version of pi ignores a switch that it does not know, and other programs are named `pi` too.
    """
    known = setup.output_of(*_SWITCHES, "--help")
    if not all(switch in known for switch in _SWITCHES):
        raise ValueError("a switch is missing")


def _destination(setup: HeadlessSetup, model: str) -> Destination:
    """Find the model that pi would use, and refuse one that the user did not choose.

    Without its extensions pi lacks the providers that they register, and silently takes any other that has a login.
    It also takes a name as a pattern, which may match a model of any provider.
    """
    _require_switches(setup)
    events = setup.answers(
        ["--mode", "rpc", *_SWITCHES, *(("--model", model) if model else ())],
        {"type": "get_state"},
        until=lambda events: events[-1].get("command") == "get_state",
    )
    found = mapping(mapping(events[-1].get("data")).get("model"))
    provider, name, url = (string(found.get(key)) for key in ("provider", "id", "baseUrl"))
    if provider in ("", "unknown"):
        raise UnsureError("Without its extensions, which we turn off, it has no model with a login.")
    folder = home_of(Folders.of_user())
    settings = read_json(folder / "settings.json")
    usual_provider, usual_name = string(settings.get("defaultProvider")), string(settings.get("defaultModel"))
    if model:
        is_chosen = model.startswith(f"{provider}/") or (provider == usual_provider and "/" not in model)
        doubt = f"It takes “{model}” for"
    else:
        is_chosen = (provider, name) == (usual_provider, usual_name)
        usual = f"is set to {usual_provider}/{usual_name}" if usual_name else "has no default model"
        doubt = f"It {usual}, and without its extensions, which we turn off, it would use"
    if not is_chosen:
        raise UnsureError(f"{doubt} {provider}/{name}. To use that model, give that name in full.")
    if script := _script_that_registers(provider, _extension_places(setup, folder, settings)):
        raise UnsureError(f"The extension {script}, which we turn off, may give {provider} another server.")
    flags = ("--provider", provider, "--model", name)
    return Destination(name, provider, url, flags)


def _extension_places(setup: HeadlessSetup, folder: Path, settings: dict[str, Any]) -> Iterator[Path]:
    yield folder / "extensions"
    for entry in filter(None, map(string, listed(settings.get("extensions")))):
        path = entry.removeprefix("+")
        yield Path.home() / path[2:] if path.startswith("~/") else folder / path
    if settings.get("packages"):
        # Below each package, `pi list` prints the folder in which it is installed.
        lines = (Path(line.strip()) for line in setup.output_of("list").splitlines())
        yield from (path for path in lines if path.is_absolute())


def _script_that_registers(provider: str, places: Iterator[Path]) -> Path | None:
    """Return an extension's script that may register this provider, or None if none can.

    The scripts are read and not run, so one counts if it quotes this name, or registers a name that it computes.
    """
    quoted = re.compile(rf"""["'`]{re.escape(provider)}["'`]""")
    for script in (script for place in places for script in _scripts_in(place)):
        text = script.read_text(encoding="utf-8", errors="replace")
        if "registerProvider" in text and (quoted.search(text) or _computes_a_name(text)):
            return script
    return None


def _computes_a_name(script: str) -> bool:
    """Return whether a script registers a provider under anything but a quoted name, or a constant that holds one."""
    constants = set(_CONSTANT.findall(script))
    uses = _REGISTRATION.finditer(_COMMENT_LINE.sub("", script))
    return any(not use["quoted"] and use["constant"] not in constants for use in uses)


def _scripts_in(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    for folder, subfolders, names in os.walk(place, followlinks=True):
        subfolders[:] = [name for name in subfolders if name not in ("node_modules", ".git")]
        yield from filter(Path.is_file, (Path(folder, name) for name in names if name.endswith(_SCRIPTS)))


def _after_event(reply: Reply, event: dict[str, Any]) -> Reply:
    message, update = mapping(event.get("message")), mapping(event.get("assistantMessageEvent"))
    if event.get("type") == "message_update" and update.get("type") == "text_delta":
        return reply._replace(text=reply.text + string(update.get("delta")))
    if event.get("type") != "message_end" or message.get("role") != "assistant":
        return reply
    blocks, ending = mappings(message.get("content")), string(message.get("stopReason"))
    return Reply(
        text="".join(string(block.get("text")) for block in blocks) if ending == "stop" else "",
        is_complete=ending == "stop",
        problem=string(message.get("errorMessage")),
        wants_tool=any(block.get("type") == "toolCall" for block in blocks),
        is_cut_off=ending == "length",
    )


HEADLESS = Headless("pi", _arguments, _destination, _after_event)
