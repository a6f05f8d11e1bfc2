"""What another provider wrote, what a filter refuses, and what earlier releases left in a call's arguments."""

import json

import pytest

from inspector.context.derive import after
from inspector.doctor.diagnosis import diagnose
from inspector.model.edits import Clear
from inspector.model.message import Kind
from tests.doctor.test_mending import arguments_in, contents, images, mended
from tests.doctor.test_resuming import stale_in_opencode_1
from tests.support.logs import words
from tests.support.opening import opened, row_with, save
from tests.support.other_logs import write_json
from tests.support.stuck import Anthropic, Claude, Codex, Gemini, OpenCode, Pi, picture

with_calls = pytest.mark.parametrize("log", [Claude, Pi, Codex, OpenCode, Anthropic])
FILTER = "400 InternalError.Algo.DataInspectionFailed: Input text data may contain inappropriate content."


def text_of(context):
    return "\n".join(content.text for content in contents(context))


def file_of(context):
    return context.session.address.path.read_text("utf-8")


@with_calls
def test_a_filter_takes_only_the_newest_output_and_none_of_it_is_quoted(log, tmp_path):
    log = log().ask("Look").call({"path": "a.py"}, "Harmless").answer().ask("Go on")
    path = log.call({"path": "b.py"}, words("See src/alarming.py", 200)).fail(FILTER).write(tmp_path)
    (fault,), copy = mended(path, "content_filter")
    assert len(fault.rows) == 1 and "Harmless" in text_of(copy) and "alarming" not in text_of(copy)


def test_a_filter_with_no_new_output_names_the_request_and_cuts_nothing(tmp_path):
    context = opened(Claude().ask("Something odd").fail(FILTER).write(tmp_path)).context
    (fault,) = diagnose(context).faults
    assert fault.blocks and not fault.repair and row_with(context, "Something odd") in fault.rows


@pytest.mark.parametrize("sizes", ["(1.9 MB request; 0.9 MB limit)", "limit 900 KB", "900,000 bytes at most"])
def test_a_request_comes_below_the_limit_that_the_error_states(sizes, tmp_path):
    log = Pi()
    for number in range(16):
        log.ask(f"Picture {number}", picture((170, 170), noisy=True, shade=number)).answer()
    _, copy = mended(log.ask("Again").fail(f"The request is too large {sizes}").write(tmp_path), "oversized_request")
    assert 500_000 < sum(len(image.base64) for image in images(copy)) < 900_000


def test_every_item_with_a_foreign_id_gets_a_sound_one(tmp_path):
    log = Codex().ask("Patch")
    item, said = log.log.item, [{"type": "output_text", "text": "Ok"}]
    item({"type": "reasoning", "id": "item_thought1", "summary": [{"type": "summary_text", "text": "Foreign"}]})
    item({"type": "custom_tool_call", "id": "fc_foreign1", "name": "apply_patch", "input": "x", "call_id": "call_p"})
    item({"type": "custom_tool_call_output", "call_id": "call_p", "output": "Patched fc_foreign1"})
    item({"type": "message", "id": "resp_2_msg", "role": "assistant", "content": said})
    log.ask("Again").fail("Invalid 'input[7].id': 'fc_foreign1'. Expected an ID that begins with 'ctc'.")
    _, copy = mended(log.write(tmp_path), "foreign_reasoning", "foreign_id")
    assert '"fc_foreign1"' not in file_of(copy) and '"resp_2_msg"' not in file_of(copy)
    assert "Patched fc_foreign1" in text_of(copy) and "Foreign" not in text_of(copy)


def test_an_item_id_that_is_joined_to_a_call_id_is_respelled_in_both_halves(tmp_path):
    log = Pi("gpt-5.5").ask("Go").call({"n": 1}, "First", "call_1|item_foreign1")
    log.fail("400 Invalid 'input[3].id': 'item_foreign1'. Expected an ID that begins with 'fc'.")
    _, copy = mended(log.write(tmp_path), "foreign_id")
    assert file_of(copy).count('"call_1|fc_') == 2 and "First" in text_of(copy)


def test_another_providers_own_tool_leaves_a_note(tmp_path):
    log = Anthropic().ask("Search")
    for name in ("call_foreign", "srvtoolu_own"):
        use = {"type": "server_tool_use", "id": name, "name": "web_search", "input": {"query": "herons"}}
        result = {"type": "web_search_tool_result", "tool_use_id": name, "content": []}
        log.messages.append({"role": "assistant", "content": [use, result, {"type": "text", "text": f"Found {name}"}]})
        log.ask("More")
    log.fail("400 messages.5.content.0.server_tool_use.id: String should match pattern '^srvtoolu_[a-zA-Z0-9_]+$'")
    document = opened(log.write(tmp_path))
    document.apply(diagnose(document.context).proposal())
    copy = opened(*save(document.loaded, document.context).address).context
    assert '"call_foreign"' not in file_of(copy) and '"srvtoolu_own"' in file_of(copy)
    assert "Found call_foreign" in text_of(copy) and "2 messages" in text_of(copy)


