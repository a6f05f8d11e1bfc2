"""Have a real agent resume a file through ../shared/resume, and compare what it sends with a context."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from inspector import tools
from inspector.model.session import Author
from tests.support.opening import sent
from tests.support.samples import SHARED

PROBE = "RESUME-PROBE"
ROLES = {"system": "user", "summary": "user", "snip_marker": "user", "thinking": "assistant"}
# Each test starts without the variables that are named after an agent.
PROGRAMS = {name: value for name, value in os.environ.items() if name.endswith("_BIN")}


class Agent(NamedTuple):
    script: str
    variable: str
    built: str
    samples: list
    """Files that the agent wrote itself, below ../shared."""
    continued: str
    """Where it leaves the session, below its home."""
    injected: str = "(?!)"
    """The texts that it adds to every request."""
    summary_role: str = "user"
    """Who speaks its own summary."""


DATABASE = ".local/share/opencode/opencode.db"
AGENTS = {
    "Gemini CLI": Agent(
        "gemini-cli.sh",
        "GEMINI_BIN",
        "gemini-cli/built",
        ["data/scripted/gemini-cli/*.jsonl", "data/real/gemini-cli/*.json"],
        ".gemini/tmp/project/chats/*.jsonl",
        "<session_context>.*?</session_context>",
    ),
    "OpenCode 1": Agent(
        "opencode.sh",
        "OPENCODE_BIN",
        "",
        ["data/real/opencode/*.json", "data/scripted/opencode/*-tail.json"],
        DATABASE,
        summary_role="assistant",
    ),
    "OpenCode 2": Agent(
        "opencode.sh", "OPENCODE2_BIN", "opencode/second-story", ["data/scripted/opencode/*2.2*"], DATABASE
    ),
    "Qwen Code": Agent(
        "qwen-code.sh",
        "QWEN_BIN",
        "qwen-code/built",
        ["samples/qwen-code/*"],
        ".qwen/projects/*/chats/*.jsonl",
        "<system-reminder>.*?</system-reminder>",
    ),
    "Copilot CLI": Agent(
        "copilot-cli.sh",
        "COPILOT_BIN",
        "copilot-cli/built",
        ["samples/copilot-cli/*"],
        ".copilot/session-state/*/events.jsonl",
        r"<(current_datetime|mode_changed_notice)>[^<]*</\1>",
    ),
    "Cline": Agent(
        "cline.sh",
        "CLINE_BIN",
        "cline/built",
        ["samples/cline/**/*.messages.json"],
        ".cline/data/sessions/*/*.messages.json",
    ),
}


def run(agent, path, folder, changes=None):
    """The finished script, and the agent's home. `changes` replaces texts in a copy of the scripts."""
    script, program = SHARED / "resume" / agent.script, PROGRAMS.get(agent.variable)
    if not script.exists() or not program:
        pytest.skip(f"needs ../shared/resume and {agent.variable}")
    if changes:
        script = shutil.copytree(script.parent, folder / "resume", copy_function=shutil.copyfile) / script.name
        for name, (old, new) in changes.items():
            text = script.with_name(name).read_text("utf-8")
            assert old in text
            script.with_name(name).write_text(text.replace(old, new), "utf-8")
    programs = os.pathsep.join(filter(None, (os.environ.get("NODE24"), os.environ["PATH"])))
    environment = {**os.environ, "KEEP": "1", "PATH": programs, agent.variable.replace("2", ""): program}
    done = subprocess.run(["bash", script, path], capture_output=True, text=True, timeout=400, env=environment)
    home = Path(shutil.move(re.findall(r"^kept (.+)$", done.stderr, re.MULTILINE)[0], folder / "home"))
    return done, home


def resume(agent, path, folder):
    """What the agent sent before the new prompt, and its home folder afterwards."""
    done, home = run(agent, path, folder)
    assert done.returncode == 0 and "requests: 1 " in done.stderr, done.stderr
    pieces = [piece for message in json.loads(done.stdout) for piece in pieces_of(message)]
    assert pieces[-1][1].endswith(PROBE)
    return joined(agent, [*pieces[:-1], ("user", pieces[-1][1].removesuffix(PROBE))]), home


def joined(agent, pieces):
    """Agents join neighbouring texts of one role, each in its own way. Tool calls and results stay exact."""
    result = []
    for kind, text in pieces:
        role = ROLES.get(kind, kind)
        if role.startswith("tool"):
            result.append((role, text))
        elif text := "".join(re.sub(agent.injected, "", text, flags=re.DOTALL).split()):
            result.append((role, result.pop()[1] + text if result and result[-1][0] == role else text))
    return result


def pieces_of(message):
    """A message of Chat Completions or of Gemini's API, as (kind, text)."""
    role = {"model": "assistant", "tool": "tool_result"}.get(message["role"], message["role"])
    if role == "system":
        return
    if message.get("reasoning_content"):
        yield "thinking", message["reasoning_content"]
    content = message.get("parts") or message.get("content") or []
    for part in [{"text": content}] if isinstance(content, str) else content:
        if "functionCall" in part:
            yield "tool_call", tools.arguments_text(part["functionCall"]["args"])
        elif "functionResponse" in part:
            yield "tool_result", *part["functionResponse"]["response"].values()
        elif part.get("text"):
            yield "thinking" if part.get("thought") else role, part["text"]
    for call in message.get("tool_calls") or ():
        yield "tool_call", tools.arguments_text(json.loads(call["function"]["arguments"]))


def promised(agent, context):
    own = {cut.divider for cut in context.cuts.values() if cut.author is Author.AGENT}
    pieces = zip(context.sent.tolist(), sent(context), strict=True)
    return joined(agent, [(agent.summary_role if row in own else kind, text) for row, (kind, text) in pieces])
