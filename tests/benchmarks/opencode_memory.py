"""The peak memory of saving from a 98 MB OpenCode database, which is to stay within 400 MiB. Linux only.

usage: python -m tests.benchmarks.opencode_memory
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.other_logs import OpenCodeLog

MOST_MIB, DATABASE_BYTES = 400, 98_000_000


def build(path, repeats_output):
    """One session of reads of 8 KB, compacted after every 100. The emoji makes Python store whole texts wider."""
    log, size = OpenCodeLog(1), 0
    while size < DATABASE_BYTES:
        log.user({"type": "text", "text": f"Go on 🙂 {size}"})
        for _ in range(10):
            at = len(log.messages)
            output = "".join(f"{line}: total_{at} = compute(offset, {line * at})\n" for line in range(200))
            tool = log.tool(f"call_{at}", {"filePath": f"f{at}.py"}, "")
            tool["state"] |= {"output": output, "metadata": {"output": output} if repeats_output else {}}
            log.reply(tool)
            log.tokens += len(output) // 3
            size += len(output) * (1 + repeats_output) + 1000
        if len(log.messages) % 113 < 11:
            log.compact(kept=0)
    log.talk().talk().database(path)


def peak_mib(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "inspector", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def main():
    peaks = []
    for repeats_output in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "opencode.db")
            # In a process of its own, as a child inherits its parent's peak.
            if not os.fork():
                build(path, repeats_output)
                os._exit(0)
            os.wait()
            reading, saving = peak_mib("stats", path), peak_mib("clear", path, "--auto", "-o", Path(folder, "copy"))
            assert list(Path(folder, "copy").iterdir())
            shape = "outputs stored twice" if repeats_output else "outputs stored once"
            print(f"{path.stat().st_size / 1e6:.0f} MB, {shape}: reading {reading:.0f} MiB, saving {saving:.0f} MiB")
            peaks.append(saving)
    return max(peaks) > MOST_MIB


if __name__ == "__main__":
    sys.exit(main())
