"""This module defines `Target`, which an agent's `create.py` exports as `TARGET`.

A target lets a session from any other agent be continued in that agent.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.conversation.losses import Losses
from inspector.conversation.turns import NeutralMessage
from inspector.formats.writing.output import Output


class NewSession(NamedTuple):
    """A `NewSession` is a conversation from another agent, from which a `Target` creates a session file."""

    turns: list[NeutralMessage]
    """These are the messages: our note to the model, with the role `system`, and then the conversation."""
    title: str
    project: str
    tokens: int = 0
    """This is the context's size in the new agent, or 0 until that has been measured."""


class Target(NamedTuple):
    """A `Target` holds the functions that create a new session for one agent."""

    create: Callable[[NewSession], Output]
    folder: Callable[[str], Path]
    """This returns the folder in which the agent looks for the sessions of the given project."""
    adapted: Callable[[list[NeutralMessage], Losses], list[NeutralMessage]] = lambda turns, losses: turns
    """This returns the messages as the agent would send them, and counts what that loses in `Losses`."""
