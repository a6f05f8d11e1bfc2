"""The real agents resume what we save, and send what `context` promised. Needs ../shared/resume."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import compress_range
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.formats.format import WantedThreshold
from inspector.formats.originals import NOTES_FILE
from inspector.formats.registry import format_named
from inspector.model.edits import Compress
from inspector.model.message import Kind
from inspector.model.session import Author
from tests.support.agents import AGENTS, DATABASE, promised, resume, run
from tests.support.built import BUILT
from tests.support.opening import opened, row_with, save, sent
from tests.support.other_logs import GeminiLog, write_lines
from tests.support.part_logs import ODD, ClineLog, CopilotLog, QwenLog
from tests.support.returning import WAYS
from tests.support.samples import SHARED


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
    """Clear every output that is worth it, snip the last reply but one, and summarise the last request or summary."""

    def rows(*kinds):
        return [row for row in document.context.sent.tolist() if document.context.kinds[row] in kinds]

    if (proposal := clear_rows(document.context, rows(Kind.TOOL_RESULT))).edits:
        document.apply(proposal)
    if replies := rows(Kind.ASSISTANT)[-2:-1]:
        document.apply(snip_range(document.context, replies))
    last = whole_range(document.context, rows(Kind.USER, Kind.SUMMARY)[-1:]).rows
    document.apply(Proposal(document.context, (Compress(last, "In short."),), "", ""))


def check(agent, document, folder, keep_removed=True):
    copy = save(document.loaded, document.context, folder / "copy", keep_removed).address.path
    request, home = resume(agent, copy, folder)
    assert request == promised(agent, document.context)
    for notes in copy.parent.glob(NOTES_FILE):
        # The scripts bring only the agent's own files along.
        shutil.copy(notes, next(home.glob(agent.continued)).parent)
    continued = opened(next(home.glob(agent.continued)))
    *whole, (role, last) = request
    again = promised(agent, continued.context)
    assert again[: len(whole)] == whole and again[len(whole)][0] == role and again[len(whole)][1].startswith(last)
    assert len(continued.session.problems) <= len(document.session.problems)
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


def written(log, folder):
    """Under the name that Cline's script needs."""
    return log.write(folder / f"{getattr(log, 'id', 'session')}.messages.json")


@pytest.mark.parametrize("name", ODD)
def test_rare_records_are_read_as_the_agent_sends_them(name, tmp_path):
    path = written(ODD[name](), tmp_path)
    assert resume(AGENTS[name], path, tmp_path)[0] == promised(AGENTS[name], opened(path).context)


@pytest.mark.parametrize("way", ["rows", "undo", "continue"])
@pytest.mark.parametrize("name", ODD)
def test_what_the_agent_compacted_can_be_brought_back(name, way, tmp_path):
    document = opened(written(ODD[name](), tmp_path))
    document.apply(WAYS[way](document.context))
    assert set(sent(document.context)) - set(sent(document.unedited))
    check(AGENTS[name], document, tmp_path)


def test_copilot_takes_the_workspace_file_of_a_copy(tmp_path):
    document = opened(CopilotLog().write(tmp_path / "session"))
    copy = save(document.loaded, document.context).address.path
    agent, step = AGENTS["Copilot CLI"], 'cd "$HOME"\n'
    copying = (
        f'{step}sed "s|^cwd: .*|cwd: $HOME|" "${{1%/*}}/workspace.yaml" >".copilot/session-state/$id/workspace.yaml"\n'
    )
    done, home = run(agent, copy, tmp_path, {agent.script: (step, copying)})
    assert "Answer3" in done.stdout
    assert opened(next(home.glob(agent.continued))).session.title == opened(copy).session.title != ""


REFUSING = """        self.send_response(400)
        reply, kind = json.dumps({"error": {"message": "Refused by the test", "code": 400}}), "application/json"
"""


@pytest.mark.parametrize("name", [*ODD, "OpenCode 2"])
def test_a_request_that_the_agent_saw_fail_is_reported(name, tmp_path):
    agent, path = AGENTS[name], tmp_path / f"{ClineLog().id}.messages.json"
    BUILT[agent.built](path)
    _, home = run(agent, path, tmp_path, {"mock_llm.py": ("        self.send_response(200)\n", REFUSING)})
    failures = opened(next(home.glob(agent.continued))).session.failures
    assert failures and "Refused by the test" in failures[-1].message


def long_session(name, folder):
    """Of about 45,000 tokens, as reported and by any estimate."""
    if name == "Gemini CLI":
        records = GeminiLog().records
        records.append({"id": "long", "type": "user", "content": [{"text": "some plain words " * 8000}]})
        records.append({"id": "reply", "type": "gemini", "content": "Yes", "tokens": {"input": 45_000}})
        return write_lines(folder / "session.jsonl", records)
    log = {"Qwen Code": QwenLog, "Copilot CLI": CopilotLog, "Cline": ClineLog}[name](0)
    for turn in range(20):
        log.user(f"Request {turn}").reply("one two six ten " * 400)
    return written(log, folder)


# Where each script takes a setting.
SETTINGS = {
    "Gemini CLI": lambda text: ('{"security"', f'{text[:-1]}, "security"'),
    "Qwen Code": lambda text: ('{"security"', f'{text[:-1]}, "security"'),
    "Copilot CLI": lambda text: ("COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000", text),
    "Cline": lambda text: (
        '"$PYTHON" "$here',
        f"""sed -i 's/"settings": *{{/&{text},/' .cline/data/settings/providers.json\n"$PYTHON" "$here""",
    ),
}


@pytest.mark.parametrize(("line", "compacts"), [(35_000, True), (55_000, False)])
@pytest.mark.parametrize("name", SETTINGS)
def test_the_setting_moves_where_the_agent_compacts(name, line, compacts, tmp_path):
    agent, session = AGENTS[name], opened(path := long_session(name, tmp_path)).session
    window = 1_048_576 if name == "Gemini CLI" else 200_000
    setting = format_named(session.format).setting(WantedThreshold(session, line, window, 0, 0, window, True, window))
    done, _ = run(agent, path, tmp_path, {agent.script: SETTINGS[name](setting.text)})
    assert done.returncode == 0 and ("requests: 1 " not in done.stderr) == compacts, done.stderr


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
