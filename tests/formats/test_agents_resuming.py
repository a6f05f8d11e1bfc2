"""The real agents resume what we save, and send what `context` promised."""

import sqlite3
from contextlib import closing

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import compress_range
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.model.edits import Compress
from inspector.model.message import Kind
from inspector.model.session import Author
from tests.support.built import BUILT
from tests.support.opening import opened, row_with, save, sent
from tests.support.part_logs import ODD, ClineLog, CopilotLog
from tests.support.real_agents.comparing import assert_holds, history, promised
from tests.support.real_agents.exchange import Refusal, Reply, ToolCall
from tests.support.real_agents.models import SUMMARY, refusing, scripted
from tests.support.real_agents.resuming import PROBE, place, resume, send
from tests.support.real_agents.written import NEARLY_FULL
from tests.support.returning import WAYS
from tests.support.samples import samples

BUILT_FOR = {
    "Gemini CLI": "gemini-cli/built",
    "OpenCode 2": "opencode/second-story",
    "Qwen Code": "qwen-code/built",
    "Copilot CLI": "copilot-cli/built",
    "Cline": "cline/built",
}
# The requests of these agents are compared piece by piece. The others add texts of their own in too many places.
EXACT = [*BUILT_FOR, "OpenCode 1"]
OTHERS = ["Claude Code", "Codex", "pi", "pi 0.73"]
SAMPLES = [
    ("Gemini CLI", "data/scripted/gemini-cli/*.jsonl"),
    ("Gemini CLI", "data/real/gemini-cli/*.json"),
    ("OpenCode 1", "data/real/opencode/*.json"),
    ("OpenCode 1", "data/scripted/opencode/*-tail.json"),
    ("OpenCode 2", "data/scripted/opencode/*2.2*"),
    ("Qwen Code", "samples/qwen-code/*"),
    ("Copilot CLI", "samples/copilot-cli/*"),
    ("Cline", "samples/cline/**/*.messages.json"),
]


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


def check(home, document, folder, keep_removed=True):
    """Have the agent resume a copy, check what it sends and what it then writes, and return the continued session."""
    copy = save(document.loaded, document.context, folder / "copy", keep_removed).address.path
    request = history(home.name, resume(home, copy))
    assert request == promised(home.name, document.context)
    continued = opened(home.sessions[-1])
    *whole, (role, last) = request
    again = promised(home.name, continued.context)
    assert again[: len(whole)] == whole and again[len(whole)][0] == role and again[len(whole)][1].startswith(last)
    assert len(continued.session.problems) <= len(document.session.problems)
    reported = {call.input for call in document.session.calls}
    assert {call.input for call in continued.session.calls[:-1]} <= reported, "our estimate passes for usage"
    return continued


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("name", BUILT_FOR)
def test_a_snip_a_clear_and_a_summary_are_sent_as_promised(name, keep_removed, agent_home, tmp_path):
    BUILT[BUILT_FOR[name]](tmp_path / "session")
    edit_story(document := opened(tmp_path / "session"))
    context = check(agent_home(name), document, tmp_path, keep_removed).context
    if keep_removed and name != "OpenCode 2":  # Its database has no place for our notes.
        ours = [number for number, cut in context.cuts.items() if cut.author is Author.USER]
        assert [context.why_not_restorable(number) for number in ours] == [""] * 3


def assert_sent(home, document, folder):
    copy = save(document.loaded, document.context, folder / "copy").address.path
    if home.name in EXACT:
        assert history(home.name, resume(home, copy)) == promised(home.name, document.context)
    else:
        assert_holds(resume(home, copy), document.context)


@pytest.mark.parametrize("name", [*EXACT, *OTHERS])
def test_so_are_edits_of_what_the_agent_wrote_itself(name, written_by, agent_home, tmp_path):
    edit_sample(document := opened(written_by(name)))
    assert len(document.edits) == 3
    (check if name in EXACT else assert_sent)(agent_home(name), document, tmp_path)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["Claude Code", "Gemini CLI", "OpenCode 1", "OpenCode 2"])
