"""Rules about single records of Claude Code's that the usual sessions do not show."""

from inspector.compaction.clear import clear_rows
from inspector.model.message import Kind
from tests.support.logs import ClaudeLog, words
from tests.support.opening import saved_and_reopened, sent
from tests.support.work import document_of


def test_a_response_has_the_usage_of_its_last_record(tmp_path):
    log = ClaudeLog()
    log.user("Why?")
    log.reply("Because.", thinking="Hm.")
    message = log.records[-1]["message"]
    message["usage"] = {**message["usage"], "output_tokens": 77}
    assert [call.output for call in document_of(log, tmp_path).session.calls] == [77]


def test_a_boundary_ends_the_context_even_if_it_names_a_parent(tmp_path):
    log = ClaudeLog()
    log.user("Old")
    log.reply("Answer")
    log.add("system", subtype="compact_boundary", logicalParentUuid=log.leaf)
    log.user("Summary", isCompactSummary=True)
    assert sent(document_of(log, tmp_path).context) == [("summary", "Summary")]


def test_a_bulky_call_takes_the_screens_copy_of_its_result_along(tmp_path):
    log, content = ClaudeLog(), words("Written", 600)
    log.user("Write it")
    log.reply(calls=[("Write", {"file_path": "a.py", "content": content}, "ok")])
    log.records[-1]["toolUseResult"] = {"content": content}
    log.reply("Done")
    document = document_of(log, tmp_path)
    call = next(row for row, message in enumerate(document.session.messages) if message.kind is Kind.TOOL_CALL)
    document.apply(clear_rows(document.context, [call]))
    lines = saved_and_reopened(document).session.address.path.read_text("utf-8").splitlines()
    assert ["transcript-inspector-original" in line for line in lines if content in line] == [True, True]
