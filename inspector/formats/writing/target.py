"""What an agent's `create.py` provides, as a value named `TARGET`, so that any session can be continued in it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.conversation.losses import Losses
from inspector.conversation.turns import NeutralMessage
from inspector.formats.writing.output import Output


class NewSession(NamedTuple):
    turns: list[NeutralMessage]
    """Our note as a `system` turn, then the conversation."""
    title: str
    project: str
    tokens: int = 0
    """Its size in the new agent, once that has been measured."""


class Target(NamedTuple):
    create: Callable[[NewSession], Output]
    folder: Callable[[str], Path]
    """Where the agent looks for a new session of this project."""
    adapted: Callable[[list[NeutralMessage], Losses], list[NeutralMessage]] = lambda turns, losses: turns
    """The turns as this agent would send them."""
