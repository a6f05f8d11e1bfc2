"""Builds `resources/demo.jsonl.gz`, an invented Claude Code session: `python packaging/demo/build.py`.

`story.txt` is the script and `project.txt` the code base that it works on. In the script each step is a
`%% verb argument` line with its text below. A tool call ends the model's response, unless the next call
starts with `+` (parallel, fanned out) or `&` (parallel, interleaved). `Bash!` is a command that fails, and
`$TIME` the time of day. `stuck.txt` is the script of `stuck-demo.jsonl.gz`, for the doctor to mend.
"""

import base64
import gzip
import json
from pathlib import Path

from project import ROOT, Project, sections
from recorder import SESSION_ID, Json, Recorder, Response, ToolCall
from screenshots import dashboard
from tides import utc

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
TITLE = "Speed up the tide import and find the missing hour"


class Story:
    def __init__(self) -> None:
        self.project = Project()
        self.main = self.recorder = Recorder(utc("2026-10-27T09:12:04"))
        self.response = Response()
        self.last_prompt = ""

    def play(self, script: str, title: str) -> list[Json]:
        for heading, body in sections(script):
            verb, _, argument = heading.partition(" ")
            if verb[0] not in "+&" and (self.response.calls or not (verb == "say" or verb[0].isupper())):
                self.flush()
            self.response.interleaved |= verb[0] == "&"
            verb, body = verb.lstrip("+&"), self.project.expand(body.replace("$TIME", f"{self.recorder.now:%T}"))
            if verb[0].isupper():
                self.response.calls.append(self.tool(verb, argument, body))
            else:
                self.step(verb, argument, body)
        self.flush()
        return [
            *self.main.records,
            {"type": "custom-title", "customTitle": title, "sessionId": SESSION_ID},
            {
                "type": "last-prompt",
                "lastPrompt": self.last_prompt,
                "leafUuid": self.main.leaf,
                "sessionId": SESSION_ID,
            },
        ]

    def flush(self) -> None:
        if self.response.blocks or self.response.calls:
            self.recorder.respond(self.response)
        self.response = Response()

    def step(self, verb: str, argument: str, body: str) -> None:
        recorder = self.recorder
        match verb:
            case "user":
                recorder.wait(min(240, 25 + len(body) / 2))
                recorder.user(body)
                self.last_prompt = body
            case "say":
                self.response.blocks.append({"type": "text", "text": body})
            case "think":
                self.response.blocks.append(recorder.thinking(body))
            case "attach":
                recorder.attach({"type": argument}, body)
            case "attach-file":
                path = f"{ROOT}/{argument}"
                recorder.attach(
                    {"type": "file", "filename": path}, f"Contents of {path}:\n{self.project.read(argument)}"
                )
            case "compact":
                recorder.compact(body, int(argument))
            case "mislabel":
                recorder.records[-1]["message"]["content"][0]["content"][0]["source"]["media_type"] = argument
            case "fail":
                message = {"role": "assistant", "model": "<synthetic>", "content": [{"type": "text", "text": body}]}
                recorder.add("assistant", message={**message, "id": recorder.uuid()}, isApiErrorMessage=True)
            case "pause":
                recorder.wait(60 * int(argument))
            case "mark":
                self.mark = recorder.leaf, recorder.context, recorder.cached
            case "rewind":
                recorder.leaf, recorder.context, recorder.cached = self.mark
            case "delegate":
                self.task = {"description": argument, "subagent_type": "Explore", "prompt": body}
                self.recorder = Recorder(recorder.now, "a5c1e07")
                self.recorder.wait(12)
                self.recorder.user(body)
            case "report":
                self.report(body)
            case _:
                raise ValueError(f"unknown step: {verb}")

    def report(self, text: str) -> None:
        """Ends the subagent, and files its records between the call that started it and the result."""
        agent, self.recorder = self.recorder, self.main
        content = [{"type": "text", "text": text}]
        agent.respond(Response(content))
        seconds = (agent.now - self.main.now).total_seconds() * 1.1
        self.main.respond(Response(calls=[ToolCall("Task", self.task, content, seconds=seconds)]))
        self.main.records[-1]["toolUseResult"] = {"status": "completed", "agentId": agent.agent_id}
        self.main.records[-1:-1] = agent.records

    def tool(self, verb: str, argument: str, body: str) -> ToolCall:
        project, path = self.project, f"{ROOT}/{argument}"
        match verb, argument.split():
            case "Read", [name, *span]:
                part = dict(zip(("offset", "limit"), map(int, span), strict=False))
                return ToolCall(verb, {"file_path": f"{ROOT}/{name}", **part}, project.read(name, **part))
            case "Grep", [under, around]:
                given = {"pattern": body, "path": under, "output_mode": "content", "-C": int(around)}
                return ToolCall(verb, given, "\n".join(project.grep(body, under, int(around))) or "No matches found")
            case "Edit", _:
                old, new = body.split("\n=>\n")
                project.edit(argument, old, new)
                given = {"file_path": path, "old_string": old, "new_string": new}
                return ToolCall(verb, given, f"The file {path} has been updated.")
            case "Write", _:
                project.files[argument] = body
                return ToolCall(verb, {"file_path": path, "content": body + "\n"}, f"Wrote {path}.")
            case "Bash" | "Bash!", _:
                command, _, output = body.partition("\n")
                given = {"command": command.removeprefix("$ "), "description": argument}
                return ToolCall("Bash", given, output or "(no output)", failed=verb == "Bash!", seconds=14)
            case "Todo", _:
                states = {"x": "completed", ">": "in_progress", "-": "pending"}
                todos = [{"content": line[2:], "status": states[line[0]]} for line in body.splitlines()]
                return ToolCall("TodoWrite", {"todos": todos}, "The todo list has been updated.")
            case "Browser", [action, *url]:
                return ToolCall(f"mcp__browser__{action}", {"url": url[0]} if url else {}, body, seconds=1.5)
            case "Screenshot", [station, day, state]:
                data = base64.b64encode(dashboard(station, day, state)).decode()
                image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
                return ToolCall("mcp__browser__screenshot", {"fullPage": False}, [image], seconds=1)
        raise ValueError(f"unknown tool: {verb} {argument}")


def main() -> None:
    write(RESOURCES / "demo.jsonl.gz", Story().play("story.txt", TITLE))
    write(RESOURCES / "stuck-demo.jsonl.gz", Story().play("stuck.txt", "Find the holes in the tide chart"))


def write(target: Path, records: list[Json]) -> None:
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    with target.open("wb") as file, gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.write("".join(lines).encode())
    print(f"{target}: {target.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
