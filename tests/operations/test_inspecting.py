"""`inspect` answers an extension, `current` finds the running session, and Codex's hook leaves its file whole."""

import io
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector import main
from inspector.files.json_lists import add_item, has_item, remove_item
from inspector.formats.agents.codex import extension as codex
from inspector.model.errors import InspectorError
from inspector.operations import connecting, inspecting
from inspector.replay.policy import Policy
from tests.support.codex_logs import CodexLog
from tests.support.following import go_on_in
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask, opened

ID = "11111111-1111-4111-8111-111111111111"
HOOKS = '{\r\n\t"note":  "café",\r\n\t"hooks": {"UserPromptSubmit": [ {"hooks": []} ], "Stop": []}\r\n}'


@pytest.fixture
def path(home):
    (folder := home / ".claude/projects/-home-dev-shop").mkdir(parents=True)
    return coding_session(ClaudeLog(), turns=30).write(folder / f"{ID}.jsonl")


def smaller(path):
    return str(opened(path).context.total * 9 // 10)


def test_a_size_saves_a_fitted_copy_and_names_it(capsys, path):
    original, size = path.read_bytes(), smaller(path)
    answer = ask(capsys, "inspect", path, f"--size={size}")
    (copy,) = set(path.parent.glob("*.jsonl")) - {path}
    assert (answer["saved_to"], answer["switch"]) == (str(copy), f"/resume {copy.stem}")
    assert opened(copy).context.total <= int(size) and path.read_bytes() == original


@pytest.mark.parametrize(
    ("size", "reason"), [("$(x); --save", "neither a size"), ("100%", "already fits"), ("1", "out of reach")]
)
def test_a_size_that_cannot_be_used_saves_nothing(capsys, path, size, reason):
    answer = ask(capsys, "inspect", path, f"--size={size}")
    assert reason in answer["message"] and answer["saved_to"] is None and list(path.parent.iterdir()) == [path]


def test_a_turn_that_is_taken_during_the_fit_stops_the_switch(path, monkeypatch):
    deliver = inspecting.deliver
    monkeypatch.setattr(inspecting, "deliver", lambda prepared: (deliver(prepared), go_on_in(path, "more"))[0])
    answer = inspecting.inspect_session(path, smaller(path))
    assert answer.saved_to is None and "went on" in answer.message


def test_an_empty_session_and_a_foreign_file_open_no_window(tmp_path):
    path = tmp_path / "session.jsonl"
    assert "no saved messages" in inspecting.inspect_session(path).message
    path.touch()
    assert "no saved messages" in inspecting.inspect_session(path).message
    path.write_text("Something else")
    assert "not a session" in inspecting.inspect_session(path).message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_a_window_that_cannot_start_is_explained(path, monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert inspecting.inspect_session(path).message.startswith("There is no display")


def hook_output(capsys, monkeypatch, prompt):
    event = json.dumps({"prompt": prompt, "transcript_path": None}).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event)))
    assert main(["inspect", "--hook", "codex"]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("prompt", ["inspect", " inspect 50%\n", "inspect 90k", "/inspect", "/inspect anything"])
def test_the_hook_keeps_the_command_from_the_model(capsys, monkeypatch, prompt):
    assert json.loads(hook_output(capsys, monkeypatch, prompt))["decision"] == "block"


@pytest.mark.parametrize("prompt", ["Hello", "inspect the logs", "inspect 123", "inspect\n50% of them", "/inspector"])
def test_the_hook_leaves_any_other_prompt_alone(capsys, monkeypatch, prompt):
    assert hook_output(capsys, monkeypatch, prompt) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="runs a POSIX shell")
def test_a_path_stays_text_in_the_hooks_command(tmp_path):
    odd = 'it\'s $(touch made) `touch made`; "x"'
    printing = codex._command((sys.executable, "-c", "import sys; print(sys.argv[1])", odd))
    assert subprocess.check_output(["sh", "-c", printing], cwd=tmp_path, text=True) == f"{odd}\n"
    missing = subprocess.run(["sh", "-c", codex._command((odd,))], cwd=tmp_path, capture_output=True, check=True)
    assert "cannot start" in json.loads(missing.stdout)["systemMessage"] and not list(tmp_path.iterdir())


