"""What is left out is not in the fields that a kept record holds beside its message either."""

import json
from pathlib import Path

import pytest

from inspector import main
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask, opened, saved_and_reopened, sent
from tests.support.other_logs import AgentPalLog, OpenCodeLog, write_json
from tests.support.part_logs import ClineLog
from tests.support.pi_logs import PiLog

SECRET = "TOKEN=swordfish"


def read_then_edited(log):
    log.user("Fix the settings")
    log.reply(calls=[("Read", {"file_path": ".env"}, f"{SECRET}\nDEBUG=1")])
    log.reply(calls=[("Edit", {"file_path": ".env"}, "Edited")])
    return log


def claude(path):
    log = read_then_edited(ClaudeLog())
    log.records[-1] |= {"toolUseResult": {"originalFile": SECRET}, "mcpMeta": {"structuredContent": [SECRET]}}
    log.add("attachment", attachment={"type": "hook_success", "hookEvent": "PostToolUse", "stdout": SECRET})
    log.reply("Done")
    return log.write(path)


def pi(path):
    log = read_then_edited(PiLog())
    log.records[-1]["message"]["details"] = {"diff": f" {SECRET}\n-DEBUG=1"}
    return log.write(path)


def opencode(path):
    log = OpenCodeLog(1)
    log.reply(log.tool("read", {"path": ".env"}, SECRET))
    log.reply(log.tool("edit", {"path": ".env"}, "Edited"))
    log.messages[-1]["parts"][-1]["state"]["metadata"] = {"filediff": {"before": SECRET}}
    return write_json(path, log.export)


def agentpal_log():
    log = AgentPalLog(1)
    log.add("user", f"Use {SECRET}")
    log.add("assistant", "Done", thinking=f"They gave me {SECRET}", tool_calls=[{"input": SECRET}])
    return log


def proxy_log(path):
    messages = [{"role": "user", "content": SECRET}, {"role": "user", "content": "Go on"}]
    choices = [{"message": {"role": "assistant", "content": text}} for text in ("Done", f"You said {SECRET}")]
    sent_on = {"body": {"messages": messages}}
    return write_json(path, {"request": {"messages": messages}, "upstream": sent_on, "response": {"choices": choices}})


def response(path):
    def said(text):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}

    return write_json(path, {"object": "response", "output": [said(SECRET)], "output_text": SECRET})


FILES = {
    "claude-code": claude,
    "pi": pi,
    "opencode": opencode,
    "agentpal": lambda path: write_json(path, agentpal_log().rows),
    "agentpal database": lambda path: agentpal_log().database(path),
    "proxy log": proxy_log,
    "response": response,
}


def snipped(path, capsys, *flags):
    (row,) = [row["n"] for row in ask(capsys, "list", path) if SECRET in row["text"]]
    return Path(ask(capsys, "snip", path, "--range", f"{row}:{row}", "--save", *flags)["saved_to"])


@pytest.mark.parametrize("name", FILES)
def test_a_secret_that_one_row_shows_is_nowhere_once_that_row_is_left_out(name, tmp_path, capsys):
    assert SECRET.encode() not in snipped(FILES[name](tmp_path / "session"), capsys, "--leave-out").read_bytes()


def test_an_ordinary_copy_keeps_what_the_agent_shows_on_screen(tmp_path, capsys):
    assert b'"originalFile"' in snipped(claude(tmp_path / "session"), capsys).read_bytes()


def test_a_stored_request_keeps_its_own_reply(tmp_path, capsys):
    saved = json.loads(snipped(proxy_log(tmp_path / "session"), capsys, "--leave-out").read_text())
    assert [choice["message"]["content"] for choice in saved["response"]["choices"]] == ["Done"]
    assert saved["request"]["messages"][-1]["content"] == "Go on"


def test_a_request_keeps_tools_whose_examples_look_like_messages(tmp_path, capsys):
    tools = [{"name": "send", "input_schema": {}, "input_examples": [{"role": "user", "content": "hi"}]}]
    said = [("user", "Hello"), ("assistant", SECRET), ("user", "Go on")]
    messages = [{"role": role, "content": text} for role, text in said]
    path = write_json(tmp_path / "request", {"model": "claude-x", "tools": tools, "messages": messages})
    assert json.loads(snipped(path, capsys, "--leave-out").read_text())["tools"] == tools


def test_a_copy_with_no_reply_left_keeps_its_model_and_window(tmp_path, capsys):
    path = coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")
    before, rows = ask(capsys, "stats", path), len(ask(capsys, "list", path))
    saved = ask(capsys, "compress", path, "--range", f"1:{rows}", "--save", "--leave-out")["saved_to"]
    now = ask(capsys, "stats", saved)
    assert (now["model"], now["window"]) == (before["model"], before["window"]) and now["model"]


def test_the_terminal_says_what_a_copy_lacks_and_how_to_use_it(tmp_path, capsys):
    def said(path):
        assert main(["snip", str(path), "--range", "2:3", "--save"]) == 0
        return capsys.readouterr().out

    assert "cannot be restored from the copy" in said(proxy_log(tmp_path / "log"))
    assert "-wal" in said(agentpal_log().database(tmp_path / "agentpal.db"))


def long_codex_output(path, long):
    log, parts = CodexLog(), [{"type": "input_text", "text": text} for text in (long, SECRET)]
    log.user("Build")
    log.reply(calls=[("shell", {}, long), ("exec", "script", parts)])
    log.reply("Done")
    return log.write(path)


def long_cline_output(path, long):
    log, calls = ClineLog(0), [("call", {"path": "a.py"}, long)]
    log.user("Build").reply("Building", calls=calls).results(calls).reply("Done")
    return log.write(path.with_name(f"{log.id}.messages.json"))


@pytest.mark.parametrize("write", [long_codex_output, long_cline_output])
@pytest.mark.parametrize("filler", ["line\n", "é語😀a"])
def test_the_unsent_middle_of_a_long_output_is_left_out_too(write, filler, tmp_path):
    document = opened(write(tmp_path / "session.jsonl", filler * 9000 + SECRET + filler * 9000))
    assert SECRET not in str(sent(document.context))
    for keeps in (True, False):
        copy = saved_and_reopened(document, keep_removed=keeps)
        assert (SECRET in copy.session.address.path.read_text("utf-8")) == keeps
        assert sent(copy.context) == sent(document.context)
