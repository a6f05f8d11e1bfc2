"""What the overview keeps of one session: numbers for each call and each heavy row, and no text."""

import numpy as np
from msgspec import Struct

CALL = np.dtype(
    [
        ("keys", "<u8", (2,)),
        *((name, "<f8") for name in ("time", "input", "output", "system", "missed", "compacting")),
        *((name, "<f8") for name in ("cost", "rate", "output_cost", "missed_cost", "compacting_cost")),
        ("row", "<i4"),
        ("priced", "?"),
        ("by_subagent", "?"),
    ]
)
"""A call. It is a repeat of another if either of its `keys` is. `rate` is the price of a token that it carried, less
what cache misses and compactions added. `cost` includes the summarising call before it, which is an estimate.
A subagent's call has the row of the tool call that started it."""
ROW = np.dtype([(name, "<i4") for name in ("row", "kind", "tokens", "first", "end", "tool", "file")])
"""A row that calls `first` up to `end` carried. `tool` and `file` count among `Figures.names`; 0 is none."""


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


COMPANION = Figures("", "", "", "", 0, None, 0, [], b"", b"")
"""Of a file that only accompanies a session, which counts under its own."""
