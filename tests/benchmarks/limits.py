"""Try each limit in docs/limits.md through the command line, under a cap on memory and time. Linux only.

usage: python -m tests.benchmarks.limits [TEXT]     (only the cases whose name holds TEXT)
"""

import base64
import gzip
import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import zstandard

from inspector.files.limits import MIB
from tests.support.logs import ClaudeLog, coding_session

MEMORY_CAP, SECONDS_CAP, DISK_CAP = 3072 * MIB, 60, 1024 * MIB
GIB = 1024 * MIB
MESSAGE = json.dumps({"role": "user", "content": "Carry on with the work. " * 400}).encode()


def repeat(path, piece, size, start=b"", end=b""):
    block = piece * max(1, MIB // len(piece))
    with path.open("ab") as file:
        file.writelines([start, *[block] * (size // len(block)), end])


def after_a_session(*arguments, **keywords):
    return lambda path: repeat(coding_session(ClaudeLog()).write(path), *arguments, **keywords)


def sparse(size, start):
    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def bomb(compress):
    """100 GiB, as frames that follow each other."""
    return lambda path: path.write_bytes(compress(bytes(64 * MIB)) * 1600)


def long_line(path):
    log = coding_session(ClaudeLog())
    output = "".join(f"line {number} of a very long log\n" for number in range(680_000))
    log.add("user", message={"role": "user", "content": output})
    log.reply("Done")
    log.write(path)


def huge_image(path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32_000, 32_000, 8, 6, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(MIB))) + chunk(b"IEND", b"")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()}
    log = coding_session(ClaudeLog())
    log.add("user", message={"role": "user", "content": [{"type": "image", "source": source}]})
    log.write(path)


CASES = {
    "a 20 MB line, snipped and saved": long_line,
    "a PNG that claims a billion pixels": huge_image,
    "100 GiB of zeros in gzip": bomb(gzip.compress),
    "100 GiB of zeros in zstd": bomb(zstandard.compress),
    "a 40 GiB file": sparse(40 * GIB, b"{}\n"),
    "one line of 20 GiB": sparse(20 * GIB, b'{"a":"'),
    "a 200 MiB line in a session": after_a_session(b"a", 200 * MIB, b'{"a":"', b'"}\n'),
    "an 8 GiB binary file": sparse(8 * GIB, bytes(range(256)) * 40_000),
    "a 300 MiB JSON document": lambda path: repeat(path, MESSAGE + b",\n", 300 * MIB, b"[\n", MESSAGE + b"]"),
    "a 600 MiB JSON document": sparse(600 * MIB, b'[\n{"role":"user","content":"'),
    "an array of 50 million objects": lambda path: repeat(path, b"{},", 150 * MIB, b"[", b"{}]"),
    "30 million tiny lines": after_a_session(b"{}\n", 90 * MIB),
    "100 million blank lines": lambda path: repeat(path, b"\n", 100 * MIB),
    "3 million damaged lines": after_a_session(b'{"type":"user","message":{"content":"cut sh\n', 130 * MIB),
    "a document nested 50 million deep": lambda path: repeat(path, b"[", 50 * MIB),
    "a line nested a million deep": after_a_session(b'{"a":', 5 * MIB, end=b"\n"),
    "a named pipe": os.mkfifo,
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    resource.setrlimit(resource.RLIMIT_FSIZE, (DISK_CAP, DISK_CAP))


def attempt(name, folder):
    """The file is made by a process of its own, or this one's peak memory would be passed on."""
    path = folder / "session"
    if not os.fork():
        CASES[name](path)
        os._exit(0)
    os.wait()
    command = ["snip", path, "--range", "3:8", "-o", folder] if "saved" in name else ["stats", path]
    with (folder / "output").open("w+") as output:
        arguments = [sys.executable, "-m", "inspector", *command, "--json"]
        process = subprocess.Popen(arguments, stdout=output, stderr=subprocess.STDOUT, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().strip()
    refused = process.returncode == 1 and text.startswith("transcript-inspector: Cannot open") and "\n" not in text
    if process.returncode == 0:
        answer = json.loads(text[text.index("{") :])
        text = "saved" if answer.get("saved_to") else f"opened {[each['message'] for each in answer['warnings']]}"
    print(
        f"{name:<38}{usage.ru_utime + usage.ru_stime:5.1f} s {usage.ru_maxrss // 1024:5} MiB  {text[-130:]}", flush=True
    )
    return refused or process.returncode == 0


def main(wanted=""):
    failed = 0
    for name in (name for name in CASES if wanted in name):
        with tempfile.TemporaryDirectory() as folder:
            failed += not attempt(name, Path(folder))
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
