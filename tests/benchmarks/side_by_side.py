"""Measure the CPU time and the memory of commands in this checkout and in another, on the same files.

    python -m tests.benchmarks.side_by_side OTHER_CHECKOUT FILE_OR_FOLDER... [-c "COMMAND FLAGS"]... [--runs N]

`git worktree add OTHER_CHECKOUT COMMIT` makes the other checkout, which runs with this Python and its libraries. In a
command, OUT stands for an empty folder. Each command starts in both checkouts at the same moment, so that a busy
machine slows both alike. It gets a fresh home, which holds only what an installation makes once. This needs Linux.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parents[2]
ON_A_FILE = ("list", "export --as markdown -o OUT", "lost", "replay", "restore --compaction 1 --fit")
ON_A_FOLDER = ("report --threshold",)


class Usage(NamedTuple):
    seconds: float
    """The CPU time, with that of any worker processes."""
    mib: float
    """The peak memory of the largest process."""
    failed: bool


def start(checkout, home, arguments):
    """Start the checkout's command line, and return the process."""
    environment = {"PYTHONPATH": str(checkout), "HOME": str(home), "PATH": os.defpath}
    command = [sys.executable, "-P", "-m", "inspector", *map(str, arguments), "--json"]
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(process):
    _, process.returncode, used = os.wait4(process.pid, 0)
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, bool(process.returncode))


def measure(checkouts, used_home, command, place):
    """Return the usage of one command in each checkout."""
    name, *flags = shlex.split(command)
    with tempfile.TemporaryDirectory() as scratch:
        processes = []
        for number, checkout in enumerate(checkouts):
            home = shutil.copytree(used_home, Path(scratch, str(number)))
            (out := home / "out").mkdir()
            processes.append(start(checkout, home, [name, place, *(out if it == "OUT" else it for it in flags)]))
        return [finish(process) for process in processes]


def line(name, theirs, ours):
    cells = [f"{it.seconds:7.2f} s {it.mib:5.0f} MiB{' failed' * it.failed:7}" for it in (theirs, ours)]
    return f"  {name[-32:]:32}{''.join(cells)}{ours.seconds / theirs.seconds:6.2f}"


def together(usages):
    seconds, mib, failed = zip(*usages, strict=True)
    return Usage(sum(seconds), max(mib), any(failed))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("places", type=Path, nargs="+")
    parser.add_argument("-c", "--command", action="append", help="without it, the commands that read every row")
    parser.add_argument("--runs", type=int, default=1, help="the quickest run of each command counts")
    options = parser.parse_args()
    checkouts = options.other.absolute(), HERE
    files, folders = ([it for it in options.places if it.is_dir() == wanted] for wanted in (False, True))
    jobs = dict.fromkeys(ON_A_FILE, files) | dict.fromkeys(ON_A_FOLDER, folders)
    jobs = dict.fromkeys(options.command, options.places) if options.command else jobs
    print(f"{'':34}{'other':>9}{'this':>26}{'ratio':>23}")
    with tempfile.TemporaryDirectory() as home:
        for checkout in checkouts:
            finish(start(checkout, home, ["findings", HERE / "resources/demo.jsonl.gz"]))
        for command, places in filter(lambda job: job[1], jobs.items()):
            print(command)
            best = []
            for place in places:
                runs = [measure(checkouts, home, command, place) for _ in range(options.runs)]
                best.append([min(usages) for usages in zip(*runs, strict=True)])
                print(line(place.name, *best[-1]), flush=True)
            if len(best) > 1:
                print(line("together", *map(together, zip(*best, strict=True))))


if __name__ == "__main__":
    main()
