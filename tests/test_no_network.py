"""Nothing opens a socket or looks up a host unless the user asks for a model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.cli.commands import COMMANDS
from inspector.replay.inside import fitting_at
from inspector.replay.policy_file import policy_text
from tests.support.logs import ClaudeLog, coding_session
from tests.support.model_server import ModelServer
from tests.support.opening import DEMO, opened

ROOT = Path(__file__).parents[1]
OPTIONS = {
    "snip": ["--range", "280:290", "--save"],
    "clear": ["--auto", "--save"],
    "compress": ["--auto", "--save"],
    "fit": ["--target", "10%", "--closest", "--save"],
    "restore": ["--compaction", "1", "--fit", "--save"],
    "convert": ["--to", "codex", "--save"],
    "export": ["--as", "markdown"],
    "redact": ["--text", "tide", "--save"],
    "inspect": ["--size", "50%"],
    "report": ["--threshold"],
}


@pytest.fixture
def watched(tmp_path):
    """Runs Python, and gives its output and what it and its children did with sockets."""
    log = tmp_path / "sockets"
    shutil.copyfile(ROOT / "tests/support/watching_sockets.py", tmp_path / "sitecustomize.py")

    def run(*arguments):
        log.write_text("")
        environment = {**os.environ, "PYTHONPATH": str(tmp_path), "SOCKET_LOG": str(log)}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout, log.read_text().splitlines()

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_touches_the_network(watched, tmp_path, command):
    demo = shutil.copy(DEMO, tmp_path)
    (policy := tmp_path / "policy.toml").write_text(policy_text(fitting_at("pi", 120_000, None)), "utf-8")
    subjects = {
        "sessions": [tmp_path],
        "search": ["the", demo],
        "tidy": [],
        "connect": ["pi"],
        "run-policy": ["threshold", "pi", policy, '{"window": 200000, "version": "1.10.0"}'],
    }
    output, events = watched("-m", "inspector", command, *subjects.get(command, [demo]), *OPTIONS.get(command, ()))
    assert output and events == []


def test_nor_does_the_window_even_for_a_session_full_of_links(watched, tmp_path):
    with ModelServer() as server:
        log = coding_session(ClaudeLog(), turns=8)
        log.add("user", message={"content": [{"type": "image", "source": {"type": "url", "url": server.url()}}]})
        log.reply(f'![chart]({server.url()}) <img src="{server.url()}"> {server.url()}')
        connections = []
        server.verify_request = lambda _, address: connections.append(address)
        output, events = watched("-m", "tests.support.window_tour", log.write(tmp_path / "session.jsonl"))
    assert opened(Path(output.strip())).session.cuts
    assert events == [] and connections == []


def test_asking_for_a_model_is_seen_and_reaches_only_that_model(watched, tmp_path):
    path = coding_session(ClaudeLog(), turns=8).write(tmp_path / "session.jsonl")
    with ModelServer() as server:
        model = ["--model", "small", "--api", "openai", "--endpoint", server.url()]
        _, events = watched("-m", "inspector", "compress", path, "--auto", *model)
    connected = {event for event in events if event.startswith("socket.connect")}
    assert connected == {f"socket.connect {(server.server_address,)}"}
