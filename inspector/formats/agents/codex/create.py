"""This module writes another agent's conversation as a new rollout, which is what Codex calls a session file."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from inspector import tools
from inspector.conversation.losses import Losses
from inspector.conversation.turns import NeutralMessage, ToolUse
from inspector.files import records
from inspector.files.json_values import string
from inspector.formats.agents.codex.folders import home_folder, resume_command
from inspector.formats.agents.codex.items import Item, message, shortened
from inspector.formats.agents.codex.lines import HEADER, ITEM, LONGEST_OUTPUT, ORIGINATOR, USUAL_WINDOW
from inspector.formats.folders import Folders
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.target import NewSession, Target
from inspector.model.message import Content

_EVENT = "event_msg"
_ELLIPSIS = 100
"""This many bytes are left for the note that replaces the middle of a long output."""


def _provider() -> str:
    """Return the model provider in the user's Codex settings. Codex refuses to resume a thread that names another."""
    folders = Folders.of_user()
    settings = folders.settings(home_folder(folders) / "config.toml")
    return string(settings.get("model_provider")) or "openai"


def _create(new: NewSession) -> Output:
    thread, started = str(uuid.uuid4()), datetime.now()

    def lines() -> Iterator[bytes]:
        for kind, payload in _records(new, thread):
            yield records.dump({"timestamp": now(), "type": kind, "payload": payload})

    name = f"rollout-{started:%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
    return Output(name, lines_writer(lines), partial(resume_command, new.project, thread, started))


def _records(new: NewSession, thread: str) -> Iterator[tuple[str, Item]]:
    origin = {"originator": ORIGINATOR, "cli_version": "0.0.0", "source": "cli"}
    yield HEADER, {"id": thread, "timestamp": now(), "cwd": new.project, **origin, "model_provider": _provider()}
    for turn in new.turns:
        yield from _turn_records(turn)
    yield _EVENT, {"type": "thread_name_updated", "thread_id": thread, "thread_name": new.title}
    # Codex decides from this total whether to compact. Its input is 0, so that no reader takes it for a real call.
    usage = dict.fromkeys(("input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens"), 0)
    info = {
        "total_token_usage": {**usage, "total_tokens": 0},
        "last_token_usage": {**usage, "total_tokens": new.tokens},
        "model_context_window": USUAL_WINDOW,
    }
    yield _EVENT, {"type": "token_count", "info": info}


def _turn_records(turn: NeutralMessage) -> Iterator[tuple[str, Item]]:
    """Yield the type and payload of each record for one message.

    These are the items that the model gets, and the events from which Codex displays the message and lists the thread.
    """
    for content in turn.said:
        if turn.role == "system":
            yield ITEM, message(content.text, "developer")
        elif turn.role == "user":
            yield ITEM, {"type": "message", "role": "user", "content": _parts(content)}
            yield _EVENT, {"type": "user_message", "message": content.text}
        else:
            yield _EVENT, {"type": "agent_message", "message": content.text}
            yield ITEM, message(content.text, "assistant")
    for use in turn.uses:
        arguments = tools.arguments_text(use.input)
        yield ITEM, {"type": "function_call", "call_id": use.id, "name": use.name, "arguments": arguments}
    for use in turn.uses:
        output = _parts(use.result) if use.result.images else use.result.text
        yield ITEM, {"type": "function_call_output", "call_id": use.id, "output": output}


def _parts(content: Content) -> list[Item]:
    urls = (f"data:{image.media_type};base64,{image.base64}" for image in content.images)
    images = [{"type": "input_image", "image_url": url} for url in urls]
    return [{"type": "input_text", "text": content.text}, *images] if content.text else images


def _adapted(turns: list[NeutralMessage], losses: Losses) -> list[NeutralMessage]:
    def as_loaded(use: ToolUse) -> ToolUse:
        text = use.result.text
        losses.add("failed tool result", "not flagged, as Codex has no such flag", use.failed)
        if len(text.encode()) > LONGEST_OUTPUT:
            losses.add("tool result", f"cut in the middle, as Codex sends at most {LONGEST_OUTPUT:,} bytes of one")
            text = shortened({"output": text}, LONGEST_OUTPUT - _ELLIPSIS)["output"]
        return use._replace(result=use.result._replace(text=text), failed=False)

    return [replace(turn, uses=[as_loaded(use) for use in turn.uses]) for turn in turns]


TARGET = Target(_create, lambda _: home_folder(Folders.of_user()) / f"sessions/{datetime.now():%Y/%m/%d}", _adapted)
