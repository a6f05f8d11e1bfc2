"""Write to an OpenCode database as its agent does while a session runs."""

import json
import sqlite3
from contextlib import closing


def append_request(path, number):
    message, created = f"msg_f{number:011x}aaaaaaaaaaaaaa", 1_800_000_000_000 + number
    info = json.dumps({"role": "user", "time": {"created": created}})
    part = json.dumps({"type": "text", "text": f"Appended request {number}"})
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO message VALUES (?, 'ses_story', ?, ?)", (message, created, info))
        connection.execute("INSERT INTO part VALUES (?, ?, 'ses_story', ?)", (f"prt_{message}", message, part))
