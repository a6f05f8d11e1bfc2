"""Small sessions, written the way pi writes them."""

import json
import sqlite3
from contextlib import closing

import zstandard

from inspector.tokens import tokenizer
from tests.support.codex_logs import records_of
from tests.support.logs import OVERHEAD, Log


class PiLog(Log):
    version = 3
    provider = "anthropic"

    def __init__(self, model="claude-opus-4-6"):
        super().__init__()
        self.model, self.context, self.leaf, self.start = model, OVERHEAD, None, 0
        version = {"version": self.version} if self.version > 1 else {}
        about = {"id": "01900000-0000-7000-8000-000000000002", "timestamp": "2026-01-01T10:00:00.000Z"}
        self.records.append({"type": "session", **version, **about, "cwd": "/home/dev/shop"})

    def resume(self, path):
        """Go on from a saved copy."""
        self.records, self.version, self.start = records_of(path), 3, self.start + 1000
        self.leaf = self.records[-1]["id"]
        return self

    def add(self, kind, **fields):
        number = self.start + len(self.records)
        identifier = f"a{number:07x}" if self.version > 1 else number
        link = {"id": identifier, "parentId": self.leaf} if self.version > 1 else {}
        time = f"2026-01-01T10:00:{number // 1000:02}.{number % 1000:03}Z"
        self.records.append({"type": kind, **link, "timestamp": time, **fields})
        self.leaf = identifier
        return identifier

    def message(self, role, text="", **fields):
        self.context += round(tokenizer.count(text) * 1.2) + 5
        return self.add("message", message={"role": role, **fields, "timestamp": 1767261600000})

    def user(self, text, *more_blocks):
        return self.message("user", text, content=[{"type": "text", "text": text}, *more_blocks])

    def attachment(self, text):
        role = "custom" if self.version == 3 else "hookMessage"
        return self.message(role, text, customType="skills", content=text, display=True)

    def reply(self, text="", thinking="", calls=(), stop="", **_):
        """`calls` holds (tool, arguments, result) and perhaps an error flag. Returns the ids written."""
        number = self.start + len(self.records)
        blocks = [{"type": "thinking", "thinking": thinking, "thinkingSignature": "c2ln"}] if thinking else []
        blocks += [{"type": "text", "text": text}] if text else []
        uses = [
            {"type": "toolCall", "id": f"toolu_{number}_{at}", "name": call[0], "arguments": call[1]}
            for at, call in enumerate(calls)
        ]
        usage = {"input": 3, "output": 1, "cacheRead": self.context - 3, "cacheWrite": 0}
        fields = {"provider": self.provider, "model": self.model, "usage": {**usage, "totalTokens": self.context + 1}}
        spelled = " ".join([thinking, text, *(json.dumps(call[1]) for call in calls)])
        stop = stop or ("toolUse" if calls else "stop")
        written = [self.message("assistant", spelled, content=[*blocks, *uses], stopReason=stop, **fields)]
        for use, call in zip(uses, calls, strict=True) if stop == "toolUse" else ():
            result = {"toolCallId": use["id"], "toolName": use["name"], "content": [{"type": "text", "text": call[2]}]}
            written.append(
                self.message("toolResult", call[2], **result, details={"all": call[2]}, isError=len(call) > 3)
            )
        return written

    def compact(self, summary, kept=()):
        key = "firstKeptEntryId" if self.version > 1 else "firstKeptEntryIndex"
        self.add("compaction", summary=summary, tokensBefore=self.context, **{key: kept[0]} if kept else {})
        self.context = OVERHEAD + 400 * len(kept) + tokenizer.count(summary)


class FlatPiLog(PiLog):
    version = 1


class OpenClawLog(PiLog):
    version = 4
    SECRET = "sk-never-to-be-read"
    _TABLES = """
        CREATE TABLE IF NOT EXISTS session_nodes (session_key PRIMARY KEY, current_session_id, entry_json, label);
        CREATE TABLE IF NOT EXISTS session_windows (session_id PRIMARY KEY, session_key, updated_at, agent_harness_id);
        CREATE TABLE IF NOT EXISTS transcript_events
            (session_id, seq, event_json, event_zstd, PRIMARY KEY (session_id, seq));
        CREATE TABLE IF NOT EXISTS session_transcript_cold_archives (session_id, archive_name);
        CREATE TABLE IF NOT EXISTS auth_profile_store (store_json);
    """

    def prune(self, *marks, frozen=()):
        data = {"prunedToolResults": list(marks), "frozenToolResults": list(frozen)}
        self.add("custom", customType="openclaw.cache-ttl", data=data)

    def compact(self, summary, kept=()):
        self.prune({"key": "tool:toolu_3_0:1767261600000", "mode": "hard", "placeholder": "[Cleared]"})
        self.add("leaf", targetId=self.leaf)
        super().compact(summary, kept)

    def write(self, path, name="one", key="agent:main:main", window=200_000, harness="openclaw"):
        """Add it to the database, as the newest session of its conversation."""
        texts = [json.dumps(record) for record in self.records]
        cells = [(text, None) if len(text) < 1024 else (None, zstandard.compress(text.encode())) for text in texts]
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript(self._TABLES)
            time = 1767261600000 + connection.execute("SELECT count(*) FROM session_windows").fetchone()[0]
            entry = json.dumps({"contextTokens": window})
            connection.execute("REPLACE INTO session_nodes VALUES (?, ?, ?, NULL)", (key, name, entry))
            connection.execute("INSERT INTO session_windows VALUES (?, ?, ?, ?)", (name, key, time, harness))
            connection.execute("INSERT INTO auth_profile_store VALUES (?)", (self.SECRET,))
            rows = [(name, seq, *cell) for seq, cell in enumerate(cells)]
            connection.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", rows)
        return path


def pi_log(provider, model):
    log = PiLog(model)
    log.provider = provider
    return log
