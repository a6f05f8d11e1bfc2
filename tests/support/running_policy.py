"""What the tests of a policy that runs inside Claude Code or pi share."""

import gzip
import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from inspector.operations.running_policy import compact
from tests.support.logs import ClaudeLog, words
from tests.support.opening import opened, save, unnamed
from tests.support.pi_logs import PiLog
from tests.support.samples import SHARED

IMAGE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


class Connectable(NamedTuple):
    format: str
    shell: str
    allowing: tuple[str, ...]
    """These arguments let the agent run its tools without asking."""


AGENTS = {
    "Claude Code": Connectable(
        "claude-code", "Bash", ("--permission-mode", "default", "--allowedTools=Bash,Skill,Read")
    ),
    "pi": Connectable("pi", "bash", ()),
}


def write_logs(home, count):
    """Write logs of about 2,900 tokens, each with one line in its middle that no other has."""
    for number in range(count):
        lines = [f"build {number:03} step {step:03} finished without any warning at all" for step in range(205)]
        lines[100] = f"the port of job {number:03} is open"
        home.write(f"project/log{number}.txt", "\n".join(lines))


def connect(home, *flags):
    """Connect the agent of this home, and return the extension's folder."""
    done = home.inspector("connect", AGENTS[home.name].format, *flags, "--json")
    assert done.returncode == 0, done.output
    return Path(json.loads(done.stdout)["installed"][0]).parent


def go_on(home, prompt, first=False):
    done = home.ask(prompt, *AGENTS[home.name].allowing, *([] if first else ["-c"]))
    assert done.returncode == 0, done.output
    return done


def resuming(home, path):
    return ["--resume", path.stem] if home.name == "Claude Code" else ["--session", path]


def resume(home, context, document, prompt="Go on."):
    """Save a copy of this context, and return the request with which the agent resumes it."""
    copy = save(document.loaded, context).address.path
    return home.ask(prompt, *resuming(home, copy)).requests[0]


def as_sent(request, without):
    """Return the lines of a request's messages, up to the prompt `without`. A message's role is left out, as pi sends a
    marker inside a neighbouring message."""
    lines = [line for _, text in request.turns for line in unnamed(text).splitlines() if line.strip()]
    return lines[: len(lines) - 1 - lines[::-1].index(without)]


def placed(home, records):
    """Write a session where the agent of this home resumes it, and return its path."""
    if home.name == "Claude Code":
        name = next(record["sessionId"] for record in reversed(records) if "sessionId" in record)
        path = home.path(f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(home.project))}/{name}.jsonl")
    else:
        path = home.path(".pi/agent/sessions/project/session.jsonl")
    moved = ({**record, "cwd": str(home.project)} if "cwd" in record else record for record in records)
    path.write_text("".join(json.dumps(record) + "\n" for record in moved), "utf-8")
    return path


def eventful_session(name, turns=range(14), log=None):
    """Return a long log with a skill and words typed in mid-turn, and for Claude Code an image and a goal."""
    is_claude = name == "Claude Code"
    log = log or (ClaudeLog() if is_claude else PiLog("mock-1"))
    log.provider = "mock"
    shell = AGENTS[name].shell
    for turn in turns:
        if is_claude and turn == 2:
            status = {"type": "goal_status", "met": False, "sentinel": True, "condition": "THE-GOAL"}
            log.add("attachment", attachment=status)
            log.user("<command-name>/goal</command-name>\n<command-args>THE-GOAL</command-args>")
            log.user('A Stop hook is now active with condition: "THE-GOAL"', isMeta=True)
        log.user(words(f"Request {turn}", 150))
        if turn == 1 and is_claude:
            log.reply(calls=[("Skill", {"skill": "tea"}, "Launching skill: tea")])
            log.user(words("Base directory for this skill: /tea SKILL-BODY", 200), isMeta=True)
        elif turn == 1:
            log.reply(calls=[("read", {"path": "/skills/tea/SKILL.md"}, words("SKILL-BODY", 200))])
        for step in range(3):
            output = "\n".join(words(f"Out{turn}x{step} line {line}", 8) for line in range(30))
            calls = [
                (shell, {"command": f"make part{turn}-{step}-{at}"}, output + str(at)) for at in range(1 + step % 2)
            ]
            log.reply(thinking=words(f"Thought {turn}", 30), calls=calls, fan_out=turn % 2 == 0)
            if (turn, step) == (3, 0) and is_claude:
                image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": IMAGE}}
                prompt = [{"type": "text", "text": "TYPED-IN-MID-TURN"}, image]
                log.add("attachment", attachment={"type": "queued_command", "prompt": prompt, "commandMode": "prompt"})
            elif (turn, step) == (3, 0):
                log.user("TYPED-IN-MID-TURN")
        log.reply(words(f"Answer {turn}", 250))
    return log


def public_session(agent, number):
    """Return the records and the size of one of the corpus's sessions that end with 80k to 160k tokens."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("the public sessions in ../shared/corpus are absent")
    for path in sorted((SHARED / "corpus" / agent).glob("*.gz"), key=lambda path: path.name[::-1]):
        if 80_000 < (size := opened(path).context.total) < 160_000 and (number := number - 1) < 0:
            return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()], size
    raise AssertionError("The corpus has too few such sessions.")


def run_policy(log, path, policy, window=200_000):
    """Write the log, run the policy on it, and add to the log what its agent would. Return the hook's answer."""
    log.write(path)
    request = {"file": str(path), "window": window}
    if isinstance(log, PiLog):
        answer = compact("pi", policy, {**request, "version": "1.10.0", "leaf": log.leaf})
        for entry in answer["entries"]:
            log.add(entry["type"], **{key: value for key, value in entry.items() if key != "type"})
    else:
        held = held_by_claude_code(path)
        answer = compact("claude-code", policy, {**request, "version": "2.1.358", "handles": list(held)})
        _compact_as_claude_code(log, held, answer["messages"])
    log.context = opened(log.write(path)).context.total
    return answer


def held_by_claude_code(path):
    """Return the records that travel with each message that Claude Code would give a hook, by its handle."""
    records = {record["uuid"]: record for record in map(json.loads, path.read_bytes().splitlines()) if "uuid" in record}
    store = opened(path).session.store
    newest = {original: copy for copy, original in store.layout.stands_for.items()}
    ids = {newest.get(node.id, node.id) for node in store.layout.live if node.id not in store.layout.left_behind}
    held, waiting = {}, []
    for record in (record for uuid, record in records.items() if uuid in ids):
        if record["type"] in ("user", "assistant") and not record.get("isMeta"):
            held[record["uuid"]] = waiting = [*([] if held else waiting), record]
        elif record.get("subtype") != "compact_boundary":
            waiting.append(record)
    return held


def _compact_as_claude_code(log, held, messages):
    previous, log.leaf = log.leaf, None
    log.add("system", subtype="compact_boundary", logicalParentUuid=previous, compactMetadata={"trigger": "auto"})
    for message in messages:
        for record in held.get(message.get("handle"), ()):
            fields = {key: value for key, value in record.items() if key not in ("type", "uuid", "parentUuid")}
            log.add(record["type"], **{"copyOf": record["uuid"], **fields})
        if "handle" not in message:
            results = [
                {"type": "tool_result", "tool_use_id": each["tool_use_id"], "content": each["text"]}
                for each in message.get("toolResults", ())
            ]
            log.add("user", message={"role": "user", "content": results or message["text"]}, rowSource="hook")
