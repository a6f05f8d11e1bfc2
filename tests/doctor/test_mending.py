"""Each fault is found, named by its rows and mended, in each format that can have it, and no word is lost."""

import base64
import json

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from inspector.doctor.diagnosis import diagnose
from inspector.document.portable import Names, portable, resolved
from inspector.document.recovery import keep_edits, kept_edits
from inspector.model.message import Image, Kind
from inspector.tokens.images import dimensions
from tests.support import api_rules
from tests.support.logs import SIGNING, words
from tests.support.opening import ask, opened, row_with, save, saved_and_reopened
from tests.support.stuck import (
    EVERY_FORMAT,
    PDF,
    Anthropic,
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    encoded,
    pdf,
    picture,
)

every_format = pytest.mark.parametrize("log", EVERY_FORMAT)
MISLABELLED = "400 messages.8.content.1.image.source.base64: Image does not match the provided media type image/jpeg"


def contents(context):
    return [context.content(row) for row in context.sent.tolist()]


def images(context):
    return [image for content in contents(context) for image in content.images]


def arguments_in(context):
    return [context.content(row).text for row in context.sent.tolist() if context.kinds[row] == Kind.TOOL_CALL]


def mended(path, *kinds):
    """The faults, and the context of the reopened copy."""
    document = opened(path)
    before, diagnosis = document.context, diagnose(document.context)
    assert [fault.kind for fault in diagnosis.faults] == list(kinds)
    assert diagnosis.verdict == "stuck" and all(fault.rows for fault in diagnosis.faults)
    if (proposal := diagnosis.proposal()).edits:
        document.apply(proposal)
    saved = save(document.loaded, document.context)
    copy = opened(*saved.address).context
    assert not saved.refused and not copy.session.failures and diagnose(copy).verdict == "healthy"
    assert contents(copy) == contents(proposal.after)
    assert copy.total == pytest.approx(proposal.after.total, rel=0.02)
    assert set(arguments_in(copy)) <= set(arguments_in(before))
    said = (row for row in before.sent.tolist() if before.kinds[row] in (Kind.USER, Kind.ASSISTANT))
    text = "\n".join(content.text for content in contents(copy))
    assert all(before.content(row).text.strip() in text for row in said)
    return diagnosis.faults, copy


@every_format
def test_a_mislabelled_image_keeps_its_bytes(log, tmp_path):
    wrong = picture(label="image/jpeg")
    (fault,), copy = mended(log().ask("Look", wrong).fail(MISLABELLED).write(tmp_path), "mislabelled_image")
    assert images(copy) == [Image("image/png", wrong.base64)] and len(fault.rows) == 1


@every_format
def test_only_the_image_that_is_too_large_among_many_is_shrunk(log, tmp_path):
    small = [picture(shade=shade) for shade in range(20)]
    log = log().ask("Wide", picture((2400, 300))).answer().ask("More", *small)
    log.fail("At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels")
    _, copy = mended(log.write(tmp_path), "oversized_image")
    assert dimensions(images(copy)[0]) == (2000, 250) and images(copy)[1:] == small


@every_format
def test_an_image_of_too_many_bytes_is_encoded_again(log, tmp_path):
    log = log().ask("Look", picture((300, 300), noisy=True)).fail("image exceeds maximum: 360000 bytes > 50000 bytes")
    (image,) = images(mended(log.write(tmp_path), "oversized_image")[1])
    assert len(image.base64) <= 50_000 and min(dimensions(image)) > 150


@every_format
@pytest.mark.parametrize("cut_short", [False, True])
def test_a_broken_image_leaves_the_sound_one_beside_it(log, cut_short, tmp_path):
    whole = base64.b64decode(picture(noisy=True).base64)
    broken = Image("image/png", encoded(whole[:2000] if cut_short else b"<html>Not found</html>"))
    _, copy = mended(
        log().ask("Look", broken, picture()).fail("Could not process image").write(tmp_path), "invalid_image"
    )
    assert picture() in images(copy) and broken not in images(copy)


@every_format
def test_an_image_in_another_format_is_converted(log, tmp_path):
    log = log().ask("Look", picture(kind="BMP")).fail("You uploaded an unsupported image.")
    (image,) = images(mended(log.write(tmp_path), "invalid_image")[1])
    assert (image.media_type, dimensions(image)) == ("image/png", (40, 30))


