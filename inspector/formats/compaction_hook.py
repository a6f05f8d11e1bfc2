"""What an agent's folder provides so that a policy can compact a running session in place of the agent's summary.

The extension sends a request as JSON and hands our answer to the agent, which makes the change itself. An agent cannot
make every edit that a saved copy can, so its `RunningContext` says which rows a plan has to leave alone.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from inspector.model.draft import Draft
from inspector.model.errors import InspectorError
from inspector.model.session import Author, Intent

BY_POLICY: Mapping[str, Any] = {"author": Author.USER, "intent": Intent.SPACE, "automatic": True}
"""The fields of a `Cut` that the user's policy made inside the agent."""


class StepAsideError(InspectorError):
    """The policy cannot run now, for the reason in the message. The agent then goes on as it would without us."""


class FileBehindError(StepAsideError):
    """The agent holds messages that it has not written to the session's file yet, so reading again may help."""


class RunningContext(Protocol):
    """A `RunningContext` is the conversation that a running agent holds, matched to the rows of its session."""

    def essential(self) -> Collection[int]:
        """Return the rows that every plan must leave alone."""
        ...

    def in_the_way(self, planned: Draft) -> Collection[int]:
        """Return more rows to leave alone if the agent cannot carry out this plan, or none if it can."""
        ...

    def answer(self, planned: Draft) -> Mapping[str, Any]:
        """Return the JSON from which the extension makes the agent send what `planned` sends."""
        ...


@dataclass(frozen=True)
class CompactionHook:
    running: Callable[[Draft, Mapping[str, Any]], RunningContext]
    """Matches the unedited session to the extension's request, or raises `StepAsideError`."""
    oldest_version: tuple[int, ...]
    first_unknown_version: tuple[int, ...]
    """The hook runs in the agent's versions from `oldest_version` up to, but not including, this one."""
    variables: Callable[[int], Mapping[str, str]] = lambda threshold: {}
    """Returns the environment variables that make the agent call the hook at a threshold, if it takes any."""
