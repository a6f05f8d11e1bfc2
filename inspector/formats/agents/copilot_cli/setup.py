"""This module tracks a Copilot CLI session's model, window and overhead, which older logs state only in some events."""

from inspector.files.json_values import Record, count, mapping, string
from inspector.formats.agents.copilot_cli.events import data_of
from inspector.model.providers import gpt_of, is_claude
from inspector.tokens.windows import SMALL_CLAUDE_WINDOW, model_window

_CHOOSES_MODEL = {
    "session.start": "selectedModel",
    "session.resume": "selectedModel",
    "session.model_change": "newModel",
}
_NAMES_MODEL = {
    "assistant.turn_start": "model",
    "assistant.message": "model",
    "tool.execution_complete": "model",
    "session.shutdown": "currentModel",
}
_STATES_WINDOW = ("session.compaction_start", "session.compaction_complete", "session.truncation", "session.usage_info")
_USUAL_GPT_WINDOW = 272_000
_USUAL_OVERHEAD, _USUAL_TOOLS = 20_000, 10_000
_CHARACTERS_PER_TOKEN = 4


class CopilotSetup:
    """A `CopilotSetup` is given a conversation's events in order, and keeps the newest model, window and prompt."""

    def __init__(self) -> None:
        self.model = ""
        self.window: int | None = None
        """This is the most input that Copilot CLI allows itself with this model, if an event has stated that."""
        self.prompt = ""
        self._is_long = False
        self._overhead = 0

    def note(self, event: Record) -> None:
        data, kind = data_of(event), string(event.get("type"))
        if kind in _CHOOSES_MODEL:
            chosen, was_long = string(data.get(_CHOOSES_MODEL[kind])), self._is_long
            self._is_long = data["contextTier"] == "long_context" if "contextTier" in data else was_long
            # With "auto" GitHub's service chooses the model, and only later events name it.
            model = "" if chosen == "auto" else chosen or self.model
            self.window = self.window if (model, self._is_long) == (self.model, was_long) else None
            self.model = model
        elif kind in _NAMES_MODEL and (named := string(data.get(_NAMES_MODEL[kind]))) not in ("", "auto"):
            self.model = named
        elif kind in _STATES_WINDOW:
            self.window = count(data.get("tokenLimit")) or self.window
        elif kind == "system.message" and data.get("role") == "system":
            self.prompt = string(data.get("content"))
        if kind == "session.shutdown" and not self.model and len(used := mapping(data.get("modelMetrics"))) == 1:
            self.model = next(iter(used))
        self._overhead = count(data.get("systemTokens")) + count(data.get("toolDefinitionsTokens")) or self._overhead

    @property
    def overhead(self) -> int:
        """Return the tokens of the system prompt and tools: the figure in the log, or else an estimate."""
        return self._overhead or max(_USUAL_OVERHEAD, len(self.prompt) // _CHARACTERS_PER_TOKEN + _USUAL_TOOLS)

    def usual_window(self, model: str) -> int | None:
        """Return Copilot's window for this model outside its long-context tier, or None to use the model's own."""
        most = SMALL_CLAUDE_WINDOW if is_claude(model) else _USUAL_GPT_WINDOW if gpt_of(model) else None
        if self._is_long or most is None or model.endswith("-1m"):
            return None
        return min(most, model_window(model) or most)
