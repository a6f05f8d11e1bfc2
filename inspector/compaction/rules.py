"""The rules by which automatic edits size a context and spare its rows: ours, or those in an agent's `rules.py`."""

from collections.abc import Sequence
from functools import cache

from inspector.compaction.proposal import Proposal
from inspector.compaction.safety import RowGroups, default_grouping, with_dropped_thinking
from inspector.context.view import Context
from inspector.formats.registry import NAMES, rules_module
from inspector.tokens.windows import Window

MARKER_TOKENS = 70


class Safety:
    """Our own rules. An agent's are a subclass that predicts what that agent would do."""

    name = "default"
    """As flags and policy files spell it."""
    agent = ""
    marker_tokens = MARKER_TOKENS
    """How much more a snip takes, to make up for its marker."""
    most_messages: int | None = None
    """The agent sends no more than this many of its newest messages."""

    def warning(self, proposal: Proposal, window: Window) -> str:
        """Say what the agent will do of its own accord to the edited session, if that may surprise the user."""
        return ""

    def usable_window(self, window: Window) -> int:
        return window.size

    def size(self, context: Context) -> int:
        return context.total

    def size_to_fit(self, context: Context) -> int:
        """The size that a target has to hold for a session of this agent, under our rules."""
        return context.total

    def size_of_rows(self, context: Context, rows: Sequence[int]) -> int:
        return sum(map(context.tokens.item, rows))

    def grouping(self, context: Context, keep_newest: int) -> RowGroups:
        return default_grouping(context, keep_newest)

    def obstacle(self, context: Context, rows: list[int], keep_newest: int, fewest_messages: int) -> Proposal | None:
        """Why no snip can fall among these rows, whichever of them are protected."""
        return None

    def snipped(self, context: Context, rows: Sequence[int], fewest_tokens: int) -> Sequence[int]:
        """The rows that leave once these have been chosen; none if the snip is not worth making."""
        return with_dropped_thinking(context, rows)

    def cleared_tools(self, context: Context) -> tuple[str, ...] | None:
        """The tools whose old outputs are cleared, failures included, if only certain ones are."""
        return None


DEFAULT_SAFETY = Safety()


@cache
def safety_named(name: str) -> Safety:
    """The rules of the format of this name, or ours if it has none."""
    module = rules_module(name)
    return module.RULES if module else DEFAULT_SAFETY


def agents_warning(proposal: Proposal, window: Window) -> str:
    """Give the sentences that a preview shows on what the session's agent will do after this edit, if any."""
    return safety_named(proposal.before.session.format).warning(proposal, window) if proposal.edits else ""


def agents_safeties() -> list[Safety]:
    return [safety for safety in map(safety_named, NAMES) if safety.agent]
