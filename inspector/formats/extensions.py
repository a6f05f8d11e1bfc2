"""What an agent's folder provides so that our program can be used from inside that agent."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from inspector.formats.folders import Folders

NAME = "transcript-inspector"
"""The name of the installed folder, and of the extension inside the agent."""
DESCRIPTION = "Opens the running session in Transcript Inspector"


class Installation(NamedTuple):
    """An `Installation` holds the facts of this computer that go into an extension's files."""

    folder: Path
    """The extension's own folder."""
    program: tuple[str, ...]
    """The arguments that start our program without a shell or `PATH`. A command's name may follow them."""
    policy: Path | None
    """The policy file in that folder, if the user asked for our compaction."""

    def as_module(self) -> bytes:
        """Return `program.js`, the JavaScript module from which the scripts import `program` and `policy`."""
        values = {"program": self.program, "policy": self.policy and str(self.policy)}
        exports = "".join(f"export const {name} = {json.dumps(value)}\n" for name, value in values.items())
        return f"// Written by `{NAME} connect`.\n{exports}".encode()


class SettingsEntry(NamedTuple):
    """A `SettingsEntry` is an item that an extension adds to a list in one of the user's own JSON files."""

    file: Path
    keys: tuple[str, ...]
    """The keys that lead from the top of the file to the list."""
    item: Any


class Asked(NamedTuple):
    """An `Asked` holds what the user asked for in a prompt that was meant for our program."""

    session: Path | None
    size: str


class PromptHook(NamedTuple):
    """A `PromptHook` speaks for an agent that runs no scripts, and gives our program each prompt as an event."""

    read: Callable[[bytes], Asked | None]
    """Returns what an event asks for, or None if its prompt is meant for the model."""
    reply: Callable[[str, str | None], str]
    """Returns the output that keeps the prompt from the model, and shows a message and any line to type."""


class AgentVersion(NamedTuple):
    """An `AgentVersion` is a version number, with the JSON key under which the agent's sessions record theirs."""

    key: str
    number: str


@dataclass(frozen=True)
class Extension:
    """An `Extension` describes the files that connect one agent to our program."""

    folder: Callable[[Folders], Path]
    """Returns the folder to install, which holds nothing but the extension."""
    files: Callable[[Installation], Mapping[str, bytes]]
    """Returns the content of each file, by its path inside that folder."""
    usage: str
    """Sentences that tell the user what to do in the agent once it is connected."""
    entries: Callable[[Installation], Sequence[SettingsEntry]] = lambda installation: ()
    """Returns what must be added to the user's settings, for an agent that does not find the folder by itself."""
    cannot_compact: str = ""
    """A sentence on why a policy cannot run in this agent; empty if it can."""
    hook: PromptHook | None = None
    obstacle: Callable[[Folders], str] = lambda folders: ""
    """Returns a sentence if one of the user's settings keeps the agent from running the extension."""
    proved_version: AgentVersion | None = None
    """The oldest version that is known to run the extension, for an agent whose older ones ignore it in silence."""


def scripts(beside: str, names: Sequence[str], inside: str = "") -> dict[str, bytes]:
    """Return these files of the folder `scripts` next to the module file `beside`, each named `inside` + its name."""
    return {inside + name: (Path(beside).parent / "scripts" / name).read_bytes() for name in names}


def json_file(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def version_numbers(version: str) -> tuple[int, ...]:
    """Return the first three numbers of an agent's version, in a form that can be compared."""
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
