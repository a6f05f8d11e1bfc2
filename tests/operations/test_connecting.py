"""Connecting writes only what it announces, and removing leaves the user's files as they were."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import inspector
from inspector.model.errors import InspectorError
from inspector.operations.connecting import carry_out, connectable, connection_of, plan_connection, plan_removal
from inspector.replay.policy import Policy, Snipping

POLICY = Policy("Mine", snip=Snipping(on=True))
every_agent = pytest.mark.parametrize("agent", connectable())


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def connect(agent, policy=None):
    carry_out(changes := plan_connection(agent, policy))
    return changes


def remove(agent):
    carry_out(changes := plan_removal(agent))
    return changes


@every_agent
def test_exactly_the_announced_files_are_written_and_removing_leaves_no_trace(home, agent):
    changes = plan_connection(agent)
    assert tree(home) == {} and not connection_of(agent).is_connected
    carry_out(changes)
    assert {path for path, content in tree(home).items() if content} == set(changes.installed)
    assert connection_of(agent).is_current and connection_of(agent).policy is None
    connect(agent)
    remove(agent)
    assert tree(home) == {}


@every_agent
def test_folders_that_were_there_stay(home, agent):
    connection_of(agent).folder.parent.mkdir(parents=True)
    before = tree(home)
    connect(agent)
    remove(agent)
    assert tree(home) == before


@every_agent
def test_what_the_user_put_in_our_folder_stays(home, agent):
    notes = connect(agent).folder / "mine" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("Mine")
    connect(agent)
    assert remove(agent).kept == [notes]
    assert [path for path, content in tree(home).items() if content] == [notes]
    assert not connection_of(agent).is_connected


@every_agent
def test_a_folder_of_that_name_that_is_not_ours_is_left_alone(home, agent):
    (folder := connection_of(agent).folder).mkdir(parents=True)
    (folder / "installed.json").write_text('{"by": "someone else"}')
    before = tree(home)
    with pytest.raises(InspectorError, match="not ours"):
        connect(agent)
    remove(agent)
    assert tree(home) == before


def test_a_script_that_the_user_edited_is_neither_overwritten_nor_deleted():
    script = connect("pi").folder / "inspect.ts"
    script.write_text("// Mine")
    assert not connection_of("pi").is_current
    assert connect("pi").set_aside[script].read_text() == "// Mine" != script.read_text()
    script.write_text("// Mine again")
    remove("pi")
    assert sorted(path.read_text() for path in script.parent.iterdir()) == ["// Mine", "// Mine again"]


@pytest.mark.parametrize("agent", ["claude-code", "pi"])
def test_a_policy_comes_and_goes_with_connecting_again(home, agent):
    connect(agent)
    without = tree(home)
    connect(agent, POLICY)
    assert connection_of(agent).policy == POLICY and connection_of(agent).is_current
    connect(agent)
    assert tree(home) == without


@pytest.mark.parametrize(("agent", "variable"), [("claude-code", "CLAUDE_CONFIG_DIR"), ("pi", "PI_CODING_AGENT_DIR")])
def test_the_agents_variable_moves_the_extension(home, tmp_path, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, str(tmp_path))
    assert all(path.is_relative_to(tmp_path) for path in connect(agent).installed) and tree(home) == {}


def test_the_installed_command_starts_this_code_from_anywhere(tmp_path, monkeypatch):
    module = (connect("pi").folder / "program.js").read_text()
    program = json.loads(re.search(r"program = (.*)", module)[1])
    (tmp_path / "inspector.py").write_text("print('An impostor')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert inspector.__version__ in subprocess.check_output([*program, "--version"], cwd=tmp_path, text=True)
    assert Path(program[-1]) == Path(inspector.__file__).parents[1]


def test_a_file_in_the_way_is_explained(home):
    (home / ".claude").write_text("")
    with pytest.raises(InspectorError, match="cannot be changed"):
        connect("claude-code")
