"""Make a long Claude Code session for the benchmarks.

python -m tests.benchmarks.sessions OUT.jsonl --rows 100000      short rows, compacted whenever the window fills
python -m tests.benchmarks.sessions OUT.jsonl --megabytes 100 --copies-of SESSION.jsonl    copies of a real session
python -m tests.benchmarks.sessions OUT.jsonl --outputs 37       that many megabytes, nearly all of them tool output
"""

import argparse
import json
import re
from pathlib import Path

from tests.support.logs import ClaudeLog, words

_IDS = re.compile(r'\b[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?<="msg_)\w{8}|(?<="toolu_)\w{8}')


def of_rows(path, rows):
    log = ClaudeLog("claude-opus-4-7")
    for turn in range(rows // 8):
        if log.context > 950_000:
            log.compact(words(f"Summary {turn}", 2000))
        log.user(words(f"Request {turn}", 12))
        read = ("Read", {"file_path": f"src/part{turn % 300}.py"}, words(f"Source {turn}", 40 + turn % 200))
        log.reply(thinking=words(f"Thought {turn}", 10), calls=[read, ("Bash", {"command": "make"}, f"done {turn}")])
        log.reply(words(f"Answer {turn}", 15), thinking="checked")
    log.write(path)


def of_outputs(path, megabytes):
    log = ClaudeLog("claude-opus-4-7")
    for turn in range(megabytes * 25):
        if log.context > 950_000:
            log.compact(words(f"Summary {turn}", 2000))
        # One such character makes Python hold a whole text in four bytes a letter.
        output = "".join(f"{turn}.{line:03} 🎉 tests/test_part.py passed\n" for line in range(1000))
        log.user(words(f"Request {turn}", 12))
        log.reply(calls=[("Bash", {"command": "pytest -v"}, output)])
    lines = ({key: value for key, value in record.items() if key != "toolUseResult"} for record in log.records)
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")


def of_size(path, megabytes, original):
    text = original.read_text(encoding="utf-8").rstrip("\n")
    leaf, copy = None, 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            copy += 1
            for line in _IDS.sub(lambda match, copy=copy: f"{copy:04x}{match[0][4:]}", text).split("\n"):
                record = json.loads(line)
                if "uuid" in record:
                    if record["parentUuid"] is None and record.get("subtype") != "compact_boundary":
                        record["parentUuid"] = leaf
                    leaf = record["uuid"]
                file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--rows", type=int)
    size.add_argument("--megabytes", type=int)
    size.add_argument("--outputs", type=int)
    parser.add_argument("--copies-of", type=Path, help="the Claude Code session that --megabytes repeats")
    options = parser.parse_args()
    if bool(options.megabytes) != bool(options.copies_of):
        parser.error("--megabytes and --copies-of go together")
    if options.rows:
        of_rows(options.out, options.rows)
    elif options.outputs:
        of_outputs(options.out, options.outputs)
    else:
        of_size(options.out, options.megabytes, options.copies_of)
