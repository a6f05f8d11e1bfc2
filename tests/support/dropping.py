"""Drafts in which chosen thinking has left with no divider."""

from dataclasses import replace

import numpy as np

from inspector.model.message import Kind, State


def live_thinking(context):
    return [row for row in context.sent.tolist() if context.kinds[row] == Kind.THINKING]


def without_thinking(context, rows):
    states, tokens = context.states.copy(), context.tokens.copy()
    states[rows], tokens[rows] = State.SNIPPED, 0
    dropped = np.union1d(context.dropped, np.array(rows, dtype=np.int64))
    return replace(context, states=states, tokens=tokens, dropped=dropped)
