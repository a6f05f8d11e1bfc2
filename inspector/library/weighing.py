"""This module does the statistics of the threshold advice.

It finds the best candidate threshold, whether a single session decides that, and how certain each saving is.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.replay.sweep import ALIKE
from inspector.tokens.timing import Flags, Floats

FEWEST_SESSIONS = 8
_RESAMPLES = 200
_DOUBT = 0.05
"""A threshold's gain must hold in all but this share of the bootstrap resamples of the sessions."""
_TAIL = 0.05
_SPREAD = 1.645 * 2**0.5
"""A saving's range reaches this many standard errors to each side.

That gives a 90% interval, if the future sessions vary as much as the replayed ones.
"""


class Evidence(NamedTuple):
    """`Evidence` holds the results of all the replays as arrays, for the statistics.

    `costs` and `lost` are indexed by session, threshold and set of assumptions. The last threshold is the present one.
    """

    names: Sequence[str]
    projects: Sequence[str]
    costs: Floats
    lost: Floats
    used: Floats
    """`used` counts, for each session, the things that the agent took from earlier messages."""
    harmed: Flags
    """`harmed` says, by session and candidate, if the session would compact repeatedly or overflow more than now."""
    settable: Flags
    """`settable` says, for each candidate threshold, whether the agent can safely be set to it."""


def choices(evidence: Evidence, may_harm: int = 0) -> list[int | None]:
    """Return the index of the best candidate threshold, followed by the best with each session left out in turn.

    None means that the present threshold should stay. Losing one more percentage point of what the agent needed later
    counts the same as 1% more cost. A candidate that harms more than `may_harm` sessions is passed over for the next
    best.
    """
    count, used = len(evidence.names), evidence.used[:, None]
    columns = np.broadcast_arrays(evidence.costs.mean(axis=2), evidence.lost.mean(axis=2), used)
    figures = np.stack([*columns, evidence.costs[..., 0]], axis=-1)
    # A session's weights depend on its name alone, so leaving it out here is the same as never having had it.
    seeds = (zlib.crc32(ascii(name).encode()) for name in evidence.names)
    weights = np.array([[1, *np.random.default_rng(seed).poisson(size=_RESAMPLES)] for seed in seeds], dtype=float)
    totals, harmed = np.tensordot(weights.T, figures, axes=1), evidence.harmed.sum(axis=0)

    def best(sums: Floats, harmed: Floats) -> int | None:
        costs, lost, used, expected = np.moveaxis(sums, -1, 0)
        scores = _saved(costs) - (lost[:, :-1] - lost[:, -1:]) / np.maximum(used[:, -1:], 1)
        least = np.sort(scores[1:], axis=0)[int(_DOUBT * _RESAMPLES)] if count >= FEWEST_SESSIONS else scores[0]
        worthy = evidence.settable & (harmed <= may_harm) & (least > 0) & (_saved(expected[0]) >= ALIKE)
        return int(np.where(worthy, scores[0], -np.inf).argmax()) if worthy.any() else None

    without = (
        best(totals - weights[at, :, None, None] * figures[at], harmed - evidence.harmed[at]) for at in range(count)
    )
    return [best(totals, harmed), *without]


def savings(evidence: Evidence) -> Floats:
    """Return, for each candidate threshold, the share of the cost that it saves: expected, low and high.

    The range covers the replay's assumptions, and how far other sessions and other projects may differ from these.
    """
    by_case, expected = _saved(evidence.costs.sum(axis=0).T), evidence.costs[..., 0]
    # Sessions of one project resemble each other, so they may be less evidence than their number suggests.
    error = np.maximum(_standard_error(expected, evidence.names), _standard_error(expected, evidence.projects))
    below, above = (np.hypot(_SPREAD * error, end - by_case[0]) for end in (by_case.min(axis=0), by_case.max(axis=0)))
    # A saving comes mostly from the longest sessions, and the next project may have none of those, or little else.
    least, most = _usual_savings(expected)
    low, high = np.minimum(by_case[0] - below, least), np.maximum(by_case[0] + above, most)
    return np.stack([by_case[0], low, np.minimum(high, 1)], axis=-1)


def _usual_savings(costs: Floats) -> Floats:
    """Return, for each candidate threshold, the lowest and the highest saving of any single session.

    The most extreme sessions, which make up the share `_TAIL` of the cost at either end, are left out.
    """
    saved = _saved(costs)
    order = saved.argsort(axis=0)
    reached = costs[:, -1][order].cumsum(axis=0)
    ends = np.array([(reached >= share * reached[-1]).argmax(axis=0) for share in (_TAIL, 1 - _TAIL)])
    return np.take_along_axis(np.take_along_axis(saved, order, axis=0), ends, axis=0)


def _standard_error(costs: Floats, groups: Sequence[str]) -> Floats:
    """Return the jackknife standard error of each candidate's saving, leaving out one group of sessions at a time."""
    names, places = np.unique(groups, return_inverse=True)
    sums = np.zeros((len(names), costs.shape[1]))
    np.add.at(sums, places, costs)
    error: Floats = _saved(sums.sum(axis=0) - sums).std(axis=0) * (len(names) - 1) ** 0.5
    return error


def _saved(costs: Floats) -> Floats:
    saved: Floats = (costs[..., -1:] - costs[..., :-1]) / np.maximum(costs[..., -1:], 1e-9)
    return saved
