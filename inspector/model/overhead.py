"""This module describes a session's overhead: the prompts, tools, skills, memory and hooks that every call carries."""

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
    """This kind stands for overhead that the provider counted, but whose text is not in the file."""


class NamedText(NamedTuple):
    """A `NamedText` is the text that one named part of the overhead, such as a skill or a tool, adds to a request."""

    kind: OverheadKind
    name: str
    text: str


class Preamble(NamedTuple):
    """A `Preamble` holds the system prompt and the tool definitions that a session's file stores outside its rows."""

    texts: list[NamedText]
    is_whole: bool = False
    """`is_whole` is True if these texts and the rows together make up the whole of the first request."""


def _unsplit(session: "Session") -> Preamble:
    """Return the session's stored instructions as one part, for an agent whose overhead cannot be split further."""
    return Preamble([NamedText(OverheadKind.PROMPT, "instructions", session.overhead_text)])


@dataclass(frozen=True)
class OverheadNames:
    """`OverheadNames` holds the callbacks that split one agent's overhead into named parts, such as tools and skills.

    Nothing is read until one of the callbacks is called.
    """

    preamble: Callable[["Session"], Preamble] = _unsplit
    in_row: Callable[["Session", int], Iterable[NamedText]] = lambda session, row: ()
    """This callback returns the named parts in a row of injected text. The parts need not cover the whole row."""
    may_list: Callable[[str], bool] = lambda label: False
    """This callback tells from a row's label whether the row may list skills or MCP servers."""
    skills_used: Callable[["Session"], Iterable[str]] = lambda session: ()
    """This callback returns the names of the skills that the model or the user invoked, and perhaps other names."""
    servers_used: Callable[["Session"], Iterable[str]] = lambda session: ()
    """This callback returns the MCP servers that were called, where the names of the tools do not show that."""
