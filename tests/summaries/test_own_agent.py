import os
from pathlib import Path

import pytest

from inspector import main
from inspector.formats.agents.pi.headless import _script_that_registers
from inspector.model.errors import CancelledError
from inspector.summaries.client import ModelRequest
from inspector.summaries.endpoints import SummaryError
from inspector.summaries.own_agent import SEARCH_PATH, installed, prepare
from tests.support.fake_agent import FakeAgent
from tests.support.opening import ask


@pytest.fixture
def agent(tmp_path, monkeypatch):
    return FakeAgent(tmp_path, monkeypatch)


def test_no_test_can_find_an_agent_on_the_path_or_in_the_home(tmp_path, home, monkeypatch):
    (home / ".local/bin").mkdir(parents=True)
    for folder in (tmp_path, home / ".local/bin"):
        with pytest.MonkeyPatch.context() as briefly:
            FakeAgent(folder, briefly)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert os.environ[SEARCH_PATH] == "" and not installed()
    # Without the guard they are found. The machine's own folders stay out of this too.
    monkeypatch.setattr("inspector.summaries.own_agent._USUAL_FOLDERS", ("~/.local/bin",))
    monkeypatch.delenv(SEARCH_PATH)
    assert installed()["claude-code"].path == str(tmp_path / "claude")
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    monkeypatch.chdir(tmp_path)
    assert installed()["claude-code"].path == str(home / ".local/bin/claude")


def test_it_runs_only_when_asked_in_an_empty_folder_with_the_text_on_its_input(agent, session, capsys):
    ask(capsys, "compress", session, "--auto")
    assert not agent.runs
    flags = ("--agent", "claude-code", "--model", "haiku", "--focus", "the {heron} & co")
    assert ask(capsys, "compress", session, "--auto", *flags)["summary"].endswith("\n\nThe user wants a shop.")
    (run,) = agent.runs
    assert "Request 0" in run["prompt"] and "focus on this: the {heron} & co" in run["prompt"]
    assert run["arguments"][-2:] == ["--model", "haiku"] and "heron" not in str(run["arguments"])
    assert run["files"] == [] and not Path(run["folder"]).exists()


def test_the_model_is_named_before_it_gets_the_text(agent, session, capsys):
    agent.does("sys.exit('Refused')")
    main(["compress", str(session), "--auto", "--agent", "claude-code"])
    assert "messages to usual, through your Claude Code" in capsys.readouterr().err.splitlines()[0]


def test_an_agent_that_does_not_name_its_model_gets_no_text(agent, session, capsys, monkeypatch):
    monkeypatch.setenv("FAKE_MODEL", "")
    assert main(["compress", str(session), "--auto", "--agent", "claude-code"]) == 1
    assert "does not say which model" in capsys.readouterr().err and not agent.runs


def test_a_model_that_changed_since_it_was_named_gets_no_text(agent, monkeypatch):
    prepared = prepare(installed()["claude-code"])
    monkeypatch.setenv("FAKE_MODEL", "another")
    with pytest.raises(SummaryError, match="no longer set to use usual"):
        prepared.ask(ModelRequest("Summarise.", "Text", 100), lambda _: None)
    assert not agent.runs


def test_a_server_gets_the_focus_too(server, session, capsys):
    ask(capsys, "compress", session, "--auto", "--model", "m", "--endpoint", server.url(), "--focus", "the heron")
    assert all("focus on this: the heron" in sent.body["messages"][0]["content"] for sent in server.requests)
    assert server.requests


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("finish('You have hit your limit · resets 3pm', True)", "reported: You have hit your limit · resets 3pm."),
        ("sys.exit(\"error: unknown option '--safe-mode'\")", "reported: error: unknown option '--safe-mode'."),
        ("write('Half'); print('[1]'); print('noise')", "ended with status 0 before its reply was complete"),
        ("finish(' ')", "was empty"),
        ("event(type='stream_event', event={'delta': {'stop_reason': 'max_tokens'}}); finish('End')", "cut off"),
        ("event(type='assistant', message={'content': [{'type': 'tool_use'}]}); finish('Done')", "asked for a tool"),
        ("finish('Prompt is too long', True)", "too long"),
    ],
)
def test_a_failure_is_named_and_saves_nothing(agent, session, capsys, body, cause):
    agent.does(body)
    assert main(["compress", str(session), "--auto", "--agent", "claude-code", "--save"]) == 1
    assert cause in capsys.readouterr().err and list(session.parent.iterdir()) == [session]


def test_a_range_that_it_finds_too_long_goes_in_parts(agent, session, capsys):
    agent.does("finish('Prompt is too long', True) if len(run['prompt']) > 5000 else finish('So far.')")
    assert ask(capsys, "compress", session, "--auto", "--agent", "claude-code")["summary"].endswith("So far.")
    assert "<summary_so_far>\nSo far." in agent.runs[-1]["prompt"]


def test_stopping_ends_it_and_what_it_started(agent):
    def watch(text):
        if text:
            raise CancelledError("Cancelled.")

    agent.does("hang()")
    with pytest.raises(CancelledError):
        prepare(installed()["claude-code"]).ask(ModelRequest("Summarise.", "Text", 100), watch)
    assert agent.has_ended()


def test_silence_ends_it(agent, session, capsys):
    agent.does("time.sleep(90)")
    assert main(["compress", str(session), "--auto", "--agent", "claude-code", "--timeout", "0.3"]) == 1
    assert "0.3 seconds of silence" in capsys.readouterr().err


def test_another_program_of_the_same_name_gets_no_text(agent, session, capsys):
    agent.does("print('3.14159')")
    agent.path.rename(agent.path.with_name("pi"))
    assert main(["compress", str(session), "--auto", "--agent", "pi"]) == 1
    assert "cannot be run without tools" in capsys.readouterr().err and [run["prompt"] for run in agent.runs] == [""]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--agent", "minicode"], "claude-code, codex, pi"),
        (["--agent", "codex"], "Cannot find the program `codex`"),
        (["--agent", "claude-code", "--model=--tools"], "not the name of a model"),
        (["--agent", "claude-code", "--api", "openai"], "--api does not go with --agent"),
        (["--summary-file", "x", "--model", "m"], "--model does not go with --summary-file"),
        (["--focus", "tests"], "--focus needs --model or --agent"),
    ],
)
def test_flags_that_cannot_work(agent, session, capsys, flags, reason):
    assert main(["compress", str(session), "--auto", *flags]) == 1
    assert reason in capsys.readouterr().err and not agent.runs


@pytest.mark.parametrize(
    ("script", "may_register"),
    [
        ("for (const name of providers) pi.registerProvider(name, proxy);", True),
        ("pi.registerProvider(`${maker}`, proxy);", True),
        ('const NAME = "mo" + "ck";\npi.registerProvider(NAME, proxy);', True),
        ('import { NAME } from "./names";\npi.registerProvider(NAME, proxy);', True),
        ("const { registerProvider: add } = pi;", True),
        ('// Uses registerProvider.\npi.registerProvider(\n  "other", proxy);', False),
        ('const NAME = "other";\npi.registerProvider(NAME, proxy);', False),
    ],
)
def test_an_extension_of_pi_may_register_any_provider_unless_it_spells_out_another(script, may_register, tmp_path):
    (path := tmp_path / "extension.ts").write_text(script)
    assert (_script_that_registers("mock", iter([path])) == path) == may_register