@every_format
def test_an_image_that_breaks_no_known_rule_is_the_one_that_came_last(log, tmp_path):
    log = log().ask("First", picture()).answer().ask("Second", picture(shade=9)).fail("Could not process image")
    assert images(mended(log.write(tmp_path), "refused_image")[1]) == [picture()]


@every_format
def test_of_too_many_images_the_oldest_go(log, tmp_path):
    log, pictures = log(), [picture(shade=shade) for shade in range(12)]
    for image in pictures:
        log.ask("Look", image).answer()
    log.ask("Well?").fail("400 Too much media: 0 document pages + 12 images > 10")
    assert images(mended(log.write(tmp_path), "too_many_images")[1]) == pictures[4:]


@every_format
def test_a_request_of_too_many_bytes_loses_its_oldest_images(log, tmp_path):
    log, pictures = log(), [picture((280, 280), noisy=True, shade=shade) for shade in range(4)]
    for image in pictures:
        log.ask("Look", image).answer()
    log.ask("Well?").fail("Request too large (max 1MB). Try removing images.")
    assert images(mended(log.write(tmp_path), "oversized_request")[1]) == pictures[2:]


@pytest.mark.parametrize("log", [Claude, Gemini, OpenCode, Anthropic])
@pytest.mark.parametrize("data", [b"<html>Sign in</html>", PDF[:-8], PDF.replace(b"1 0", b"/Encrypt 1 0")])
def test_a_bad_pdf_goes_and_a_good_one_stays(log, data, tmp_path):
    log = log().ask("Good", pdf()).answer().ask("Bad", pdf(data)).fail("400 The PDF specified was not valid.")
    _, copy = mended(log.write(tmp_path), "bad_pdf")
    assert [document for content in contents(copy) for document in content.documents] == [pdf().base64]


@pytest.mark.parametrize("log", [Claude, Pi, OpenCode])
def test_thinking_without_claudes_signature_is_dropped(log, tmp_path):
    log = log().ask("Go on").fail("400 messages.1.content.0: Invalid `signature` in `thinking` block")
    _, copy = mended(log.write(tmp_path), "foreign_thinking")
    assert not (copy.kinds[copy.sent] == Kind.THINKING).any()


def test_signed_thinking_stays_while_unsigned_thinking_explains_the_error(tmp_path):
    log = Anthropic().ask("Go on").fail("Invalid `signature` in `thinking` block")
    log.messages[5]["content"][0]["signature"] = ""
    (fault,), copy = mended(log.write(tmp_path), "foreign_thinking")
    assert len(fault.rows) == 1 and (copy.kinds[copy.sent] == Kind.THINKING).sum() == 3


def test_a_new_image_takes_the_thinking_that_was_signed_over_the_old(tmp_path):
    log = Claude(SIGNING).ask("Look", picture((8100, 20)))
    log.log.reply("Wide", thinking="It is wide")
    _, copy = mended(log.ask("And?").fail("400 image dimensions exceed 8000 pixels").write(tmp_path), "oversized_image")
    assert not copy.is_sent[row_with(copy, "It is wide")] and copy.is_sent[row_with(copy, "Thought 0")]


def test_another_accounts_reasoning_is_dropped_and_its_summary_written_afresh(tmp_path):
    log = Codex()
    log.log.compact("gAAAA" * 90, encrypted=True)
    log.log.reply("Later", thinking="Hm")
    log.ask("Go on").fail('{"error": {"message": "Could not be verified.", "code": "invalid_encrypted_content"}}')
    _, copy = mended(log.write(tmp_path), "foreign_reasoning", "foreign_summary")
    checkpoint = [line for line in copy.session.address.path.read_text().splitlines() if '"compacted"' in line][-1]
    assert "encrypted_content" not in checkpoint and "part1.py" in checkpoint


def test_only_the_reasoning_that_led_to_nothing_is_dropped(tmp_path):
    log = Codex().ask("Think")
    log.log.reply(thinking="Cut off")
    log.ask("Go on").fail("Item 'rs_1' of type 'reasoning' was provided without its required following item.")
    assert len(mended(log.write(tmp_path), "unpaired_reasoning")[0][0].rows) == 1


