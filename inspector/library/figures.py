"""What the overview keeps of one session: numbers for each call and each heavy row, and no text."""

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
"""A call. It is a repeat of another if either of its `keys` is. `rate` is the price of a token that it carried, less
what cache misses and compactions added. `cost` includes the summarising calls before it, which are an estimate.
`requests` is how many it counts as. A subagent's call has the row of the tool call that started it, or -1.
`miss_cause` counts among `MISS_CAUSES`. `long_cache_saving` is what a cache of an hour would have saved, or lost."""
MISS_CAUSES = tuple(MissCause)
LONG_AGO = 1.0
"""The time of a call that a file repeats without saying when it was made. No period but all time takes it."""
ROW = np.dtype([(name, "<i4") for name in ("row", "kind", "tokens", "first", "end", "tool", "file")])
"""A row that calls `first` up to `end` carried. `tool` and `file` count among `Figures.names`; 0 is none."""


class OfferedText(NamedTuple):
    """Some text that told the model of a skill or an MCP server, in the calls from `first` up to `end`."""

    kind: OverheadKind
    name: str
    label: str
    """The label of its row, if it has one."""
    tokens: int
    first: int
    end: int


class Figures(Struct, array_like=True):
    format: str
    agent: str
    project: str
    model: str
    window: int
    tokens: int | None
    """The newest reported context size."""
    peak: int
    names: list[str]
    calls: bytes
    rows: bytes
    subagents: list[bytes] = []
    """The calls of each subagent that is stored in the same file."""
    started: list[tuple[bytes, int]] = []
    """The file of each other subagent that a tool call started, as the system encodes its path, and that call's row."""
    inherits: bool = False
    """It repeats calls that were made in another session."""
    is_copy: bool = False
    """We saved it, as an edited copy or for another agent."""
    offers: list[OfferedText] = []
    used: set[tuple[OverheadKind, str]] = set()
    """The skills and MCP servers that it or its subagents used."""
    left_by_compactions: tuple[int, ...] = ()
    """For each of the agent's summaries, the new tokens in the next call: the summary, and what came back with it."""


COMPANION = Figures("", "", "", "", 0, None, 0, [], b"", b"")
"""Of a file that only accompanies a session, which counts under its own."""
