"""This module replays sessions and computes the advice for the threshold screen, on a worker thread."""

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
from inspector.library.replays import ReplayedSession, replay_open, replays
from inspector.library.thresholds import advise
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.tokens.windows import Window

_FIRST_LOOK = 6
"""The first curve is drawn from one of this many newest files, before the other files are even measured."""
_SECONDS_BETWEEN_PICTURES = 0.25


class GatheredAdvice(NamedTuple):
    """`GatheredAdvice` holds the advice for each setting, and the titles of the sessions behind it."""

    advice: Sequence[Advice] = ()
    titles: Mapping[Address, str] = {}


def gather_all(
    places: Sequence[Path], so_far: Callable[[GatheredAdvice], object], progress: Progress
) -> GatheredAdvice:
    """Replay the long sessions, newest first, and return the advice. `so_far` gets the interim advice meanwhile."""

    def waiting(_: float) -> None:
        progress(0.0)

    items = items_in(session_files(places), waiting)
    titles: dict[Address, str] = {}

    def found(results: Sequence[ReplayedSession]) -> GatheredAdvice:
        titles.update(
            {each.address: each.entry.listing().title for each in results if each.entry and each.address not in titles}
        )
        return GatheredAdvice(advise(results), dict(titles))

    with closing(replays(overview_of(items[:_FIRST_LOOK], Scope(), waiting).sessions, waiting)) as replayed:
        if first := next(replayed, None):
            so_far(found([first]))
    results, shown = [], 0.0
    with closing(replays(overview_of(items, Scope(), waiting).sessions, progress)) as replayed:
        for each in replayed:
            results.append(each)
            if time.monotonic() - shown > _SECONDS_BETWEEN_PICTURES:
                so_far(found(results))
                shown = time.monotonic()
    return found(results)


def gather_one(ledger: Ledger, window: Window, title: str, among: GatheredAdvice, progress: Progress) -> GatheredAdvice:
    """Return the advice for one open session alone.

    If the session is `among` those already replayed, its figures are reused, so that both views of it agree.
    """
    known = (each for advice in among.advice for each in advice.sessions)
    replayed = next(
        (each for each in known if (each.address, each.window) == (ledger.session.address, window.size)), None
    )
    if replayed is None:
        replayed = replay_open(ledger.session, window, progress)
    return GatheredAdvice(advise([replayed]), {replayed.address: title})
