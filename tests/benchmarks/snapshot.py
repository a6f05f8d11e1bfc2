"""Digest how sessions read and what saves of them write, to show that a change of the code altered neither.

    python tests/benchmarks/snapshot.py take OUT.json FILE_OR_FOLDER...
    python tests/benchmarks/snapshot.py compare BEFORE.json AFTER.json

It uses only the command line, so PYTHONPATH can point it at any commit. Take both snapshots on one day.
"""

import argparse
import hashlib
import io
import json
import os
import random
import re
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import inspector

ENDINGS = (".jsonl", ".json", ".db", ".sqlite", ".zst", ".gz")
EDITS = (("snip",), ("clear",), ("compress",), ("snip", "--leave-out"))
TODAY = re.compile(rf"(?:{datetime.now():%Y-%m-%d}|{datetime.now(UTC):%Y-%m-%d})T[\d:.-]{{8,12}}")


def run(*arguments):
    """The status and all that was printed. New ids and the clock are the same in every run."""
    chance, printed = random.Random(0), io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with (
        patch("uuid.uuid4", lambda: uuid.UUID(int=chance.getrandbits(128), version=4)),
        patch("secrets.token_hex", lambda size: chance.randbytes(size).hex()),
        patch("time.time", lambda: 2e9),
        patch("time.time_ns", lambda: 2 * 10**18),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        status = inspector.main([*map(str, arguments), "--json"])
    return status, printed.buffer.getvalue().decode()


def text_in(path):
    if path.suffix != ".db":
        return path.read_text("utf-8", "backslashreplace")
    with closing(sqlite3.connect(path)) as connection:
        return "\n".join(connection.iterdump())


def digest(value):
    return hashlib.sha256(TODAY.sub("now", str(value)).encode()).hexdigest()[:16]


def digests(path, *session):
    status, stats = run("stats", path, *session)
    found = {"stats": digest((status, stats))}
    if status:
        choices = stats.partition("choose one with --session: ")[2].strip(".\n")
        for name in choices.split(", ")[:2] if choices and not session else ():
            found |= {f"{name} {key}": value for key, value in digests(path, "--session", name).items()}
        return found
    context = run("context", path, *session)[1]
    found |= {"list": digest(run("list", path, *session)), "context": digest(context)}
    rows = sorted(map(int, re.findall(r'(?<!\\)"n": ?(\d+)', context))) or [1]
    middle = f"{rows[len(rows) // 4]}:{rows[len(rows) // 2]}"
    for command, *flags in EDITS:
        with tempfile.TemporaryDirectory() as folder:
            said = [run(command, path, *session, "--range", middle, "-o", folder, *flags)]
            for saved in sorted(Path(folder).iterdir()):
                said += [text_in(saved), run("list", saved, *session)]
            found[" ".join([command, *flags])] = digest(str(said).replace(folder, "OUT"))
    return found


def take(out, places):
    paths = [path for place in places for path in (sorted(place.rglob("*")) if place.is_dir() else [place])]
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, HOME=home, USERPROFILE=home):
        found = {
            f"{path}: {name}": value
            for path in paths
            if path.suffix in ENDINGS
            for name, value in digests(path.resolve()).items()
        }
    out.write_text(json.dumps(found, indent=0), "utf-8")
    print(f"{len(found)} digests")


def compare(before, after):
    old, new = (json.loads(path.read_text("utf-8")) for path in (before, after))
    different = [key for key in old | new if old.get(key) != new.get(key)]
    print(*different, f"{len(different)} of {len(old | new)} differ", sep="\n")
    return bool(different)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("take", "compare"))
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    given = parser.parse_args()
    sys.exit(take(given.snapshot, given.others) if given.action == "take" else compare(given.snapshot, *given.others))
