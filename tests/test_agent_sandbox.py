"""The sandbox and the stand-in, on which every proof in a real agent rests, do what those proofs assume."""

import sys

import pytest

from tests.support.opening import opened, sent
from tests.support.real_agents.install import RELEASES
from tests.support.real_agents.models import ANSWER, scripted
from tests.support.real_agents.terminal import Terminal


def test_a_command_has_only_loopback_and_none_of_the_tests_variables(agent_home, monkeypatch):
    monkeypatch.setenv("A_PRIVATE_KEY", "private")
    home = agent_home("Claude Code")
    assert [line.split()[0] for line in home.run("ip", "-brief", "address", "show", "up").stdout.splitlines()] == ["lo"]
    assert dict(line.split("=", 1) for line in home.run("env").stdout.splitlines()) == home.variables
    assert home.run("pwd").stdout.strip() == str(home.project)
    assert home.inspector("--version").returncode == 0


@pytest.mark.parametrize("name", RELEASES)
def test_the_agent_runs_a_scripted_command_and_we_read_the_session_that_it_writes(name, agent_home):
    home = agent_home(name, scripted(["seq 7001 7003"]))
    done = home.ask("Count for me", *home.setup.allowing_the_shell)
    assert done.returncode == 0, done.output
    _, second = (request for request in done.requests if request.tools)
    assert "7002" in second.outputs[0]
    rows = sent(opened(*home.sessions).context)
    assert ("assistant", ANSWER) in rows and any(kind == "tool_result" and "7002" in text for kind, text in rows)


def test_an_agent_can_be_typed_to_in_a_terminal(agent_home):
    home = agent_home("pi")
    terminal = Terminal(home, home.program)
    terminal.wait_for("mock-1")
    terminal.say("Hello there")
    assert terminal.wait_for_request("Hello there").prompt == "Hello there"
    terminal.wait_for(ANSWER)


def test_a_window_can_open_on_the_sandboxs_display(agent_home):
    home = agent_home("pi")
    home.start_display()
    code = "from PySide6.QtGui import QGuiApplication as App; print(App([]).platformName())"
    assert home.run(sys.executable, "-c", code).stdout.strip() == "xcb"
