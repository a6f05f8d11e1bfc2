"""Any session becomes a new one of another agent, with all that was said."""

import base64
import io
import json
from operator import itemgetter
from pathlib import Path

import PIL.Image
import pytest

from inspector import main
from inspector.formats import registry
from inspector.formats.folders import Folders
from inspector.formats.writing.output import lines_writer
from inspector.model.errors import SaveError
from inspector.operations.delivery import deliver, prepare
from inspector.operations.requests import Conversion
from inspector.text.for_models import EMPTY_RESULT, HANDOVER_MARK
from tests.support.api_rules import check_anthropic, check_responses
from tests.support.built import BUILT, edit
from tests.support.codex_logs import CodexLog, records_of
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import ask, opened, sent
from tests.support.other_logs import write_json
from tests.support.real_agents.resuming import resume

TARGETS = ("claude-code", "codex", "pi")
AGENTS = {"claude-code": "Claude Code", "codex": "Codex", "pi": "pi 0.73"}


def continued(document, to, folder, **choices):
    handover = prepare(Conversion(to, project=str(folder), **choices), document.snapshot)
    saved = deliver(handover, folder)
    return handover, opened(saved.address.path)


def all_text(document):
    return "\n".join(text for _, text in sent(document.context))


def picture(colour, size=(40, 30)):
    data = io.BytesIO()
    PIL.Image.new("RGB", size, colour).save(data, "PNG")
    return base64.b64encode(data.getvalue()).decode()


def image_block(data):
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def images(document):
    return [image.base64 for row in document.context.sent.tolist() for image in document.context.content(row).images]


def with_images(path):
    log = coding_session(ClaudeLog(), turns=2)
    asked = [{"type": "text", "text": "Why is the café's button red? 🔴"}, image_block(picture("red"))]
    log.add("user", message={"role": "user", "content": asked})
    log.reply("Looking", thinking="Private", calls=[("mcp__browser__shot", {"url": "/"}, "SHOT")])
    shot = next(r for r in reversed(log.records) if "SHOT" in json.dumps(r))["message"]["content"][0]
    shot["content"] = [{"type": "text", "text": "The page"}, image_block(picture("blue"))]
    log.reply("It is blue now")
    return opened(log.write(path))


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize("name", BUILT)
def test_every_format_converts_with_its_pending_edits(name, to, tmp_path):
    BUILT[name](tmp_path / "original")
    document = opened(tmp_path / "original")
    edit(document)
    handover, new = continued(document, to, tmp_path / "new", include_cut=True)
    assert (new.session.format, new.context.total, new.session.problems) == (to, handover.tokens, ())
    assert new.policy.compress.threshold(new.window.size) == handover.threshold
    assert new.title.startswith(f"From {document.session.agent}: ")
    text, at = all_text(new), 0
    assert text.startswith(HANDOVER_MARK + document.session.agent)
    for row in document.context.sent.tolist():
        message = document.context.message(row)
        if message.kind.key in ("user", "assistant", "summary", "snip_marker") and not message.command:
            at = text.index(document.context.content(row).text.strip(), at)
    records = records_of(new.session.address.path)
    if to == "claude-code":
        check_anthropic([{key: r["message"][key] for key in ("role", "content")} for r in records if "message" in r])
    elif to == "codex":
        check_responses([r["payload"] for r in records if r["payload"].get("type", "").startswith("function_call")])


def test_a_round_through_every_agent_changes_nothing_more_and_keeps_one_note(tmp_path):
    document = original = with_images(tmp_path / "original.jsonl")
    for to in ("codex", "pi", "claude-code"):
        document = continued(document, to, tmp_path)[1]
        assert images(document) == [picture("red"), picture("blue")]
    # The original has a result between two calls of one reply, so only each kind keeps its order.
    carried = [row for row in sent(original.context) if row[0] not in ("system", "thinking")]
    assert sorted(sent(document.context)[1:], key=itemgetter(0)) == sorted(carried, key=itemgetter(0))
    assert all_text(document).count(HANDOVER_MARK) == 1 and document.title.count("From ") == 1


