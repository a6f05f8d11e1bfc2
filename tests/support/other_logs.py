"""One small story, told in each of the formats that are a JSON document, a database or API messages."""

import json
import sqlite3
from contextlib import closing

from inspector.tokens import tokenizer
from tests.support.logs import words

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def story(turns=4):
    """For each turn: the request, the thinking, two calls as (id, arguments, output), and the answer."""
    for turn in range(turns):
        calls = [(f"call_{turn}_{at}", {"path": f"f{turn}{at}.py"}, words(f"Output{turn}{at}")) for at in range(2)]
        yield words(f"Request{turn} café", 12), f"Thinking{turn}", calls, words(f"Answer{turn}", 20)


def write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
    return path


def chat_messages():
    messages = [{"role": "system", "content": "Be brief."}]
    for request, _, calls, answer in story():
        uses = [
            {"id": call, "type": "function", "function": {"name": "read", "arguments": json.dumps(arguments)}}
            for call, arguments, _ in calls
        ]
        messages += [{"role": "user", "content": request}, {"role": "assistant", "content": None, "tool_calls": uses}]
        messages += [{"role": "tool", "tool_call_id": call, "content": output} for call, _, output in calls]
        messages.append({"role": "assistant", "content": answer})
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    return [*messages, {"role": "user", "content": [{"type": "text", "text": "And this?"}, image]}]


def response_items():
    items = []
    for request, thinking, calls, answer in story():
        summary = [{"type": "summary_text", "text": thinking}]
        items.append({"type": "message", "role": "user", "content": [{"type": "input_text", "text": request}]})
        items.append({"type": "reasoning", "id": f"rs_{thinking}", "summary": summary, "encrypted_content": "x" * 900})
        items += [
            {"type": "function_call", "call_id": call, "name": "read", "arguments": json.dumps(arguments)}
            for call, arguments, _ in calls
        ]
        items += [{"type": "function_call_output", "call_id": call, "output": output} for call, _, output in calls]
        items.append({"type": "message", "role": "assistant", "content": answer})
    return items


def anthropic_messages():
    messages = []
    for request, thinking, calls, answer in story():
        uses = [{"type": "tool_use", "id": call, "name": "read", "input": arguments} for call, arguments, _ in calls]
        results = [{"type": "tool_result", "tool_use_id": call, "content": output} for call, _, output in calls]
        messages += [
            {"role": "user", "content": request},
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": thinking, "signature": "s" * 300}, *uses],
            },
            {"role": "user", "content": results},
            {"role": "assistant", "content": [{"type": "text", "text": answer}]},
        ]
    return messages


class AgentPalLog:
    def __init__(self, turns=0):
        self.rows = []
        self.talk(turns)

    def add(self, role, content, **meta):
        time = f"2026-01-01 10:{len(self.rows) // 60:02}:{len(self.rows) % 60:02}.000000"
        self.rows.append({"role": role, "content": content, "created_at": time, "meta": meta})

    def talk(self, turns):
        for _ in range(turns):
            self.add("user", words(f"Request{len(self.rows)} café", 12))
            self.add("assistant", words(f"Answer{len(self.rows)}", 30))
        return self

    def compress(self):
        older = [row for row in self.rows[:-6] if not row["meta"].get("compressed")]
        for row in older:
            row["meta"]["compressed"] = True
        self.add("assistant", f"Summary{len(self.rows)}", type="context_summary", compressed_count=len(older))
        return self

    def database(self, path, sessions=("web:one",), mode="WAL"):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript(
                f"""PRAGMA journal_mode={mode}; PRAGMA secure_delete=OFF;
                CREATE TABLE sessions (id TEXT PRIMARY KEY, model_name TEXT, context_tokens INTEGER, updated_at TEXT);
                CREATE TABLE memory_records (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, role TEXT NOT NULL,
                    content TEXT NOT NULL, created_at DATETIME NOT NULL, meta JSON);
                CREATE TABLE llm_call_logs (session_id TEXT, model_name TEXT, call_round INTEGER,
                    input_tokens INTEGER, output_tokens INTEGER, created_at DATETIME);
                CREATE TABLE jobs (name TEXT); INSERT INTO jobs VALUES ('unrelated');"""
            )
            for session in sessions:
                connection.execute("INSERT INTO sessions VALUES (?, 'qwen-max', 90000, '2026-01-01')", (session,))
                for at, row in enumerate(self.rows):
                    values = row["role"], row["content"], row["created_at"], json.dumps(row["meta"])
                    query = "INSERT INTO memory_records VALUES (?, ?, ?, ?, ?, ?)"
                    connection.execute(query, (f"{session}-{at}", session, *values))
        return path


