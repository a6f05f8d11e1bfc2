"""Each long session replayed at every candidate threshold. `thresholds.advise` makes the advice from these."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import starmap
from typing import NamedTuple

from inspector.document.loading import load
from inspector.formats.registry import users_settings
from inspector.library.collection import CollectedSession, Unreadable, figured
from inspector.library.overview import ListedSession
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Address
from inspector.replay.assumptions import FEWEST_COMPACTIONS, Assumptions, assumptions_from
from inspector.replay.results import ReplayEvaluator
from inspector.replay.trials import Trials, candidates_for, trials_of
from inspector.tokens.windows import Window, window_of

MOST_SESSIONS = 100
"""More than the newest hundred of an agent would take long to replay, and say little more."""
_EFFORT = 6


class ReplayedSession(NamedTuple):
    """One session's part in the advice."""

    address: Address
    agent: str
    window: int
    trials: Trials | None
    """There are none if the session could not be replayed."""
    entry: ListedSession | None = None
    """Its `listing()` reads the title from the file. A session that was replayed from an open ledger has none."""
    set_aside: str = ""
    """Why it is no evidence, whatever the other sessions are like. `Advice.set_aside` may name more sessions."""
    smallest_window: int = 0
    """The smallest window of any session of this agent, short ones too, as one setting may hold for them all."""


def long_sessions(entries: Sequence[ListedSession]) -> list[ListedSession]:
    """The sessions that `replays` yields, newest first."""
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
    work, given = partial(_trials_at, assumed), (users_settings(), assumed)
    items = list(long)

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


def replay_open(evaluator: ReplayEvaluator, window: Window, progress: Progress = no_progress) -> ReplayedSession:
    """Replay a session that is already open, however short it is."""
    session, trials = evaluator.timeline.recorded.session, trials_of(evaluator, window, progress)
    return ReplayedSession(session.address, session.agent, window.size, trials, None, trials.set_aside, window.size)


def left_by_compactions(entries: Sequence[ListedSession]) -> dict[str, list[int]]:
    """For each agent, the new tokens that each of the user's own compactions left."""
    left = defaultdict[str, list[int]](list)
    for entry in filter(_is_evidence, entries):
        left[entry.agent] += entry.left_by_compactions
    return left


def _is_evidence(entry: ListedSession) -> bool:
    """A copy that mostly repeats another session is no further evidence."""
    return not entry.is_copy and entry.own >= 0.5


def _trials_at(assumed: Mapping[str, Assumptions], address: Address, progress: Progress) -> Trials:
    ledger = load(address, progress).ledger
    session = ledger.session
    return trials_of(ReplayEvaluator(ledger, progress), window_of(session), progress, assumed.get(session.agent))


def _newest_first(entries: Sequence[ListedSession]) -> list[ListedSession]:
    return sorted(entries, key=lambda entry: (-entry.item.modified, str(entry.item.address)))