@pytest.mark.parametrize("log", [Pi, Codex])
def test_mistral_gets_ids_of_nine_characters(log, tmp_path):
    log = log().ask("Go").call({}, "First")
    log.fail("400 Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.")
    _, copy = mended(log.write(tmp_path), "malformed_id")
    ids = {copy.message(row).tool_id for row in copy.sent.tolist()} - {""}
    assert len(ids) == len(arguments_in(copy)) and all(len(name) == 9 and name.isalnum() for name in ids)


def signed_by_gemini_cli(signature):
    log = Gemini().ask("Go")
    call = {"id": "run_1", "name": "read", "args": {"signature": "f(x)"}}
    log.log.reply([{"functionCall": call, "thoughtSignature": signature}])
    log.log.user([{"functionResponse": {"id": "run_1", "name": "read", "response": {"output": "Read"}}}])
    return log


def signed_by_pi(signature):
    log = Pi("gemini-3-pro").ask("Go").call({"signature": "f(x)"}, "Read")
    log.log.records[-2]["message"]["content"][-1]["thoughtSignature"] = signature
    return log


def signed_by_opencode(signature):
    log = OpenCode().ask("Go").call({"signature": "f(x)"}, "Read")
    tool = next(part for part in log.log.messages[-1]["parts"] if part["type"] == "tool")
    tool["metadata"] = {"google": {"thoughtSignature": signature}}
    return log


@pytest.mark.parametrize("signed", [signed_by_gemini_cli, signed_by_pi, signed_by_opencode])
def test_geminis_signatures_are_voided_and_the_calls_stay(signed, tmp_path):
    path = signed("Zm9yZWlnbg/+==").fail("Corrupted thought signature. (Status: INVALID_ARGUMENT)").write(tmp_path)
    _, copy = mended(path, "foreign_signature")
    assert "Zm9yZWlnbg" not in file_of(copy) and "skip_thought_signature_validator" in file_of(copy)
    assert "f(x)" in arguments_in(copy)[-1]


@pytest.mark.parametrize("log", [Claude, Pi])
def test_half_a_character_in_a_call_takes_the_call_whole(log, tmp_path):
    path = log().ask("Go").call({"text": "a\ud83d"}, "Written").fail("400 no low surrogate in string").write(tmp_path)
    _, copy = mended(path, "broken_text")
    assert "\ud83d" not in text_of(copy) and copy.kinds[copy.sent[-1]] == Kind.SNIP_MARKER


def test_what_a_person_said_outlasts_the_call_that_is_removed(tmp_path):
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
        "the new_string was NOT written to the file). To tell you how to proceed, the user said:\nUse tabs"
    )
    log = Claude().ask("Go").call({"name " * 60: 1}, refusal)
    log.log.records[-1]["message"]["content"][0]["is_error"] = True
    _, copy = mended(log.fail("property_name_above_max_length").write(tmp_path), "long_argument_name")
    assert "Use tabs" in text_of(copy)


@with_calls
def test_a_stub_in_a_calls_arguments_is_a_flaw_and_the_call_goes_whole(log, tmp_path):
    stubbed = {"file_path": "a.py", "content": "[Cleared 1,200 lines from the history.]"}
    document = opened(log().ask("Write").call(stubbed, "Written").answer().write(tmp_path))
    diagnosis = diagnose(document.context)
    assert diagnosis.verdict == "flawed" and [fault.kind for fault in diagnosis.faults] == ["stub_in_arguments"]
    document.apply(diagnosis.proposal())
    copy = opened(*save(document.loaded, document.context).address).context
    assert "[Cleared" not in text_of(copy) and "a.py" in text_of(copy) and diagnose(copy).verdict == "healthy"


def test_a_call_that_was_cleared_in_any_words_is_found(tmp_path):
    context = opened(Claude().ask("Write").call({"content": "Long"}, "Written").answer().write(tmp_path)).context
    row = row_with(context, "Written") - 1
    diagnosis = diagnose(after(context, Clear((row,), ('{"content": "Other words"}',))))
    assert diagnosis.faults[0].rows == [row] and "Other words" not in text_of(diagnosis.proposal().after)


def test_a_fork_whose_compaction_is_void_sends_its_whole_history(tmp_path):
    document = opened(write_json(tmp_path / "fork.json", stale_in_opencode_1()))
    context, diagnosis = document.context, diagnose(document.context)
    assert context.sent.tolist() == list(range(len(document.session.messages)))
    assert context.total > document.session.peak_tokens and abs(context.unexplained) < 0.05 * context.total
    assert diagnosis.verdict == "flawed" and [fault.kind for fault in diagnosis.faults] == ["void_compaction"]
    copy = opened(*save(document.loaded, context).address).context
    assert contents(copy) == contents(context)
    assert '"type": "compaction"' not in json.dumps(json.loads(file_of(copy))["messages"])
