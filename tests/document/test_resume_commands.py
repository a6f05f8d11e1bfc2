"""Resume commands, run in real shells against a stand-in for the agent."""

import os
import shutil
import subprocess

import pytest

from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project

# The stand-in prints its folder and its arguments, and fails when it is told to.
SHELLS = {
    "sh": (Resume.for_posix, "-c", 'agent() { pwd; printf "%s\\n" "$@"; test "$1" != fail; }; '),
    "pwsh": (Resume.for_powershell, "-Command", "Set-Alias agent $env:STAND_IN; "),
}
STAND_IN = "(Get-Location).Path; $args; exit [int]($args[0] -eq 'fail')"
AWKWARD = "it's ‘a’ $(echo b); [c] & `d`"


@pytest.fixture(params=SHELLS)
def run(request, tmp_path, monkeypatch):
    if not (program := shutil.which(request.param)) or (os.name == "nt" and request.param == "sh"):
        pytest.skip(f"needs {request.param}")
    spell, flag, preamble = SHELLS[request.param]
    (tmp_path / "agent.ps1").write_text(STAND_IN)
    monkeypatch.setenv("STAND_IN", str(tmp_path / "agent.ps1"))
    for name, value in (("TELEMETRY_OPTOUT", "1"), ("UPDATECHECK", "Off")):
        monkeypatch.setenv(f"POWERSHELL_{name}", value)

    def lines(resume):
        command = [program, flag, preamble + spell(resume)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path).stdout.splitlines()

    return lines


def test_a_sessions_text_is_only_ever_an_argument(run, tmp_path):
    (project := tmp_path / AWKWARD).mkdir()
    arguments = ["--resume", AWKWARD, "0123e4", "1kb", "a,b"]
    assert run(in_project(str(project), "agent", *arguments)) == [str(project), *arguments]


def test_nothing_runs_after_a_step_has_failed(run, tmp_path):
    assert run(in_project(str(tmp_path / "gone"), "agent", "one")) == []
    assert run(in_project("", "agent", "fail").then("agent", "two"))[1::2] == ["fail"]
    assert run(in_project("", "agent", "one").then("agent", "two"))[1::2] == ["one", "two"]


@pytest.mark.parametrize("moved", [False, True])
def test_the_file_is_copied_to_the_agents_folder_once(run, tmp_path, home, monkeypatch, moved):
    (saved := tmp_path / f"{AWKWARD}.jsonl").write_text("saved")
    if moved:
        monkeypatch.setenv("AGENT_HOME", str(home / "other place"))
    folder = AgentFolder("AGENT_HOME", ".agent", f"projects/{AWKWARD}")
    resume = after_copying(saved, folder, in_project("", "agent", "id"))
    copy = home / ("other place" if moved else ".agent") / "projects" / AWKWARD / saved.name
    assert run(resume)[1:] == ["id"] and copy.read_text() == "saved"
    copy.write_text("continued")
    assert run(resume)[1:] == ["id"] and copy.read_text() == "continued"


def test_the_spelling_for_powershell():
    resume = in_project("C:\\it's ’$x", "opencode", "import", "D:\\a b.json").then("opencode", "--session", "ses_1")
    assert resume.remarking("A remark.").for_powershell() == (
        "Set-Location -LiteralPath 'C:\\it''s ’’$x' -ErrorAction Stop; "
        "opencode import 'D:\\a b.json'; if ($?) { opencode --session ses_1 }"
    )
    assert resume.for_this_system() == (resume.for_powershell() if os.name == "nt" else resume.for_posix())
