"""How fast the real window is. Run it on a display, or under `xvfb-run`:

    python -m tests.benchmarks.window start       an empty window, against a bare Qt one
    python -m tests.benchmarks.window open FILE   until a session is usable, against a bare `json` parse of it
    python -m tests.benchmarks.window frames FILE scrolling, selecting and previewing, and the longest stall
    python -m tests.benchmarks.window browser     2,000 sessions listed
    python -m tests.benchmarks.window idle        the start page's CPU time with 2,000 sessions, and its delay
    python -m tests.benchmarks.window thresholds  the first curve, and dragging on 100 sessions

`python -m tests.benchmarks.sessions` makes the files. Everything runs under a temporary home.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from statistics import median

_BARE_WINDOW = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
class Window(QMainWindow):
    def paintEvent(self, event): os._exit(0)
application = QApplication([]); window = Window(); window.resize(1280, 800); window.show(); application.exec()
"""
_OUR_WINDOW = """
import os, inspector
from inspector.ui.shell.start_page import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
inspector.main([])
"""
_BARE_PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
_OUR_OPEN = """
import os, sys, time, inspector
from inspector.ui.shell.window import MainWindow
from PySide6.QtCore import QTimer
add = MainWindow.add_session
def added(window, view, page):
    add(window, view, page)
    QTimer.singleShot(0, lambda: (view.chart.draw(), window.repaint(), os._exit(0)))
MainWindow.add_session = added
inspector.main(sys.argv[1:])
"""


def seconds(code, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    return time.perf_counter() - start


def compare(name, ours, bare, *arguments):
    seconds(ours, *arguments)  # Fills the disk cache and matplotlib's list of fonts.
    runs = [(seconds(ours, *arguments), seconds(bare, *arguments)) for _ in range(7)]
    mine, floor = (median(column) for column in zip(*runs, strict=True))
    print(f"{name}: {mine:.2f} s against {floor:.2f} s, {mine / floor:.2f} times")


class Bench:
    """The application as `run_window` sets it up, with a timer that notices when its thread does not answer."""

    def __init__(self):
        from PySide6.QtCore import Qt, QTimer

        from inspector.ui.app.application import start_window
        from inspector.ui.app.preflight import start_qt

        start_qt(needs_display=True)
        self.application, self.window = start_window()
        self.window.resize(1280, 800)
        self.application.processEvents()
        self._beat, self.stall = time.perf_counter(), 0.0
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._tick)
        self.timer.start()

    def _tick(self):
        now = time.perf_counter()
        self.stall, self._beat = max(self.stall, now - self._beat), now

    def until(self, done):
        from PySide6.QtCore import QEventLoop, QTimer

        loop, timer = QEventLoop(), QTimer(interval=5)
        timer.timeout.connect(lambda: done() and loop.quit())
        timer.start()
        loop.exec()

    def settle(self):
        from inspector.ui.kit.jobs import is_busy

        self.until(lambda: not is_busy(self.window))

    def report_stall(self, name):
        print(f"{name}: longest stall {self.stall * 1000:.0f} ms")
        self.stall = 0.0

    def frames(self, name, steps):
        """CPU time is that of the window's thread, which other work on the machine hardly changes."""
        times, used = [], []
        for step in steps:
            start, used_before = time.perf_counter(), time.thread_time()
            step()
            self.application.processEvents()
            times.append(1000 * (time.perf_counter() - start))
            used.append(1000 * (time.thread_time() - used_before))
        wall, cpu = (f"median {median(each):.1f} ms, longest {max(each):.0f} ms" for each in (times, used))
        print(f"{name}: {wall}; CPU {cpu}")
        self.stall = 0.0


