"""This module turns one step of an ATIF trajectory into rows and a model call."""

import re
from collections.abc import Iterator
from typing import Any

from inspector import tools
from inspector.files.json_values import Record, count, image_at, mapping, mappings, string
from inspector.formats.reading.blocks import block_content
from inspector.formats.reading.memory_store import row_with_text
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Call
from inspector.tokens.doubts import doubting

# This matches the messages that Claude Code and Codex inject in the user's role. Programs that convert their logs to
# ATIF label these as the user's steps.
_INJECTED = re.compile(
    r"<(task-notification|system-reminder|local-command-\w+|bash-std\w+|environment_context|turn_aborted"
    r"|recommended_plugins|user_instructions)>|# AGENTS\.md instructions|\[Request interrupted|Base directory for this"
)


def is_injected(step: Record) -> bool:
    return bool(_INJECTED.match(parts_content(step.get("message")).text))


def is_terminus(agent: str) -> bool:
    return agent.startswith("terminus")


def is_subagents(step: Record) -> bool:
    """Return whether the step belongs to a subagent, and not to the agent's own conversation."""
    return mapping(step.get("extra")).get("is_sidechain") is True


def results_of(step: Record) -> list[Record]:
    return mappings(mapping(step.get("observation")).get("results"))


def marks_compaction(step: Record) -> bool:
    """Return whether the step is a system step that marks a compaction.

    Older files have no explicit mark, only references to the subagents that wrote the summary.
    """
    if step.get("source") != "system":
        return False
    if mark := mapping(mapping(step.get("extra")).get("context_management")):
        return mark.get("type") == "compaction" and mark.get("boundary", "replace") == "replace"
    references = (each for result in results_of(step) for each in mappings(result.get("subagent_trajectory_ref")))
    return any("summarization" in string(each.get("trajectory_path")) for each in references)


def parts_content(value: Any) -> Content:
    """Return the content of a message that is a string or a list of parts.

    Images and audio are given by path or URL, and are never loaded.
    """
    if not isinstance(value, list):
        return Content("" if value is None else _part_text(value))
    sources = (mapping(part.get("source")) for part in mappings(value) if part.get("type") == "image")
    images = tuple(image_at(source.get("path")) for source in sources)
    return Content("\n".join(filter(None, map(_part_text, value))), images)


def _part_text(part: Any) -> str:
    match mapping(part).get("type"):
        case "text":
            return string(part.get("text"))
        case "image":
            return ""
        case "audio":
            return "[audio]"
        case _:
            return part if isinstance(part, str) else tools.arguments_text(part)


def said_rows(name: str, step: Record, kind: Kind, **details: Any) -> Iterator[Message]:
    content = parts_content(step.get("message"))
    if content.text.strip() or content.images:
        yield row_with_text(name, kind, content, time=string(step.get("timestamp")), **details)


def reply_rows(name: str, step: Record) -> Iterator[Message]:
    time = string(step.get("timestamp"))
    if thinking := string(step.get("reasoning_content")):
        yield row_with_text(name, Kind.THINKING, Content(thinking), response=name, time=time)
    yield from said_rows(name, step, Kind.ASSISTANT, response=name)
    for number, call in enumerate(mappings(step.get("tool_calls")), 1):
        arguments = call.get("arguments") or {}
        content = Content(string(arguments) or tools.arguments_text(arguments))
        tool, tool_id = string(call.get("function_name")), string(call.get("tool_call_id")) or f"{name}.{number}"
        yield row_with_text(name, Kind.TOOL_CALL, content, response=name, time=time, tool=tool, tool_id=tool_id)


def result_rows(name: str, step: Record, calls: list[str]) -> Iterator[tuple[Record, Message]]:
    """Yield each of a step's results with its row. `calls` are the ids of the step's tool calls."""
    results, time = results_of(step), string(step.get("timestamp"))
    named = {string(result.get("source_call_id")) for result in results}
    unnamed = [result for result in results if not result.get("source_call_id")]
    unanswered = [call for call in calls if call not in named]
    # Terminus runs several commands and then reads the screen once, so the earlier ones have no output of their own.
    silent: list[Record] = [{} for _ in unanswered[len(unnamed) :]] if unnamed else []
    waiting, answered = iter(unanswered), set()
    for number, result in enumerate([*silent, *results], 1):
        call, own = string(result.get("source_call_id") or next(waiting, "")), f"{name}.{number}"
        extra = mapping(result.get("extra"))
        # Harbor's converter for Claude Code appends the log's display copies, but also keeps the block that was sent.
        sent = mapping(mapping(extra.get("tool_result_metadata")).get("raw_tool_result"))
        content = block_content(sent.get("content")) if sent else parts_content(result.get("content"))
        if call in calls and call not in answered:
            answered.add(call)
            failed = extra.get("tool_result_is_error") is True
            yield result, row_with_text(own, Kind.TOOL_RESULT, content, time=time, tool_id=call, error=failed)
        elif content.text.strip() or content.images:
            yield result, row_with_text(own, Kind.SYSTEM, content, time=time, label="observation")


def call_of(step: Record, model: str) -> Call:
    metrics = mapping(step.get("metrics"))
    extra, total = mapping(metrics.get("extra")), count(metrics.get("prompt_tokens"))
    read = min(total, count(metrics.get("cached_tokens")))
    written = min(
        total - read, count(extra.get("cache_creation_input_tokens") or extra.get("cache_write_input_tokens"))
    )
    call = Call(
        input=total or None,
        output=count(metrics.get("completion_tokens")),
        cache_read=read,
        cache_write=written,
        reasoning=count(extra.get("reasoning_output_tokens")),
        model=string(step.get("model_name")) or model,
        service="fast" if extra.get("speed") == "fast" else "",
        cache_write_1h=min(written, count(mapping(extra.get("cache_creation")).get("ephemeral_1h_input_tokens"))),
    )
    # A step that sums several calls gives their cost, but its input is not the size of a context.
    return doubting(call) if count(step.get("llm_call_count")) > 1 else call
