"""The story of `other_logs` as Qwen Code, Copilot CLI and Cline write it, complete enough for each to resume."""

import hashlib
import json
import uuid

from inspector.formats.agents.cline.compaction import prefix_hash
from inspector.tokens import tokenizer
from tests.support.logs import words
from tests.support.other_logs import story, write_json, write_lines

SESSION, TIME, PROJECT = "5e551011-0000-4000-8000-000000000000", "2026-12-01T10:00:00.000Z", "/home/dev/shop"


class Log:
    def __init__(self, turns=4, model="mock-1"):
        self.records, self.model, self.tokens = [], model, 8000
        self.begin()
        self.tell(story(turns))

    def tell(self, turns):
        for request, thinking, calls, answer in turns:
            self.user(request)
            self.reply("", thinking, calls)
            self.results(calls)
            self.reply(answer)
        return self

    def begin(self):
        pass

    def next_id(self):
        return str(uuid.UUID(int=len(self.records) + 1, version=4))

    def grow(self, *texts):
        """The size before these texts."""
        before = self.tokens
        self.tokens += sum(8 + tokenizer.count(text) for text in texts)
        return before

    def talk(self):
        self.user(words(f"Later{len(self.records)}", 12))
        self.reply(words(f"Reply{len(self.records)}"))
        return self

    def write(self, path):
        return write_lines(path, self.records)


class QwenLog(Log):
    def add(self, kind, **fields):
        parent = self.records[-1]["uuid"] if self.records else None
        envelope = {"sessionId": SESSION, "timestamp": TIME, "cwd": PROJECT, "version": "0.24.4"}
        self.records.append({"uuid": self.next_id(), "parentUuid": parent, "type": kind, **envelope, **fields})
        return self

    def system(self, subtype, **payload):
        return self.add("system", subtype=subtype, systemPayload=payload)

    def user(self, text, **fields):
        self.grow(text)
        return self.add("user", message={"role": "user", "parts": [{"text": text}]}, **fields)

    def reply(self, text, thinking="", calls=()):
        parts = [{"text": thinking, "thought": True}] * bool(thinking) + [{"text": text}] * bool(text)
        parts += [{"functionCall": {"id": call, "name": "read_file", "args": args}} for call, args, _ in calls]
        size = self.grow(text, thinking)
        usage = {"promptTokenCount": size, "candidatesTokenCount": 40, "cachedContentTokenCount": 5000}
        self.system("ui_telemetry", uiEvent={"event.name": "qwen-code.api_response", "response_text": text})
        message = {"role": "model", "parts": parts}
        return self.add("assistant", message=message, model=self.model, usageMetadata=usage, contextWindowSize=200_000)

    def results(self, calls):
        for call, _, output in calls:
            self.grow(output)
            part = {"functionResponse": {"id": call, "name": "read_file", "response": {"output": output}}}
            shown = {"callId": call, "status": "success", "resultDisplay": output}
            self.add("tool_result", message={"role": "user", "parts": [part]}, toolCallResult=shown)

    def compact(self):
        """On a prompt, which it writes again behind a reminder."""
        self.user("Pending")
        texts = [("user", ["The work so far"]), ("model", ["Got it."])]
        texts.append(("user", ["<system-reminder>Today</system-reminder>", "Pending"]))
        history = [{"role": role, "parts": [{"text": text} for text in parts]} for role, parts in texts]
        info = {"originalTokenCount": self.tokens, "newTokenCount": 8040, "triggerReason": "token_limit"}
        self.tokens = 8040
        return self.system("chat_compression", info=info, compressedHistory=history).reply("Going on")


