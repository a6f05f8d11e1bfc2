"""Tool calls with their results, as the model still gets them."""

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
        """The first model call that saw it. Calls made side by side share one."""
        return int(self.context.ledger.counts.timing.first_call[self.call])

    @cached_property
    def request(self) -> str:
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
        return self.context.original(self.result)

    @cached_property
    def output(self) -> str:
        return unwrap(self.content.text).text

    @cached_property
    def status(self) -> Status:
        """How it ended, perhaps in a later poll."""
        return outcome_of(self.context, self.call).status

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def succeeded(self) -> bool:
        return self.status is Status.SUCCEEDED

    def resolved(self, path: str) -> str:
        return paths.identity(paths.joined(self.context.session.project, self.folder, path))

    @property
    def title(self) -> str:
        return one_line(title_of(self.context, self.call), 80)


def exchanges(context: Context, progress: Progress = no_progress) -> list[Exchange]:
    """The exchanges whose result is sent in full, oldest first."""
    partners = context.ledger.partners
    results = np.flatnonzero((context.kinds == Kind.TOOL_RESULT) & (context.states == State.LIVE)).tolist()
    found = [Exchange(context, partners[row], row) for row in results if row in partners]
    for done, exchange in enumerate(found):
        progress(done / len(found))
        # Loading is the slow part, so it is done here, where it can be stopped.
        _ = exchange.content
    return found
