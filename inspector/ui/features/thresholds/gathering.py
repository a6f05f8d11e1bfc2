"""The work behind the screen, which runs off the window's thread."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from inspector.context.ledger import Ledger
from inspector.document.library import session_files
from inspector.library.advice import Advice
from inspector.library.collection import items_in
from inspector.library.overview import Scope, overview_of
from inspector.library.replays import Replayed, long_sessions, replay_open, replays
from inspector.library.thresholds import advise
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.replay.results import ReplayEvaluator
from inspector.tokens.windows import Window

_FIRST_LOOK = 6
"""So many of the newest files are replayed before the others are even measured."""
_SECONDS_BETWEEN_PICTURES = 0.25


class Found(NamedTuple):
    advice: Sequence[Advice] = ()
    titles: Mapping[Address, str] = {}


def gather_all(places: Sequence[Path], so_far: Callable[[Found], object], progress: Progress) -> Found:
    """Replay the long sessions, newest first. `so_far` is given the advice as they come in."""
    items = items_in(session_files(places), lambda _: progress(0))
    results: dict[Address, Replayed] = {}
    titles: dict[Address, str] = {}
    shown = 0.0

    def found() -> Found:
        newest_first = [results[item.address] for item in items if item.address in results]
        return Found(advise(newest_first), dict(titles))

    for some in (items[:_FIRST_LOOK], items):
        entries = overview_of(some, Scope(), lambda _: progress(0)).sessions
        # Among all the files, one of the first may turn out to be a copy.
        long = {entry.item.address: entry for entry in long_sessions(entries)}
        results = {address: each for address, each in results.items() if address in long}
        with closing(replays(entries, progress if some is items else lambda _: progress(0))) as replayed:
            for each in replayed:
                results[each.address], titles[each.address] = each, long[each.address].listing().title
                if time.monotonic() - shown > _SECONDS_BETWEEN_PICTURES:
                    so_far(found())
                    shown = time.monotonic()
    return found()


def gather_one(ledger: Ledger, window: Window, title: str, progress: Progress) -> Found:
    evaluator = ReplayEvaluator(ledger, lambda share: progress(share / 2))
    replayed = replay_open(evaluator, window, lambda share: progress(0.5 + share / 2))
    return Found(advise([replayed]), {replayed.address: title})
