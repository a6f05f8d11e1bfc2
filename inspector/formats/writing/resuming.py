"""The command that carries on from a saved session, for a POSIX shell or for PowerShell.

Text from a session is only ever a quoted argument in it.
"""

import os
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from inspector.model.session import Address

_PLAIN_ID = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_PLAIN_IN_POWERSHELL = re.compile(r"(?:--)?[A-Za-z][A-Za-z0-9_-]*")
# PowerShell takes the typographic quotes for plain ones.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


class AgentFolder(NamedTuple):
    """A folder of an agent's own. The user's shell works out where it is, as the agent will run there."""

    variable: str
    """The environment variable that moves the agent's home."""
    usual_home: str
    """Its name in the user's home folder otherwise."""
    inside: str

    @property
    def path(self) -> Path:
        """Where it is if the user's shell has the environment that this program has."""
        return Path(os.environ.get(self.variable) or Path.home() / self.usual_home) / self.inside


@dataclass(frozen=True)
class Resume:
    project: str
    steps: tuple[tuple[str, ...], ...]
    """Programs with their arguments. Each runs only if the one before it worked."""
    copy: tuple[Path, AgentFolder] | None = None
    """A file or folder to bring there first. Run again, this must not replace the session continued there."""
    remark: str = ""
    """A sentence to show beside the command. As a comment, zsh would pass it to the agent."""
    switch: str = ""
    """What to type into the agent while it is running, so that it changes to this session; empty if nothing does."""
    find_sequel: Callable[[], Address | None] | None = None
    """For an agent that may go on in another file, it looks for that file. It is cheap enough to call every second."""

    def sequel(self, address: Address) -> Address | None:
        """Where the agent has the session of this address, if that is by now another place."""
        if self.copy is None:
            return self.find_sequel() if self.find_sequel else None
        copied, folder = self.copy
        path = folder.path / address.path.absolute().relative_to(copied.absolute().parent)
        return address._replace(path=path) if path.is_file() and not path.samefile(address.path) else None

    def switching_by(self, line: str) -> "Resume":
        return replace(self, switch=line)

    def going_on_in(self, find_sequel: Callable[[], Address | None]) -> "Resume":
        return replace(self, find_sequel=find_sequel)

    def then(self, *step: str) -> "Resume":
        return replace(self, steps=(*self.steps, step))

    def remarking(self, remark: str) -> "Resume":
        return replace(self, remark=remark)

    def for_this_system(self) -> str:
        return self.for_powershell() if sys.platform == "win32" else self.for_posix()

    def for_posix(self) -> str:
        parts = []
        if self.copy:
            path, (variable, usual_home, inside) = self.copy
            folder = f'"${{{variable}:-$HOME/{usual_home}}}"/{shlex.quote(inside)}'
            program = "cp -R" if path.is_dir() else "cp"
            copying = f"test -e {folder}/{shlex.quote(path.name)} || {program} {shlex.quote(str(path))} {folder}"
            parts += [f"mkdir -p {folder}", f"({copying})"]
        if self.project:
            parts.append(f"cd {shlex.quote(self.project)}")
        return " && ".join([*parts, *map(shlex.join, self.steps)])

    def for_powershell(self) -> str:
        """The command without `&&`, which the PowerShell that comes with Windows lacks."""
        parts = []
        if self.copy:
            path, (variable, usual_home, inside) = self.copy
            home = f"$(if ($env:{variable}) {{ $env:{variable} }} else {{ Join-Path $HOME {_quoted(usual_home)} }})"
            program = "Copy-Item -Recurse" if path.is_dir() else "Copy-Item"
            parts += [
                f"$copy = Join-Path {home} {_quoted(f'{inside}/{path.name}')}",
                "$null = New-Item -ItemType Directory -Force -Path (Split-Path $copy) -ErrorAction Stop",
                "if (-not (Test-Path -LiteralPath $copy)) "
                f"{{ {program} -LiteralPath {_quoted(str(path))} -Destination $copy -ErrorAction Stop }}",
            ]
        if self.project:
            parts.append(f"Set-Location -LiteralPath {_quoted(self.project)} -ErrorAction Stop")
        first, *later = (" ".join(map(_quoted_if_needed, step)) for step in self.steps)
        return "; ".join([*parts, first + "".join(f"; if ($?) {{ {step}" for step in later) + " }" * len(later)])


def is_plain_id(text: str) -> bool:
    """Whether an id from a file is safe in a command, and in a line that is typed into an agent."""
    return bool(_PLAIN_ID.fullmatch(text))


def in_project(project: str, *command: str) -> Resume:
    """A command run in the project's folder, unless that name could act on a terminal or pass for an option."""
    return Resume(project if project.isprintable() and not project.startswith("-") else "", (command,))


def after_copying(path: Path, folder: AgentFolder, command: Resume) -> Resume:
    """The command preceded by a copy of the file, for an agent that resumes only from its own folder."""
    return replace(command, copy=(path, folder))


def folder_resumed(path: Path, original: Path, folder: AgentFolder, command: Resume) -> Resume:
    """The same for a session with a folder to itself, unless that was saved among the agent's own."""
    among = path.parent.parent
    is_there = among == original.absolute().parent.parent and among.match(folder.inside)
    return command if is_there else after_copying(path.parent, folder, command)


def _quoted(text: str) -> str:
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"


def _quoted_if_needed(word: str) -> str:
    return word if _PLAIN_IN_POWERSHELL.fullmatch(word) else _quoted(word)
