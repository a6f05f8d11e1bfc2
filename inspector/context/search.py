"""Search the rows of one context. A regular expression has a time limit, and lets other threads run meanwhile."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inspector.context.deeds import tool_of
from inspector.context.matching import Matcher, Passage, SearchError, TermsMatcher, terms_in
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State


@dataclass(frozen=True)
class Query:
    text: str = ""
    """This is the text or pattern to find. When it is empty, every row that passes the filters is a hit."""
    is_pattern: bool = False
    match_case: bool = False
    kinds: frozenset[Kind] = frozenset()
    """Only rows of these kinds are searched. An empty set allows every kind."""
    tool: str = ""
    state: State | None = None
    any_order: bool = False
    """If this is true, `text` is a list of words and quoted phrases that a row must all hold. A pattern ignores it."""

    def __bool__(self) -> bool:
        return bool(self.text or self.tool or self.kinds) or self.state is not None

    def matcher(self) -> Matcher:
        if self.any_order and not self.is_pattern:
            return TermsMatcher(terms_in(self.text), self.match_case)
        return Matcher(self.text, self.is_pattern, self.match_case)


class Hits(NamedTuple):
    rows: tuple[int, ...] = ()
    """These are the matching rows, in reading order."""
    matches: int = 0
    """This is the total number of matches in those rows."""
    passages: Mapping[int, Passage] = {}
    """This maps each matching row to a passage that shows a match in it."""


def search(context: Context, query: Query, progress: Progress = no_progress) -> Hits:
    """Return the rows of the context that match the query.

    A cleared row is searched by its original text. A search of the user's messages includes the user's words inside
    tool results.
    """
    order = context.order
    if query.kinds:
        wanted = np.isin(context.kinds, list(query.kinds))
        if Kind.USER in query.kinds:
            wanted[np.flatnonzero(context.ledger.by_user)] = True
        order = order[wanted[order]]
    if query.state is not None:
        order = order[context.states[order] == query.state]
    rows = [row for row in order.tolist() if not query.tool or tool_of(context, row) == query.tool]
    if not query.text:
        return Hits(tuple(rows))
    matcher, matches, passages = query.matcher(), 0, {}
    for done, row in enumerate(rows):
        progress(done / len(rows))
        kind, text = context.message(row).kind, context.original(row).text
        if query.kinds and kind not in query.kinds:
            kind, text = Kind.USER, context.session.typed(row)
        try:
            found = matcher.in_row(kind, text)
        except (TimeoutError, MemoryError) as error:
            raise SearchError(f"This pattern is too slow: it was stopped at row {row + 1:,}.") from error
        if found:
            passages[row] = found.first
            matches += found.matches
    return Hits(tuple(passages), matches, passages)