def agentpal_at_work(path, turns, window=128_000):
    """Write a database as AgentPal's own rule would, and give its `context_tokens` before each turn's check."""
    log, calls, total, sums = AgentPalLog(), [], 0, []
    for turn in range(turns):
        size = 5000 + 40 * sum(not row["meta"].get("compressed") for row in log.rows[-19:])
        log.talk(1)
        # Every third turn uses a tool, and so takes a second round.
        for number, tokens in enumerate([size, size + 2500] if turn % 3 == 2 else [size], 1):
            calls.append((number, tokens, 50 * number, log.rows[-1]["created_at"]))
            total += tokens + 50 * number
        sums.append(total)
        if total >= 0.8 * window:
            log.compress()
            total = 3000
    with closing(sqlite3.connect(log.database(path))) as connection, connection:
        connection.executemany("INSERT INTO llm_call_logs VALUES ('web:one', 'qwen-max', ?, ?, ?, ?)", calls)
        connection.execute("UPDATE sessions SET context_tokens = ?", (total,))
    return sums


class GeminiLog:
    def __init__(self, turns=3):
        self.records = [{"sessionId": "abc-123", "projectHash": "0" * 64, "kind": "main"}]
        self.tokens = 5000
        self.tell(story(turns))

    def tell(self, turns):
        for request, thinking, calls, answer in turns:
            self.user([{"text": request}])
            uses = [{"id": call, "name": "read_file", "args": arguments} for call, arguments, _ in calls]
            results = [self.result(call, output) for call, _, output in calls]
            reply = self.reply("", thoughts=[{"subject": "Plan", "description": thinking}], toolCalls=uses)
            done = [{**use, "result": [result]} for use, result in zip(uses, results, strict=True)]
            self.records.append({**reply, "toolCalls": done})
            self.user(results)
            self.reply(answer)
        return self

    def result(self, call, output):
        return {"functionResponse": {"id": call, "name": "read_file", "response": {"output": output}}}

    def add(self, kind, content, **fields):
        self.records.append({"id": f"m{len(self.records)}", "type": kind, "content": content, **fields})
        return self.records[-1]

    def user(self, content):
        return self.add("user", content)

    def reply(self, content, **fields):
        self.tokens += 200
        tokens = {"input": self.tokens, "output": 30, "cached": 1000, "thoughts": 20}
        return self.add("gemini", content, model="gemini-2.5-pro", tokens=tokens, **fields)


class OpenCodeLog:
    """Of the 1.x generation."""

    def __init__(self, turns=4, model="claude-opus-4-6"):
        self.info = {"id": "ses_story", "slug": "s", "projectID": "p", "directory": "/home/dev/shop", "title": "Shop"}
        self.messages, self.model, self.tokens = [], model, 8000
        for request, thinking, calls, answer in story(turns):
            self.user({"type": "text", "text": request})
            self.reply({"type": "reasoning", "text": thinking}, *(self.tool(*call) for call in calls))
            self.reply({"type": "text", "text": answer})

    def tool(self, call, arguments, output):
        state = {
            "status": "completed",
            "input": arguments,
            "output": output,
            "title": "",
            "time": {"start": 1, "end": 2},
        }
        return {"type": "tool", "tool": "read", "callID": call, "state": {**state, "metadata": {"output": output}}}

    def add(self, parts, **info):
        at = len(self.messages)
        self.tokens += sum(
            8 + tokenizer.count(part.get("text") or part.get("state", {}).get("output", "")) for part in parts
        )
        ids = {"id": f"msg_{at:012x}aaaaaaaaaaaaaa", "sessionID": self.info["id"]}
        parts = [
            {**part, **ids, "id": f"prt_{at:06x}{n:06x}aaaaaaaaaaaaaa", "messageID": ids["id"]}
            for n, part in enumerate(parts)
        ]
        self.messages.append({"info": {**ids, "time": {"created": 1_700_000_000_000 + at}, **info}, "parts": parts})
        return ids["id"]

    def user(self, *parts):
        self.request = self.add(parts, role="user", agent="build", model={"providerID": "a", "modelID": self.model})
        return self.request

    def reply(self, *parts, **info):
        tokens = {"input": self.tokens - 5000, "output": 40, "reasoning": 0, "cache": {"read": 5000, "write": 0}}
        details = {"parentID": self.request, "modelID": self.model, "providerID": "a", "finish": "stop"}
        return self.add([{"type": "step-start"}, *parts], role="assistant", **{**details, "tokens": tokens, **info})

    def compact(self, kept=3):
        tail = {"tail_start_id": self.messages[-kept]["info"]["id"]} if kept else {}
        self.user({"type": "compaction", "auto": True, **tail})
        self.reply({"type": "text", "text": f"Summary{len(self.messages)}"}, summary=True)
        self.tokens = 8400
        return self

    def talk(self):
        self.user({"type": "text", "text": f"Later{len(self.messages)}"})
        self.reply({"type": "text", "text": words(f"Reply{len(self.messages)}")})
        return self

    @property
    def export(self):
        return {"info": self.info, "messages": self.messages}

    def database(self, path, parent=None):
        def data(record):
            return json.dumps({k: v for k, v in record.items() if k not in ("id", "sessionID", "messageID")})

        session = self.info["id"]
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript(
                """PRAGMA journal_mode=WAL;
                CREATE TABLE IF NOT EXISTS session (id, parent_id, project_id, slug, directory, title, time_updated);
                CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
                CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data);
                CREATE TABLE IF NOT EXISTS credential (value); INSERT INTO credential VALUES ('not-a-real-key');"""
            )
            values = session, parent, self.info["directory"], self.info["title"]
            connection.execute("INSERT INTO session VALUES (?, ?, 'p', 's', ?, ?, 1700000000000)", values)
            for message in reversed(self.messages):
                info = message["info"]
                values = info["id"], session, info["time"]["created"], data(info)
                connection.execute("INSERT INTO message VALUES (?, ?, ?, ?)", values)
                rows = [(part["id"], info["id"], session, data(part)) for part in reversed(message["parts"])]
                connection.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", rows)
        return path


