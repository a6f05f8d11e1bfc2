import base64
import io
import json

import PIL.Image
import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from inspector.context.receipts import receipt
from inspector.formats.registry import format_named
from inspector.model.message import Kind
from tests.support.logs import SIGNING, ClaudeLog, coding_session, words
from tests.support.opening import DEMO, opened, restore_cut, row_with, saved_and_reopened, sent, shown
from tests.support.samples import sample


@pytest.fixture
def read(tmp_path):
    return lambda log: opened(log.write(tmp_path / "session.jsonl"))


def texts(context):
    return [text for _, text in sent(context)]


def records(document):
    return [json.loads(line) for line in document.session.address.path.read_bytes().splitlines()]


def snip(document, first, last):
    context = document.context
    document.apply(snip_range(context, [row_with(context, first), row_with(context, last)]))


@pytest.mark.parametrize("shape", [{"fan_out": True}, {"fan_out": False}, {"one_record": True}])
def test_parallel_calls_all_keep_their_results(read, shape):
    log = ClaudeLog()
    log.user("go")
    log.reply(calls=[("Read", {"n": n}, f"result {n}") for n in range(3)], **shape)
    log.reply("done")
    document = read(log)
    assert [text for text in texts(document.context) if text.startswith("result")] == [f"result {n}" for n in range(3)]
    assert len(document.session.calls) == 2


def test_a_rewound_branch_is_listed_but_never_counted(read):
    log = ClaudeLog()
    log.user("first")
    (fork,) = log.reply("answer")
    log.user("wrong turn")
    log.reply("wrong answer")
    log.leaf = fork
    log.user("right turn")
    document = read(log)
    assert texts(document.context) == ["first", "answer", "right turn"]
    assert [text for state, text in shown(document.context) if state == "abandoned"] == ["wrong turn", "wrong answer"]
    assert len(document.session.calls) == 1


@pytest.mark.parametrize(
    ("named", "explicit", "expected"),
    [("left", False, ["root", "left"]), ("root", False, ["root", "right"]), ("root", True, ["root"])],
)
def test_last_prompt_chooses_the_leaf(read, named, explicit, expected):
    log = ClaudeLog()
    ids = {"root": log.user("root"), "left": log.user("left")}
    log.leaf = ids["root"]
    log.user("right")
    log.records.append({"type": "last-prompt", "leafUuid": ids[named], "explicit": explicit})
    assert texts(read(log).context) == expected


def test_a_compaction_keeps_its_tail_after_the_summary(read):
    log = ClaudeLog()
    log.user("request")
    log.reply(calls=[("Read", {}, words("old", 3000))])
    tail = log.reply("kept")
    before = log.context
    log.compact("summary", kept=tail)
    log.user("next")
    log.reply("later")
    document = read(log)
    context = document.context
    assert [state for state, _ in shown(context)] == ["compressed"] * 3 + ["live"] * 4
    assert texts(context) == ["summary", "kept", "next", "later"]
    assert document.session.compactions == 1
    after = document.session.calls[-1].input
    assert str(receipt(context, context.cuts[0])) == (
        f"3 messages compacted, {before / 1000:.0f}k to {after / 1000:.0f}k"
    )


def test_one_unknown_id_discards_the_whole_kept_list(read):
    log = ClaudeLog()
    log.user("request")
    log.compact("summary", kept=[*log.reply("kept"), "no-such-id"])
    assert texts(read(log).context) == ["summary"]


def test_only_what_is_sent_becomes_a_row(read):
    log = ClaudeLog()
    log.add("attachment", attachment={"type": "hook_system_message", "content": "for the screen"})
    log.add("attachment", attachment={"type": "skill_listing", "content": "skills"})
    log.add("system", subtype="turn_duration", content="for the screen")
    log.user("<system-reminder>injected</system-reminder>")
    log.add("attachment", attachment={"type": "queued_command", "prompt": "typed meanwhile"})
    log.records.append({"type": "api-request-blob", "message": {"role": "user", "content": "a copy"}})
    log.add("assistant", isApiErrorMessage=True, message={"id": "e", "model": "<synthetic>", "content": "API error"})
    assert [kind for kind, _ in sent(read(log).context)] == ["system", "system", "user"]


