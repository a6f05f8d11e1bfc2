"""This module regroups the rows of a context into messages that suit both the OpenAI and the Anthropic API.

Both APIs demand that each reply is whole, and is followed at once by all its tool results.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from inspector.conversation.images import media_type
from inspector.conversation.losses import Losses
from inspector.files import records
from inspector.files.json_values import Record
from inspector.model.draft import Draft
from inspector.model.errors import Progress
from inspector.model.message import Content, Kind, Message
from inspector.model.pairing import pairs
from inspector.model.providers import needs_thinking
from inspector.text.dividers import divider_text
from inspector.text.numbers import format_estimate

_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_ID, _LONGEST_NAME = 40, 64
_SURROGATE = re.compile("[\ud800-\udfff]")


class ToolUse(NamedTuple):
    id: str
    name: str
    arguments: str
    result: Content
    failed: bool

    @property
    def parsed(self) -> Record | None:
        """Return the tool call's arguments as a dict, or None if they are not an object in strict JSON."""
        try:
            value: Any = records.parse(self.arguments.encode())
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, records.DamagedRecordError):
            return None
        return value if isinstance(value, dict) else None

    @property
    def input(self) -> Record:
        """Return the tool call's arguments as a dict. Free text is wrapped under the key "input"."""
        arguments = self.parsed
        return {"input": self.arguments} if arguments is None else arguments


@dataclass
class NeutralMessage:
    """A `NeutralMessage` is one message in no provider's format. A reply carries its tool calls with their results."""

    role: str
    """`role` is "system", "user" or "assistant"."""
    said: list[Content] = field(default_factory=list)
    """`said` holds the message's texts and images. None of its items is blank."""
    uses: list[ToolUse] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    """`thinking` holds the reply's reasoning, but only for a model whose provider refuses a tool call without it."""

    @property
    def contents(self) -> list[Content]:
        return [*self.said, *(use.result for use in self.uses)]

    def mapped(self, change: Callable[[Content], Content]) -> "NeutralMessage":
        said = [change(content) for content in self.said]
        return replace(self, said=said, uses=[use._replace(result=change(use.result)) for use in self.uses])


def conversation(draft: Draft, losses: Losses, progress: Progress) -> list[NeutralMessage]:
    turns = regrouped(draft.messages, draft.sent, draft.content, losses, progress, needs_thinking(draft.session.model))
    if draft.overhead:
        losses.remark(
            f"The agent's own system prompt and tool definitions ({format_estimate(draft.overhead)}) are not included."
        )
    return turns


def regrouped(
    messages: Sequence[Message],
    rows: Sequence[int],
    read: Callable[[int], Content],
    losses: Losses,
    progress: Progress,
    with_thinking: bool = False,
) -> list[NeutralMessage]:
    """Group these rows into neutral messages, and note in `losses` whatever has to be left out."""
    builder = _Builder(messages, rows, read, losses, with_thinking)
    for done, row in enumerate(rows):
        progress(done / len(rows))
        builder.add(row)
    results = sum(messages[row].kind is Kind.TOOL_RESULT for row in rows)
    losses.add("tool result", "left out, having no call", results - len(builder.results))
    return [turn for turn in builder.turns if turn.said or turn.uses]


def valid_text(text: str) -> str:
    """Return the text with each lone surrogate replaced, because the APIs reject a request that holds one."""
    return _SURROGATE.sub("\ufffd", text)


class _Builder:
    def __init__(
        self,
        messages: Sequence[Message],
        rows: Sequence[int],
        read: Callable[[int], Content],
        losses: Losses,
        with_thinking: bool,
    ) -> None:
        self.messages, self.read, self.losses, self.with_thinking = messages, read, losses, with_thinking
        self.turns: list[NeutralMessage] = []
        self._replies: dict[str, NeutralMessage] = {}
        self._ids: set[str] = set()
        self.results = {call: result for call, result, is_extra in pairs(messages, rows) if not is_extra}

    def add(self, row: int) -> None:
        message = self.messages[row]
        if message.kind is Kind.THINKING and self.with_thinking:
            self._reply(message).thinking.append(self._content(row).text)
        elif message.kind is Kind.THINKING:
            self.losses.add("thinking block", "left out, as thinking is only valid in the request that it came from")
        elif message.kind is Kind.TOOL_CALL:
            self._add_use(row, message)
        elif message.kind is Kind.ASSISTANT:
            content = self._content(row)
            self.losses.add("image", "left out, as neither API takes one in a reply", len(content.images))
            self._reply(message).said += [Content(content.text)] if content.text.strip() else []
        elif message.kind is not Kind.TOOL_RESULT:
            self._add_text(row, message)

    def _add_text(self, row: int, message: Message) -> None:
        content = self._content(row)
        if message.hidden:
            self.losses.add("encrypted message", "only the provider can read the text, so it is left out")
        if not content.text.strip() and not content.images:
            return
        if message.kind in (Kind.SUMMARY, Kind.SNIP_MARKER):
            content = content._replace(text=divider_text(message.kind, content.text))
        opening = not self.turns or self.turns[-1].role == "system"
        is_system = opening and message.kind is Kind.SYSTEM and not content.images
        self.turns.append(NeutralMessage("system" if is_system else "user", [content]))

    def _add_use(self, row: int, message: Message) -> None:
        if row not in self.results:
            self.losses.add("tool call", "left out, having no result yet")
            return
        result = self.results[row]
        name = _NOT_IN_NAMES.sub("_", message.tool)[-_LONGEST_NAME:] or "tool"
        self.losses.add("tool name", "respelled to suit the API", name != message.tool)
        use = ToolUse(
            self._id(message), name, self._content(row).text, self._content(result), self.messages[result].error
        )
        self._reply(message).uses.append(use)

    def _reply(self, message: Message) -> NeutralMessage:
        """Return the reply that this row belongs to, and start one if it is the reply's first row.

        Replies are looked up by response id, because some agents store a result between two tool calls of one reply.
        """
        turn = self._replies.get(message.response) if message.response else None
        if turn is None:
            turn = self._replies[message.response] = NeutralMessage("assistant")
            self.turns.append(turn)
        return turn

    def _id(self, message: Message) -> str:
        identifier, number = message.tool_id, len(self._ids)
        while not 0 < len(identifier) <= _LONGEST_ID or _NOT_IN_NAMES.search(identifier) or identifier in self._ids:
            number += 1
            identifier = f"call_{number}"
        self._ids.add(identifier)
        return identifier

    def _content(self, row: int) -> Content:
        text, images, documents = self.read(row)
        self.losses.add("document", "left out", len(documents))
        usable = tuple(image._replace(media_type=kind) for image in images if (kind := media_type(image)))
        self.losses.add(
            "image", "left out, being only linked or of a type that the API rejects", len(images) - len(usable)
        )
        return Content(valid_text(text), usable)