def opencode_second():
    tokens = {"input": 100, "output": 30, "reasoning": 20, "cache": {"read": 5000, "write": 400}}
    state = {"status": "completed", "input": {"command": "ls"}, "content": [{"type": "text", "text": "a.py"}]}
    reply = {"type": "assistant", "model": {"id": "gpt-5.4"}, "tokens": tokens}
    messages = [
        {"type": "user", "text": "First café"},
        {**reply, "content": [{"type": "tool", "id": "call_1", "name": "shell", "state": state}]},
        {"type": "idle"},
        {"type": "user", "text": "Kept"},
        {"type": "compaction", "status": "failed", "tokens": {"input": 90_000}},
        {"type": "compaction", "status": "completed", "summary": "So far", "metadata": {"keepID": "msg_3"}},
        {**reply, "content": [{"type": "text", "text": "Done"}]},
    ]
    info = {"id": "ses_second", "title": "Two", "location": {"directory": "/home/dev/two"}}
    return {"info": info, "messages": [{"id": f"msg_{at}", **message} for at, message in enumerate(messages)]}


def opencode_second_story(turns=None, name="read"):
    """Complete enough for OpenCode 2 to import."""
    time, messages = {"created": 1_798_000_000_000}, []

    def reply(*content):
        tokens = {"input": 3000 + 150 * len(messages), "output": 30, "reasoning": 0, "cache": {"read": 0, "write": 0}}
        details = {"agent": "build", "model": {"id": "mock-1", "providerID": "mock"}, "finish": "stop", "cost": 0}
        messages.append({"type": "assistant", "content": list(content), "tokens": tokens, **details})

    def tool(call, arguments, output):
        state = {"status": "completed", "input": arguments, "content": [{"type": "text", "text": output}]}
        return {"type": "tool", "id": call, "name": name, "state": {**state, "metadata": {"o": output}}, "time": time}

    for request, thinking, calls, answer in turns or story():
        messages.append({"type": "user", "text": request, "files": []})
        thought = {"type": "reasoning", "text": thinking, "native": {"reasoningField": "reasoning_content"}}
        reply(thought, {"type": "text", "text": f"Reading for {thinking[-1]}"}, *(tool(*call) for call in calls))
        reply({"type": "text", "text": answer})
        messages.append({"type": "idle", "outcome": "succeeded"})
    totals = {"cost": 0, "tokens": messages[-2]["tokens"], "time": {**time, "updated": time["created"]}}
    info = {"id": "ses_story", "projectID": "p", "title": "Two", "location": {"directory": "/home/dev/two"}, **totals}
    return {
        "info": info,
        "messages": [{"id": f"msg_{at:04}", "time": time, **each} for at, each in enumerate(messages)],
    }