def test_what_the_agent_compacted_is_sent_again(name, way, written_by, agent_home, tmp_path):
    document = opened(written_by(name))
    document.apply(WAYS[way](document.context))
    assert set(sent(document.context)) - set(sent(document.unedited))
    assert_sent(agent_home(name), document, tmp_path)


@pytest.mark.parametrize("name", NEARLY_FULL)
def test_a_compaction_by_the_agent_is_read(name, written_by):
    document = opened(written_by(name))
    assert document.session.compactions == 1
    # The size that made the agent compact was made up, and is rightly doubted.
    assert [each for each in document.session.problems if "was set aside" not in each.message] == []
    texts = "".join(text for _, text in sent(document.context))
    assert SUMMARY in texts and "10900\n" not in texts and "40300" in texts


@pytest.mark.parametrize(("name", "pattern"), SAMPLES)
def test_edits_of_the_sample_sessions_are_sent_as_promised(name, pattern, agent_home, tmp_path):
    for number, path in enumerate(samples(pattern)):
        (folder := tmp_path / str(number)).mkdir()
        if path.suffix == ".sql":
            with closing(sqlite3.connect(folder / "opencode.db")) as connection:
                connection.executescript(path.read_text("utf-8"))
                (session,) = connection.execute("SELECT id FROM session_v2 ORDER BY time_updated DESC").fetchone()
            document = opened(folder / "opencode.db", session)
        else:
            document = opened(path)
        edit_sample(document)
        check(agent_home(name), document, folder)


def written(log, folder):
    """Write a log under a name from which Cline's other files can be found."""
    return log.write(folder / f"{getattr(log, 'id', 'session')}.messages.json")


@pytest.mark.parametrize("name", ODD)
def test_rare_records_are_read_as_the_agent_sends_them(name, agent_home, tmp_path):
    path = written(ODD[name](), tmp_path)
    assert history(name, resume(agent_home(name), path)) == promised(name, opened(path).context)


@pytest.mark.parametrize("way", ["rows", "undo", "continue"])
@pytest.mark.parametrize("name", ODD)
def test_what_the_agent_compacted_can_be_brought_back(name, way, agent_home, tmp_path):
    document = opened(written(ODD[name](), tmp_path))
    document.apply(WAYS[way](document.context))
    assert set(sent(document.context)) - set(sent(document.unedited))
    check(agent_home(name), document, tmp_path)


def test_copilot_finds_its_to_do_list_in_a_copy(agent_home):
    queries = "INSERT INTO todos (id, title) VALUES ('a', 'Tide' || 'Table')", "SELECT title FROM todos"
    adding, reading = (ToolCall("sql", {"description": "To do", "query": query}) for query in queries)
    home = agent_home("Copilot CLI", scripted([adding, Reply("Noted"), reading, Reply("Read"), reading]))
    home.ask("Plan it")
    document = opened(home.sessions[-1])
    for keeps in (True, False):
        copy = save(document.loaded, document.context, keep_removed=keeps).address.path
        assert ("TideTable" in home.ask("Go on", f"--resume={copy.parent.name}").requests[-1].text) == keeps


def test_copilot_takes_the_workspace_file_of_a_copy(agent_home, tmp_path):
    document = opened(CopilotLog().write(tmp_path / "session"))
    copy = save(document.loaded, document.context).address.path
    home = agent_home("Copilot CLI")
    assert "Answer3" in resume(home, copy).text
    assert opened(home.sessions[-1]).session.title == opened(copy).session.title != ""


@pytest.mark.parametrize("name", [*ODD, "OpenCode 2"])
def test_a_request_that_the_agent_saw_fail_is_reported(name, agent_home, tmp_path):
    home = agent_home(name, refusing(Refusal(400, "Refused by the test")))
    BUILT[BUILT_FOR[name]](path := tmp_path / f"{ClineLog().id}.messages.json")
    send(home, PROBE, *place(home, path))
    failures = opened(home.sessions[-1]).session.failures
    assert failures and "Refused by the test" in failures[-1].message
