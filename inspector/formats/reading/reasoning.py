"""This module works out whether a provider still counts the reasoning of earlier turns as input.

Agents send that reasoning either way, so the request itself does not tell.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from inspector.model.message import Kind, Message
from inspector.model.providers import ignores_earlier_thinking
from inspector.model.session import Call

_OPENAI_LAPSES = re.compile(r"gpt-5(?!\.[6-9])|\bo[134]\b|codex-mini")
_CHARACTERS_PER_TOKEN = 4
_CLEAR_SIGNAL = 100


def reasoning_lapses(model: str, messages: Sequence[Message], calls: Sequence[Call]) -> bool:
    """Return whether the provider stops counting a turn's reasoning once the user speaks again.

    Each new turn votes by how much the reported input grew. If the votes are even, the model's name decides.
    """
    votes, reasoning = 0, 0
    for call, following in pairwise(call for call in calls if call.input and call.model == model):
        reasoning += call.reasoning
        between = [message for message in messages[call.row : following.row] if not message.abandoned]
        if any(message.kind is Kind.USER for message in between):
            added = sum(message.size for message in between if not message.response) / _CHARACTERS_PER_TOKEN
            lost = (call.input or 0) + call.output + added - (following.input or 0)
            # Beyond these bounds something else happened too, such as a compaction or an image.
            if reasoning >= max(_CLEAR_SIGNAL, added) and -0.5 < lost / reasoning < 1.5:
                votes += 1 if lost > reasoning / 2 else -1
            reasoning = 0
    return votes > 0 if votes else bool(_OPENAI_LAPSES.search(model)) or ignores_earlier_thinking(model)