def test_a_damaged_line_in_the_chain_costs_only_itself(tmp_path):
    log = ClaudeLog()
    for text in ("one", "two", "three"):
        log.user(text)
    path = log.write(tmp_path / "session.jsonl")
    path.write_bytes(path.read_bytes().replace(b'"two"}}', b'"tw'))
    document = opened(path)
    assert texts(document.context) == ["one", "three"]
    assert [problem.line for problem in document.session.problems] == [2, 3]


def test_a_loop_gives_a_warning(read):
    log = ClaudeLog()
    log.user("one")
    log.records[0]["parentUuid"] = log.user("two")
    document = read(log)
    assert texts(document.context) == ["one", "two"]
    assert "loop" in document.session.problems[0].message


def test_the_last_iteration_is_the_size_of_a_call(read):
    log = ClaudeLog()
    log.user("go")
    log.reply("done")
    parts = [{"type": "message", "input_tokens": tokens} for tokens in (30_000, 31_000)]
    log.records[-1]["message"]["usage"] = {"input_tokens": 61_000, "iterations": parts}
    assert read(log).session.peak_tokens == 31_000


def test_an_image_counts_by_its_area_not_its_bytes(read):
    def tokens(size, model="claude-opus-4-6"):
        data = io.BytesIO()
        PIL.Image.new("RGB", size).save(data, "PNG")
        source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
        log = ClaudeLog(model)
        log.add("user", message={"role": "user", "content": [{"type": "image", "source": source}]})
        log.reply("Seen")
        return read(log).context.tokens[0]

    assert tokens((1000, 750), "claude-opus-4-7") == pytest.approx(36 * 27, abs=10)
    assert tokens((1000, 750)) == pytest.approx(1000, abs=10)
    assert tokens((150, 100)) == pytest.approx(24, abs=10)


def test_the_saved_file_is_one_chain_with_a_marker_and_a_true_usage(read):
    document = read(coding_session(ClaudeLog(SIGNING)))
    snip(document, "Request 1", "Answer 1")
    reopened = saved_and_reopened(document)
    chain = [record for record in records(reopened) if "uuid" in record]
    assert [record["parentUuid"] for record in chain] == [None, *(record["uuid"] for record in chain[:-1])]
    assert {record["sessionId"] for record in chain} == {reopened.session.address.path.stem}
    spelled = json.dumps(chain)
    assert "Source 1" not in spelled and "Thought 0" in spelled and "Thought 2" not in spelled
    marker = next(record["transcriptInspector"] for record in chain if "removed here" in json.dumps(record))
    assert (marker["removedCount"], len(marker["removedIds"])) == (9, 9)
    assert marker["tokensFreed"] == document.unedited.total - document.context.total
    assert chain[-1]["message"]["usage"]["input_tokens"] == document.context.total
    assert reopened.session.peak_tokens == document.session.peak_tokens


def test_untouched_values_keep_their_spelling(tmp_path):
    path = coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")
    odd = rb'{"big": 1.50E+3, "text": "\u00e9\/ \ud83d"}'
    path.write_bytes(path.read_bytes().replace(b'"isSidechain"', b'"odd": ' + odd + b', "isSidechain"', 1))
    assert odd in saved_and_reopened(opened(path)).session.address.path.read_bytes()


def test_a_snip_reopens_dimmed_and_can_be_restored_after_the_agent_went_on(read):
    document = read(coding_session(ClaudeLog()))
    everything = [row for row in sent(document.context) if row[0] != "thinking"]
    snip(document, "Request 1", "Answer 1")
    path = saved_and_reopened(document).session.address.path
    later = ClaudeLog()
    later.records = [json.loads(line) for line in path.read_bytes().splitlines()]
    later.leaf, later.context = later.records[-1]["leafUuid"], document.context.total
    later.user("carry on")
    later.reply("carried on")
    resumed = opened(later.write(path))
    assert ("snipped", words("Request 1", 20)) in shown(resumed.context)
    assert resumed.context.total == pytest.approx(later.context, rel=0.01)

    resumed.apply(restore_cut(resumed.context, next(iter(resumed.context.dividers.values()))))
    again = [row for row in sent(saved_and_reopened(resumed).context) if row[0] != "thinking"]
    assert again == [*everything, ("user", "carry on"), ("assistant", "carried on")]


