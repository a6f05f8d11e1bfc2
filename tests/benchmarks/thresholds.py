"""Choose a threshold on half of a folder's sessions, and judge it on the other half.

python -m tests.benchmarks.thresholds FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from inspector.document.library import project_name
from inspector.library import thresholds
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.thresholds import COST, THRASHES, advice_from, against_habit, figures_of
from inspector.model.errors import no_progress
from inspector.replay.sweep import shares_of

SPLITS = 200


def halves(pairs, by_project, random):
    """Sessions of one project resemble each other, so keeping projects apart is the harder test."""
    keys = [project_name(entry.project) if by_project else at for at, (entry, _) in enumerate(pairs)]
    sizes, first = Counter(keys), set()
    for key in random.permutation(sorted(sizes)).tolist():
        taken = sum(sizes[each] for each in first)
        if abs(taken + sizes[key] - len(pairs) / 2) < abs(taken - len(pairs) / 2):
            first.add(key)
    sides = [[pair for pair, key in zip(pairs, keys, strict=True) if (key in first) == side] for side in (True, False)]
    return sides if random.random() < 0.5 else sides[::-1]


def judged(agent, window, chosen_on, others):
    advice = advice_from(agent, window, chosen_on)
    if not (advice.line and others):
        return None
    at = [round(share * window) for share in shares_of(window)].index(advice.line)
    total = figures_of([curve for _, curve in others])[0].sum(axis=0)
    gain, loss = (each[at, 0] for each in against_habit(total))
    promised, low, high = advice.gain
    return advice.line, promised, gain, loss, low <= gain <= high, gain > 0, total[at, 0, THRASHES] / len(others)


def main():
    sessions = overview_of(items_in(named_places([Path(sys.argv[1])])), Scope()).sessions
    for (agent, window), found in thresholds.curves_of(sessions, no_progress).items():
        pairs = [pair for pair in found if pair[1].figures[0][0][COST] >= 0]
        whole = advice_from(agent, window, pairs)
        print(f"{whole.subject}: {whole.headline}. {whole.reason}")
        for by_project in (False, True) if whole.verdict != "too_few" else ():
            random = np.random.default_rng(1)
            tried = [judged(agent, window, *halves(pairs, by_project, random)) for _ in range(SPLITS)]
            advised = np.array([each for each in tried if each], dtype=float)
            print(f"  halved by {'project' if by_project else 'session'}: advised in {len(advised)} of {SPLITS}")
            if len(advised):
                line, promised, gain, loss = np.median(advised[:, :4], axis=0)
                inside, gained, thrashed = advised[:, 4:].mean(axis=0)
                print(f"    median line {line:,.0f}, promised {promised:.0%}, got {gain:.0%}, lost {loss:+.1%} more")
                print(f"    worst {advised[:, 2].min():.0%}, in range {inside:.0%}, a gain {gained:.0%}", end="")
                print(f", sessions thrashing {thrashed:.1%}")


if __name__ == "__main__":
    main()
