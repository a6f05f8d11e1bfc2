"""This module scores a context's short messages as noise (small talk), and turns the high scores into findings."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.noise.bank import Bank, NoiseMatch
from inspector.findings.noise.feedback import Lessons
from inspector.findings.noise.prototypes import LONGEST
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State
from inspector.text.wording import one_line

_SPOKEN = (Kind.USER, Kind.ASSISTANT)


class Scored(NamedTuple):
    text: str
    match: NoiseMatch


def candidates(context: Context) -> list[int]:
    """Return the rows that could be noise: short messages of the user or the agent that can be cut by themselves.

    A remark that was made beside a tool call is left out, as cutting it would take the call with it.
    """
    messages, units = context.session.messages, context.ledger.units
    kinds, live = context.kinds[: len(units)], context.states[: len(units)] == State.LIVE
    alone = np.bincount(units[kinds != Kind.THINKING], minlength=len(units))[units] == 1
    rows = np.flatnonzero(live & alone & np.isin(kinds, _SPOKEN) & ~context.ledger.standing).tolist()
    return [row for row in rows if messages[row].size <= LONGEST and not messages[row].images]


def spoken(context: Context, row: int) -> str:
    return context.original(row).text.strip()


def scan(context: Context, bank: Bank, lessons: Lessons, progress: Progress = no_progress) -> dict[int, Scored]:
    """Return the text and noise score of every unpinned row that some threshold would flag as noise."""
    texts = {row: spoken(context, row) for row in candidates(context) if row not in context.pinned}
    matches = bank.judge(list(texts.values()), lessons, progress)
    return {row: Scored(text, matches[text]) for row, text in texts.items() if text in matches}


def noise(context: Context, matches: Mapping[int, Scored], threshold: float) -> list[Finding]:
    """Return a finding for each scored row whose noise score reaches the threshold."""
    return [
        Finding(
            FindingKind.NOISE, (row,), int(context.tokens[row]), f"“{one_line(scored.text, 80)}”", _why(scored.match)
        )
        for row, scored in matches.items()
        if scored.match.score >= threshold
    ]


def _why(match: NoiseMatch) -> str:
    return f"scores {match.score:.2f} against “{one_line(match.prototype, 60)}”"
