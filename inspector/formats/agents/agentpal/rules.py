"""This module holds the safety rules for AgentPal, which sends only its newest rows.

That limits how many rows can be brought back, and how long they stay in the context.
"""

from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import Safety
from inspector.formats.agents.agentpal.rows import NEWEST_SENT
from inspector.text.wording import plural
from inspector.tokens.windows import Window

_ROWS_IN_A_TURN = 2


class _AgentPal(Safety):
    """These rules add AgentPal's limit on messages to our default rules for what an automatic edit spares.

    AgentPal never snips, so it has no rules of its own for that.
    """

    most_messages = NEWEST_SENT

    def warning(self, proposal: Proposal, window: Window) -> str:
        sent = proposal.after.sent.tolist()
        limit = f"AgentPal sends only its newest {NEWEST_SENT} messages"
        if len(sent) > NEWEST_SENT:
            return f"{limit}. Cut {len(sent) - NEWEST_SENT} more before you save."
        if not proposal.returned:
            return ""
        room = NEWEST_SENT - len(sent) + min(map(sent.index, proposal.returned))
        return f"{limit}, so what comes back starts to leave after {plural(room // _ROWS_IN_A_TURN + 1, 'request')}."


RULES = _AgentPal()
