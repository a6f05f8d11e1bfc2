"""Write to an OpenCode database as its agent does while a session runs."""

import json
import sqlite3
from contextlib import closing

from tests.support.logs import ClaudeLog
from tests.support.opening import opened


def append_request(path, number):
    message, created = f"msg_f{number:011x}aaaaaaaaaaaaaa", 1_800_000_000_000 + number
    info = json.dumps({"role": "user", "time": {"created": created}})
    part = json.dumps({"type": "text", "text": f"Appended request {number}"})
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO message VALUES (?, 'ses_story', ?, ?)", (message, created, info))
        connection.execute("INSERT INTO part VALUES (?, ?, 'ses_story', ?)", (f"prt_{message}", message, part))


def go_on_in(path, answer):
    """Append a request and its answer to a Claude Code session, as the agent does after resuming it."""
    last = [record for record in map(json.loads, path.read_bytes().splitlines()) if "parentUuid" in record][-1]
    log = ClaudeLog()
    log.records, log.leaf = [None] * (start := path.stat().st_size), last["uuid"]  # So that its ids are new ones.
    log.context = opened(path).context.total
    log.user("Go on.")
    log.reply(answer)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({**record, "sessionId": last["sessionId"]}) + "\n" for record in log.records[start:])
