"""The real agents resume a mended copy, with a request that obeys the rules."""

import json

from inspector.doctor.diagnosis import diagnose
from tests.support import api_rules
from tests.support.opening import opened, save, sent
from tests.support.other_logs import OpenCodeLog, write_json
from tests.support.real_agents.comparing import history, joined
from tests.support.real_agents.resuming import resume
from tests.support.stuck import Claude, Codex, Gemini, OpenCode, Pi, pdf, picture

WRONG, WIDE = picture(label="image/jpeg"), picture((8100, 300))


def request_after_mending(log, folder, home):
    """Return, as JSON, the messages that the agent sends when it resumes the mended session."""
    document = opened(log.write(folder))
    document.apply(diagnose(document.context).proposal())
    copy = save(document.loaded, document.context).address.path
    messages = json.dumps(resume(home, copy).messages)
    assert all(text in messages for text in ("Request", "Answer", "Look", "Again"))
    return messages


def with_repeated_ids(log):
    log.call({"n": 1}, "First", "same").call({"n": 2}, "Second", "same")
    return log.fail("400 tool_use ids must be unique").ask("Again")


def test_claude_code(agent_home, tmp_path):
    log = with_repeated_ids(Claude().ask("Look", WRONG, WIDE, pdf(b"text")))
    log.fail("400 The PDF specified was not valid.").fail("Could not process image").fail("Invalid signature")
    request = request_after_mending(log, tmp_path, agent_home("Claude Code"))
    api_rules.check_anthropic(messages := json.loads(request))
    blocks = [block for message in messages for block in message["content"] if isinstance(block, dict)]
    assert [block["source"]["media_type"] for block in blocks if "source" in block] == ["image/png"] * 2
    assert WRONG.base64 in request and WIDE.base64 not in request and '"thinking"' not in request
    assert "First" in request and "Second" in request


def test_codex(agent_home, tmp_path):
    log = with_repeated_ids(Codex().ask("Look", picture(kind="BMP")))
    log.fail("invalid_encrypted_content").fail("You uploaded an unsupported image.")
    request = request_after_mending(log, tmp_path, agent_home("Codex"))
    items = [item for item in json.loads(request) if item["type"].startswith(("function_call", "reasoning"))]
    api_rules.check_responses([{key: item[key] for key in item if not key.startswith("internal")} for item in items])
    assert request.count('"same"') == 2 and "Second" in request
    assert "data:image/png" in request and "encrypted_content" not in request


def test_pi(agent_home, tmp_path):
    log = Pi().ask("Look").call({}, "Orphan")
    log.log.records[-2]["message"]["stopReason"] = "aborted"
    request = request_after_mending(
        with_repeated_ids(log.ask("On")).fail("unexpected tool_result"), tmp_path, agent_home("pi 0.73")
    )
    api_rules.check_chat(json.loads(request))
    assert request.count('"same"') == 2 and "Second" in request and "Orphan" not in request


def test_gemini_cli(agent_home, tmp_path):
    log = Gemini().ask("Look", pdf(b"text")).ask("Look here", picture(kind="BMP")).ask("Again")
    log.fail("Provided image is not valid.").fail("The document has no pages.")
    request = request_after_mending(log, tmp_path, agent_home("Gemini CLI"))
    assert '"image/png"' in request and "image/bmp" not in request and pdf(b"text").base64 not in request


def make_importable(log):
    log.info |= {"version": "1.19.5", "time": {"created": 1, "updated": 2}}
    for message in log.messages:
        if message["info"]["role"] == "assistant":
            message["info"] |= {"agent": "build", "mode": "build", "path": {"cwd": "/", "root": "/"}, "cost": 0}
        for part in message["parts"]:
            part |= {"time": {"start": 1, "end": 2}} if part["type"] == "reasoning" else {}


def test_opencode(agent_home, tmp_path):
    log = with_repeated_ids(OpenCode().ask("Look", WRONG, pdf(b"text"))).fail("The PDF specified was not valid.")
    make_importable(log.log)
    request = request_after_mending(log, tmp_path, agent_home("OpenCode 1"))
    api_rules.check_chat(json.loads(request))
    assert request.count('"same"') == 2 and "Removed 1 PDF" in request


def stale_in_opencode_1():
    log = OpenCodeLog(3).compact().talk().talk().compact().talk()
    markers = [part for message in log.messages for part in message["parts"] if part["type"] == "compaction"]
    markers[-1]["tail_start_id"] = "msg_of_the_parent"
    make_importable(log)
    return log.export


def test_opencode_sends_what_we_show_of_a_fork_with_a_stale_compaction(agent_home, tmp_path):
    name, path = "OpenCode 1", write_json(tmp_path / "fork.json", stale_in_opencode_1())
    shown = [("assistant" if kind == "summary" else kind, text) for kind, text in sent(opened(path).context)]
    assert history(name, resume(agent_home(name), path)) == joined(name, shown)
