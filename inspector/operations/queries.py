"""This module answers a front end's questions about a session.

It makes no edit, and is the only way to these answers.
"""

from inspector.compaction.auto_snip import ON_REQUEST, protections
from inspector.compaction.bring_back import can_come_back, why_nothing_comes_back
from inspector.compaction.clear import KEEP_RESULTS, LIMIT_CHARACTERS, PREVIEW_CHARACTERS, clearable, tool_sizes
from inspector.compaction.compress import KEEP_MESSAGES
from inspector.compaction.going_back import compactions, summary_row, why_not_editable, why_not_undoable
from inspector.compaction.lost import NOTHING_ESSENTIAL, as_prompt, what_was_lost, why_not_compared
from inspector.compaction.names import names_of, names_sent
from inspector.compaction.pin import pinnable
from inspector.compaction.price import price_of
from inspector.compaction.rules import Safety, agents_safeties, agents_warning
from inspector.compaction.safety import Protection
from inspector.compaction.task import remarks_on_commands
from inspector.context.view import Context
from inspector.findings.secrets.found import secret_findings
from inspector.findings.waste import waste
from inspector.model.errors import Progress, no_progress
from inspector.operations.policies import snip_rules
from inspector.operations.requests import AutoSnip

__all__ = [
    "KEEP_MESSAGES",
    "KEEP_RESULTS",
    "LIMIT_CHARACTERS",
    "NOTHING_ESSENTIAL",
    "PREVIEW_CHARACTERS",
    "agents_safeties",
    "agents_warning",
    "as_prompt",
    "can_come_back",
    "compactions",
    "pinnable",
    "price_of",
    "secret_findings",
    "summary_row",
    "tool_sizes",
    "waste",
    "what_was_lost",
    "why_not_compared",
    "why_not_editable",
    "why_not_undoable",
    "why_nothing_comes_back",
]

USUAL_SNIP_TARGET, KEEP_NEWEST = ON_REQUEST.target, ON_REQUEST.keep_newest


def protected_rows(request: AutoSnip, context: Context) -> dict[int, Protection]:
    """Return the rows that this automatic snip would spare, each with the reason."""
    return protections(context, snip_rules(request))


def safety_of(preset: str | None) -> Safety:
    """Return the rules by which a preset counts tokens and spares rows.

    An agent's rules can give other sizes than ours.
    """
    return snip_rules(AutoSnip(preset)).safety


def read_for_clearing(context: Context, progress: Progress = no_progress) -> None:
    """Fill the caches for every sent row, so that a preview of clearing a few rows can follow the mouse."""
    for row in context.sent.tolist():
        progress(0)
        clearable(context, [row])
    names_sent(context, without=())


def read_for_dropping_work(context: Context, progress: Progress = no_progress) -> None:
    """Fill the caches for every sent row, so that a preview of dropping a few turns' work can follow the mouse."""
    for row in context.sent.tolist():
        progress(0)
        names_of(context, row)
    names_sent(context, without=())
    remarks_on_commands(context)
