"""The window's memory while it follows an OpenCode database with the Policy panel open. Linux only.

    QT_QPA_PLATFORM=offscreen python -m tests.benchmarks.following [APPENDS [MEGABYTES]]

Everything runs under a temporary home.
"""

import os
import sys
import tempfile
import time
from pathlib import Path


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(folder, appends=200, megabytes=20):
    from PySide6.QtCore import QEventLoop, QTimer

    from inspector.model.session import Address
    from inspector.ui.app.application import start_window
    from inspector.ui.features.follow import Follower
    from inspector.ui.features.policy.tuning import Tuning
    from inspector.ui.kit.jobs import is_busy
    from tests.support.following import append_request
    from tests.support.logs import words
    from tests.support.other_logs import OpenCodeLog

    log, path = OpenCodeLog(0), folder / "opencode.db"
    for turn in range(megabytes * 50):
        log.talk().reply(log.tool(f"call{turn}", {"filePath": f"src/{turn}.py"}, words(f"Line{turn}", 9000)[:9000]))
        if turn % 60 == 30:
            log.compact()
    log.database(path)
    _, window = start_window()

    def wait(until):
        while True:
            QTimer.singleShot(20, (loop := QEventLoop()).quit)
            loop.exec()
            if not is_busy(window) and until():
                return

    window.opener.open(Address(path))
    wait(lambda: window.view)
    window.run("policy")
    print(f"{path.stat().st_size / 1e6:.0f} MB, {len(window.view.workspace.document.session.messages):,} rows")
    sizes, start = [], time.monotonic()
    for number in range(1, appends + 1):
        append_request(path, number)
        window.view.part(Follower).check()
        wait(lambda: window.view.part(Tuning).settled)
        sizes.append(resident_mib())
        if number in (1, 5, 10) or number % 25 == 0:
            print(f"after {number}: {sizes[-1]:.0f} MiB", flush=True)
    print(f"most: {max(sizes):.0f} MiB; {(time.monotonic() - start) / appends:.2f} s for each append")
    return window


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("XDG_")]:
            del os.environ[name]
        os.environ["HOME"] = home
        measure(Path(home), *map(int, sys.argv[1:]))
