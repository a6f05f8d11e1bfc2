"""This module replays each long session at every candidate threshold, as the input of `thresholds.advise`."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import starmap
from typing import NamedTuple

from inspector.formats.registry import read_session
from inspector.library.collection import CollectedSession, Unreadable, figured
from inspector.library.overview import ListedSession
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Address, Session
from inspector.replay.assumptions import FEWEST_COMPACTIONS, Assumptions, assumptions_from
from inspector.replay.trials import Trials, candidates_for, trials_of
from inspector.tokens.windows import Window, window_of

MOST_SESSIONS = 100
"""Only this many of an agent's newest sessions are replayed, as more would take long and add little."""
_EFFORT = 6


class ReplayedSession(NamedTuple):
    """A `ReplayedSession` is one session with the results of replaying it at each candidate threshold."""

    address: Address
    agent: str
    window: int
    trials: Trials | None
    """`trials` holds the results, or None if the session could not be replayed."""
    entry: ListedSession | None = None
    """`entry` is the session's entry in the overview, or None if it was replayed as an open session."""
    set_aside: str = ""
    """`set_aside` says why the session cannot count as evidence, or is empty if it can.

    `Advice.set_aside` may add sessions that stand out only in comparison with the others.
    """
    smallest_window: int = 0
    """`smallest_window` is the smallest context window among all this agent's sessions, short ones included.

    One setting may apply to them all.
    """


def long_sessions(entries: Sequence[ListedSession]) -> list[ListedSession]:
    """Return the sessions that are long enough to replay, newest first, and at most `MOST_SESSIONS` for each agent."""
    chosen: dict[str, list[ListedSession]] = defaultdict(list)
    for entry in _newest_first(entries):
        if _is_evidence(entry) and entry.peak >= candidates_for(entry.window)[0]:
            chosen[entry.agent].append(entry)
    return _newest_first([entry for group in chosen.values() for entry in group[:MOST_SESSIONS]])


def replays(
    entries: Sequence[ListedSession], progress: Progress = no_progress
) -> Generator[ReplayedSession, None, None]:
    """Replay the `long_sessions` among these, and yield each as it is done. Closing the generator stops the work."""
    long = {entry.item: entry for entry in long_sessions(entries)}
    smallest = {entry.agent: entry.window for entry in sorted(entries, key=lambda entry: -entry.window)}
    left = left_by_compactions(entries)
    assumed = {
        agent: assumptions_from(sizes) for agent, sizes in sorted(left.items()) if len(sizes) >= FEWEST_COMPACTIONS
    }
    work, items = partial(_trials_at, assumed), list(long)

    def given(item: CollectedSession) -> object:
        return long[item].settings_stamp(), assumed

    def replayed(item: CollectedSession, trials: Trials | Unreadable) -> ReplayedSession:
        entry = long[item]
        if isinstance(trials, Unreadable):
            return ReplayedSession(item.address, entry.agent, entry.window, None, entry, trials.cause)
        return ReplayedSession(
            item.address, entry.agent, trials.window, trials, entry, trials.set_aside, smallest[entry.agent]
        )

    # The newest goes alone, so that it need not wait for the worker processes to start.
    for batch, report in ((items[:1], lambda _: progress(0.0)), (items[1:], progress)):
        with closing(figured(batch, Trials, work, report, _EFFORT, given)) as results:
            yield from starmap(replayed, results)


def replay_open(session: Session, window: Window, progress: Progress = no_progress) -> ReplayedSession:
    """Replay a session that is already open, however short it is."""
    trials = trials_of(session, window, progress)
    return ReplayedSession(session.address, session.agent, window.size, trials, None, trials.set_aside, window.size)


def left_by_compactions(entries: Sequence[ListedSession]) -> dict[str, list[int]]:
    """Return, for each agent, the number of new tokens that each of its recorded compactions left in the context."""
    left = defaultdict[str, list[int]](list)
    for entry in filter(_is_evidence, entries):
        left[entry.agent] += entry.left_by_compactions
    return left


def _is_evidence(entry: ListedSession) -> bool:
    """Return whether a session adds evidence, which a copy or fork that mostly repeats another session does not."""
    return not entry.is_copy and entry.own >= 0.5


def _trials_at(assumed: Mapping[str, Assumptions], address: Address, progress: Progress) -> Trials:
    session, _ = read_session(address, progress)
    return trials_of(session, window_of(session), progress, assumed.get(session.agent))


def _newest_first(entries: Sequence[ListedSession]) -> list[ListedSession]:
    return sorted(entries, key=lambda entry: (-entry.item.modified, str(entry.item.address)))
