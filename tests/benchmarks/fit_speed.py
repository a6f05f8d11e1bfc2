"""How fast Fit plans, and how the window answers meanwhile.

python -m tests.benchmarks.fit_speed plan FILE PERCENT   CPU for a first plan to this share of the context, and the next
python -m tests.benchmarks.fit_speed drag FILE           a drag on the gauge; needs a display, or `xvfb-run`
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.window import Bench

_MOVE_SECONDS = 0.016


def plan(path, percent):
    from inspector.compaction.fit.planner import plan_fit
    from inspector.tokens import tokenizer
    from tests.support.opening import opened

    context = opened(Path(path)).context
    tokenizer.load()
    print(f"{context.total:,} tokens in {len(context.sent):,} rows")
    for name, share in (("first", percent), ("next", percent + 1)):
        started = time.process_time()
        steps = plan_fit(context, context.total * share // 100).steps
        print(f"{name} plan: {time.process_time() - started:.2f} s, {len(steps)} steps")


def drag(path):
    bench = Bench()
    bench.window.opener.open_files([path])
    bench.until(lambda: bench.window.view is not None and "free-space" in bench.window.commands)
    bench.settle()
    view = bench.window.view
    total = view.workspace.context.total
    for name in ("first drag", "second drag"):
        bench.stall, frames = 0.0, []
        for step in range(100):
            started, used = time.perf_counter(), time.thread_time()
            view.gauge.target_moved.emit(total * (180 - step) // 200)
            bench.application.processEvents()
            bench.until(lambda due=started + _MOVE_SECONDS: time.perf_counter() > due)
            frames.append(time.thread_time() - used)
        released = time.perf_counter()
        bench.until(lambda: view.workspace.proposal.outcome != "working")
        waited = time.perf_counter() - released
        bench.settle()
        print(f"{name}: the window's CPU a move: median {1000 * median(frames):.1f} ms, most {1000 * max(frames):.0f}")
        print(f"{name}: the plan came {waited:.2f} s after it")
        bench.report_stall(name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        kept = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY", "PATH", "LANG") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=home, USERPROFILE=home, OPENBLAS_NUM_THREADS="1")
        match sys.argv[1:]:
            case ["plan", file, percent]:
                plan(file, int(percent))
            case ["drag", file]:
                drag(file)
            case _:
                sys.exit(__doc__)
