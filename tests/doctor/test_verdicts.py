"""No alarm on a healthy session, and no cause made up for a failing one."""

import pytest

from inspector.doctor.diagnosis import diagnose
from inspector.doctor.errors import Complaint, complaints_in, outside_cause
from inspector.model.message import Image
from inspector.text.failures import failed_requests
from tests.support.built import BUILT
from tests.support.opening import opened, save
from tests.support.stuck import EVERY_FORMAT, Claude, Codex, Pi, picture

every_format = pytest.mark.parametrize("log", EVERY_FORMAT)


def diagnosed(log, folder):
    return diagnose(opened(log.write(folder)).context)


@pytest.mark.parametrize("name", BUILT)
def test_a_healthy_session_gets_no_alarm(name, tmp_path):
    BUILT[name](tmp_path / "session")
    assert diagnose(opened(tmp_path / "session").context).verdict == "healthy"


@every_format
def test_what_the_provider_went_on_from_is_no_fault(log, tmp_path):
    log = log().ask("Look", Image("image/png", "UkVEQUNURUQ=")).fail("Could not process image").ask("Again").answer()
    diagnosis = diagnosed(log, tmp_path)
    assert diagnosis.verdict == "healthy" and not diagnosis.context.session.failures


@every_format
def test_a_limit_or_an_outage_is_reported_and_blames_no_row(log, tmp_path):
    diagnosis = diagnosed(log().ask("Look", picture()).fail("529 Overloaded"), tmp_path)
    assert diagnosis.verdict == "outside" and not diagnosis.faults
    assert "529 Overloaded" in failed_requests(diagnosis.context.session)


def test_an_unknown_cause_is_called_that_and_blocks_once_it_repeats(tmp_path):
    log = Claude().ask("Go").fail("400 Something odd")
    assert [(fault.kind, fault.blocks) for fault in diagnosed(log, tmp_path).faults] == [("unknown", False)]
    document = opened(log.ask("Again").fail("400 Something odd").write(tmp_path))
    diagnosis = diagnose(document.context)
    assert diagnosis.faults[0].blocks and "not found" in diagnosis.summary and not diagnosis.proposal().edits
    assert "not found" in save(document.loaded, document.context).refused[0]


@pytest.mark.parametrize("log", [Claude, Pi, Codex])
def test_a_compaction_ends_the_failures_before_it(log, tmp_path):
    log = log().ask("Go").fail("prompt is too long")
    log.log.compact("The work so far")
    assert diagnosed(log, tmp_path).verdict == "healthy"


@pytest.mark.parametrize("log", [Pi, Codex])
def test_a_mended_copy_reports_only_its_own_failures(log, tmp_path):
    log = log().ask("Look", picture()).fail("Could not process image")
    document = opened(log.write(tmp_path))
    document.apply(diagnose(document.context).proposal())
    log.log.resume(save(document.loaded, document.context).address.path)
    session = diagnosed(log.ask("Again").fail("500"), tmp_path).context.session
    assert [failure.message for failure in session.failures] == ["500"]


def test_a_call_is_not_blamed_for_an_error_about_another(tmp_path):
    log = Codex().ask("Go")
    log.log.item({"type": "function_call", "name": "Read", "arguments": "{}", "call_id": "call_stopped"})
    log.ask("Again").fail("No tool output found for function call call_elsewhere.")
    assert diagnosed(log, tmp_path).verdict == "unknown"


def test_no_repair_is_promised_where_nothing_can_be_cleared(tmp_path):
    log = Claude()
    log.log.compact("The work so far")
    (fault,) = diagnosed(log.ask("Go").fail("413 Payload Too Large"), tmp_path).faults
    assert fault.blocks and not fault.repair and "Free space" in fault.remedy


def test_an_error_that_codex_records_twice_is_one_failure_in_the_providers_words(tmp_path):
    log, error = Codex().ask("Go"), '{\n "error": {"message": "It \\"broke\\".", "code": null}\n}'
    log.log.event("error", message=error)
    session = diagnosed(log.fail(error), tmp_path).context.session
    assert failed_requests(session) == 'The last request failed: “It "broke".”'


@pytest.mark.parametrize(
    ("error", "complaint"),
    [
        ("messages.3.content.0.tool_result.content.1.image.source.base64: image exceeds 5 MB maximum", "IMAGE"),
        ("messages.2: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1", "PAIRING"),
        ("API Error: 400 due to tool use concurrency issues. Run /rewind", "PAIRING"),
        ("Please ensure that function response turn comes immediately after a function call turn", "PAIRING"),
        ("`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified", "THINKING"),
        ("Item with id 'rs_0a1' not found. Items are not persisted when `store` is set to false.", "REASONING"),
        ("A maximum of 100 PDF pages may be provided.", "PDF"),
        ('413 {"error":{"type":"request_too_large","message":"Request exceeds the maximum size"}}', "BYTES"),
        ("This model's maximum context length is 128000 tokens. However, you requested 130000 tokens.", "TOKENS"),
        ("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000", "TOKENS"),
        ("stream disconnected before completion: Your input exceeds the context window of this model", "TOKENS"),
        ("429 Request too large for gpt-5 on tokens per min (TPM): Limit 30000", None),
        ("400 messages.429.content.413: Invalid `signature` in `thinking` block", "THINKING"),
        ("403 InvalidSignatureException: The request signature does not match", None),
        ("Login expired · Please run /login", None),
        ("Model stream ended with empty response text.", None),
        ("400 Output blocked by content filtering policy", None),
        ("400 DataInspectionFailed: Output data may contain inappropriate content.", None),
        ("400 InternalError.Algo.DataInspectionFailed: Input text data may contain inappropriate content.", "FILTER"),
        ("unable to respond to this request, which appears to violate our Usage Policy", "FILTER"),
        ("Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "FILTER"),
        ("The response was filtered due to the prompt triggering Azure OpenAI's content management policy.", "FILTER"),
        ('403 This model requires moderation. Your input was flagged for "violence"', "FILTER"),
        ("400 Content Exists Risk", "FILTER"),
        ("Throttling error: Too many tokens, please wait before trying again.", None),
        ("ThrottlingException: Too many tokens per day, please wait before trying again.", None),
        ("Too many tokens, please wait before trying again.", None),
        ("502 Upstream request failed", None),
        ("Upstream error: messages.2: text content blocks must be non-empty", "EMPTY"),
        ("Invalid 'input[7].id': 'fc_1'. Expected an ID that begins with 'ctc'.", "ITEM_ID"),
        ("Invalid 'messages[3].tool_calls[0].id': string too long. Expected maximum length 40", "CALL_ID"),
        ("Unable to submit request because Thought signature is not valid", "THOUGHT_SIGNATURE"),
    ],
)
def test_what_an_error_complains_of(error, complaint):
    assert complaints_in(error) == ({Complaint[complaint]} if complaint else set())
    assert complaint or outside_cause(error)


@pytest.mark.parametrize(
    "error",
    [
        "Upstream request failed",
        "400 InternalError.Algo.InvalidParameter: something odd",
        "400 Error from the stream provider: something odd",
        "Unterminated string starting at line 1",
        "unbalanced brackets in the catalog index",
        "400 Unsupported parameter: safety_identifier",
    ],
)
def test_a_word_inside_a_refusal_does_not_make_it_an_outage(error, tmp_path):
    assert diagnosed(Claude().ask("Go").fail(error), tmp_path).verdict == "unknown"
