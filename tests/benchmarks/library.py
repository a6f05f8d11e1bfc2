"""The overview's memory as the collection grows, and the time that `sessions` takes. Linux only.

python -m tests.benchmarks.library memory FOLDER
python -m tests.benchmarks.library listing
python -m tests.benchmarks.library pace FOLDER    the calls left until compaction, against the calls that it took
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.logs import words
from tests.support.other_logs import AgentPalLog, OpenCodeLog, write_json

_MEASURED = """
import resource, sys, inspector
inspector.main(sys.argv[1:])
usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
own = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(sum(each.ru_utime + each.ru_stime for each in usages), own, usages[1].ru_maxrss, file=sys.stderr)
"""


def run(name, home, *arguments):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")} | {"HOME": str(home)}
    command = [sys.executable, "-c", _MEASURED, *map(str, arguments), "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    seconds, own, worker = map(float, done.stderr.split()[-3:])
    answer = json.loads(done.stdout)
    size = f"{len(answer):,} sessions" if isinstance(answer, list) else f"{answer['calls']:,} calls"
    print(f"{name}: {size}, {seconds:.2f} s of CPU, {own / 1024:.0f} MiB, largest worker {worker / 1024:.0f} MiB")


def memory(source, scratch):
    """Each copy gets other usage figures, so that none of its calls is taken for a repeat."""
    (folder := scratch / "sessions").mkdir()
    for copy in range(10):
        for path in source.rglob("*.jsonl"):
            data = re.sub(rb'("output_tokens": ?)(\d)', rb"\g<1>%d\2" % (copy + 1), path.read_bytes())
            (folder / f"{copy}-{path.name}").write_bytes(data)
        if copy in (0, 9):
            for name in ("first", "cached"):
                run(f"{copy + 1} times, {name}", scratch / f"home{copy}", "report", folder)


def unindexed_opencode(path, count):
    OpenCodeLog().database(path)
    with closing(sqlite3.connect(path)) as connection, connection:
        for number in range(1, count):
            for table, columns in (
                ("session", "?1, parent_id, project_id, slug, directory, title, time_updated"),
                ("message", "id, ?1, time_created, data"),
            ):
                first = "1" if table == "session" else "12"
                connection.execute(
                    f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE rowid <= {first}", (f"s{number}",)
                )
    return path


def listing(scratch):
    for count in (500, 2000, 8000):
        agentpal = AgentPalLog(6).database(scratch / f"pal{count}.db", [f"web:{number}" for number in range(count)])
        run("AgentPal", scratch, "sessions", agentpal)
        run("OpenCode", scratch, "sessions", unindexed_opencode(scratch / f"open{count}.db", count))
    (folder := scratch / "exports").mkdir()
    log = OpenCodeLog(200)
    log.reply({"type": "text", "text": words("Long", 100_000)})
    for number in range(200):
        size = write_json(folder / f"{number}.json", log.export).stat().st_size
    for name in ("first", "cached"):
        run(f"JSON exports of {size / 1e6:.1f} MB, {name}", scratch, "sessions", folder)


def pace(folder):
    """The size at which the agent compacted is taken as known, so this judges the pace alone."""
    from statistics import quantiles

    from inspector.formats.registry import read_session
    from inspector.library.standing import calls_left
    from inspector.model.session import Action, Address

    said = {10: [], 50: []}
    for path in folder.rglob("*.jsonl*"):
        session, start = read_session(Address(path))[0], 0
        for cut in (cut for cut in session.cuts if cut.action is Action.COMPRESS):
            for ahead, answers in said.items():
                if cut.automatic and (now := cut.call - 1 - ahead) >= start:
                    sizes = session.calls[now].input, session.calls[cut.call - 1].input
                    if all(sizes) and (left := calls_left(session.calls[: now + 1], sizes[1] - sizes[0])) is not None:
                        answers.append(left)
            start = cut.call
    for ahead, answers in said.items():
        print(f"{ahead} calls before {len(answers)} compactions, its quartiles are {quantiles(answers)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        match sys.argv[1:]:
            case ["memory", source]:
                memory(Path(source), Path(temporary))
            case ["listing"]:
                listing(Path(temporary))
            case ["pace", folder]:
                pace(Path(folder))
            case _:
                sys.exit(__doc__)
