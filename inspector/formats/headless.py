"""How an agent's own program is made to answer one prompt: with no tools, hooks or saved session."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Setup(Protocol):
    """What there is to prepare a run with."""

    @property
    def folder(self) -> Path:
        """For files that the arguments name. It is removed afterwards, and the program does not run in it."""

    def output_of(self, *arguments: str) -> str:
        """Runs the program, and raises if that fails."""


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
    arguments: Callable[[Setup], list[str]]
    """They make it read the prompt from standard input and print an event of JSON on each line.

    Raises `ValueError` if this version of the program cannot be run without tools.
    """
    after_event: Callable[[Reply, dict[str, Any]], Reply]
    environment: Mapping[str, str] = field(default_factory=dict)
