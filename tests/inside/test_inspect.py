"""`/inspect` is typed into the real agents in a terminal, and the real window is worked on a virtual display."""

import json
import re
import shutil
import sys

import pytest

from inspector.operations import connecting
from tests.support.opening import opened, sent
from tests.support.real_agents.exchange import Reply
from tests.support.real_agents.home import wait_until
from tests.support.real_agents.models import ANSWER, obedient
from tests.support.real_agents.setups import WINDOW
from tests.support.real_agents.terminal import Terminal

FORMATS = {"Claude Code": "claude-code", "pi": "pi", "pi 0.73": "pi", "Codex": "codex"}
MOVED = "You are now in it"
every_agent = pytest.mark.parametrize("name", FORMATS)


def talkative(request):
    """Answer "Topic N" at length, so that there is something to cut."""
    if request.tools and (topic := re.search(r"Topic (\d+)\.\s*$", request.prompt)):
        lines = (f"Point {line} of topic {topic[1]} needs nothing more from anybody." for line in range(150))
        return Reply("\n".join([*lines, f"End of topic {topic[1]}."]))
    return obedient(request)


class Connected:
    """A `Connected` is a connected agent in a terminal. It starts our program with no help from its environment."""

    def __init__(self, agent_home, name, *flags):
        self.home = home = agent_home(name, talkative)
        self.is_codex, self.has_started = name == "Codex", False
        if self.is_codex:
            home.add_settings(".codex/config.toml", f'[projects."{home.project}"]\ntrust_level = "trusted"')
        assert home.inspector("connect", FORMATS[name], *flags).returncode == 0
        del home.variables["PYTHONPATH"]

    def start(self, topics=0):
        home = self.home
        self.terminal = terminal = Terminal(home, home.program)
        if self.is_codex and not self.has_started:
            terminal.wait_for("Hooks need review")
            while re.search("Hooks need review|Use existing model", terminal.screen):
                terminal.wait_until_still(1)
                terminal.press("Down", "Enter")
                terminal.wait_until_still(3)
        self.has_started = True
        terminal.wait_for("Ask Codex|mock-1|for shortcuts|mode on")
        terminal.wait_until_still(1)
        for topic in range(1, topics + 1):
            self.discuss(topic)
        return self

    def discuss(self, topic):
        self.terminal.say(f"Topic {topic}.")
        self.terminal.wait_for(f"End of topic {topic}\\.")
        self.terminal.wait_until_still(0.5)

    def inspect(self, size=""):
        self.terminal.say(f"{'' if self.is_codex else '/'}inspect {size}".strip())

    def open_window(self):
        """Type the command, and wait until the window has its session and all of its features."""
        self.inspect()
        wait_until(self.window, lambda: f"no window opened:\n{self.terminal.screen}")
        self.home.run("xdotool", "windowfocus", "--sync", self.window())

    def window(self):
        return self.home.run("xdotool", "search", "--onlyvisible", "--name", ". Transcript Inspector$").stdout.strip()

    def title(self):
        return self.home.run("xdotool", "getwindowname", self.window()).stdout

    def keys(self, *keys):
        self.home.run("xdotool", "key", "--delay", "300", *keys)

    def snip_the_second_turn(self):
        """The keys are pressed again until the title shows an edit, as the features arrive one by one."""

        def snip():
            # Codex's own context is a line of the list, above the first turn.
            self.keys("Home", *["Down"] * (1 + self.is_codex), "Delete", "ctrl+Return")
            return "*" in self.title()

        wait_until(snip, lambda: "nothing was snipped", 60)

    def carry_on_in_the_copy(self):
        """Return the first request in the copy, and what the copy was meant to send."""
        self.terminal.wait_for(r"/resume [\w-]{36}" if self.is_codex else MOVED)
        (copy,) = (path for path in self.home.sessions if opened(path).session.saved)
        previewed = [text for kind, text in sent(opened(copy).context) if kind in ("user", "assistant")]
        if self.is_codex:
            self.terminal.say(re.search(r"/resume [\w-]{36}", self.terminal.screen)[0])
        self.terminal.wait_until_still()
        self.terminal.say("PROBE")
        request = self.terminal.wait_for_request("PROBE")
        wait_until(lambda: "PROBE" in copy.read_text(), lambda: "the agent did not go on in the copy")
        assert [path for path in self.home.sessions if "PROBE" in path.read_text()] == [copy]
        return request, previewed


def topics_in(request):
    return [int(number) for number in re.findall(r"End of topic (\d+)", request.text)]


def assert_is_the_preview(request, previewed):
    assert [text for role, text in request.turns if role == "assistant"] == [t for t in previewed if "End of" in t]
    rest = "\n".join(text for _, text in request.turns)
    for text in previewed:
        _, found, rest = rest.partition(text.strip())
        assert found, f"{text[:80]!r} is not sent in its place"


@pytest.fixture
def with_display(agent_home, name):
    if not (shutil.which("xdotool") and shutil.which("Xvfb")):
        pytest.skip("needs xdotool and Xvfb")
    agent = Connected(agent_home, name)
    agent.home.start_display()
    return agent.start(topics=3)


