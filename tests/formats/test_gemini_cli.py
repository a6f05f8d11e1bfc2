import pytest

from inspector.formats.agents.gemini_cli import FORMAT
from inspector.formats.folders import Folders
from inspector.model.message import Kind, State
from tests.support.opening import opened, row_with, sent, shown
from tests.support.other_logs import GeminiLog, write_json, write_lines
from tests.support.samples import sample


def read(tmp_path, log):
    return opened(write_lines(tmp_path / "session.jsonl", log.records))


def messages_of(log):
    return list({record["id"]: record for record in log.records if "id" in record}.values())


def test_what_is_stored_twice_counts_once(tmp_path):
    document = read(tmp_path, GeminiLog(1))
    kinds = ["user", "tool_call", "tool_call", "tool_result", "tool_result", "assistant"]
    assert [kind for kind, _ in sent(document.context)] == kinds
    assert [(call.input, call.output, call.cache_read) for call in document.session.calls] == [
        (5200, 50, 1000),
        (5400, 50, 1000),
    ]


def test_an_old_file_with_results_only_beside_their_calls_reads_the_same(tmp_path):
    log = GeminiLog()
    messages = [message for message in messages_of(log) if "functionResponse" not in str(message["content"])]
    old = opened(write_json(tmp_path / "session.json", {**log.records[0], "messages": messages}))
    assert shown(old.context) == shown(read(tmp_path, log).context)


def test_a_rewind_abandons_messages_and_their_usage(tmp_path):
    log = GeminiLog(2)
    log.records += [{"$rewindTo": "m6"}] * 2
    log.user("Instead")
    document = read(tmp_path, log)
    assert document.context.state(row_with(document.context, "Answer1")) is State.ABANDONED
    assert [text.split()[0] for _, text in sent(document.context)[-2:]] == ["Answer0", "Instead"]
    assert len(document.session.calls) == 2 and not document.session.problems


def test_a_rewind_to_an_unknown_message_is_a_warning(tmp_path):
    log = GeminiLog(1)
    log.records.append({"$rewindTo": "nowhere"})
    log.user("Afresh")
    document = read(tmp_path, log)
    assert sent(document.context) == [("user", "Afresh")] and document.session.problems[0].line == 7


@pytest.mark.parametrize("operation", ["$patch", "$set"])
def test_a_compression_is_one_divider_and_kept_messages_appear_once(tmp_path, operation):
    log = GeminiLog(2)
    log.user("Kept request")
    log.reply("Kept answer")
    old = messages_of(log)
    texts = {"<state_snapshot>So far": "user", "Got it.": "gemini", "Kept request": "user", "Kept answer": "gemini"}
    new = [log.add(kind, [{"text": text}]) for text, kind in texts.items()]
    if operation == "$patch":
        log.records.append({"$patch": {"removeIds": [message["id"] for message in old]}})
    else:
        log.records[-4:] = [{"$set": {"messages": new}}]
    document = read(tmp_path, log)
    assert [text for _, text in sent(document.context)] == list(texts)
    assert [text for _, text in shown(document.context)].count("Kept answer") == 1
    (cut,) = document.session.cuts
    assert (cut.count, cut.call, len(document.session.calls), document.session.compactions) == (12, 5, 5, 1)


def test_a_masked_output_is_a_cleared_row(tmp_path):
    log = GeminiLog(2)
    content = [log.result("call_0_0", "<tool_output_masked>"), log.records[4]["content"][1]]
    log.records.append({"$patch": {"id": "m4", "content": content}})
    context = read(tmp_path, log).context
    row = row_with(context, "Output00")
    assert (context.state(row), context.content(row).text) == (State.CLEARED, "<tool_output_masked>")
    assert [cut.call for cut in context.cuts.values()] == [4]


def test_notices_and_commands_are_not_sent_and_order_can_be_patched(tmp_path):
    log = GeminiLog(0)
    for kind, text in (("user", "One"), ("user", "<session_context>"), ("info", "Update"), ("user", "/help")):
        log.add(kind, text)
    log.records.append({"$patch": {"orderIds": ["m2", "m1"]}})
    assert sent(read(tmp_path, log).context) == [("system", "<session_context>"), ("user", "One")]


def test_files_project_and_subagent(tmp_path):
    chats = tmp_path / ".gemini/tmp/shop/chats"
    (chats / "abc-123").mkdir(parents=True)
    (chats.parent / ".project_root").write_text("/home/dev/shop\n")
    log, child = GeminiLog(0), GeminiLog(0)
    log.user("Look around")
    log.reply("", toolCalls=[{"id": "c", "name": "invoke_agent", "args": {"agent": "x", "prompt": "Map the code"}}])
    child.user("Your task: Map the code")
    paths = [write_lines(chats / name, log.records) for name in ("session-1.jsonl", "session-2.json", "session-1.json")]
    write_lines(chats / "abc-123/0.jsonl", GeminiLog(1).records)
    helper = write_lines(chats / "abc-123/1.jsonl", child.records)
    found = FORMAT.files(Folders({"GEMINI_CLI_HOME": str(tmp_path)}, tmp_path / "elsewhere"))
    assert sorted(path for path in found if path.parent.name == "chats") == paths[:2]
    session = opened(paths[0]).session
    assert (session.project, FORMAT.subagent(session, 0), FORMAT.subagent(session, 1).path) == (
        "/home/dev/shop",
        None,
        helper,
    )


def test_the_scripted_sample():
    document = opened(sample("scripted/gemini-cli/session-2026-12-25T04-05-6a600083.jsonl"))
    assert (document.session.compactions, document.session.peak_tokens, len(document.session.calls)) == (1, 530_000, 7)
    assert document.context.kinds[document.context.sent[1]] == Kind.SUMMARY
    assert 11_884 < document.context.total < 12_000


def test_the_total_leaves_out_the_prompts_of_built_in_tools(tmp_path):
    log = GeminiLog(1)
    messages_of(log)[-1]["tokens"] = {"input": 5400, "output": 50, "tool": 700, "total": 6150}
    assert read(tmp_path, log).session.calls[-1].total == 5450


def test_a_failed_request_is_reported(tmp_path):
    errors = [
        {"id": f"e{at}", "type": "error", "content": text}
        for at, text in enumerate(["[API Error: Too long]", "No such command"])
    ]
    session = opened(write_lines(tmp_path / "session", [*GeminiLog().records, *errors])).session
    assert [failure.message for failure in session.failures] == ["Too long"]