@pytest.mark.parametrize("log", [Claude, Pi, Codex, OpenCode, Anthropic])
def test_each_kind_of_bad_arguments(log, tmp_path):
    errors = {
        "oversized_arguments": ({"text": "international " * 76_000}, "Invalid 'input[9].arguments': string too long"),
        "long_argument_name": ({"path": "a.py", "name " * 60: 1}, "property_name_above_max_length"),
    }
    for kind, (arguments, error) in errors.items():
        path = log().ask("Write").call(arguments, "Written").fail(error).write(tmp_path)
        (fault,), copy = mended(path, kind)
        assert "your call" in copy.content(copy.sent[-1]).text and len(fault.rows) == 1


@pytest.mark.parametrize("log", [Claude, Pi, Codex, Anthropic])
@pytest.mark.parametrize(
    ("ids", "error", "kind"),
    [
        (["same", "same"], "400 messages.5.content.1: `tool_use` ids must be unique", "repeated_id"),
        (["Bash:0", "Bash:1"], "400 tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'", "malformed_id"),
    ],
)
def test_calls_get_sound_ids_with_no_edit(log, ids, error, kind, tmp_path):
    log = log().ask("Go").call({"n": 1}, "First", ids[0]).call({"n": 2}, "Second", ids[1]).fail(error)
    (fault,), copy = mended(log.write(tmp_path), kind)
    calls = [copy.message(row).tool_id for row in copy.sent.tolist() if copy.kinds[row] == Kind.TOOL_CALL]
    assert fault.by_saving and len(set(calls)) == len(calls) and not any(":" in call for call in calls)
    assert copy.content(copy.ledger.partners[row_with(copy, "Second")]).text.replace(" ", "") == '{"n":2}'


def test_a_repeated_call_is_left_out_where_no_id_can_be_changed(tmp_path):
    log = OpenCode().ask("Go").call({}, "First", "same").call({}, "Second", "same").fail("tool_use ids must be unique")
    _, copy = mended(log.write(tmp_path), "repeated_id")
    assert copy.is_sent[row_with(copy, "First")] and not copy.is_sent[row_with(copy, "Second")]


def test_a_result_whose_reply_failed_is_left_out(tmp_path):
    log = Pi().ask("Go").call({}, "Orphan")
    log.log.records[-2]["message"]["stopReason"] = "aborted"
    _, copy = mended(
        log.ask("Again").fail("400 unexpected `tool_use_id` in `tool_result` blocks").write(tmp_path), "unpaired_call"
    )
    assert not copy.is_sent[row_with(copy, "Orphan")]


@pytest.mark.parametrize("log", [Claude, Pi, Codex, Anthropic])
def test_a_call_that_the_error_says_has_no_result(log, tmp_path):
    log = log().ask("Go").call({"lost": 1}, "Never written", "call_lost")
    if isinstance(log, Anthropic):
        log.messages.pop()
    else:
        log.log.records = [record for record in log.log.records if "Never written" not in json.dumps(record)]
        log.log.leaf = log.log.records[-1].get("uuid") or log.log.records[-1].get("id")
    log.ask("Again").fail("No tool output found for function call call_lost.")
    _, copy = mended(log.write(tmp_path), "unpaired_call")
    assert "call_lost" not in {copy.message(row).tool_id for row in copy.sent.tolist()}


def test_references_to_a_server_that_is_gone_become_text(tmp_path):
    log = Claude().ask("Search")
    for names in (["mcp__gone__a"], ["mcp__gone__b"], ["Stays"]):
        log.call({"query": "x"}, "")
        references = [{"type": "tool_reference", "tool_name": name} for name in names]
        log.log.records[-1]["message"]["content"][0]["content"] = references
    log.fail("400 Tool reference 'mcp__gone__a' not found in available tools")
    (fault,), copy = mended(log.write(tmp_path), "stale_tool_reference")
    assert len(fault.rows) == 2 and sum("tool_reference" in content.text for content in contents(copy)) == 1


@pytest.mark.parametrize("log", [Claude, Pi, OpenCode, Anthropic])
def test_an_empty_text_is_left_out(log, tmp_path):
    log = (
        log()
        .ask("Go")
        .answer(" ")
        .answer()
        .ask("Again")
        .fail("400 text content blocks must contain non-whitespace text")
    )
    assert all(content.text.strip() for content in contents(mended(log.write(tmp_path), "empty_part")[1]))


