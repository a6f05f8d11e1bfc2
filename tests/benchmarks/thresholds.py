"""Choose a threshold on half of a folder's sessions and judge it on the other half, and leave out one at a time.

python -m tests.benchmarks.thresholds FOLDER
"""

import sys
from bisect import bisect_left
from collections import Counter
from pathlib import Path

import numpy as np

from inspector.document.library import project_name
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.replays import replays
from inspector.library.thresholds import advise

SPLITS = 200


def halves(sessions, by_project, random):
    """Sessions of one project resemble each other, so keeping projects apart is the harder test."""
    keys = [project_name(each.entry.project) if by_project else at for at, each in enumerate(sessions)]
    sizes, first = Counter(keys), set()
    for key in random.permutation(sorted(sizes)).tolist():
        taken = sum(sizes[each] for each in first)
        if abs(taken + sizes[key] - len(sessions) / 2) < abs(taken - len(sessions) / 2):
            first.add(key)
    sides = [
        [each for each, key in zip(sessions, keys, strict=True) if (key in first) == side] for side in (True, False)
    ]
    return sides if random.random() < 0.5 else sides[::-1]


def judged(chosen_on, others):
    """The other half is judged whole, with any session that its own advice would set aside."""
    if not (chosen_on and others) or (advice := advise(chosen_on)[0]).verdict != "change":
        return None
    best, sessions = advice.recommended, [each.trials for each in others]
    tried = [each.tried[each.place_of(best.tokens, advice.window)] for each in sessions]
    gain = 1 - sum(each.costs[0] for each in tried) / sum(each.now.costs[0] for each in sessions)
    lost = sum(each.lost[0] for each in tried) - sum(each.now.lost[0] for each in sessions)
    promised, low, high = best.saving
    loss, thrashing = lost / sum(each.used for each in sessions), np.mean([each.thrashes for each in tried])
    return best.tokens, promised, low, high, gain, loss, low <= gain <= high, gain > 0, thrashing, advice.thin


def report(sessions):
    (whole,) = advise(sessions)
    print(f"{whole.subject}: {whole.headline}. {whole.reason} Set aside: {len(whole.set_aside)}.")
    if whole.verdict == "too_few":
        return
    lines = [each.tokens for each in whole.candidates]
    without = [advise([other for other in sessions if other is not each])[0] for each in sessions]
    first, *steps = (bisect_left(lines, (each.recommended or each.present).tokens) for each in (whole, *without))
    print(f"  steps moved with one left out: {dict(Counter(abs(step - first) for step in steps))}")
    print(f"  called thin: {whole.thin}")
    for by_project in (False, True):
        random = np.random.default_rng(1)
        tried = [judged(*halves(sessions, by_project, random)) for _ in range(SPLITS)]
        advised = np.array([each for each in tried if each], dtype=float)
        print(f"  halved by {'project' if by_project else 'session'}: advised in {len(advised)} of {SPLITS}")
        if len(advised):
            line, promised, low, high, gain, loss = np.median(advised[:, :6], axis=0)
            inside, gained, thrashed, thin = advised[:, 6:].mean(axis=0)
            print(f"    median line {line:,.0f}, promised {promised:.0%} ({low:.0%} to {high:.0%}), got {gain:.0%}")
            print(f"    lost {loss:+.1%} more, worst {advised[:, 4].min():.0%}, in range {inside:.0%}", end="")
            print(f", a gain {gained:.0%}, sessions thrashing {thrashed:.1%}, called thin {thin:.0%}")


def report_all(results):
    priced = [each for each in results if not each.set_aside and each.trials.now.costs]
    for advice in advise(priced):
        sessions = [*advice.sessions, *(each.session for each in advice.set_aside)]
        report(sessions)
        for window in advice.windows if len(advice.windows) > 1 else ():
            report([each for each in sessions if each.window == window])


if __name__ == "__main__":
    report_all(list(replays(overview_of(items_in(named_places([Path(sys.argv[1])])), Scope()).sessions)))