def test_the_real_agents_send_all_of_it_at_each_stop_of_the_round(agent_home, tmp_path):
    document = with_images(tmp_path / "original.jsonl")
    said = [text for kind, text in sent(document.context) if kind in ("user", "assistant", "tool_result")]
    for to in ("codex", "pi", "claude-code"):
        document = continued(document, to, tmp_path)[1]
        request, at = json.dumps(resume(agent_home(AGENTS[to]), document.session.address.path).messages), 0
        for text in (HANDOVER_MARK, *said):
            at = request.index(json.dumps(text)[1:-1], at)
        assert picture("red") in request and picture("blue") in request and "Private" not in request


@pytest.mark.parametrize(
    ("name", "to"),
    [
        ("Claude Code", "pi"),
        ("Codex", "claude-code"),
        ("pi", "codex"),
        ("OpenCode 1", "claude-code"),
        ("Gemini CLI", "codex"),
    ],
)
def test_a_session_that_one_real_agent_wrote_resumes_in_another(name, to, written_by, agent_home, tmp_path):
    original = opened(written_by(name))
    request = resume(agent_home(AGENTS[to]), continued(original, to, tmp_path)[1].session.address.path)
    said = [text for kind, text in sent(original.context) if kind in ("user", "assistant", "tool_result")]
    assert "40300" in request.outputs[-1]
    assert [text for text in said if json.dumps(text)[1:-1] not in request.text] == []


def test_injected_context_stays_behind_unless_a_reply_answers_it(tmp_path):
    log = ClaudeLog()
    log.user("Start the build")
    log.attachment("SKILLS")
    log.reply("Started", thinking="Hm")
    log.user("<task-notification>The build failed</task-notification>")
    log.reply("I will mend it")
    log.user("<command-message>ship</command-message><command-name>/ship</command-name>")
    log.user("Tag and push the release", isMeta=True)
    log.reply("Shipped")
    handover, new = continued(opened(log.write(tmp_path / "original.jsonl")), "pi", tmp_path)
    assert "SKILLS" not in all_text(new) and "The build failed" in all_text(new) and "Tag and push" in all_text(new)
    assert [loss.split(":")[0] for loss in handover.losses] == ["1 thinking block", "1 piece of injected context"]


def test_our_summary_stands_in_for_every_encrypted_one(tmp_path):
    log = CodexLog()
    for name in ("first", "second"):
        log.user(f"Do the {name} part")
        log.reply(calls=[("Edit", {"file_path": f"src/{name}.py"}, words("Edited", 2000))])
        log.reply(f"The {name} part now uses a ledger.")
        log.compact("", encrypted=True)
    log.user("Go on")
    document = opened(log.write(tmp_path / "original.jsonl"))
    assert "ledger" not in all_text(document)
    handover, new = continued(document, "claude-code", tmp_path)
    assert "first part now uses a ledger" in all_text(new) and "second.py" in all_text(new)
    assert any("our own summary" in loss for loss in handover.losses)
    handover, new = continued(document, "claude-code", tmp_path, summarise=False)
    assert handover.has_stand_in and "ledger" not in all_text(new)
    assert any(loss.startswith("1 encrypted summary: left out") for loss in handover.losses)


@pytest.mark.parametrize("to", TARGETS)
def test_what_an_agent_would_refuse_is_made_acceptable(to, tmp_path):
    outputs = ["", "x y " * 20_000, [image_block(picture("red", (9000, 9)))]]
    uses = [{"type": "tool_use", "id": f"a.{n}", "name": "my tool!", "input": {}} for n in range(3)]
    results = [
        {"type": "tool_result", "tool_use_id": use["id"], "content": output, "is_error": True}
        for use, output in zip(uses, outputs, strict=True)
    ]
    said = [("user", "Half \ud83d a pair"), ("assistant", uses), ("user", results), ("assistant", "Done")]
    path = write_json(tmp_path / "log.json", [{"role": role, "content": content} for role, content in said])
    handover, new = continued(opened(path), to, tmp_path)
    assert {message.tool for message in new.session.messages} == {"", "my_tool_"}
    assert EMPTY_RESULT in all_text(new) and len(images(new)) == 1
    assert any("scaled down" in loss for loss in handover.losses)
    assert any("cut in the middle" in loss for loss in handover.losses) == (to == "codex")


