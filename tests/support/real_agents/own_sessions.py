"""A built session is put among a real agent's own here, so that a copy is saved where the agent finds it."""

import json
from typing import NamedTuple

from tests.support import other_logs
from tests.support.codex_logs import THREAD, CodexLog
from tests.support.logs import ClaudeLog
from tests.support.part_logs import PROJECT, SESSION, ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import PiLog
from tests.support.real_agents.resuming import place, project_slug


class Step(NamedTuple):
    """One turn of a session, in which the agent runs a shell command."""

    request: str
    command: str
    output: str
    answer: str


def move_in(home, steps):
    """Write these steps as a session of the home's agent, and return the arguments with which our commands open it."""
    return _WRITERS[home.name](home, steps)


def _adopt(home, path, replacements=None):
    """Point a built session and the files beside it at this project, and make these further replacements."""
    for each in path.parent.iterdir():
        text = each.read_text("utf-8")
        for old, new in {PROJECT: str(home.project), **(replacements or {})}.items():
            text = text.replace(json.dumps(old), json.dumps(new))
        each.write_text(text, "utf-8")
    return [path]


def _told(log, steps, tool, argument="command"):
    for step in steps:
        log.user(step.request)
        log.reply(calls=[(tool, {argument: step.command}, step.output)])
        log.reply(step.answer)
    return log


def _story(steps):
    """Yield the steps in the form in which `other_logs.story` yields its turns."""
    for number, step in enumerate(steps):
        yield step.request, "Next", [(f"call_{number}", {"command": step.command}, step.output)], step.answer


def _claude_code(home, steps):
    log = _told(ClaudeLog(), steps, "Bash")
    return _adopt(
        home, log.write(home.path(f".claude/projects/{project_slug(home)}/{log.records[0]['sessionId']}.jsonl"))
    )


def _codex(home, steps):
    log = _told(CodexLog("gpt-5.5", model_provider="mock"), steps, "exec_command", "cmd")
    return _adopt(home, log.write(home.path(f".codex/sessions/2026/01/01/rollout-2026-01-01T10-00-00-{THREAD}.jsonl")))


def _pi(home, steps):
    return _adopt(
        home, _told(PiLog(), steps, "bash").write(home.path(f".pi/agent/sessions/-{project_slug(home)}--/first.jsonl"))
    )


def _opencode(home, export):
    path = other_logs.write_json(home.path("export/session.json"), export)
    _adopt(home, path, {"/home/dev/two": str(home.project)})
    arguments = place(home, path)
    return [*home.sessions, *arguments]


def _opencode_1(home, steps):
    log = other_logs.OpenCodeLog(0)
    log.info |= {"version": "1.19.5", "time": {"created": 1, "updated": 2}}
    about = {"mode": "build", "agent": "build", "path": {"cwd": PROJECT, "root": "/"}, "cost": 0}
    for request, _, (call,), answer in _story(steps):
        log.user({"type": "text", "text": request})
        log.reply({**log.tool(*call), "tool": "bash"}, **about)
        log.reply({"type": "text", "text": answer}, **about)
    return _opencode(home, log.export)


def _opencode_2(home, steps):
    export = other_logs.opencode_second_story(_story(steps), "shell")
    for message in export["messages"]:
        if message["type"] == "assistant":
            # Its import leaves out a reply that has not ended.
            message["time"] = {**message["time"], "completed": message["time"]["created"]}
    return _opencode(home, export)


def _gemini_cli(home, steps):
    path = home.path(".gemini/tmp/project/chats/session-2026-01-01T00-00-abc-123.jsonl")
    records = other_logs.GeminiLog(0).tell(_story(steps)).records
    return _adopt(home, other_logs.write_lines(path, records), {"read_file": "run_shell_command"})


def _qwen_code(home, steps):
    path = home.path(f".qwen/projects/{project_slug(home)}/chats/{SESSION}.jsonl")
    return _adopt(home, QwenLog(0).tell(_story(steps)).write(path), {"read_file": "run_shell_command"})


def _copilot_cli(home, steps):
    path = home.path(f".copilot/session-state/{SESSION}/events.jsonl")
    return _adopt(home, CopilotLog(0).tell(_story(steps)).write(path), {"view": "bash"})


def _cline(home, steps):
    log = ClineLog(0).tell(_story(steps))
    path = home.path(f".cline/data/sessions/{log.id}/{log.id}.messages.json")
    return _adopt(home, log.write(path), {"editor": "run_commands"})


_WRITERS = {
    "Claude Code": _claude_code,
    "Codex": _codex,
    "pi": _pi,
    "OpenCode 1": _opencode_1,
    "OpenCode 2": _opencode_2,
    "Gemini CLI": _gemini_cli,
    "Qwen Code": _qwen_code,
    "Copilot CLI": _copilot_cli,
    "Cline": _cline,
}
