"""Group items into responses, and give each the usage that was reported for it.

Depending on the version, the report stands before a response's items, after them, or after their outputs.
"""

from dataclasses import dataclass

from inspector.files.source import Place
from inspector.formats.agents.codex.lines import CodexRecord, CodexUsage
from inspector.model.session import Call


@dataclass
class Response:
    id: str
    """That of its first row."""
    model: str
    service: str
    key: str
    usage: CodexUsage | None = None
    reported_at: Place | None = None

    def call(self) -> Call:
        usage = self.usage or CodexUsage()
        return Call(
            input=usage.input_tokens or None,
            output=usage.output_tokens or 0,
            cache_read=usage.cached_input_tokens or 0,
            cache_write=usage.cache_write_input_tokens or 0,
            reasoning=usage.reasoning_output_tokens or 0,
            model=self.model,
            service=self.service,
            key=self.key,
        )


class Responses:
    def __init__(self) -> None:
        self.all: list[Response] = []
        self.model = self.service = self.turn = ""
        self._growing = False
        self._awaits_report = False
        self._early: tuple[CodexUsage, Place] | None = None
        self._counted: set[object] = set()
        self._recorded: CodexUsage | None = None

    def add(self, row_id: str, says: str) -> str:
        """Take an item that the model wrote, and return the id of its response. `says` stands for its content."""
        if not self._growing:
            # A spawned thread repeats its parent's calls with new times, but with the same turns and texts.
            key = self.turn or says
            self.all.append(Response(row_id, self.model, self.service, key, *self._early or ()))
            self._growing, self._awaits_report, self._early = True, True, None
        return self.all[-1].id

    def interrupt(self) -> None:
        """Something that the model did not write came in between."""
        self._growing = False

    def close(self) -> None:
        """A new request begins, so no report can be about an earlier response."""
        self._growing, self._awaits_report, self._early = False, False, None

    def report(self, line: CodexRecord) -> None:
        usage = self._fresh(line)
        if usage is None:
            return
        if self._awaits_report:
            self.all[-1].usage, self.all[-1].reported_at = usage, line.place
        early = None if self._awaits_report else (usage, line.place)
        self._growing, self._awaits_report, self._early = False, False, early

    def _fresh(self, line: CodexRecord) -> CodexUsage | None:
        """Events repeat the newest usage until the running total moves, and repeat each usage record too."""
        assert line.facts is not None
        info = line.facts.info
        usage = info.last_token_usage if info else line.facts.usage
        key = (info.total_token_usage or usage) if info else (line.facts.response_id or usage)
        if usage is None or not usage.input_tokens or key in self._counted:
            return None
        self._counted.add(key)
        repeats, self._recorded = info and usage == self._recorded, None if info else usage
        return None if repeats else usage