class CopilotLog(Log):
    def add(self, kind, agent=None, /, **data):
        parent = self.records[-1]["id"] if self.records else None
        event = {"type": kind, "data": data, "id": self.next_id(), "timestamp": TIME, "parentId": parent}
        self.records.append(event | ({"agentId": agent} if agent else {}))
        return self

    def begin(self):
        about = {"version": 1, "producer": "copilot-agent", "copilotVersion": "1.0.102", "startTime": TIME}
        self.add("session.start", sessionId=SESSION, context={"cwd": PROJECT}, **about)

    def user(self, text, **data):
        self.grow(text)
        stamped = f"<current_datetime>{TIME}</current_datetime>\n\n{text}"
        return self.add("user.message", content=text, transformedContent=stamped, **data)

    def reply(self, text, thinking="", calls=(), **data):
        call = f"chat_{len(self.records)}"
        usage = {"model": self.model, "inputTokens": self.grow(text), "outputTokens": 40, "cacheReadTokens": 5000}
        self.add("session.usage_record", usage={**usage, "apiCallId": call, "maxPromptTokens": 200_000, "isByok": True})
        requests = [{"toolCallId": id, "name": "view", "arguments": args, "type": "function"} for id, args, _ in calls]
        data = {"messageId": self.next_id(), "model": self.model, "apiCallId": call, "reasoningText": thinking, **data}
        return self.add("assistant.message", content=text, toolRequests=requests, **data)

    def results(self, calls):
        for call, arguments, output in calls:
            self.grow(output)
            self.add("tool.execution_start", toolCallId=call, toolName="view", arguments=arguments)
            result = {"content": output, "detailedContent": output}
            self.add("tool.execution_complete", toolCallId=call, success=True, result=result)

    def compact(self):
        """A turn is taken while it runs."""
        self.add("session.compaction_start").talk()
        self.add("model.messages_snapshot", messages=[event["data"] for event in self.records])
        self.tokens = 8400
        return self.add("session.compaction_complete", success=True, summaryContent="The work so far")


class ClineLog(Log):
    state = None

    def __init__(self, turns=4, model="mock-1"):
        self.id = f"179800000000{turns}_abcde"
        super().__init__(turns, model)

    def add(self, role, *content, **fields):
        message = {"id": f"msg_{len(self.records)}", "role": role, "content": list(content), "ts": 1_798_000_000_000}
        self.records.append({**message, **fields})
        return self

    def user(self, text, *more):
        self.grow(text)
        return self.add("user", {"type": "text", "text": f'<user_input mode="act">{text}</user_input>'}, *more)

    def reply(self, text, thinking="", calls=()):
        blocks = [{"type": "thinking", "thinking": thinking}] * bool(thinking)
        blocks += [{"type": "text", "text": text}] * bool(text)
        blocks += [{"type": "tool_use", "id": call, "name": "editor", "input": args} for call, args, _ in calls]
        metrics = {
            "inputTokens": self.grow(text, thinking),
            "outputTokens": 40,
            "cacheReadTokens": 5000,
            "cacheWriteTokens": 0,
        }
        return self.add(
            "assistant", *blocks, modelInfo={"id": self.model, "provider": "openai-compatible"}, metrics=metrics
        )

    def results(self, calls):
        self.grow(*(output for _, _, output in calls))
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": call,
                "name": "editor",
                "content": [{"query": "q", "result": output}],
            }
            for call, _, output in calls
        ]
        return self.add("user", *blocks)

    def compact(self, kept=4):
        text = [{"type": "text", "text": "Context summary:\n\nThe work so far"}]
        summary = {"role": "user", "content": text, "metadata": {"kind": "compaction_summary"}}
        self.state = {
            "version": 1,
            "updated_at": TIME,
            "conversation_id": self.id,
            "messages": [summary, *self.records[-kept:]],
        }
        covered = [message for message in self.records if "displayOnly" not in message.get("metadata", ())]
        self.state |= {"source_message_count": len(covered), "source_prefix_hash": prefix_hash(covered)}
        self.tokens = 8600
        return self

    def write(self, path):
        """With its companions beside it."""
        manifest = {"version": 1, "session_id": self.id, "source": "cli", "pid": 1, "started_at": TIME}
        manifest |= {"status": "completed", "interactive": False, "provider": "openai-compatible", "model": self.model}
        manifest |= {
            "cwd": PROJECT,
            "workspace_root": PROJECT,
            "metadata": {"title": "Shop"},
            "messages_path": str(path),
        }
        manifest |= {"enable_tools": True, "enable_spawn": True, "enable_teams": True}
        write_json(path.with_name(f"{self.id}.json"), manifest)
        if self.state:
            write_json(path.with_name(f"{self.id}.compaction.json"), self.state)
        document = {"version": 1, "updated_at": TIME, "agent": "lead", "sessionId": self.id, "messages": self.records}
        path.write_text(json.dumps(document, indent=2), "utf-8")
        return path


