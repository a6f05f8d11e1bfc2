"""This module groups the model's items into responses, and gives each response the usage reported for it.

Depending on Codex's version, the usage is logged before a response's items, after them, or after their tool outputs.
"""

from dataclasses import dataclass

from inspector.files.source import Place
from inspector.formats.agents.codex.lines import CodexRecord, CodexUsage
from inspector.model.session import Call


@dataclass
class Response:
    """A `Response` is the model's answer to one call, with the usage that was reported for it."""

    id: str
    """This is the id of the response's first row."""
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
    """`Responses` collects a rollout's responses while its lines are replayed, and matches usage reports to them."""

    def __init__(self) -> None:
        self.all: list[Response] = []
        self.model = self.service = self.turn = ""
        self._growing = False
        self._awaits_report = False
        self._early: tuple[CodexUsage, Place] | None = None
        self._counted: set[object] = set()
        self._recorded: CodexUsage | None = None

    def add(self, row_id: str, says: str) -> str:
        """Add an item that the model wrote, and return the id of its response.

        `says` is the item's tool call id or the hash of its text, which identifies the call if the turn has no id.
        """
        if not self._growing:
            # A spawned thread repeats its parent's calls with new times, so a call is identified by its turn or its
            # text.
            key = self.turn or says
            self.all.append(Response(row_id, self.model, self.service, key, *self._early or ()))
            self._growing, self._awaits_report, self._early = True, True, None
        return self.all[-1].id

    def interrupt(self) -> None:
        """End the current response, because something that the model did not write follows it."""
        self._growing = False

    def close(self) -> None:
        """End the current response at the start of a new request, so that no later usage report is matched to it."""
        self._growing, self._awaits_report, self._early = False, False, None

    def report(self, line: CodexRecord) -> None:
        """Give a line's usage to the response that is waiting for one, or else keep it for the next response."""
        usage = self._fresh(line)
        if usage is None:
            return
        if self._awaits_report:
            self.all[-1].usage, self.all[-1].reported_at = usage, line.place
        early = None if self._awaits_report else (usage, line.place)
        self._growing, self._awaits_report, self._early = False, False, early

    def _fresh(self, line: CodexRecord) -> CodexUsage | None:
        """Return the usage in a line, or None if it is empty or has been seen before.

        Events repeat the newest usage until the running total changes, and also repeat each usage record.
        """
        assert line.facts is not None
        info = line.facts.info
        usage = info.last_token_usage if info else line.facts.usage
        key = (info.total_token_usage or usage) if info else (line.facts.response_id or usage)
        if usage is None or not usage.input_tokens or key in self._counted:
            return None
        self._counted.add(key)
        repeats, self._recorded = info and usage == self._recorded, None if info else usage
        return None if repeats else usage
