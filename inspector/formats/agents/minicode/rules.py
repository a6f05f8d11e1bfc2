"""This module holds MiniCode's token estimate and its rules for what may be snipped.

They follow MiniCode exactly, so that they predict what it will do.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from inspector import tools
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import is_standing
from inspector.compaction.rules import MARKER_TOKENS, Safety
from inspector.compaction.safety import Protection, RowGroups, pin_protections, whole_responses
from inspector.context.deeds import tool_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.model.session import Action, Author
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.timing import Flags, Ints
from inspector.tokens.windows import Window

_CLEARED_TOOLS = ("read_file", "run_command", "search_files", "list_files", "web_fetch")
_CLEARS_AT, _OUTPUTS_KEPT = 0.5, 3
_OUTPUT_RESERVE = 8000
_CHARACTERS_PER_TOKEN = {Kind.USER: 3.0, Kind.THINKING: 3.0, Kind.TOOL_CALL: 2.5, Kind.TOOL_RESULT: 2.0}
_OTHER_CHARACTERS_PER_TOKEN = 3.5
_EDITING_TOOL = re.compile("edit|write|patch|modify")
_ERROR_WORDS = ("error", "failed", "failure", "exception", "traceback", "permission denied")
_DIVIDERS = (Kind.SYSTEM, Kind.SUMMARY, Kind.SNIP_MARKER)
_PAIR = (Kind.TOOL_CALL, Kind.TOOL_RESULT)
_READ = np.array([kind not in (Kind.THINKING, Kind.TOOL_CALL, Kind.SYSTEM) for kind in Kind])
"""This array says, for each kind of row, whether MiniCode searches such a row for an error word."""


class _MiniCode(Safety):
    name, agent = "minicode", "MiniCode"
    marker_tokens = 0
    """MiniCode does not count its snip marker when it plans a snip, so it can free less than its own minimum."""

    def warning(self, proposal: Proposal, window: Window) -> str:
        """Return a warning if the edited session is full enough for MiniCode to clear old outputs, or else "".

        MiniCode clears them silently, and goes by an estimate that is well above ours.
        """
        context, usable = proposal.after, self.usable_window(window)
        size = _believed(context)
        if size < _CLEARS_AT * usable:
            return ""
        results = context.sent[context.kinds[context.sent] == Kind.TOOL_RESULT.value].tolist()
        old = [row for row in results if tool_of(context, row) in _CLEARED_TOOLS][:-_OUTPUTS_KEPT]
        doomed = sum(context.state(row) is State.LIVE for row in old)
        fullness = f"By its own estimate MiniCode will be {size / usable:.0%} full ({format_estimate(size)})."
        effect = f"the next request loses {plural(doomed, 'output')}" if doomed else "new ones will not last"
        return f"{fullness} From {_CLEARS_AT:.0%} it clears old outputs, so {effect}."

    def usable_window(self, window: Window) -> int:
        """Return the window that MiniCode works with. If the size is only assumed, it reserves room for the reply."""
        return window.size - _OUTPUT_RESERVE if window.source == "default" else window.size

    def size(self, context: Context) -> int:
        """Return the context's size as MiniCode judges it: the newest valid usage plus an estimate of later rows."""
        return _from_usage(context) or _from_rows(context)

    def size_to_fit(self, context: Context) -> int:
        return max(context.total, _believed(context))

    def size_of_rows(self, context: Context, rows: Sequence[int]) -> int:
        return sum(_row_estimate(context, row) for row in rows)

    def grouping(self, context: Context, keep_newest: int) -> RowGroups:
        messages = _messages_of(context)
        # Other agents cannot resume from half a response, so in their sessions each response is one group.
        grouping = _pairs(context, messages) if _is_own(context) else whole_responses(context, messages)
        rows = grouping.rows
        grouping.protect(_outside(context, rows, keep_newest) | pin_protections(context))
        grouping.protect_with_neighbours(_own_protections(context, messages))
        kinds = context.kinds[messages].tolist()
        for number, (start, end) in enumerate(pairwise(grouping.edges)):
            if number not in grouping.protected and not _is_paired(kinds[start:end]):
                grouping.protected[number] = Protection.UNPAIRED
        return grouping

    def obstacle(self, context: Context, rows: list[int], keep_newest: int, fewest_messages: int) -> Proposal | None:
        inside = _middle(context, rows, keep_newest)
        if inside.stop == 0:
            return Proposal.nothing(context, "no_middle_range", "Nothing safe to snip: all of it is the current turn.")
        if len(inside) < fewest_messages:
            reason = f"only {plural(len(inside), 'message')} between the start or the last cut and the current turn"
            return Proposal.nothing(context, "candidate_range_too_small", f"Nothing safe to snip: {reason}.")
        return None

    def snipped(self, context: Context, rows: Sequence[int], fewest_tokens: int) -> Sequence[int]:
        return rows if self.size_of_rows(context, rows) - MARKER_TOKENS >= fewest_tokens else ()

    def cleared_tools(self, context: Context) -> tuple[str, ...] | None:
        return _CLEARED_TOOLS if _is_own(context) else None


