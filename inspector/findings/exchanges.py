"""This module pairs each tool call with its result, for the rules that look for waste."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from inspector import tools
from inspector.context.deeds import Status, outcome_of, title_of
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Content, Kind, State
from inspector.text.wording import one_line
from inspector.tools import paths
from inspector.tools.output import unwrap


@dataclass(frozen=True, eq=False)
class Exchange:
    """An `Exchange` is a tool call together with its result. `call` and `result` are their rows."""

    context: Context
    call: int
    result: int

    @property
    def tool(self) -> str:
        return self.context.message(self.call).tool

    @property
    def purpose(self) -> tools.Purpose:
        return tools.purpose(self.tool)

    @property
    def first_call(self) -> int:
        """Return the first model call whose input held this tool call. Tool calls made in parallel share that call."""
        return int(self.context.ledger.counts.timing.first_call[self.call])

    @cached_property
    def request(self) -> str:
        """Return the tool call's arguments as unparsed text."""
        return self.context.original(self.call).text

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return tools.arguments(self.request)

    @cached_property
    def command(self) -> str:
        return tools.command(self.request).strip()

    @cached_property
    def folder(self) -> str:
        return tools.folder(self.request)

    @cached_property
    def content(self) -> Content:
        """Return the full content of the tool's result."""
        return self.context.original(self.result)

    @cached_property
    def output(self) -> str:
        """Return the text of the tool's result, without the header or JSON that the tool wraps around it."""
        return unwrap(self.content.text).text

    @cached_property
    def status(self) -> Status:
        """Return how the tool call ended, which a later poll may tell if its command kept running."""
        return outcome_of(self.context, self.call).status

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def succeeded(self) -> bool:
        return self.status is Status.SUCCEEDED

    def resolved(self, path: str) -> str:
        """Return a key that identifies the file at `path`, resolved against the call's folder and the project."""
        return paths.identity(paths.joined(self.context.session.project, self.folder, path))

    @property
    def title(self) -> str:
        return one_line(title_of(self.context, self.call), 80)


def exchanges(context: Context, progress: Progress = no_progress) -> list[Exchange]:
    """Return the tool calls whose results are still sent in full, each paired with its result, oldest first."""
    partners = context.ledger.partners
    results = np.flatnonzero((context.kinds == Kind.TOOL_RESULT) & (context.states == State.LIVE)).tolist()
    found = [Exchange(context, partners[row], row) for row in results if row in partners]
    for done, exchange in enumerate(found):
        progress(done / len(found))
        # Loading is the slow part, so it is done here, where it can be stopped.
        _ = exchange.content
    return found
