"""The real agents resume what we save, and send what `context` promised. Needs ../shared/resume."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from inspector import tools
from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import compress_range
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.document.saving import save
from inspector.model.edits import Compress
from inspector.model.message import Kind
from inspector.model.session import Author
from tests.support.built import BUILT
from tests.support.opening import opened, row_with, sent
from tests.support.returning import WAYS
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
}


def resume(agent, path, folder):
    """What the agent sent before the new prompt, and its home folder afterwards."""
    script, program = SHARED / "resume" / agent.script, PROGRAMS.get(agent.variable)
    if not script.exists() or not program:
        pytest.skip(f"needs ../shared/resume and {agent.variable}")
    programs = os.pathsep.join(filter(None, (os.environ.get("NODE24"), os.environ["PATH"])))
    environment = {**os.environ, "KEEP": "1", "PATH": programs, agent.variable.replace("2", ""): program}
    done = subprocess.run(["bash", script, path], capture_output=True, text=True, timeout=400, env=environment)
    home = Path(shutil.move(re.findall(r"^kept (.+)$", done.stderr, re.MULTILINE)[0], folder / "home"))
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


def edit_story(document):
    """A summary of the first turn, a snip of the second's calls, and a clear of an output and of a call."""
    context = document.context
    first = range(row_with(context, "Request0"), row_with(context, "Answer0") + 1)
    document.apply(compress_range(context, whole_range(context, first), "The first turn, in short."))
    document.apply(snip_range(document.context, [row_with(context, "Output10")]))
    document.apply(clear_rows(document.context, [row_with(context, "Output21")]))
    kinds = [kind for kind, _ in sent(document.context)]
    assert kinds.count("summary") == kinds.count("snip_marker") == len(document.context.stubs) == 1


def edit_sample(document):
    """Clear every output that is worth it, snip the last reply but one, and summarise the last request."""

    def rows(kind):
        return [row for row in document.context.sent.tolist() if document.context.kinds[row] == kind]

    if (proposal := clear_rows(document.context, rows(Kind.TOOL_RESULT))).edits:
        document.apply(proposal)
    if replies := rows(Kind.ASSISTANT)[-2:-1]:
        document.apply(snip_range(document.context, replies))
    last = whole_range(document.context, rows(Kind.USER)[-1:]).rows
    document.apply(Proposal(document.context, (Compress(last, "In short."),), "", ""))


def check(agent, document, folder, keep_removed=True):
    copy = save(document.loaded, document.context, folder / "copy", keep_removed).address.path
    request, home = resume(agent, copy, folder)
    assert request == promised(agent, document.context)
    for notes in copy.parent.glob("transcript-inspector.json"):
        # The scripts bring only the agent's own files along.
        shutil.copy(notes, next(home.glob(agent.continued)).parent)
    continued = opened(next(home.glob(agent.continued)))
    *whole, (role, last) = request
    again = promised(agent, continued.context)
    assert again[: len(whole)] == whole and again[len(whole)][0] == role and again[len(whole)][1].startswith(last)
    assert not continued.session.problems
    reported = {call.input for call in document.session.calls}
    assert {call.input for call in continued.session.calls[:-1]} <= reported, "our estimate passes for usage"
    return continued


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("name", [name for name, agent in AGENTS.items() if agent.built])
def test_a_snip_a_clear_and_a_summary_are_sent_as_promised(name, keep_removed, tmp_path):
    agent = AGENTS[name]
    BUILT[agent.built](tmp_path / "session")
    edit_story(document := opened(tmp_path / "session"))
    context = check(agent, document, tmp_path, keep_removed).context
    if keep_removed and agent.continued != DATABASE:
        ours = [number for number, cut in context.cuts.items() if cut.author is Author.USER]
        assert [context.why_not_restorable(number) for number in ours] == [""] * 3


@pytest.mark.parametrize(("name", "pattern"), [(name, each) for name in AGENTS for each in AGENTS[name].samples])
def test_so_are_edits_of_what_the_agent_wrote_itself(name, pattern, tmp_path):
    paths = sorted(SHARED.glob(pattern))
    if not paths:
        pytest.skip("the sample sessions in ../shared are absent")
    for number, path in enumerate(paths):
        (folder := tmp_path / str(number)).mkdir()
        if path.suffix == ".sql":
            with closing(sqlite3.connect(folder / "opencode.db")) as connection:
                connection.executescript(path.read_text("utf-8"))
                (session,) = connection.execute("SELECT id FROM session_v2 ORDER BY time_updated DESC").fetchone()
            document = opened(folder / "opencode.db", session)
        else:
            document = opened(path)
        edit_sample(document)
        check(AGENTS[name], document, folder)


COMPACTED = {
    "Gemini CLI": "data/scripted/gemini-cli/*.jsonl",
    "OpenCode 1": "data/scripted/opencode/*-tail.json",
    "OpenCode 2": "data/scripted/opencode/*2.2*.json",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", COMPACTED)
def test_what_the_agent_compacted_is_sent_again(name, way, tmp_path):
    documents = (opened(path) for path in sorted(SHARED.glob(COMPACTED[name])))
    document = next((document for document in documents if document.session.compactions), None)
    if document is None:
        pytest.skip("the sample sessions in ../shared are absent")
    document.apply(WAYS[way](document.context))
    copy = save(document.loaded, document.context, tmp_path / "copy").address.path
    assert resume(AGENTS[name], copy, tmp_path)[0] == promised(AGENTS[name], document.context)
