"""Small sessions, written the way each agent writes them."""

import json

from inspector.tokens import tokenizer

OVERHEAD = 12_000
SIGNING = "claude-opus-5-5"
"""A model that signs its thinking over the history, so that an edit drops all later thinking."""


def words(label, count=60):
    return f"{label} " + " ".join(f"{label.split()[0].lower()}{number % 17}" for number in range(count))


class Log:
    def __init__(self):
        self.records = []

    def write(self, path):
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records), encoding="utf-8")
        return path


class ClaudeLog(Log):
    """Its usage is that of a provider whose tokens are `scale` times tiktoken's."""

    def __init__(self, model="claude-opus-4-6", scale=1.3):
        super().__init__()
        self.model, self.scale = model, scale
        self.leaf = None
        self.context = OVERHEAD

    def add(self, kind, **fields):
        uuid = f"00000000-0000-4000-8000-{len(self.records):012}"
        envelope = {"parentUuid": self.leaf, "isSidechain": False, "cwd": "/home/dev/shop", "version": "2.1.358"}
        identity = {"sessionId": "11111111-1111-4111-8111-111111111111", "timestamp": "2026-01-01T10:00:00.000Z"}
        self.records.append({**envelope, **identity, "type": kind, "uuid": uuid, **fields})
        self.leaf = uuid
        return uuid

    def _grow(self, text, framing=5):
        self.context += round(tokenizer.count(text) * self.scale) + framing

    def user(self, text, **fields):
        self._grow(text)
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def attachment(self, text, kind="skill_listing"):
        self._grow(text)
        return self.add("attachment", attachment={"type": kind}, rendered=[{"content": text}], renderedRole="user")

    def reply(self, text="", thinking="", calls=(), fan_out=False, one_record=False):
        """`calls` holds (tool, arguments, result) and perhaps an error flag. Returns the uuids written."""
        number, start = len(self.records), len(self.records)
        usage = {"input_tokens": 3, "cache_read_input_tokens": self.context - 3, "output_tokens": 1}
        blocks = [{"type": "thinking", "thinking": thinking, "signature": "c2ln"}] if thinking else []
        blocks += [{"type": "text", "text": text}] if text else []
        for part in filter(None, (thinking, text)):
            self._grow(part)
        uses = [
            {"type": "tool_use", "id": f"toolu_{number}_{at}", "name": call[0], "input": call[1]}
            for at, call in enumerate(calls)
        ]

        def respond(content):
            message = {"id": f"msg_{number}", "role": "assistant", "model": self.model, "content": content}
            return self.add("assistant", message={**message, "usage": usage})

        def answer(use, call):
            self._grow(json.dumps(call[1], separators=(",", ":")), 30)
            self._grow(call[2], 30)
            result = {"type": "tool_result", "tool_use_id": use["id"], "content": call[2], "is_error": len(call) > 3}
            self.add("user", message={"role": "user", "content": [result]}, toolUseResult={"stdout": call[2]})

        if one_record:
            respond([*blocks, *uses])
        for block in () if one_record else blocks:
            respond([block])
        parents = [respond([use]) for use in uses] if fan_out and not one_record else []
        for at, (use, call) in enumerate(zip(uses, calls, strict=True)):
            if parents:
                self.leaf = parents[at]
            elif not one_record:
                respond([use])
            answer(use, call)
        return [record["uuid"] for record in self.records[start:]]

    def compact(self, summary, kept=()):
        metadata = {"trigger": "auto", "preTokens": self.context}
        previous, self.leaf, self.context = self.leaf, None, OVERHEAD + 400 * len(kept)
        self.add("system", subtype="compact_boundary", logicalParentUuid=previous, compactMetadata=metadata)
        anchor = self.user(summary, isCompactSummary=True)
        if kept:
            metadata["preservedMessages"] = {"anchorUuid": anchor, "uuids": list(kept)}


class MiniCodeLog(Log):
    def add(self, kind, message=None, **fields):
        uuid = fields.pop("uuid", f"m{len(self.records)}")
        body = {"message": {**message, "id": uuid}} if message else {}
        envelope = {"uuid": uuid, "timestamp": "2026-01-01T10:00:00.000Z", "sessionId": "s", "cwd": "/home/dev/shop"}
        self.records.append({"type": kind, **body, **envelope, "parentUuid": None, **fields})
        return uuid

    def user(self, text):
        return self.add("user", {"role": "user", "content": text})

    def attachment(self, text):
        return self.add("system", {"role": "system", "content": text})

    def reply(self, text="", thinking="", calls=(), **_):
        start = len(self.records)
        if thinking:
            self.add("thinking", {"role": "assistant_thinking", "blocks": [{"type": "thinking", "thinking": thinking}]})
        if text:
            self.add("assistant", {"role": "assistant", "content": text})
        pairs = [({"toolUseId": f"t{start}_{at}", "toolName": call[0]}, call) for at, call in enumerate(calls)]
        for pair, call in pairs:
            self.add("tool_call", {"role": "assistant_tool_call", **pair, "input": call[1]})
        for pair, call in pairs:
            self.add("tool_result", {"role": "tool_result", **pair, "content": call[2], "isError": len(call) > 3})
        return [record["uuid"] for record in self.records[start:]]

    def compact(self, summary, kept=()):
        copies = [record for record in self.records if record["uuid"] in kept]
        self.add("compact_boundary", compactMetadata={"trigger": "auto", "preTokens": 9000, "postTokens": 900})
        self.user(summary)
        self.records += copies


def coding_session(log, turns=4):
    """Each turn is a request, a read with thinking, two parallel calls, and an answer."""
    log.attachment(words("Skills"))
    for turn in range(turns):
        log.user(words(f"Request {turn}", 20))
        read = ("Read", {"file_path": f"src/part{turn}.py"}, words(f"Source {turn}", 300 + 90 * turn))
        log.reply(thinking=words(f"Thought {turn}", 30), calls=[read])
        tests = ("Bash", {"command": f"pytest -k part{turn}"}, words(f"Output {turn}", 150))
        search = ("Grep", {"pattern": f"name{turn}"}, words(f"Hits {turn}", 40))
        log.reply(calls=[tests, search], fan_out=turn % 2 == 0)
        log.reply(words(f"Answer {turn}", 25))
    return log
