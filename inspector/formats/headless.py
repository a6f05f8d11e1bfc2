"""How an agent's own program is made to answer one prompt: with no tools, hooks or saved session."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit


class HeadlessSetup(Protocol):
    """What there is to prepare a run with."""

    @property
    def folder(self) -> Path:
        """For files that the arguments name. It is removed afterwards, and the program does not run in it."""

    def output_of(self, *arguments: str) -> str:
        """Runs the program, and raises if that fails."""

    def answers(self, arguments: Sequence[str], *questions: Mapping[str, Any], until: "Enough") -> list[dict[str, Any]]:
        """Run the program, give it each question as a line of JSON, and collect its events `until` they are enough."""


Enough = Callable[[list[dict[str, Any]]], bool]


class UnsureError(Exception):
    """We cannot be sure that the agent would use the model that the user chose. The message says why."""


class Destination(NamedTuple):
    """The model that an agent would send a prompt to, by the agent's own account."""

    model: str
    provider: str = ""
    url: str = ""
    """The server's address, if the agent tells it."""
    flags: tuple[str, ...] = ()
    """The arguments that hold a run to this model."""

    def __str__(self) -> str:
        """Only the host of the address is shown, because the rest may hold a key."""
        host = urlsplit(self.url).netloc.rpartition("@")[2]
        provider = f" from {self.provider}" if self.provider else ""
        return self.model + provider + (f" at {host}" if host else "")


class Reply(NamedTuple):
    """What the program's events have told so far."""

    text: str = ""
    is_complete: bool = False
    problem: str = ""
    """The newest, in the program's words. It may yet try again and succeed."""
    wants_tool: bool = False
    is_cut_off: bool = False


@dataclass(frozen=True)
class Headless:
    program: str
    arguments: Callable[[HeadlessSetup], list[str]]
    """They make it read the prompt from standard input and print an event of JSON on each line.

    Raises `ValueError` if this version of the program cannot be run without tools.
    """
    destination: Callable[[HeadlessSetup, str], Destination]
    """Asks the program, which gets no prompt, where a name would send one. An empty name stands for its usual model.

    Raises `UnsureError`, or `ValueError` as `arguments` does.
    """
    after_event: Callable[[Reply, dict[str, Any]], Reply]
    environment: Mapping[str, str] = field(default_factory=dict)
    mention_signs: str = ""
    """The characters that make the program load what the next word names, where no switch turns that off."""
