"""Compare trajectories with the sessions that Harbor converted them from, whose compactions are recorded.

usage: python -m tests.benchmarks.inferred_compactions TRAJECTORIES SESSIONS     (NAME.json for each NAME.jsonl)
"""

import statistics
import sys
from collections import Counter
from pathlib import Path

from inspector.model.session import Action
from tests.support.opening import opened


def compactions(session):
    """Each as the first input reported after it, which both files have. None if no call followed."""
    cuts = (cut for cut in session.cuts if cut.action is Action.COMPRESS)
    return Counter(next((call.input for call in session.calls[cut.call :] if call.input), None) for cut in cuts)


def main(trajectories, sessions):
    totals, errors = Counter(), []
    for path in sorted(Path(trajectories).glob("*.json")):
        converted, original = opened(path), opened(next(Path(sessions).rglob(f"{path.stem}.jsonl")))
        inferred, recorded = compactions(converted.session), compactions(original.session)
        totals["with no call after them"] += recorded.pop(None, 0)
        scores = {"found": inferred & recorded, "missed": recorded - inferred, "invented": inferred - recorded}
        totals.update({name: each.total() for name, each in scores.items()})
        errors.append(abs(converted.context.total / original.context.total - 1))
        if inferred != recorded or errors[-1] > 0.1:
            sizes = f"{converted.context.total:,} for {original.context.total:,}"
            print(path.stem, "missed", list(scores["missed"]), "invented", list(scores["invented"]), sizes)
    print(f"{len(errors)} sessions; compactions: {dict(totals)}")
    print(f"size: median error {statistics.median(errors):.1%}, {sum(error > 0.1 for error in errors)} over 10%")


if __name__ == "__main__":
    main(*sys.argv[1:])
