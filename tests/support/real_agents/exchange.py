"""A `Request` is what an agent sent, and a `Reply` is a model's answer. Both read the same in every provider's API."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

CHARACTERS_PER_TOKEN = 4
# Each of these phrases is in one agent's prompt for a summary.
_ASKS_FOR_SUMMARY = re.compile(
    "CHECKPOINT COMPACTION|<conversation>|state_snapshot|MUST summarize|create a detailed summary|concise checkpoint"
    "|detailed summary of the conversation|summarize this session|continuation note",
    re.IGNORECASE,
)


class ToolCall(NamedTuple):
    name: str
    arguments: dict


class Refusal(NamedTuple):
    """A `Refusal` is an HTTP error that the stand-in sends in place of a reply."""

    status: int
    message: str
    type: str = "invalid_request_error"


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    thinking: str = ""
    signature: str = ""
    """The signature of the thinking, in Anthropic's API. By default it is only a short id, as a gateway gives."""
    input_tokens: int | None = None
    """The size of the request that the stand-in reports. By default it is `Request.tokens`."""


@dataclass(frozen=True)
class Request:
    path: str
    body: dict

    @property
    def api(self) -> str:
        """The API is "anthropic", "responses", "chat" or "gemini"."""
        marks = {"/messages": "anthropic", "/responses": "responses", "/chat/": "chat"}
        return next((api for mark, api in marks.items() if mark in self.path), "gemini")

    @property
    def messages(self) -> list[dict]:
        """The messages are in the API's own shape."""
        return self.body.get({"responses": "input", "gemini": "contents"}.get(self.api, "messages"), [])

    @cached_property
    def text(self) -> str:
        """The text is the whole request as JSON, in which a test can look for a phrase."""
        return json.dumps(self.body)

    @property
    def tokens(self) -> int:
        return len(self.text) // CHARACTERS_PER_TOKEN

    @cached_property
    def turns(self) -> list[tuple[str, str]]:
        """The turns are the messages as (role, text). Each tool result is a turn of the role "tool"."""
        return [turn for message in self.messages for turn in _turns_of(message)]

    @property
    def prompt(self) -> str:
        """The prompt is the newest text in the user's role."""
        return next((text for role, text in reversed(self.turns) if role == "user"), "")

    @property
    def outputs(self) -> list[str]:
        """The outputs are the texts of all tool results."""
        return [text for role, text in self.turns if role == "tool"]

    @property
    def asks_for_summary(self) -> bool:
        newest = next((text for role, text in reversed(self.turns) if role in ("user", "tool")), "")
        return bool(_ASKS_FOR_SUMMARY.search(newest))

    @property
    def tools(self) -> list[str]:
        """The tools are the names of all that the request offers."""
        offered = [tool for part in (self.body, *self.messages) for tool in part.get("tools") or ()]
        declared = [each for tool in offered for each in tool.get("functionDeclarations") or [tool]]
        return [tool.get("function", tool).get("name") or tool.get("type") for tool in declared]

    def shell_call(self, command: str) -> ToolCall:
        """Return a call that runs `command` with the shell tool of the agent that sent this request."""
        arguments = {
            "exec_command": {"cmd": command, "login": False},
            "run_commands": {"commands": [command]},
            "run_shell_command": {"command": command},
            **{name: {"command": command, "description": "run"} for name in ("shell", "Bash", "bash")},
        }
        usual = {"anthropic": "Bash", "responses": "exec_command", "gemini": "run_shell_command", "chat": "bash"}
        name = next((name for name in arguments if name in self.tools), usual[self.api])
        return ToolCall(name, arguments[name])


Model = Callable[[Request], Reply | Refusal]


def _turns_of(message: dict) -> list[tuple[str, str]]:
    if message.get("type", "").endswith("call_output"):
        return [("tool", _text_of(message.get("output")))]
    content = message.get("parts") or message.get("content") or []
    role = {"model": "assistant"}.get(message.get("role"), message.get("role", "assistant"))
    if isinstance(content, str):
        return [(role, content)]
    results = [_text_of(part.get("content")) for part in content if part.get("type") == "tool_result"]
    results += [json.dumps(part["functionResponse"]["response"]) for part in content if "functionResponse" in part]
    text = _text_of(content)
    return [*(("tool", result) for result in results), *([(role, text)] if text or not results else [])]


def _text_of(content: str | list | None) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content or () if "text" in part)
