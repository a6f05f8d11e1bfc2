"""One conversation that can be given any fault and any error, in each format that records errors."""

import base64
import io
import json
import random

import PIL.Image

from inspector.model.message import Image
from tests.support import other_logs as other
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.pi_logs import PiLog

PDF = b"%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n"


def encoded(data):
    return base64.b64encode(data).decode()


def picture(size=(40, 30), kind="PNG", label="", noisy=False, shade=0):
    data = io.BytesIO()
    pixels = (
        random.Random(shade).randbytes(size[0] * size[1] * 3) if noisy else bytes([shade]) * (size[0] * size[1] * 3)
    )
    PIL.Image.frombytes("RGB", size, pixels).save(data, kind)
    return Image(label or f"image/{kind.lower()}", encoded(data.getvalue()))


def pdf(data=PDF):
    return Image("application/pdf", encoded(data))


def url(file):
    return f"data:{file.media_type};base64,{file.base64}"


def anthropic_block(file):
    source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    return {"type": "document" if file.media_type == "application/pdf" else "image", "source": source}


class Claude:
    def __init__(self, model="claude-opus-4-6"):
        self.log = coding_session(ClaudeLog(model), turns=2)

    def ask(self, text, *files):
        self.log.add(
            "user", message={"role": "user", "content": [{"type": "text", "text": text}, *map(anthropic_block, files)]}
        )
        return self

    def answer(self, text="Done"):
        self.log.reply(text)
        return self

    def call(self, arguments, result, call_id=None, tool="Read"):
        self.log.reply(calls=[(tool, arguments, result)])
        self.log.records = _renamed(self.log.records, f"toolu_{len(self.log.records) - 2}_0", call_id)
        return self

    def fail(self, error):
        message = {"role": "assistant", "model": "<synthetic>", "content": [{"type": "text", "text": error}]}
        self.log.add("assistant", message=message, isApiErrorMessage=True)
        return self

    def write(self, folder):
        return self.log.write(folder / "session.jsonl")


def _renamed(records, old, new):
    return json.loads(json.dumps(records).replace(json.dumps(old), json.dumps(new))) if new else records


class Pi(Claude):
    def __init__(self, model="claude-opus-4-6"):
        self.log = coding_session(PiLog(model), turns=2)

    def ask(self, text, *files):
        self.log.user(text, *({"type": "image", "mimeType": file.media_type, "data": file.base64} for file in files))
        return self

    def fail(self, error):
        self.log.message("assistant", content=[], model=self.log.model, stopReason="error", errorMessage=error)
        return self


class Codex(Claude):
    def __init__(self):
        self.log = coding_session(CodexLog(), turns=2)

    def ask(self, text, *files):
        self.log.user(text, *({"type": "input_image", "image_url": url(file)} for file in files))
        return self

    def call(self, arguments, result, call_id=None, tool="Read"):
        number = self.log.number
        self.log.reply(calls=[(tool, arguments, result)])
        self.log.records = _renamed(self.log.records, f"call_{number}_0", call_id)
        return self

    def fail(self, error):
        self.log.event("task_complete", last_agent_message=None, error={"message": error})
        return self


class Gemini:
    def __init__(self):
        self.log = other.GeminiLog(2)

    def ask(self, text, *files):
        self.log.user([{"text": text}, *({"inlineData": {"mimeType": f.media_type, "data": f.base64}} for f in files)])
        return self

    def answer(self, text="Done"):
        self.log.reply(text)
        return self

    def fail(self, error):
        self.log.add("error", f"[API Error: {error}]")
        return self

    def write(self, folder):
        return other.write_lines(folder / "session.jsonl", self.log.records)


class OpenCode:
    def __init__(self):
        self.log = other.OpenCodeLog(2)

    def ask(self, text, *files):
        self.log.user(
            {"type": "text", "text": text}, *({"type": "file", "mime": f.media_type, "url": url(f)} for f in files)
        )
        return self

    def answer(self, text="Done"):
        self.log.reply({"type": "text", "text": text})
        return self

    def call(self, arguments, result, call_id=None):
        self.log.reply(self.log.tool(call_id or f"call_{len(self.log.messages)}", arguments, result))
        return self

    def fail(self, error):
        self.log.reply(error={"name": "APIError", "data": {"message": error}}, tokens={})
        return self

    def write(self, folder):
        return other.write_json(folder / "session.json", self.log.export)


class Anthropic:
    """A logged request with its response."""

    def __init__(self):
        self.messages, self.response = other.anthropic_messages(), {}

    def ask(self, text, *files):
        self.messages.append(
            {"role": "user", "content": [{"type": "text", "text": text}, *map(anthropic_block, files)]}
        )
        return self

    def answer(self, text="Done"):
        usage = {"input_tokens": 3000, "output_tokens": 2}
        self.messages.append({"role": "assistant", "content": [{"type": "text", "text": text}], "usage": usage})
        self.response = {}
        return self

    def call(self, arguments, result, call_id=None):
        call_id = call_id or f"call_{len(self.messages)}"
        self.messages += [
            {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": "read", "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": result}]},
        ]
        return self

    def fail(self, error):
        self.response = {"response": {"type": "error", "error": {"message": error}}}
        return self

    def write(self, folder):
        request = {"model": "claude-opus-4-6", "messages": self.messages}
        return other.write_json(folder / "session.json", {"request": request, **self.response})


EVERY_FORMAT = (Claude, Pi, Codex, Gemini, OpenCode, Anthropic)
