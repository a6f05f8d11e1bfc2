"""Put things back in real compacted sessions in every way, and compare each saved copy with its preview.

python -m tests.benchmarks.restoring FILE...
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from inspector.context.derive import derive
from inspector.document.loading import load
from inspector.model.errors import SaveError
from tests.support.opening import opened, save
from tests.support.returning import WAYS


def main(paths):
    outcomes, worst = Counter(), 0.0
    for path in map(Path, paths):
        document = opened(path)
        for name, way in WAYS.items() if document.session.compactions else ():
            proposal = way(document.context)
            if not proposal.edits:
                outcomes[name, proposal.outcome] += 1
                continue
            with tempfile.TemporaryDirectory() as folder:
                try:
                    saved = save(document.loaded, proposal.after, Path(folder))
                except SaveError as error:
                    outcomes[name, "not saved"] += 1
                    print(path.name, name, error)
                    continue
                reopened = derive(load(saved.address).ledger)
            outcomes[name, "saved"] += 1
            worst = max(worst, abs(reopened.total / proposal.after.total - 1))
            for line in (*saved.refused, *(problem.message for problem in reopened.session.problems)):
                print(path.name, name, line)
    for (name, outcome), count in sorted(outcomes.items()):
        print(f"{name:<10}{outcome:<22}{count}")
    print(f"The largest difference between a preview and its copy: {worst:.2%}")


if __name__ == "__main__":
    main(sys.argv[1:])