@pytest.mark.parametrize("to", TARGETS)
def test_one_that_is_too_large_says_so_and_can_be_fitted(to, tmp_path, capsys):
    log = ClaudeLog()
    for turn in range(30):
        log.user(f"Request {turn}")
        log.reply(thinking=words("Hm", 300), calls=[("Read", {"file_path": f"{turn}.py"}, words(f"File{turn}", 2500))])
        log.reply(f"Answer {turn}")
    command = ["convert", log.write(tmp_path / "original.jsonl"), "--to", to]
    window = ask(capsys, *command)["tokens_after"]
    whole = ask(capsys, *command, "--window", window)
    assert not whole["fits"] and "--fit" in whole["cautions"][0] and whole["saved_to"] is None
    fitted = ask(capsys, *command, "--window", window, "--fit", "-o", tmp_path / "new")
    assert fitted["fits"] and fitted["removed_ids"] and 0.6 < fitted["tokens_after"] / fitted["compacts_at"] <= 0.8
    assert ask(capsys, "stats", fitted["saved_to"])["context_tokens"] == fitted["tokens_after"]


@pytest.mark.parametrize("to", TARGETS)
def test_save_puts_it_where_the_agent_looks_and_never_replaces_a_file(to, tmp_path, home, capsys):
    original = coding_session(ClaudeLog()).write(tmp_path / "original.jsonl")
    answers = [ask(capsys, "convert", original, "--to", to, "--save", "--project", tmp_path) for _ in range(2)]
    found = set(registry.format_named(to).files(Folders({}, home)))
    assert found == {Path(answer["saved_to"]) for answer in answers} and len(found) == 2
    assert found == {path for path in home.rglob("*") if path.is_file() and path.suffix in (".jsonl", ".tmp")}
    assert "cp " not in answers[0]["resume"] and opened(found.pop()).session.project == str(tmp_path.resolve())


def test_what_the_new_agents_provider_may_refuse_is_said(tmp_path, capsys):
    cut_short = base64.b64encode(base64.b64decode(picture("red", (400, 300)))[:60]).decode()
    path = write_json(tmp_path / "log.json", [{"role": "user", "content": [image_block(cut_short)]}])
    [refused] = ask(capsys, "convert", path, "--to", "claude-code", "-o", tmp_path)["still_refused"]
    assert "cannot be decoded" in refused


def test_the_thread_has_the_users_own_provider(tmp_path, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('model_provider = "azure"\n')
    new = continued(with_images(tmp_path / "original.jsonl"), "codex", tmp_path)[1]
    assert records_of(new.session.address.path)[0]["payload"]["model_provider"] == "azure"


def test_a_file_that_does_not_read_back_is_not_left(tmp_path, monkeypatch):
    document = with_images(tmp_path / "original.jsonl")
    handover = prepare(Conversion("pi", project="/project"), document.snapshot)
    monkeypatch.setattr(
        "inspector.formats.agents.pi.create.lines_writer", lambda lines: lines_writer(lambda: list(lines())[:-2])
    )
    with pytest.raises(SaveError, match="not the one previewed"):
        deliver(handover, tmp_path / "new")
    assert list((tmp_path / "new").iterdir()) == []


def test_a_session_that_cannot_be_saved_points_to_convert(tmp_path, capsys):
    path = coding_session(ClaudeLog()).write(tmp_path / "original.jsonl")
    path.write_bytes(path.read_bytes().replace(b"Answer", b"Answ\xe9r"))
    assert main(["snip", str(path), "--range", "3:5", "--save"]) == 1
    assert "`convert`" in capsys.readouterr().err
    assert ask(capsys, "convert", path, "--to", "pi", "-o", tmp_path)["saved_to"]