def test_a_secret_that_is_left_out_is_nowhere_in_the_file(read):
    log = ClaudeLog(SIGNING)
    log.user("hello")
    log.reply("hi")
    log.user("the key is SECRET")
    log.reply(thinking="SECRET noted", calls=[("Bash", {"command": "echo SECRET"}, "SECRET")])
    log.add("progress", data={"output": "SECRET"})
    log.add("attachment", attachment={"type": "edited_text_file", "snippet": "KEY=SECRET"})
    log.add("attachment", attachment={"type": "hook_success", "hookEvent": "PostToolUse", "stdout": "SECRET"})
    log.reply("end of it")
    log.user("go on")
    log.reply(thinking="I recall SECRET", text="going on")
    log.add("system", subtype="away_summary", content="You pasted SECRET")
    log.records += [{"type": "ai-title", "aiTitle": "About SECRET"}, {"type": "newer", "copy": "SECRET"}]
    document = read(log)
    snip(document, "the key", "end of it")
    assert b"SECRET" in saved_and_reopened(document).session.address.path.read_bytes()
    reopened = saved_and_reopened(document, keep_removed=False)
    assert b"SECRET" not in reopened.session.address.path.read_bytes()
    (number,) = reopened.context.dividers.values()
    assert "left out" in reopened.context.why_not_restorable(number)


@pytest.mark.parametrize("damage", [{"version": 99}, {"cuts": "?"}])
def test_snipped_rows_stay_out_when_our_notes_cannot_be_read(read, damage):
    document = read(coding_session(ClaudeLog()))
    snip(document, "Request 1", "Answer 1")
    reopened = saved_and_reopened(document)
    log = ClaudeLog()
    log.records = [{**r, **damage} if r["type"] == "transcript-inspector" else r for r in records(reopened)]
    damaged = read(log)
    assert sent(damaged.context) == sent(reopened.context)
    assert "cannot be restored" in damaged.session.problems[0].message


def subagent_of(document):
    session = document.session
    row = next(
        row for row, m in enumerate(session.messages) if m.kind is Kind.TOOL_CALL and m.tool in ("Task", "Agent")
    )
    return opened(*format_named(session.format).subagent(session, row)), session.content(row).text


@pytest.mark.parametrize("name", [None, "scripted/claude-code/dddddddd-0000-4000-8000-000000000004.jsonl"])
def test_a_subagent_opens_as_a_context_of_its_own(name):
    child, arguments = subagent_of(opened(sample(name) if name else DEMO))
    assert ("user", json.loads(arguments)["prompt"]) in sent(child.context)
    assert child.session.traits.cannot_save


@pytest.mark.parametrize(
    ("letter", "number", "calls"), [("a", 1, 6), ("c", 3, 1), ("d", 4, 2), ("e", 5, 5), ("f", 6, 0)]
)
def test_scripted_samples_hold_the_calls_that_the_real_agent_resumes_with(letter, number, calls):
    document = opened(sample(f"scripted/claude-code/{letter * 8}-0000-4000-8000-00000000000{number}.jsonl"))
    kinds = [kind for kind, _ in sent(document.context)]
    assert (kinds.count("tool_call"), kinds.count("tool_result")) == (calls, calls)
    assert "compressed" not in [state for state, _ in shown(document.context)] or document.session.compactions == 1


def png():
    data = io.BytesIO()
    PIL.Image.new("RGB", (900, 700)).save(data, "PNG")
    return base64.b64encode(data.getvalue()).decode()


def chain_text(document):
    """What the CLI reads, knowing nothing of our notes."""
    return json.dumps([record for record in records(document) if "uuid" in record])


def test_a_restore_never_leaves_a_reply_first(read):
    document = read(coding_session(ClaudeLog()))
    snip(document, "Source 1", "Source 1")
    snip(document, "Request 0", "Answer 2")
    assert "cannot begin with a reply" in restore_cut(document.context, 0).title
    document.apply(restore_cut(document.context, 1))
    assert restore_cut(document.context, 0).edits


def test_a_cleared_secret_is_in_no_stub_and_no_screen_copy(read):
    log = ClaudeLog()
    log.user("go")
    log.reply(calls=[("Write", {"file_path": ".env", "content": words("db_password_hunter", 200)}, "ok")])
    log.records[-1]["toolUseResult"] = {"content": "db_password_hunter"}
    log.reply(calls=[("Bash", {"command": "run"}, "error: db_password_hunter " + words("Log", 200), True)])
    log.reply("done")
    document = read(log)
    document.apply(clear_rows(document.context, range(5)))
    assert "hunter" in " ".join(texts(document.context))
    assert b"hunter" not in saved_and_reopened(document, keep_removed=False).session.address.path.read_bytes()


