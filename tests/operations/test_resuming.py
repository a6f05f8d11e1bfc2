"""The command for a session as it stands, and where its agent goes on with it."""

import os
import subprocess
import sys

import pytest

from inspector.model.session import Address
from inspector.operations.resuming import how_to_resume, sequel_of
from tests.support.built import BUILT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, save
from tests.support.other_logs import GeminiLog, write_lines

COPYING = ["codex/paginated", "minicode/built", "qwen-code/built", "copilot-cli/built", "cline/built"]


def copy_of(name, folder):
    BUILT[name](path := folder / "session")
    document = opened(path)
    return save(document.loaded, document.context, folder / "out")


@pytest.mark.parametrize("name", ["claude-code/built", "pi/version-3", "opencode/export", *COPYING])
def test_a_copy_that_is_opened_again_has_the_command_that_its_save_gave(name, tmp_path):
    saved = copy_of(name, tmp_path)
    assert how_to_resume(opened(saved.address.path).session).for_this_system() == saved.resume


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a POSIX shell")
@pytest.mark.parametrize("name", COPYING)
def test_the_sequel_is_the_file_that_the_command_makes(name, home, tmp_path):
    saved = copy_of(name, tmp_path)
    assert sequel_of(saved.address, saved.how) is None
    subprocess.run(saved.resume.partition(" && cd ")[0], shell=True, check=True, env={**os.environ, "HOME": str(home)})
    sequel = sequel_of(saved.address, saved.how)
    assert sequel.path.is_relative_to(home) and not how_to_resume(opened(sequel.path).session).copy


def test_an_old_gemini_session_goes_on_in_the_log_beside_it(home):
    (chats := home / ".gemini/tmp/shop/chats").mkdir(parents=True)
    session = opened(write_lines(chats / "session-1.json", GeminiLog().records)).session
    assert sequel_of(session.address, how := how_to_resume(session)) is None
    (log := chats / "session-1.jsonl").touch()
    assert sequel_of(session.address, how) == Address(log)


@pytest.mark.parametrize(("name", "switch"), [("abc", "/resume abc"), ("a b", ""), ("--help", "")])
def test_only_a_plain_id_is_offered_for_typing_into_the_agent(name, switch, home):
    (folder := home / ".claude/projects/shop").mkdir(parents=True)
    assert how_to_resume(opened(coding_session(ClaudeLog()).write(folder / f"{name}.jsonl")).session).switch == switch


def test_a_subagent_has_no_command(tmp_path):
    assert how_to_resume(opened(coding_session(ClaudeLog()).write(tmp_path / "agent-1.jsonl")).session) is None