@every_agent
def test_after_a_snip_in_the_window_the_next_request_is_the_preview(with_display):
    agent = with_display
    calls = len(agent.home.requests)
    agent.open_window()
    agent.snip_the_second_turn()
    assert len(agent.home.requests) == calls
    agent.keys("ctrl+shift+s")
    request, previewed = agent.carry_on_in_the_copy()
    assert topics_in(request) == [1, 3] and not agent.window()
    assert_is_the_preview(request, previewed)
    assert all("PROBE" in each.text for each in agent.home.requests[calls:])


@pytest.mark.parametrize("name", ["Claude Code", "pi"])
def test_a_turn_that_is_taken_meanwhile_stops_the_switch_and_is_not_lost(with_display):
    agent = with_display
    agent.open_window()
    agent.snip_the_second_turn()
    agent.discuss(4)
    agent.keys("ctrl+shift+s")
    agent.terminal.wait_until_still(4)
    assert len(agent.home.sessions) == 1 and "*" in agent.title() and MOVED not in agent.terminal.screen
    agent.keys("ctrl+shift+s")
    request, previewed = agent.carry_on_in_the_copy()
    assert topics_in(request) == [1, 3, 4]
    assert_is_the_preview(request, previewed)


@pytest.mark.parametrize("name", ["Claude Code", "pi"])
def test_an_agent_that_is_still_in_a_tool_call_stays_in_its_session(with_display):
    agent = with_display
    (original,) = agent.home.sessions
    agent.open_window()
    agent.snip_the_second_turn()
    agent.terminal.say("RUN[until test -e done; do sleep 1; done]")
    wait_until(lambda: opened(original).session.messages[-1].tool, lambda: "no tool was called")

    def is_refused():
        agent.keys("ctrl+shift+s")
        return "Nothing was switched" in agent.terminal.screen

    wait_until(is_refused, lambda: agent.terminal.screen, 60)
    assert len(agent.home.sessions) == 2 and MOVED not in agent.terminal.screen


@every_agent
def test_a_size_fits_without_a_window_and_whatever_cannot_be_done_is_explained(agent_home, name):
    """The extension also holds a policy here, where it can, whose threshold is never reached."""
    agent = Connected(agent_home, name, *([] if name == "Codex" else ["--compact-at", "150k"])).start()
    agent.inspect()
    agent.terminal.wait_for("no saved messages yet")
    for topic in range(1, 11):
        agent.discuss(topic)
    calls = len(agent.home.requests)
    for size, explanation in (
        ("", "no display"),
        ("500%", "neither a size"),
        ("99%", "already fits"),
        ("1k", "of reach"),
    ):
        agent.inspect(size)
        agent.terminal.wait_for(explanation)
    document = opened(agent.home.sessions[0], window=WINDOW if name.startswith("pi") else None)
    agent.inspect(f"{100 * (document.context.total - 4000) / document.window.size:.1f}%")
    request, previewed = agent.carry_on_in_the_copy()
    assert topics_in(request)[-3:] == [8, 9, 10] and request.text.count("Point 70 of") < 10
    assert_is_the_preview(request, previewed)
    assert all("PROBE" in each.text for each in agent.home.requests[calls:])


@every_agent
def test_an_uninstalled_program_is_explained_and_the_session_goes_on(agent_home, name, monkeypatch, tmp_path):

    agent = Connected(agent_home, name)
    monkeypatch.setattr(connecting, "program_command", lambda: (str(tmp_path / "gone"),))
    connecting.carry_out(connecting.plan_connection(FORMATS[name]))
    agent.start(topics=1).inspect()
    agent.terminal.wait_for("Transcript Inspector cannot start")
    agent.terminal.wait_until_still()
    agent.discuss(2)


@every_agent
def test_connecting_adds_nothing_to_a_request(agent_home, name):
    def first_request(agent):
        agent.start().terminal.say("Hello there")
        request = agent.terminal.wait_for_request("Hello there")
        agent.terminal.wait_for(ANSWER)
        agent.terminal.close()
        parts = [request.turns, *(request.body.get(key) for key in ("system", "instructions", "tools"))]
        return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "ID", json.dumps(parts))

    agent = Connected(agent_home, name)
    connected = first_request(agent)

    connecting.carry_out(connecting.plan_removal(FORMATS[name]))
    agent.home.stand_in.requests.clear()
    assert first_request(agent) == connected


@pytest.mark.parametrize("name", ["Claude Code", "Codex", "pi", "OpenCode 2"])
def test_current_is_the_session_of_the_agent_whose_shell_runs_the_command(agent_home, name):
    home = agent_home(name)
    home.ask("An earlier session")
    allowing = ("--sandbox", "danger-full-access") if name == "Codex" else home.setup.allowing_the_shell
    command = f"{sys.executable} -P -m inspector context current --json >rows.json"
    run = home.ask(f"Kestrel RUN[{command}]", *allowing)
    rows = (home.project / "rows.json").read_text()
    assert "Kestrel" in rows and "An earlier session" not in rows, run.requests[-1].outputs
