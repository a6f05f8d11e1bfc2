"""This module recovers the words that the user typed while Claude Code worked, from the log of its message queue.

Older versions keep them nowhere else. The model read them at the time, so they are part of the context. The CLI forgets
them on resuming, so a saved copy holds each as the attachment that newer versions write.
"""

import re
import uuid
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from inspector.formats.agents.claude_code import attachments, markup
from inspector.formats.agents.claude_code.lines import QUEUE_OPERATION, ClaudeNode, QueueOperation
from inspector.model.message import Kind, Message

_NOT_FOR_THE_MODEL = re.compile(r'/[\w:-]+\s*\Z|\{"task_id"|<(?:[a-z]+-)+(?:notification|message)\b')
"""This matches a bare slash command, or a notice that a task or another agent put in the same queue."""


class _Typed(NamedTuple):
    text: str
    node: ClaudeNode


def only_in_queue(entries: Iterable[object], text_of: Callable[[Message], str]) -> dict[str, list[ClaudeNode]]:
    """Return a node for each typed message that only the queue's log holds, by the id of the reply that it precedes."""
    queue = _Queue(text_of)
    for entry in entries:
        if isinstance(entry, ClaudeNode):
            if entry.rows and not (entry.sidechain or entry.copy_of):
                queue.note(entry)
        elif isinstance(entry, QueueOperation):
            queue.operate(entry)
    return {record: [typed.node for typed in messages] for record, messages in queue.placed.items() if messages}


def as_attachment(prompt: object) -> dict[str, Any]:
    """Return the attachment in which newer versions record a message that was typed in mid-turn."""
    return {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"}


class _Queue:
    """`_Queue` replays Claude Code's message queue, to find which typed messages reached the model and when.

    Most operations do not name their message, and a queue is lost when the CLI exits.
    """

    def __init__(self, text_of: Callable[[Message], str]) -> None:
        self._text_of = text_of
        self._seen: set[tuple[str, str, str]] = set()
        """The operations so far are remembered, as some files repeat their lines."""
        self._waiting: list[_Typed] = []
        self._response = ""
        """This is the newest response so far. A message that is taken while it is being written follows it."""
        self._starts_turn = False
        """This is true if the next request comes out of the queue."""
        self._taken: list[_Typed] = []
        """These messages were handed to the model in mid-turn, and it has not replied yet."""
        self.placed: dict[str, list[_Typed]] = {}
        """This holds the messages that the model has replied to, by the id of that reply."""
        self._newest: list[_Typed] = []
        """This is the last list in `placed`, until the turn ends.

        Newer versions may yet write a record of its messages.
        """

    def operate(self, operation: QueueOperation) -> None:
        text = operation.text.strip()
        if operation.time and (operation.name, operation.time, text) in self._seen:
            return
        self._seen.add((operation.name, operation.time, text))
        if operation.name == "enqueue":
            if text and not markup.is_injected(text) and not _NOT_FOR_THE_MODEL.match(text):
                self._waiting.append(_Typed(text, _node(operation)))
        elif operation.name == "dequeue":
            # The oldest message starts a turn, and so gets a record of its own.
            self._waiting, self._starts_turn = self._waiting[1:], True
        elif operation.name in ("remove", "popAll"):
            named = [typed for typed in self._waiting if text in ("", typed.text)]
            self._waiting = [typed for typed in self._waiting if typed not in named]
            # The person takes a message back with `popAll`, to edit it or to drop it.
            self._taken += named if operation.name == "remove" else []

    def note(self, node: ClaudeNode) -> None:
        self._starts_turn &= not node.response
        starts_response = node.response not in ("", self._response)
        self._response = node.response or self._response
        if not (self._waiting or self._taken or self._newest):
            return
        if said := "\n".join(self._text_of(row) for row in node.rows if row.kind is Kind.USER):
            self._recorded(said, is_new_turn=node.type == "user" and node.rows[0].kind is Kind.USER)
        if self._taken and starts_response:
            self.placed[node.id] = self._newest = self._taken
            self._taken = []

    def _recorded(self, said: str, is_new_turn: bool) -> None:
        """Stop tracking the queued messages that a record of the conversation holds, so that none is shown twice.

        A new request that did not come from the queue shows that the queue was lost, so it is emptied.
        """
        lines = f"\n{markup.as_typed(said)}\n"
        held = [typed for typed in (*self._taken, *self._waiting) if f"\n{typed.text}\n" in lines]
        if is_new_turn:
            self._newest = []
        elif not held:
            self._newest[:] = [typed for typed in self._newest if f"\n{typed.text}\n" not in lines]
        self._taken = [typed for typed in self._taken if typed not in held]
        is_lost = is_new_turn and not (held or self._starts_turn)
        self._waiting = [] if is_lost else [typed for typed in self._waiting if typed not in held]


def _node(operation: QueueOperation) -> ClaudeNode:
    place = operation.place
    identifier = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{place.line} {operation.time} {operation.text!a}"))
    row = Message(
        id=identifier,
        kind=Kind.USER,
        ref=(place, 0),
        size=len(operation.text),
        images=operation.images,
        time=operation.time,
        implied=attachments.wording_tokens(as_attachment(operation.text)),
    )
    return ClaudeNode(identifier, None, "attachment", place.line, False, place, QUEUE_OPERATION, (row,))
