"""Session files that grow as an agent's do, or were last written long ago."""

import json
import os
import time


def append(log, path):
    """Add the records that the file does not have yet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    written = path.read_bytes().count(b"\n") if path.exists() else 0
    with path.open("ab") as file:
        file.writelines(json.dumps(record).encode() + b"\n" for record in log.records[written:])
    return path


def aged(path, seconds=3600):
    os.utime(path, (time.time() - seconds,) * 2)
    return path