def test_an_empty_text_that_has_no_row(tmp_path):
    log = OpenCode().ask("Go")
    log.log.reply({"type": "text", "text": ""}, {"type": "text", "text": "Done"})
    _, copy = mended(log.ask("Again").fail("The content field is empty").write(tmp_path), "empty_part")
    messages = json.loads(copy.session.address.path.read_text())["messages"]
    assert all(part.get("text") != "" for message in messages for part in message["parts"])


def test_half_an_emoji_is_replaced(tmp_path):
    log = Claude().ask("Go").call({}, "Cut \ud83d here").fail("400 not valid JSON: no low surrogate in string")
    assert contents(mended(log.write(tmp_path), "broken_text")[1])[-1].text == "Cut \ufffd here"


@pytest.mark.parametrize("log", [Claude, Pi, Codex, OpenCode])
@pytest.mark.parametrize("error", ["prompt is too long: 42000 tokens > 30000 maximum", "context_length_exceeded"])
def test_a_long_prompt_loses_the_output_that_did_it(log, error, tmp_path):
    log = log().ask("Read").call({"path": "big.log"}, words("Huge", 14_000)).fail(error)
    _, copy = mended(log.write(tmp_path), "too_long")
    assert copy.total < 24_000 and copy.content(row_with(copy, "Huge")).text.startswith("[Cleared")


def test_a_request_is_judged_by_the_rules_alone(tmp_path):
    log = Anthropic().ask("Look", picture(label="image/gif")).call({}, "One", "twice").call({}, "Two", "twice").ask(" ")
    log.messages[1]["content"][0]["signature"] = ""
    _, copy = mended(log.write(tmp_path), "repeated_id", "mislabelled_image", "empty_part", "foreign_thinking")
    api_rules.check_anthropic(json.loads(copy.session.address.path.read_text())["request"]["messages"])


@pytest.mark.parametrize("log", [Claude, Pi, Codex, Gemini, OpenCode])
def test_another_edit_is_saved_with_a_warning_and_its_copy_keeps_the_evidence(log, tmp_path):
    document = opened(log().ask("Look", picture()).fail("Could not process image").write(tmp_path))
    document.apply(snip_range(document.context, [row_with(document.context, "Answer")]))
    saved = save(document.loaded, document.context)
    assert len(saved.refused) == 1 and "refuses an image" in saved.refused[0]
    assert not images(mended(saved.address.path, "refused_image")[1])


@pytest.mark.parametrize("file", [picture((8, 8)), pdf()])
def test_clear_takes_a_small_image_or_a_pdf_when_asked(file, tmp_path):
    document = opened(Claude().ask("Look", file).answer().write(tmp_path))
    proposal = clear_rows(document.context, [row_with(document.context, "Look") + 1])
    assert proposal.title in ("Clear 1 image", "Clear 1 PDF")
    document.apply(proposal)
    assert not any(content.images or content.documents for content in contents(saved_and_reopened(document).context))


def test_a_recovery_file_holds_a_repair(tmp_path):
    document = opened(Claude().ask("Look", picture((8100, 200))).fail("400 image is over 8000 px").write(tmp_path))
    document.apply(diagnose(document.context).proposal())
    keep_edits(tmp_path / "kept.json", document.session.address, portable(document.done, Names(document.session)))
    again = opened(document.session.address.path)
    assert resolved(kept_edits(tmp_path / "kept.json"), Names(again.session), again.context.ledger) == document.done


def test_the_commands_say_that_it_is_stuck_and_save_a_mended_copy(tmp_path, capsys):
    path = Claude().ask("Look", picture(label="image/jpeg")).fail(MISLABELLED).write(tmp_path)
    assert ask(capsys, "stats", path)["failures"] == [MISLABELLED]
    assert "request failed" in ask(capsys, "fit", path, "--target", "50%")["message"]
    assert ask(capsys, "snip", path, "--range", "3:4", "--save")["still_refused"]
    assert ask(capsys, "doctor", path)["saved_to"] is None
    result = ask(capsys, "doctor", path, "--save")
    assert [(problem["rows"], problem["blocks"]) for problem in result["problems"]] == [([21], True)]
    assert result["resume"] and ask(capsys, "doctor", result["saved_to"])["problems"] == []
