"""This module describes how to run an agent's program to answer one prompt, with no tools, hooks or saved session."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit


class HeadlessSetup(Protocol):
    """A `HeadlessSetup` lets an agent's format query the installed program and write files before the real run."""

    @property
    def folder(self) -> Path:
        """Return a temporary folder for files that the arguments name.

        The folder is removed afterwards, and is not the program's working folder.
        """

    def output_of(self, *arguments: str) -> str:
        """Run the program with these arguments and return what it prints. Raise an error if it fails."""

    def answers(self, arguments: Sequence[str], *questions: Mapping[str, Any], until: "Enough") -> list[dict[str, Any]]:
        """Run the program, send it each question as a line of JSON, and return its events once `until` accepts them."""


Enough = Callable[[list[dict[str, Any]]], bool]


class UnsureError(Exception):
    """An `UnsureError` means that the agent might not use the model that the user chose. Its message says why."""


class Destination(NamedTuple):
    """A `Destination` is the model and server that an agent says it would send a prompt to."""

    model: str
    provider: str = ""
    url: str = ""
    """This is the server's address, if the agent reports it."""
    flags: tuple[str, ...] = ()
    """These command-line arguments make a run use exactly this model."""

    def __str__(self) -> str:
        """Describe the destination for the user. Only the URL's host is shown, because the rest may hold a key."""
        host = urlsplit(self.url).netloc.rpartition("@")[2]
        provider = f" from {self.provider}" if self.provider else ""
        return self.model + provider + (f" at {host}" if host else "")


class Reply(NamedTuple):
    """A `Reply` is the state of an agent's answer to a prompt, built up from the events that its program prints."""

    text: str = ""
    is_complete: bool = False
    problem: str = ""
    """This is the newest error that the program reported, in its own words. The program may still retry and succeed."""
    wants_tool: bool = False
    is_cut_off: bool = False


@dataclass(frozen=True)
class Headless:
    """`Headless` says how to run one agent's program on a single prompt without tools, and how to read its answer."""

    program: str
    arguments: Callable[[HeadlessSetup], list[str]]
    """This returns the arguments that make the program read a prompt from standard input and print one JSON event a
    line.

    It raises `ValueError` if this version of the program cannot be run without tools.
    """
    destination: Callable[[HeadlessSetup, str], Destination]
    """This asks the program which model and server a model name stands for, without sending any prompt.

    An empty name stands for the agent's default model. It raises `UnsureError`, or `ValueError` as `arguments` does.
    """
    after_event: Callable[[Reply, dict[str, Any]], Reply]
    environment: Mapping[str, str] = field(default_factory=dict)
    mention_signs: str = ""
    """Each of these characters in a prompt makes the program load what the next word names, as `$` does a skill.

    They are listed only for a program that has no option to turn that off.
    """
