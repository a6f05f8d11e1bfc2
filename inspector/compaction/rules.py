"""This module holds the safety rules by which automatic edits measure a context and choose the rows to spare.

The rules are either ours, or those in an agent's `rules.py`.
"""

from collections.abc import Sequence
from functools import cache

from inspector.compaction.proposal import Proposal
from inspector.compaction.safety import RowGroups, default_grouping, with_dropped_thinking
from inspector.context.view import Context
from inspector.formats.registry import NAMES, rules_module
from inspector.tokens.windows import Window

MARKER_TOKENS = 70


class Safety:
    """`Safety` holds our own rules for measuring a context and for sparing rows from automatic edits.

    An agent's rules are a subclass that predicts what that agent would do.
    """

    name = "default"
    """`name` identifies these rules in flags and policy files."""
    agent = ""
    marker_tokens = MARKER_TOKENS
    """`marker_tokens` is the number of extra tokens that a snip removes to make up for its marker."""
    most_messages: int | None = None
    """`most_messages` is set for an agent that sends only this many of its newest messages."""

    def warning(self, proposal: Proposal, window: Window) -> str:
        """Return a warning if the agent will do something surprising to the edited session, or else ""."""
        return ""

    def usable_window(self, window: Window) -> int:
        return window.size

    def size(self, context: Context) -> int:
        return context.total

    def size_to_fit(self, context: Context) -> int:
        """Return the size that a fit under our rules compares with its target, for a session of this agent."""
        return context.total

    def size_of_rows(self, context: Context, rows: Sequence[int]) -> int:
        return sum(map(context.tokens.item, rows))

    def grouping(self, context: Context, keep_newest: int) -> RowGroups:
        return default_grouping(context, keep_newest)

    def obstacle(self, context: Context, rows: list[int], keep_newest: int, fewest_messages: int) -> Proposal | None:
        """Return an empty proposal with the reason if these rules allow no snip among these rows at all, or None."""
        return None

    def snipped(self, context: Context, rows: Sequence[int], fewest_tokens: int) -> Sequence[int]:
        """Return all the rows that a snip of the chosen rows removes, or none if the snip is not worth making."""
        return with_dropped_thinking(context, rows)

    def cleared_tools(self, context: Context) -> tuple[str, ...] | None:
        """Return the only tools whose old outputs these rules clear, failures included, or None for all tools."""
        return None


DEFAULT_SAFETY = Safety()


@cache
def safety_named(name: str) -> Safety:
    """Return the safety rules of the format with this name, or ours if it has none."""
    module = rules_module(name)
    return module.RULES if module else DEFAULT_SAFETY


def agents_warning(proposal: Proposal, window: Window) -> str:
    """Return a preview's warning about what the session's agent will do after this edit, or "" if there is none."""
    return safety_named(proposal.before.session.format).warning(proposal, window) if proposal.edits else ""


def agents_safeties() -> list[Safety]:
    return [safety for safety in map(safety_named, NAMES) if safety.agent]