def test_mentioned_files_and_selections_are_rows_that_leave_only_with_their_range(read):
    log = ClaudeLog()
    log.user("look at @picture.png")
    log.add("attachment", attachment={"type": "file", "content": {"file": {"type": "image/png", "base64": png()}}})
    log.add("attachment", attachment={"type": "newer_kind", "data": "KEPT"})
    log.reply("seen")
    log.user("second")
    log.add("attachment", attachment={"type": "selected_lines_in_ide", "content": "KEY=SECRET"})
    log.add("attachment", attachment={"type": "newer_kind", "data": "SECRET"})
    log.reply("noted")
    document = read(log)
    assert document.context.sizes[1] > 800
    snip(document, "second", "noted")
    saved = chain_text(saved_and_reopened(document, keep_removed=False))
    assert png() in saved and "KEPT" in saved and "SECRET" not in saved


def test_clearing_an_image_in_a_queued_prompt_reaches_the_agent(read):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png()}}
    log = coding_session(ClaudeLog(), 1)
    log.add("attachment", attachment={"type": "queued_command", "prompt": [{"type": "text", "text": "see"}, image]})
    document = read(log)
    document.apply(clear_rows(document.context, [len(document.session.messages) - 1]))
    for keep in (True, False):
        saved = chain_text(saved_and_reopened(document, keep_removed=keep))
        assert png() not in saved and "[Cleared 1 image.]" in saved


@pytest.mark.parametrize("keep", [True, False])
def test_a_rewound_copy_has_a_true_size_for_the_agent_and_for_us(read, keep):
    document = read(coding_session(ClaudeLog()))
    snip(document, "Request 0", "Answer 1")
    context, log = document.context, ClaudeLog()
    row = row_with(context, "Answer 2")
    expected = context.total - context.tokens[context.places > row].sum()
    log.records = records(saved_and_reopened(document, keep_removed=keep))
    leaf = next(record for record in log.records if record.get("uuid") == context.message(row).id)
    assert leaf["message"]["usage"]["input_tokens"] == expected
    log.records.append({"type": "last-prompt", "leafUuid": leaf["uuid"], "explicit": True})
    assert read(log).context.total == pytest.approx(expected, rel=0.02)


def test_a_snip_whose_marker_a_compaction_kept_can_be_restored(read):
    document = read(coding_session(ClaudeLog()))
    snip(document, "Request 2", "Answer 2")
    log = ClaudeLog()
    log.records = records(saved_and_reopened(document))
    chain = [record for record in log.records if "uuid" in record]
    marker = next(at for at, record in enumerate(chain) if "removed here" in json.dumps(record))
    log.leaf = chain[-1]["uuid"]
    log.records += [{"type": "mode"}] * 20
    log.compact("summary", kept=[record["uuid"] for record in chain[marker:]])
    compacted = read(log)
    number = next(number for number, cut in compacted.context.cuts.items() if cut.action == "snip")
    compacted.apply(restore_cut(compacted.context, number))
    assert texts(saved_and_reopened(compacted).context)[:2] == ["summary", words("Request 2", 20)]


def test_a_pdf_takes_what_usage_shows(read):
    log = coding_session(ClaudeLog())
    source = {"type": "base64", "media_type": "application/pdf", "data": base64.b64encode(b"%PDF").decode()}
    log.add("user", message={"role": "user", "content": [{"type": "document", "source": source}]})
    log.context += 50_000
    log.reply("read it")
    context = read(log).context
    assert context.sizes[row_with(context, "pdf document")] == pytest.approx(50_000, rel=0.01)


def test_an_unanswered_call_is_dropped_once_the_user_speaks_again(read):
    log = ClaudeLog()
    log.user("go")
    log.leaf = log.reply(calls=[("Bash", {"command": "slow"}, "never")])[0]
    log.records.pop()
    assert [kind for kind, _ in sent(read(log).context)] == ["user", "tool_call"]
    log.user("never mind")
    assert texts(read(log).context) == ["go", "never mind"]
