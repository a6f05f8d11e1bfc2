"""This module has a model write a summary.

A range that is too long for the model's window is sent in parts, and each part extends the summary so far.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.summaries.client import ModelRequest, TooLongError
from inspector.summaries.dialogue import in_order_sent, said_in_result
from inspector.summaries.endpoints import SMALLEST_WINDOW, SummaryError
from inspector.summaries.layout import header
from inspector.text import for_models
from inspector.text.wording import escape_controls, plural
from inspector.tokens import tokenizer

_LONGEST_TOOL_TEXT = 3000
# The model's tokenizer is not ours, and often needs more tokens for the same text.
_SAFETY = 0.75
_WORDS_PER_TOKEN = 0.5
# Models overshoot a length that they are asked for, and some count their reasoning against the limit.
_REASONING_ROOM, _MOST_OUTPUT = 4000, 16_000


class SummaryModel(Protocol):
    """A `SummaryModel` is a model that can be asked for a summary: a server's `Client`, or the user's `OwnAgent`."""

    @property
    def window(self) -> int: ...

    def ask(self, request: ModelRequest, watch: Callable[[str], None]) -> str: ...


class Writing(NamedTuple):
    """A `Writing` is a progress report on a summary that a model is writing, with the text so far."""

    part: int
    share: float
    """`share` is the share of the range that the earlier parts held, from 0 to 1."""
    whole: bool
    """`whole` is True if the whole range was sent in one part."""
    text: str


def write_summary(
    context: Context,
    rows: Sequence[int],
    budget: int,
    model: SummaryModel,
    watch: Callable[[Writing], None],
    focus: str = "",
) -> str:
    """Ask a model to summarise the rows, in parts if need be, and return the summary under its header.

    `watch` is given progress reports, and raises to stop the work. Any failure raises too, so a summary of only some
    parts is never returned.
    """
    waiting = deque(passages(context, rows))
    if not waiting:
        raise SummaryError("This range holds no text for a model to summarise.")
    window, length = model.window, sum(map(len, waiting))
    summary, number = "", 1
    while waiting:
        done = 1 - sum(map(len, waiting)) / length
        request, taken = _next_request(waiting, summary, budget, window, focus)
        state = Writing(number, done, number == 1 and not waiting, "")
        try:
            summary = model.ask(request, _telling(watch, state))
            number += 1
        except TooLongError:
            window = min(window, round((tokenizer.count(request.text) + request.most_tokens) / _SAFETY)) // 2
            if window < SMALLEST_WINDOW:
                raise
            waiting.extendleft(reversed(taken))
    return f"{header(rows)}\n\n{escape_controls(summary)}"


def _telling(watch: Callable[[Writing], None], state: Writing) -> Callable[[str], None]:
    return lambda text: watch(state._replace(text=escape_controls(text)))


def passages(context: Context, rows: Sequence[int]) -> Iterator[str]:
    """Yield the labelled text of each row that the summarising model is given.

    Images, thinking and injected context are left out, and so is the middle of a long tool call or result. What a
    person said inside a result follows it in full, labelled as the user's, so that the model knows who said it.
    """
    for row in in_order_sent(context, rows):
        message = context.message(row)
        if message.kind not in for_models.ROLES:
            continue
        content = context.content(row)
        text, half = content.text, _LONGEST_TOOL_TEXT // 2
        if message.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) and len(text) > _LONGEST_TOOL_TEXT:
            text = for_models.SHORTENED.format(head=text[:half], characters=len(text) - 2 * half, tail=text[-half:])
        images = f"({plural(len(content.images), 'image')})" if content.images else ""
        label = " ".join(
            filter(None, (for_models.ROLES[message.kind], message.tool, "(failed)" * message.error, images))
        )
        yield escape_controls(f"[{label}]\n{text}")
        if words := said_in_result(context, row):
            yield escape_controls(f"[{for_models.ROLES[Kind.USER]}]\n{words}")


def _next_request(
    waiting: deque[str], summary: str, budget: int, window: int, focus: str
) -> tuple[ModelRequest, list[str]]:
    """Build the next request to the model, and return it with the passages that it removed from `waiting`.

    The request takes as many passages as fit beside the instructions, the summary so far and the reply.
    """
    most = min(window // 4, 2 * budget + _REASONING_ROOM, _MOST_OUTPUT)
    instructions = for_models.SUMMARY_INSTRUCTIONS.format(words=round(min(budget, most * 0.6) * _WORDS_PER_TOKEN))
    if focus.strip():
        instructions += for_models.FOCUS.format(focus=escape_controls(focus).strip())
    opening = for_models.SUMMARY_SO_FAR.format(summary=summary) if summary else ""
    closing = for_models.EXTEND_SUMMARY if summary else for_models.WRITE_SUMMARY
    room = math.floor((window - most) * _SAFETY) - tokenizer.count(instructions + opening + closing)
    if room < window // 20:
        raise SummaryError("The model's window is too small to hold its own summary and more of the range.")
    taken = _take(waiting, room)
    transcript = "\n\n".join(taken)
    return ModelRequest(instructions, f"{opening}<transcript>\n{transcript}\n</transcript>\n\n{closing}", most), taken


def _take(waiting: deque[str], room: int) -> list[str]:
    """Remove and return the first passages that fit in `room` tokens. A first passage that is too long is split."""
    taken: list[str] = []
    while waiting:
        size = tokenizer.count(waiting[0]) + 1
        if size <= room:
            room -= size
            taken.append(waiting.popleft())
        elif taken:
            break
        else:
            text = waiting.popleft()
            end = max(1, int(len(text) * room / size * 0.9))
            waiting.extendleft([text[end:], text[:end]])
    return taken