def frames(path):
    from functools import partial

    from PySide6.QtCore import QItemSelection, QItemSelectionModel

    bench = Bench()
    bench.window.opener.open_files([path])
    bench.until(lambda: bench.window.view is not None)
    bench.until(lambda: "follow" in bench.window.commands)  # It is what starts the counting of old rows.
    bench.report_stall("loading")
    view = bench.window.view
    context, rows, bar = view.workspace.context, view.transcript.rows, view.transcript.verticalScrollBar()
    print(f"{len(context.order):,} rows in {rows.rowCount():,} lines, {len(context.sent):,} rows in the context")

    def select(first, last):
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        view.transcript.selectionModel().select(QItemSelection(rows.index(first), rows.index(last)), flag)
        bar.setValue(last - 5)

    for shown_as in ("turns", "turns", "messages"):
        bench.frames(f"showing {shown_as}", [partial(view.show_as, shown_as)])
        count = rows.rowCount()
        bench.frames("  scrolling", [partial(bar.setValue, count // 2 + 3 * step) for step in range(100)])
        bench.frames("  jumping", [partial(bar.setValue, step * count // 101) for step in range(100)])
        reach = 100 if shown_as == "messages" else 20
        # The first plan is made in the background. Without this wait, a drag would only show its placeholder.
        bench.frames("  first selection", [partial(select, count - 2, count - 1)])
        bench.settle()
        bench.frames("  selecting", [partial(select, count - 1 - step, count - 1) for step in range(1, reach)])
        bench.frames("  selecting widely", [partial(select, step, count - 41 + step) for step in range(40)])
        if shown_as == "turns":
            bench.frames("  unfolding, folding", [partial(view.transcript.toggle_heading, count // 2)] * 20)
        bench.settle()
        bench.report_stall("  until settled")  # The first time round, old rows are still being counted.
        for step in (view.workspace.apply, view.workspace.undo):
            bench.frames(f"  {step.__name__}", [step])
            bench.settle()

    from inspector.ui.features.reading import ReadingPage

    page = view.part(ReadingPage)
    reader, bar = page.reader, page.reader.verticalScrollBar()
    for step in (partial(view.show_as, "reading"), page.as_sent.toggle):
        bench.frames("reading as sent" if view.shown_as == "reading" else "reading", [step])
        bench.settle()
        bench.report_stall("  until settled")
        bench.frames("  jumping", [partial(bar.setValue, step * bar.maximum() // 101) for step in range(100)])
        bench.frames("  scrolling", [partial(reader.scroll_by, -60)] * 100)


def browser():
    from pathlib import Path

    from tests.support.logs import ClaudeLog, coding_session

    folder = Path.home() / ".claude/projects/shop"
    folder.mkdir(parents=True)
    data = coding_session(ClaudeLog(), 30).write(folder / "0.jsonl").read_bytes()
    for number in range(1, 2000):
        (folder / f"{number}.jsonl").write_bytes(data)
    bench = Bench()
    bench.window.features.install_now()
    from inspector.ui.features.browser.panel import Browser

    panel = bench.window.findChild(Browser)
    sessions, start = panel.sessions, time.perf_counter()
    bench.window.run("sessions")
    bench.until(lambda: len(sessions.shown) == 2000)
    print(f"2,000 sessions of {len(data) // 1000} kB listed after {time.perf_counter() - start:.2f} s")
    bench.until(lambda: panel.status.text() == "2,000 sessions")
    print(f"all with title and size after {time.perf_counter() - start:.2f} s")
    bench.settle()
    print(f"summed up on the start page after {time.perf_counter() - start:.2f} s")


def idle(seconds=30):
    """The share of a core that the start page takes, and how soon it shows what an agent writes."""
    from pathlib import Path

    from PySide6.QtCore import QEventLoop, QTimer

    from tests.support.growing import aged, append
    from tests.support.logs import ClaudeLog, coding_session

    def wait(milliseconds):
        QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
        loop.exec()

    paths = [Path.home() / f".claude/projects/{number % 100}/{number}.jsonl" for number in range(2000)]
    log = coding_session(ClaudeLog())
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        aged(log.write(path), 0 if number < 3 else 3600 + number)
    bench = Bench()
    bench.window.features.install_now()
    from inspector.ui.features.all_sessions.now import Now

    bench.until(lambda: bench.window.findChild(Now))
    bench.settle()
    bench.timer.stop()  # It would cost more than what is measured.
    lines = bench.window.findChild(Now).list
    wait(5000)
    start = time.process_time()
    wait(1000 * seconds)
    print(f"idle, {len(lines.running)} running of 2,000: {(time.process_time() - start) / seconds:.2%} of a core")
    old = [paths[number] for number in range(1999, 1000, -200)]
    new = [path.with_name("new.jsonl") for path in old]
    for name, chosen in (("a running session", paths[:1] * 5), ("an old one", old), ("a new one", new)):
        delays = []
        for at, path in enumerate(chosen):
            bench.settle()
            wait(130 * at)
            before = [(each.listing.address, each.standing) for each in lines.running]
            log.user("Go on")
            append(log, path)
            start = time.perf_counter()
            while before == [(each.listing.address, each.standing) for each in lines.running]:
                wait(10)
            delays.append(time.perf_counter() - start)
        print(f"{name} is shown after {min(delays):.2f} to {max(delays):.2f} s")


def thresholds():
    """Nothing is in the cache, and the start page has not yet read the sessions."""
    from functools import partial
    from pathlib import Path

    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    from tests.support.growing import aged
    from tests.support.replaying import growing_log

    folder = Path.home() / ".claude/projects/shop"
    folder.mkdir(parents=True)
    for number in range(100):
        aged(growing_log(number).write(folder / f"{number}.jsonl"), 3600 + number)
    bench = Bench()
    bench.window.resize(1440, 900)
    start = time.perf_counter()
    bench.window.run("thresholds")
    page = bench.window.page
    plots = page.plots
    bench.until(lambda: plots.picture)
    print(f"first curve after {time.perf_counter() - start:.2f} s")

    def drag(name):
        box = plots.boxes()[0]
        stops = [QPoint(round(plots.x_of(line, box)), round(box.center().y())) for line in plots.picture.thresholds]
        QTest.mousePress(plots, Qt.MouseButton.LeftButton, pos=stops[0])
        bench.frames(name, [partial(QTest.mouseMove, plots, stop) for stop in [*stops[1:], *stops[-2::-1]] * 8])
        QTest.mouseRelease(plots, Qt.MouseButton.LeftButton, pos=stops[0])

    drag("dragging while the others are replayed")
    bench.settle()
    print(f"{len(page.tiles.tiles)} sessions after {time.perf_counter() - start:.2f} s")
    bench.report_stall("filling in")
    drag("dragging")


@contextmanager
def temporary_home():
    with tempfile.TemporaryDirectory() as home:
        for variable in [
            name for name in os.environ if name.startswith(("XDG_", "CLAUDE", "CODEX", "PI_", "GEMINI", "MINI_"))
        ]:
            del os.environ[variable]
        os.environ.update(HOME=home, USERPROFILE=home, OPENBLAS_NUM_THREADS="1")
        yield


if __name__ == "__main__":
    with temporary_home():
        match sys.argv[1:]:
            case ["start"]:
                compare("empty window", _OUR_WINDOW, _BARE_WINDOW)
            case ["open", file]:
                compare("usable", _OUR_OPEN, _BARE_PARSE, file)
            case ["frames", file]:
                frames(file)
            case ["browser"]:
                browser()
            case ["idle"]:
                idle()
            case ["thresholds"]:
                thresholds()
            case _:
                sys.exit(__doc__)
