"""This module defines what the overview caches of a session: numbers for its calls and large rows, but no text."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from inspector.model.misses import MissCause
from inspector.model.overhead import OverheadKind

CALL = np.dtype(
    [
        ("keys", "<u8", (2,)),
        *((name, "<f8") for name in ("time", "input", "output", "system", "missed", "compacting")),
        *((name, "<f8") for name in ("cost", "rate", "output_cost", "missed_cost", "compacting_cost")),
        *((name, "<f4") for name in ("added_output", "summary_cost")),
        *((name, "<i4") for name in ("row", "requests", "summaries")),
        *((name, "?") for name in ("priced", "price_guessed", "input_corrected", "doubted", "aside", "is_total")),
        ("by_subagent", "?"),
        ("miss_cause", "u1"),
        ("long_cache_saving", "<f4"),
        ("model", "S64"),
    ]
)
"""`CALL` is the NumPy record type of one call to the model.

A call repeats another if either of its two `keys` matches. `rate` is the price of each input token, without what cache
misses and compactions added. `cost` includes an estimate for the summarising calls just before it. `requests` is the
number of requests that it counts as. For a subagent's call, `row` is the tool call that started the subagent, or -1.
`miss_cause` is an index into `MISS_CAUSES`. `long_cache_saving` is what a prompt cache of one hour would have saved,
and can be negative.
"""
MISS_CAUSES = tuple(MissCause)
LONG_AGO = 1.0
"""`LONG_AGO` stands for the time of a call that a file repeats from another session without its time.

Such a call counts only when the chosen period is all time.
"""
ROW = np.dtype([(name, "<i4") for name in ("row", "kind", "tokens", "first", "end", "tool", "file")])
"""`ROW` is the NumPy record type of a row that was sent in the calls from `first` up to `end`.

`tool` and `file` are indexes into `Figures.names`, where 0 means none.
"""


class OfferedText(NamedTuple):
    """An `OfferedText` is text that told the model of a skill or MCP server, in the calls from `first` up to `end`."""

    kind: OverheadKind
    name: str
    label: str
    """`label` is the label of the row that holds the text, or empty if no row does."""
    tokens: int
    first: int
    end: int


class Figures(Struct, array_like=True):
    """`Figures` is all that the overview needs of one session. `calls` and `rows` are arrays of `CALL` and `ROW`."""

    format: str
    agent: str
    project: str
    model: str
    window: int
    tokens: int | None
    """`tokens` is the size of the context that the newest call reported."""
    peak: int
    names: list[str]
    calls: bytes
    rows: bytes
    subagents: list[bytes] = []
    """`subagents` has an array of `CALL` for each subagent that is stored in the session's own file."""
    started: list[tuple[bytes, int]] = []
    """`started` has each subagent in another file: its encoded path, and the row of the tool call that started it."""
    inherits: bool = False
    """`inherits` is True if the session repeats calls that were made in another session."""
    is_copy: bool = False
    """`is_copy` is True if we saved the session, as an edited copy or as a conversion for another agent."""
    offers: list[OfferedText] = []
    used: set[tuple[OverheadKind, str]] = set()
    """`used` names the skills and MCP servers that the session or its subagents used."""
    left_by_compactions: tuple[int, ...] = ()
    """`left_by_compactions` gives, for each of the agent's summaries, the new tokens in the call after it.

    Those are the summary, and whatever the agent put back with it.
    """


COMPANION = Figures("", "", "", "", 0, None, 0, [], b"", b"")
"""`COMPANION` stands in for the figures of a file that only accompanies a session which is counted elsewhere."""
