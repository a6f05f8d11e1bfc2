"""Split the fixed overhead of a session's first call by name, as far as its file tells.

The first call's size is the provider's count. Its parts are estimates, made in proportion to the length of their text.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from inspector.model.message import Kind
from inspector.model.overhead import NamedText, OverheadKind, Preamble
from inspector.model.session import Session
from inspector.tokens.counts import Counts
from inspector.tokens.timing import rounded

KIND_TITLES = {
    OverheadKind.PROMPT: "Prompts",
    OverheadKind.TOOL: "Tools",
    OverheadKind.MCP: "MCP servers",
    OverheadKind.SKILL: "Skills",
    OverheadKind.MEMORY: "Memory files",
    OverheadKind.HOOK: "Hooks",
    OverheadKind.UNNAMED: "Not in the file",
}
_BYTES_PER_TOKEN = 4.5
# No prompt has more tokens per byte than this, so any tokens beyond it belong to text that the file lacks.
_MOST_TOKENS_PER_BYTE = 0.5


class OverheadPart(NamedTuple):
    kind: OverheadKind
    name: str
    tokens: int
    rows: tuple[int, ...] = ()
    """These rows of injected text hold the part. The system prompt and the tool definitions have no rows."""


class _Amount(NamedTuple):
    """An `_Amount` is the size of one named text, in bytes until `_scaled` converts it to tokens."""

    kind: OverheadKind
    name: str
    size: float
    rows: tuple[int, ...] = ()


def first_call(session: Session) -> int:
    """Return the number of the first call whose size was reported, or 0 if none was."""
    return next((number for number, call in enumerate(session.calls) if call.input), 0)


def overhead_parts(session: Session, counts: Counts) -> list[OverheadPart]:
    """Return the named parts of the fixed overhead, largest first.

    They add up to the system prompt, the tool definitions and the first call's injected rows.
    """
    timing, preamble = counts.timing, session.overhead_names.preamble(session)
    rows = np.flatnonzero(timing.counted_at(first_call(session)) & (timing.kinds == Kind.SYSTEM)).tolist()
    total = counts.overhead + int(counts.sizes[rows].sum())
    if preamble.is_whole:
        amounts = _in_bytes(preamble.texts) + [amount for row in rows for amount in _row_in_bytes(session, row)]
        amounts = _scaled(amounts, total, _MOST_TOKENS_PER_BYTE)
    else:
        amounts = _preamble_in_tokens(preamble, counts)
        amounts += [amount for row in rows for amount in _scaled(_row_in_bytes(session, row), counts.sizes[row])]
    parts = _merged(amounts)
    if unnamed := total - sum(part.tokens for part in parts):
        parts.append(OverheadPart(OverheadKind.UNNAMED, "", unnamed))
    return sorted(parts, key=lambda part: -part.tokens)


def row_parts(session: Session, counts: Counts, row: int) -> list[OverheadPart]:
    """Split the tokens of one row of injected text into named parts. The row need not belong to the first call."""
    return _merged(_scaled(_row_in_bytes(session, row), counts.sizes[row]))


def preamble_parts(session: Session, counts: Counts) -> list[OverheadPart]:
    """Return the named parts of the system prompt and the tool definitions, with their estimated tokens."""
    return _merged(_preamble_in_tokens(session.overhead_names.preamble(session), counts))


def _preamble_in_tokens(preamble: Preamble, counts: Counts) -> list[_Amount]:
    most_per_byte = _MOST_TOKENS_PER_BYTE if preamble.is_whole else counts.calibration.scale / _BYTES_PER_TOKEN
    return _scaled(_in_bytes(preamble.texts), counts.overhead, most_per_byte)


def _in_bytes(texts: Iterable[NamedText], rows: tuple[int, ...] = ()) -> list[_Amount]:
    """Return each text's size in bytes, which follow tokens more closely than characters do outside English."""
    return [_Amount(kind, name, _length(text), rows) for kind, name, text in texts]


def _length(text: str) -> int:
    return len(text.encode(errors="replace"))


def _row_in_bytes(session: Session, row: int) -> list[_Amount]:
    """Return the size in bytes of each named text in a row, and of the remainder, which takes the row's label."""
    named = _in_bytes(session.overhead_names.in_row(session, row), (row,))
    rest = _length(session.content(row).text) - sum(amount.size for amount in named)
    label = session.messages[row].label or "injected text"
    return [*named, _Amount(OverheadKind.PROMPT, f"rest of {label}" if named else label, max(rest, not named), (row,))]


def _scaled(amounts: list[_Amount], tokens: int, most_per_byte: float = np.inf) -> list[_Amount]:
    """Convert the amounts to tokens by sharing `tokens` in proportion to size, at up to `most_per_byte` a byte."""
    per_byte = min(tokens / max(sum(amount.size for amount in amounts), 1), most_per_byte)
    return [amount._replace(size=amount.size * per_byte) for amount in amounts]


def _merged(amounts: list[_Amount]) -> list[OverheadPart]:
    """Merge amounts of the same kind and name into parts. The running sum is rounded, which preserves the total."""
    groups: dict[tuple[OverheadKind, str], list[_Amount]] = defaultdict(list)
    for amount in amounts:
        groups[amount.kind, amount.name].append(amount)
    sizes = rounded(np.array([sum(amount.size for amount in group) for group in groups.values()])).tolist()
    return [
        OverheadPart(kind, name, tokens, tuple(sorted({row for amount in group for row in amount.rows})))
        for ((kind, name), group), tokens in zip(groups.items(), sizes, strict=True)
        if tokens
    ]