def odd_qwen_code():
    log = QwenLog(2).compact().user("/stats")
    log.system("slash_command", phase="result", rawCommand="/stats", outputHistoryItems=[{"type": "assistant"}])
    leaf = log.records[-1]["uuid"]
    log.user("Rewound").reply("Rewound reply").system("rewind").records[-1]["parentUuid"] = leaf
    log.user("Spoken", subtype="realtime_message").user("A task ended", subtype="notification", provenance="system")
    return log.reply("Noted").user("Meanwhile", subtype="mid_turn_user_message").talk()


def odd_copilot_cli():
    log = CopilotLog(1).add("session.context_cleared", messagesCleared=5).talk().compact().talk().compact()
    log.user("Two\u2028lines").reply("First chunk", chunkIndex=0, chunkCount=2)
    call = {"toolCallId": "task", "name": "task", "arguments": {}, "type": "function"}
    chunk = {"apiCallId": log.records[-1]["data"]["apiCallId"], "chunkIndex": 1, "chunkCount": 2}
    log.add("assistant.message", messageId="m", content="Second chunk", toolRequests=[call], **chunk)
    log.add("assistant.message", "helper", messageId="n", content="A subagent's")
    log.add("tool.execution_complete", toolCallId="task", success=False, error={"message": "It failed"})
    log.add("tool.execution_complete", toolCallId="unknown", success=True, result={"content": "Without a call"})
    log.add("skill.invoked", name="pdf", path="/pdf/SKILL.md", content="How to read a PDF")
    reference = "sha256:" + hashlib.sha256(b"How to read a PDF").hexdigest()
    log.add("skill.context_delivered_ref", contentId=reference, prefix="<skill>", suffix="</skill>", source="skill-pdf")
    log.add("session.mode_notice_delivered", mode="plan", content="Now in plan mode")
    log.reply("Done").add(
        "system.notification", content="A shell ended", kind={"type": "shell_completed", "shellId": "1"}
    )
    log.add("tool.user_requested", toolCallId="own", toolName="local_shell", arguments={"command": "ls"})
    log.add("tool.execution_complete", toolCallId="own", success=True, isUserRequested=True, result={"content": "a.py"})
    return log.talk()


def odd_cline():
    log = ClineLog(0).user("Request0")
    # Its own files have one result in a message, and its compaction files fit only such.
    for call in next(story())[2]:
        log.reply("", calls=[call]).results([call])
    log.reply("Answer0").user("With a file", {"type": "file", "path": "a.py", "content": "print()\n" * 7000})
    log.reply("Seen").records[-1]["metrics"]["cost"] = 0.00001
    log.add("assistant", {"type": "text", "text": "Refused"}, metadata={"displayOnly": True, "displayRole": "error"})
    log.user("Again").reply("", calls=(calls := [("long", {}, "é🙂\n" * 3000)])).results(calls).reply("Read")
    return log.compact().user("And this", {"type": "file", "path": "b.py", "content": "pass\n" * 11000}).talk()


ODD = {"Qwen Code": odd_qwen_code, "Copilot CLI": odd_copilot_cli, "Cline": odd_cline}
"""Compacted sessions with the rarer records."""
