"""Which outputs `clear_old` would take, kept up to date call by call. A policy may ask before every call."""

from collections import deque
from collections.abc import Iterable

from inspector.context.incremental import IncrementalContext, Stub
from inspector.model.message import Kind
from inspector.replay.policy import Clearing
from inspector.replay.timeline import Timeline

_RESULT = int(Kind.TOOL_RESULT)


class Aging:
    def __init__(self, timeline: Timeline, context: IncrementalContext, stage: Clearing) -> None:
        self._timeline, self._context, self._stage = timeline, context, stage
        self.start_over()

    def start_over(self) -> None:
        """Needed when rows have left, as older ones may be among the newest again."""
        self._seen = 0
        self._young: deque[int] = deque()
        self._young_tokens = 0
        self._due: dict[int, Stub] = {}
        self._saving = 0

    def take_due(self) -> dict[int, Stub]:
        """The outputs to clear now: none until together they free the least that the stage asks for."""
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
