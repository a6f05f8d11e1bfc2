"""The peak memory and CPU time of exporting long sessions as Markdown, through the command line. Linux only.

usage: python -m tests.benchmarks.exporting [--copies-of SESSION.jsonl] [CHECKOUT...]
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BAR_MIB = 250
HERE = Path(__file__).resolve().parents[2]
SESSIONS = {"long outputs": ["--outputs", "36"], "short rows": ["--rows", "44500"]}


def measure(checkout, session):
    """The peak in MiB, after printing it."""
    output = session.with_suffix(".md")
    command = [sys.executable, "-m", "inspector", "export", session, "--as", "markdown", "-o", output]
    process = subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    with output.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    peak, seconds = usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime
    print(f"  {peak:4} MiB {seconds:5.1f} s  {output.stat().st_size / 1e6:.0f} MB written ({digest})  {checkout}")
    output.unlink()
    return peak


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("checkouts", nargs="*", help="other checkouts, to measure side by side")
    parser.add_argument("--copies-of", help="also measure 37 MB of copies of this Claude Code session")
    options, sessions = parser.parse_args(), dict(SESSIONS)
    if options.copies_of:
        sessions["copies of a real session"] = ["--megabytes", "37", "--copies-of", options.copies_of]
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        session = Path(folder, "session.jsonl")
        for name, size in sessions.items():
            # In a process of its own, or this one's peak memory would be passed on.
            subprocess.run([sys.executable, "-m", "tests.benchmarks.sessions", session, *size], check=True)
            print(f"{name}, {session.stat().st_size / 1e6:.0f} MB", flush=True)
            worst = max(worst, measure(HERE, session))
            for checkout in options.checkouts:
                measure(checkout, session)
    return worst > BAR_MIB


if __name__ == "__main__":
    sys.exit(main())
