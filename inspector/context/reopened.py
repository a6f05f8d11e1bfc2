"""Find the reasoning that counts towards the context again after a cut.

Some providers ignore reasoning once a finished answer follows it. A cut that takes the last such answer reopens that
work, and its reasoning is counted again.
"""

from collections.abc import Iterable

import numpy as np

from inspector.context.ledger import Ledger
from inspector.model.message import Kind, State
from inspector.model.session import Action, Author, Cut
from inspector.tokens.timing import Flags, Floats, Ints


def reopened_span(
    ledger: Ledger, call: int, cuts: Iterable[Cut], kinds: Ints, states: Ints, places: Floats
) -> tuple[float, float]:
    """Return the places between which the user's cuts since the last reported call have reopened the reasoning.

    They are the places of the last finished answer with those cuts and without them. What an earlier cut reopened is
    in that call's figure already.
    """
    reported = int(np.flatnonzero(ledger.reported[: call + 1]).max(initial=-1))
    sent = states <= State.CLEARED
    before = sent.copy()
    for cut in cuts:
        if cut.author is Author.USER and cut.action is not Action.CLEAR and cut.call > reported:
            before[list(cut.rows)] = True
            before[[] if cut.divider is None else [cut.divider]] = False
    last = _last_answer(kinds, sent, places)
    return last, last if np.array_equal(before, sent) else _last_answer(kinds, before, places)


def _last_answer(kinds: Ints, sent: Flags, places: Floats) -> float:
    """Return the place of the last sent reply that ends the agent's work, or -1 if there is none."""
    rows = np.flatnonzero(sent & (kinds != Kind.SYSTEM) & (kinds != Kind.THINKING))
    rows = rows[np.argsort(places[rows], kind="stable")]
    following = np.append(kinds[rows][1:], Kind.USER)
    goes_on = (following >= Kind.ASSISTANT) & (following <= Kind.TOOL_RESULT)
    return float(places[rows[(kinds[rows] == Kind.ASSISTANT) & ~goes_on[: len(rows)]]].max(initial=-1))
