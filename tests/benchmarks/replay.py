"""How long from moving a threshold line with the mouse to the repainted chart, in the real window.

usage: python -m tests.benchmarks.replay

Each figure is the CPU time of the process, from a mouse move until the new curve has been painted, over a drag
of one line from 95% down to 25% of the window.
"""

import gc
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.model.session import Address
from inspector.replay.presets import preset, preset_names
from inspector.replay.settings import with_trigger
from inspector.ui.app.application import make_window
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.jobs import is_busy, wait_for_workers
from tests.support.replaying import long_log

LIMITS = {500: 50, 5000: 500}
MOST_GROWTH = 15
PERCENTS = range(95, 20, -5)
DRAGS = [
    *((name, "compress") for name in preset_names()),
    *(("default", stage) for stage in ("collapse", "clear", "snip")),
]


def wait_until(condition):
    QApplication.processEvents()
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the window never settled"
        time.sleep(0.002)
        QApplication.processEvents()


def drag(view, name, stage):
    """The milliseconds of each move."""
    chart, tuning = view.chart, view.part(Tuning)
    tuning.choose(with_trigger(preset(name), stage, 1.0))
    wait_until(lambda: tuning.settled and not is_busy(view))

    def point(percent):
        return chart.point_of(chart.next_call * 0.95, tuning.window * percent / 100).toPoint()

    QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=point(100))
    QApplication.processEvents()
    times = []
    for percent in PERCENTS:
        start = time.process_time()
        QTest.mouseMove(chart, point(percent))
        assert abs(100 * tuning.policy.triggered[stage].at - percent) < 1.5
        wait_until(lambda: tuning.run.policy == tuning.policy)
        times.append(1000 * (time.process_time() - start))
    QTest.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=point(PERCENTS[-1]))
    return times


def main():
    application, times = QApplication([]), {}
    gc.disable()  # As the application does.
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), home))
        window = make_window()
        window.resize(1280, 800)
        window.show()
        for calls in LIMITS:
            window.opener.open(Address(long_log(calls, compacts_at=167_000).write(Path(home) / f"{calls}.jsonl")))
            wait_until(lambda: not is_busy(window))
            window.run("policy")
            times[calls] = {name: drag(window.view, *name) for name in DRAGS}
            window.close_page(window.view)
        wait_for_workers(10)
    application.quit()
    return report(times)


def report(times):
    few, many = LIMITS
    print(
        f"{'preset and line':<22}"
        + "".join(f"{f'{calls:,} calls, median and worst':>32}" for calls in LIMITS)
        + "  growth"
    )
    holds = True
    within = [spent < limit for calls, limit in LIMITS.items() for moves in times[calls].values() for spent in moves]
    for name in DRAGS:
        medians = {calls: statistics.median(times[calls][name]) for calls in LIMITS}
        growth = medians[many] / medians[few]
        holds &= growth <= MOST_GROWTH
        cells = (f"{medians[calls]:>20.0f} ms{max(times[calls][name]):>6.0f} ms" for calls in LIMITS)
        print(f"{' '.join(name):<22}{''.join(cells)}{growth:>8.1f}")
    print(f"{sum(within)} of {len(within)} moves are within their limit.")
    return 0 if holds and all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