def test_and_in_the_one_for_powershell(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "& 'C:\\it''s $x’’.exe' 'inspect' '--hook' 'codex' |" in codex._command(("C:\\it's $x’.exe",))


@pytest.fixture
def hooks(home):
    (home / ".codex").mkdir()
    (path := home / ".codex/hooks.json").write_bytes(HOOKS.encode())
    return path


def prompt_hooks(path):
    return json.loads(path.read_bytes())["hooks"]["UserPromptSubmit"]


def test_the_users_hooks_come_back_byte_for_byte_also_after_an_upgrade(capsys, hooks, monkeypatch):
    assert str(hooks) in ask(capsys, "connect", "codex", "--dry-run")["installed"] and len(prompt_hooks(hooks)) == 1
    ask(capsys, "connect", "codex")
    monkeypatch.setattr(connecting, "program_command", lambda: ("moved",))
    assert not connecting.connection_of("codex").is_current
    ask(capsys, "connect", "codex")
    assert ["moved" in json.dumps(hook) for hook in prompt_hooks(hooks)] == [False, True]
    assert ask(capsys, "connect", "codex", "--remove")["installed"] == []
    assert hooks.read_bytes() == HOOKS.encode() and list(hooks.parent.iterdir()) == [hooks]


@pytest.mark.parametrize("had_a_file", [True, False])
def test_a_hook_that_the_user_added_since_stays(capsys, hooks, had_a_file):
    if not had_a_file:
        hooks.unlink()
    ask(capsys, "connect", "codex")
    settings = json.loads(hooks.read_bytes())
    settings["hooks"]["UserPromptSubmit"].append("later")
    hooks.write_text(json.dumps(settings))
    ask(capsys, "connect", "codex", "--remove")
    assert prompt_hooks(hooks) == [{"hooks": []}] * had_a_file + ["later"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")
def test_a_linked_file_keeps_its_link_and_its_permissions(capsys, hooks, home):
    hooks.symlink_to(real := hooks.rename(home / "dotfile"))
    real.chmod(0o644)
    ask(capsys, "connect", "codex")
    assert hooks.is_symlink() and len(prompt_hooks(real)) == 2 and real.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": 3}', '{"hooks": {"UserPromptSubmit": {}}}'])
def test_settings_that_are_not_understood_are_left_alone(capsys, hooks, text):
    hooks.write_text(text)
    assert main(["connect", "codex"]) == 1 and "Nothing was changed" in capsys.readouterr().err
    assert hooks.read_text() == text and list(hooks.parent.iterdir()) == [hooks]


def test_codex_takes_no_policy():
    with pytest.raises(InspectorError, match="cannot run in it"):
        connecting.plan_connection("codex", Policy())


values = st.recursive(st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text("xy}"), inner))


@given(
    st.fixed_dictionaries(
        {}, optional={"x": values, "a": st.fixed_dictionaries({}, optional={"b": st.lists(values), "y": values})}
    ),
    st.sampled_from([None, 0, 3]),
)
def test_an_item_goes_into_any_layout_and_out_again(settings, indent):
    text = json.dumps(settings, indent=indent)
    longer, addition = add_item(text, ("a", "b"), {"ours": 1})
    assert json.loads(longer)["a"]["b"] == [*settings.get("a", {}).get("b", []), {"ours": 1}]
    assert has_item(longer, addition) and remove_item(longer, addition) == text


def test_an_old_agent_and_a_setting_that_stops_the_extension_are_named(capsys, path, home):
    def warnings(version):
        path.write_text(json.dumps({"version": version}))
        assert main(["connect", "claude-code", "--dry-run"]) == 0
        return capsys.readouterr().err

    assert "Claude Code 2.1.99" in warnings("2.1.99") and warnings("2.2.0") == ""
    (home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in warnings("2.2.0")


def test_current_is_the_session_that_the_innermost_agent_names(capsys, path, home, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["stats", "current"]) == 1 and "agent's own shell" in capsys.readouterr().err
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "*")
    assert main(["stats", "current"]) == 1 and "No saved session" in capsys.readouterr().err
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", ID)
    assert ask(capsys, "stats", "current") == ask(capsys, "stats", path)
    assert [each["path"] for each in ask(capsys, "sessions", "current")] == [str(path)]
    (folder := home / ".codex/sessions/2026/01/01").mkdir(parents=True)
    coding_session(CodexLog()).write(folder / "rollout-2026-01-01T10-00-00-thread-7.jsonl")
    monkeypatch.setenv("CODEX_THREAD_ID", "thread-7")
    os.utime(path, (1e9, 1e9))
    assert ask(capsys, "stats", "current")["format"] == "codex"


def test_a_file_that_is_named_current_still_opens(capsys, path, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PI_SESSION_FILE", str(path))
    assert ask(capsys, "stats", "current")["format"] == "claude-code"
    coding_session(CodexLog()).write(tmp_path / "current")
    assert ask(capsys, "stats", "current")["format"] == "codex"
