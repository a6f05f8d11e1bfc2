"""This module builds the command that resumes a saved session, for a POSIX shell or for PowerShell.

Text from a session appears in the command only as a quoted argument.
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
# PowerShell treats typographic single quotes like plain ones, so they must be escaped too.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


class AgentFolder(NamedTuple):
    """An `AgentFolder` is a folder inside an agent's home folder, such as the one that it resumes sessions from.

    The resume command leaves the user's shell to work out the path, because the agent will run in that shell.
    """

    variable: str
    """This environment variable overrides the agent's home folder."""
    usual_home: str
    """This is the name of the agent's home folder in the user's home, when the variable is not set."""
    inside: str

    @property
    def path(self) -> Path:
        """Return the folder's path, assuming that the user's shell has the same environment as this program."""
        return Path(os.environ.get(self.variable) or Path.home() / self.usual_home) / self.inside


@dataclass(frozen=True)
class Resume:
    """A `Resume` is the shell command that resumes a session: an optional copy, a change of folder, then the steps."""

    project: str
    steps: tuple[tuple[str, ...], ...]
    """These are the programs to run, each with its arguments. Each runs only if the one before it succeeded."""
    copy: tuple[Path, AgentFolder] | None = None
    """This is a file or folder to copy into the agent's folder before the steps run.

    An existing copy is never overwritten, so running the command again keeps the session that was continued there.
    """
    remark: str = ""
    """This is a sentence to show beside the command.

    It is not a shell comment, because interactive zsh would pass a comment to the agent as arguments.
    """
    switch: str = ""
    """This is the line to type into the running agent to switch it to this session, or empty if there is none."""
    find_sequel: Callable[[], Address | None] | None = None
    """This looks for the file in which the agent has continued the session, for an agent that may use another file.

    It is cheap enough to call every second.
    """

    def sequel(self, address: Address) -> Address | None:
        """Return the address at which the agent now keeps the session from `address`, or None if it has not moved."""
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
        """Return the command for PowerShell. It avoids `&&`, which the PowerShell that comes with Windows lacks."""
        parts = []
        if self.copy:
            path, (variable, usual_home, inside) = self.copy
            usual = f"Join-Path $HOME {quoted_for_powershell(usual_home)}"
            home = f"$(if ($env:{variable}) {{ $env:{variable} }} else {{ {usual} }})"
            program = "Copy-Item -Recurse" if path.is_dir() else "Copy-Item"
            parts += [
                f"$copy = Join-Path {home} {quoted_for_powershell(f'{inside}/{path.name}')}",
                "$null = New-Item -ItemType Directory -Force -Path (Split-Path $copy) -ErrorAction Stop",
                "if (-not (Test-Path -LiteralPath $copy)) "
                f"{{ {program} -LiteralPath {quoted_for_powershell(str(path))} -Destination $copy -ErrorAction Stop }}",
            ]
        if self.project:
            parts.append(f"Set-Location -LiteralPath {quoted_for_powershell(self.project)} -ErrorAction Stop")
        first, *later = (" ".join(map(_quoted_if_needed, step)) for step in self.steps)
        return "; ".join([*parts, first + "".join(f"; if ($?) {{ {step}" for step in later) + " }" * len(later)])


def is_plain_id(text: str) -> bool:
    """Return whether an id from a file is safe to put in a command, and in a line that is typed into an agent."""
    return bool(_PLAIN_ID.fullmatch(text))


def in_project(project: str, *command: str) -> Resume:
    """Return a `Resume` that runs a command in the project's folder.

    The change of folder is left out if the folder's name holds control characters or could pass for an option.
    """
    return Resume(project if project.isprintable() and not project.startswith("-") else "", (command,))


def after_copying(path: Path, folder: AgentFolder, command: Resume) -> Resume:
    """Return the command preceded by copying the file to `folder`, for an agent that resumes only from there."""
    return replace(command, copy=(path, folder))


def folder_resumed(path: Path, original: Path, folder: AgentFolder, command: Resume) -> Resume:
    """Return the command preceded by copying the session's whole folder to the agent's folder of sessions.

    Nothing is copied if the session was saved there already, next to its original.
    """
    among = path.parent.parent
    is_there = among == original.absolute().parent.parent and among.match(folder.inside)
    return command if is_there else after_copying(path.parent, folder, command)


def quoted_for_powershell(text: str) -> str:
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"


def _quoted_if_needed(word: str) -> str:
    return word if _PLAIN_IN_POWERSHELL.fullmatch(word) else quoted_for_powershell(word)