RULES = _MiniCode()


def _believed(context: Context) -> int:
    """Return the size that MiniCode will believe the context to have, including the system prompt.

    Usage includes the prompt. Without usage MiniCode estimates it from text that the log lacks, so our figure for the
    overhead stands in.
    """
    return _from_usage(context) or _from_rows(context) + context.overhead


def _from_usage(context: Context) -> int | None:
    if _is_own(context) and _is_restated(context):
        return None
    sent, calls = context.sent.tolist(), context.session.calls
    for number in reversed(np.flatnonzero(~_outdated(context)).tolist()):
        call = calls[number]
        if call.input and not call.stale and call.row < len(context.session.messages) and context.is_sent[call.row]:
            response = context.message(call.row).response
            later = [row for row in sent[sent.index(call.row) + 1 :] if context.message(row).response != response]
            return call.input + call.output + sum(_row_estimate(context, row) for row in later)
    return None


def _from_rows(context: Context) -> int:
    return sum(_row_estimate(context, row) for row in context.sent.tolist())


def _is_restated(context: Context) -> bool:
    """Return whether saving the unsaved edits needs a restatement, after which no usage in the copy is valid.

    Plain snips and stubs need none. `writer.py` explains restatements.
    """
    recorded = len(context.session.cuts)
    if not any(number >= recorded and cut.author is Author.USER for number, cut in context.cuts.items()):
        return False
    # The summary of MiniCode's own compaction is a user message. Any other summary can be sent only from a restatement.
    summaries = context.sent[context.kinds[context.sent] == Kind.SUMMARY.value].tolist()
    return (
        len(context.dropped) > 0
        or any(_stored(context, row).get("role") != "user" for row in summaries)
        or any(
            cut.action is Action.DROP
            or (cut.action is Action.SNIP and not context.dividers.keys().isdisjoint(cut.rows))
            for cut in context.cuts.values()
        )
    )


def _stored(context: Context, row: int) -> dict[str, Any]:
    """Return a row's message as MiniCode's log stores it, or an empty dict if the row has none."""
    if row >= len(context.session.messages):
        return {}
    body = tools.arguments(context.session.store.raw(context.message(row))).get("message")
    return body if isinstance(body, dict) else {}


def _outdated(context: Context) -> Flags:
    """Return a flag for each call: whether its usage counts text that one of our edits, saved or not, later took."""
    first_call, outdated = context.ledger.counts.timing.first_call, np.zeros(context.call, dtype=np.bool_)
    for cut in context.cuts.values():
        if cut.author is not Author.AGENT and (first := min(cut.rows, default=cut.divider or 0)) < len(first_call):
            outdated[int(first_call[first]) if cut.rows else 0 : cut.call] = True
    return outdated


def _row_estimate(context: Context, row: int) -> int:
    if context.states[row] == State.CLEARED.value:
        return _text_estimate(context.stubs[row], context.message(row).kind)
    return _original_estimate(context, row)


