"""What a session's file says about the text that every call carries: prompts, tools, skills, memory and hooks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inspector.model.session import Session


class OverheadKind(StrEnum):
    PROMPT = "prompt"
    TOOL = "tool"
    MCP = "mcp"
    SKILL = "skill"
    MEMORY = "memory"
    HOOK = "hook"
    UNNAMED = "unnamed"


class NamedText(NamedTuple):
    """The text that one thing, such as a skill or a tool, adds to a request."""

    kind: OverheadKind
    name: str
    text: str


class Preamble(NamedTuple):
    """What the file holds of the system prompt and tool definitions that are not among its rows."""

    texts: list[NamedText]
    is_whole: bool = False
    """Together with the rows, these texts are the whole of the first request."""


def _unsplit(session: "Session") -> Preamble:
    return Preamble([NamedText(OverheadKind.PROMPT, "instructions", session.overhead_text)])


@dataclass(frozen=True)
class OverheadNames:
    """How to tell the parts of one agent's overhead. Nothing is read until one of these is called."""

    preamble: Callable[["Session"], Preamble] = _unsplit
    in_row: Callable[["Session", int], Iterable[NamedText]] = lambda session, row: ()
    """It gives the named things in a row of injected text. They need not cover the row."""
    may_list: Callable[[str], bool] = lambda label: False
    """It tells from a row's label whether the row may list skills or MCP servers."""
    skills_used: Callable[["Session"], Iterable[str]] = lambda session: ()
    """It gives the names of the skills that the model or the user called on. It may give other names too."""
    servers_used: Callable[["Session"], Iterable[str]] = lambda session: ()
    """It gives the MCP servers that were called, where the names of the tools do not show that."""
