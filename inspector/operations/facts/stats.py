"""This module works out how full a session's context is, and with what, for `stats`. It must stay quick to import."""

from msgspec import Struct

from inspector.context.costs import misses_of
from inspector.context.overhead import first_call, overhead_parts
from inspector.context.parts import parts
from inspector.context.view import Context
from inspector.document.document import Document
from inspector.model.misses import MissCause
from inspector.model.overhead import OverheadKind
from inspector.operations.connecting import policy_threshold
from inspector.replay.running_sum import present_sum
from inspector.text.misses import miss_reason

_PRESET_PART, _PRESET_PART_NAME = "preset_estimate", "The preset's own estimate"
CONVERSATION = "the conversation so far"
"""This names the one entry in `Stats.overhead` that is not fixed overhead."""


class ReadingWarning(Struct):
    line: int | None
    message: str


class OverheadEntry(Struct):
    kind: OverheadKind
    name: str | None
    tokens: int


class CacheMiss(Struct):
    call: int
    cause: MissCause
    tokens: int
    cost: float | None
    reason: str


class Stats(Struct, kw_only=True):
    format: str
    model: str | None
    title: str
    window: int
    window_source: str
    compacts_at: int | None
    policy_runs_at: int | None
    running_sum: int | None
    context_tokens: int
    last_call_tokens: int | None
    peak_tokens: int | None
    compactions: int
    rows: int
    calls: int
    parts: dict[str, int]
    overhead: list[OverheadEntry]
    failures: list[str]
    cache_misses: list[CacheMiss]
    warnings: list[ReadingWarning]


def stats_of(document: Document, preset: str | None = None) -> Stats:
    session, context, stage = document.session, document.context, document.policy.compress
    sizes = _part_sizes(context, preset)
    return Stats(
        format=session.format,
        model=session.model or None,
        title=document.title,
        window=document.window.size,
        window_source=document.window.source,
        compacts_at=document.compacts_at,
        policy_runs_at=policy_threshold(session, document.window.size),
        running_sum=present_sum(context, stage).now if stage.running_sum else None,
        context_tokens=sum(sizes.values()),
        last_call_tokens=next((call.input for call in reversed(session.calls) if call.input), None),
        peak_tokens=session.peak_tokens,
        compactions=session.compactions,
        rows=len(session.messages),
        calls=len(session.calls),
        parts=sizes,
        overhead=_overhead(context),
        failures=[failure.message for failure in session.failures],
        cache_misses=[
            CacheMiss(miss.call + 1, miss.cause, miss.tokens, miss.cost and round(miss.cost, 4), miss_reason(miss))
            for miss in misses_of(context.ledger)
        ],
        warnings=[ReadingWarning(problem.line, problem.message) for problem in context.ledger.warnings],
    )


def part_names(context: Context) -> dict[str, str]:
    """Return the display name of each key that `Stats.parts` can have."""
    return {**{part.key: part.name for part in parts(context)}, _PRESET_PART: _PRESET_PART_NAME}


def _overhead(context: Context) -> list[OverheadEntry]:
    """Return the parts of the first call's fixed overhead, such as the system prompt and the tools.

    A last entry, for the conversation so far, brings their sum to the size of the first call.
    """
    named = overhead_parts(context.session, context.ledger.counts)
    entries = [OverheadEntry(part.kind, part.name or None, part.tokens) for part in named]
    rest = int(context.ledger.totals[first_call(context.session)]) - sum(part.tokens for part in named)
    return [*entries, OverheadEntry(OverheadKind.PROMPT, CONVERSATION, rest)] if rest > 0 else entries


def _part_sizes(context: Context, preset: str | None) -> dict[str, int]:
    """Return the tokens in each part of the context, by the part's key.

    With a preset that counts in its own way, a last part brings the sum to that count.
    """
    sizes = {part.key: part.tokens for part in parts(context)}
    if preset:
        from inspector.operations.queries import safety_of

        if difference := safety_of(preset).size(context) - context.total:
            sizes[_PRESET_PART] = difference
    return sizes