@cached_per_row
def _original_estimate(context: Context, row: int) -> int:
    message, text = context.message(row), context.original(row).text
    if message.kind is Kind.THINKING:
        text = tools.arguments_text(_stored(context, row).get("blocks") or [{"type": "thinking", "thinking": text}])
    elif message.kind in _DIVIDERS[1:] and _is_own(context) and _stored(context, row).get("role") == "user":
        return _text_estimate(text, Kind.USER)
    return _text_estimate(text, message.kind)


def _text_estimate(text: str, kind: Kind) -> int:
    units = len(text.encode("utf-16-le", "surrogatepass")) // 2
    return math.ceil(units / _CHARACTERS_PER_TOKEN.get(kind, _OTHER_CHARACTERS_PER_TOKEN))


def _messages_of(context: Context) -> Ints:
    """Return the sent rows that MiniCode's rules apply to.

    MiniCode injects no context, so the context that another agent injected is left out.
    """
    sent = context.sent
    if _is_own(context):
        return sent
    rows: Ints = sent[~is_standing(context)[sent] | (context.kinds[sent] == Kind.SNIP_MARKER.value)]
    return rows


def _is_own(context: Context) -> bool:
    """Return whether the session is MiniCode's own, in which case its rules apply without any adaptation."""
    return context.session.format == RULES.name


def _middle(context: Context, rows: list[int], keep_newest: int) -> range:
    """Return the positions in `rows` that MiniCode may snip.

    They lie after the last divider, and before both the latest request and the newest `keep_newest` rows.
    """
    kinds = context.kinds[rows]
    dividers = _DIVIDERS if _is_own(context) else _DIVIDERS[1:]
    request = max((kinds == Kind.USER.value).nonzero()[0].tolist(), default=len(rows))
    end = min(max(0, len(rows) - keep_newest), request)
    return range(max((at + 1 for at, kind in enumerate(kinds[:end].tolist()) if kind in dividers), default=0), end)


def _outside(context: Context, rows: list[int], keep_newest: int) -> dict[int, Protection]:
    inside = _middle(context, rows, keep_newest)
    found = dict.fromkeys(rows[: inside.start], Protection.BEFORE_DIVIDER)
    found |= dict.fromkeys(rows[inside.stop :], Protection.CURRENT_TURN)
    found |= dict.fromkeys(rows[max(0, len(rows) - keep_newest) :], Protection.RECENT)
    requests = (context.kinds[rows] == Kind.USER.value).nonzero()[0]
    return found | {rows[at]: Protection.LATEST_REQUEST for at in requests[-1:]}


def _pairs(context: Context, rows: Ints) -> RowGroups:
    """Group the rows so that a tool result is with its call if it directly follows it. Other rows stand alone."""
    partners = context.ledger.partners
    calls = np.array([partners.get(row, -1) for row in rows.tolist()], dtype=np.int64)
    joins = context.kinds[rows] == Kind.TOOL_RESULT.value
    joins[:1] = False
    joins[1:] &= calls[1:] == rows[:-1]
    return RowGroups(context, rows, (~joins).cumsum() - 1)


def _is_paired(kinds: list[int]) -> bool:
    """Return whether a group's kinds hold no tool rows, or exactly one call and its result.

    MiniCode never snips parallel calls.
    """
    return tuple(kind for kind in kinds if kind in _PAIR) in ((), _PAIR)


def _own_protections(context: Context, rows: Ints) -> dict[int, Protection | None]:
    read = rows[_READ[context.kinds[rows]]]
    cleared = context.states[read] == State.CLEARED.value
    worded = [row for row in read[cleared].tolist() if _has_error_word(context.stubs[row])]
    worded += _had_error_word.among(context, read[~cleared])
    return {**dict.fromkeys(worded, Protection.ERROR_WORD), **_marked.among(context, rows)}


@cached_per_row
def _marked(context: Context, row: int) -> Protection | None:
    if _EDITING_TOOL.search(tool_of(context, row).lower()):
        return Protection.FILE_EDIT
    return Protection.FAILURE if context.message(row).error else None


@cached_per_row
def _had_error_word(context: Context, row: int) -> bool:
    return _has_error_word(context.original(row).text)


def _has_error_word(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in _ERROR_WORDS)
