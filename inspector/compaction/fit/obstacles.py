"""This module explains why a fit cannot reach its target, by sorting the tokens that remain by why they must stay."""

from collections import Counter
from collections.abc import Mapping

from inspector.compaction.fit.plan import Obstacle
from inspector.compaction.safety import Protection
from inspector.context.view import Context
from inspector.model.message import Kind

_NAMES = {
    "overhead": "system prompt and tools",
    "standing": "context that the agent injects",
    "pinned": "pinned messages",
    "unticked": "what you unticked",
    "requests": "your first and latest requests",
    "recent": "the newest messages",
    "summaries": "summaries and markers",
    "other": "messages too short to gain from",
    "unexplained": "tokens that the file does not explain",
    "estimate": "what the agent's own estimate adds",
}
_KEYS = {
    Protection.PINNED: "pinned",
    Protection.BEFORE_PINNED_THINKING: "pinned",
    Protection.FIRST_REQUEST: "requests",
    Protection.LATEST_REQUEST: "requests",
    Protection.RECENT: "recent",
}


def obstacles(
    left: Context, total: int, protected: Mapping[int, Protection], unticked: frozenset[int]
) -> tuple[Obstacle, ...]:
    """Return the tokens of `left`, the context after a fit, grouped by why they stay. The groups add up to `total`."""
    # A row that cannot be parted from a protected row stays for the same reason as that row.
    units = left.ledger.units.tolist()
    held = {units[row]: "unticked" for row in unticked if row < len(units)}
    held |= {units[row]: _KEYS[reason] for row, reason in protected.items() if row < len(units)}
    tokens = Counter({"overhead": left.overhead, "unexplained": left.unexplained, "estimate": total - left.total})
    for row in left.sent.tolist():
        if left.message(row).standing:
            key = "standing"
        elif left.kinds[row] in (Kind.SUMMARY, Kind.SNIP_MARKER):
            key = "summaries"
        else:
            key = held.get(units[row], "other")
        tokens[key] += int(left.tokens[row])
    return tuple(Obstacle(key, _NAMES[key], size) for key, size in tokens.most_common() if size)
