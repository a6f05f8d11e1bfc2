"""This module tracks, call by call, which tool outputs are old enough for `clear_old` to clear.

A policy may ask before every call, so the answer is kept up to date and not computed afresh.
"""

from collections import deque
from collections.abc import Iterable

from inspector.context.incremental import IncrementalContext, Stub
from inspector.model.message import Kind
from inspector.replay.policy import Clearing
from inspector.replay.timeline import Timeline

_RESULT = int(Kind.TOOL_RESULT)


class Aging:
    """`Aging` tracks which tool outputs have become old enough for a replay's clear stage to replace by stubs."""

    def __init__(self, timeline: Timeline, context: IncrementalContext, stage: Clearing) -> None:
        self._timeline, self._context, self._stage = timeline, context, stage
        self.start_over()

    def start_over(self) -> None:
        """Reset the tracking, so that the next `take_due` examines every row again.

        Call this after rows have been removed, because an output that counted as old may now be one of the newest.
        """
        self._seen = 0
        self._young: deque[int] = deque()
        self._young_tokens = 0
        self._due: dict[int, Stub] = {}
        self._saving = 0

    def take_due(self) -> dict[int, Stub]:
        """Return the stub for each output to clear now, or nothing until together they free `stage.least` tokens."""
        self._admit(self._context.rows[self._seen :])
        self._seen = len(self._context.rows)
        if self._saving < self._stage.least:
            return {}
        due, self._due, self._saving = self._due, {}, 0
        return {row: stub for row, stub in due.items() if self._context.is_sent(row)}

    def _admit(self, rows: Iterable[int]) -> None:
        context, stage, young = self._context, self._stage, self._young
        for row in rows:
            if context.kinds[row] == _RESULT and context.is_sent(row):
                young.append(row)
                self._young_tokens += context.tokens[row]
        while len(young) > stage.keep_results and self._young_tokens > stage.keep_tokens:
            row = young.popleft()
            self._young_tokens -= context.tokens[row]
            stub = self._timeline.stubs.get(row)
            if stub and stub.tokens < context.tokens[row]:
                self._due[row] = stub
                self._saving += context.tokens[row] - stub.tokens
