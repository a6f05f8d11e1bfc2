"""Reading and saving the sessions of pi and OpenClaw."""

import json

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from inspector.formats.agents.pi import FORMAT
from inspector.formats.folders import Folders
from inspector.formats.format import Metadata
from tests.formats.test_codex_and_pi_copies import pi_would_send, unframed
from tests.support.codex_logs import records_of
from tests.support.logs import OVERHEAD, coding_session, words
from tests.support.opening import opened, row_with, save, saved_and_reopened, sent, shown
from tests.support.pi_logs import FlatPiLog, PiLog


class SecondPiLog(PiLog):
    version = 2


def texts(document):
    return [unframed(text) for _, text in sent(document.context)]


def in_state(document, state):
    return [text for found, text in shown(document.context) if found == state]


def turns(log, *names):
    return [[log.user(name), *log.reply(f"Answer {name}")] for name in names]


def saved_records(document, keep_removed=True):
    return records_of(save(document.loaded, document.context, keep_removed=keep_removed).address.path)


def snipped(log, folder):
    document = opened(coding_session(log).write(folder / "original.jsonl"))
    document.apply(
        snip_range(document.context, [row_with(document.context, text) for text in ("Request 1", "Answer 1")])
    )
    return document


@pytest.mark.parametrize("kind", [FlatPiLog, SecondPiLog, PiLog])
def test_every_version_puts_the_summary_before_what_it_kept_and_is_saved_as_version_3(kind, tmp_path):
    log = kind()
    log.compact("So far", turns(log, "One", "Two")[1])
    log.attachment("From a hook")
    document = opened(log.write(tmp_path / "s"))
    assert texts(document) == ["So far", "Two", "Answer Two", "From a hook"]
    assert (in_state(document, "compressed"), document.session.compactions) == (["One", "Answer One"], 1)
    records = saved_records(document)
    assert records[0]["version"] == 3 and "hookMessage" not in json.dumps(records)
    assert list(pi_would_send(records)) == texts(document)


def test_usage_includes_the_cache_and_leaves_little_unexplained(tmp_path):
    context = opened(coding_session(log := PiLog()).write(tmp_path / "s")).context
    assert context.total == pytest.approx(log.context, abs=40)
    assert context.overhead == pytest.approx(OVERHEAD, abs=40)


def test_only_the_newest_compaction_decides_even_if_it_keeps_more(tmp_path):
    log = PiLog()
    _, second, third = turns(log, "One", "Two", "Three")
    log.compact("Older", third)
    log.compact("Newer", second)
    assert texts(opened(log.write(tmp_path / "s"))) == ["Newer", "Two", "Answer Two", "Three", "Answer Three"]


def test_other_branches_and_failed_replies_are_shown_but_never_count(tmp_path):
    log = PiLog()
    log.leaf = turns(log, "One", "Two")[0][-1]
    log.add("branch_summary", summary="Tried two")
    log.reply("Half a", stop="aborted")
    log.message("bashExecution", command="ls", output="a", exitCode=2)
    log.message("bashExecution", command="env", output="b", excludeFromContext=True)
    document = opened(log.write(tmp_path / "s"))
    assert in_state(document, "abandoned")[:3] == ["Two", "Answer Two", "Half a"]
    assert texts(document)[2:] == ["Tried two</summary>", "Ran `ls`\n```\na\n```\n\nCommand exited with code 2"]
    assert (len(document.session.calls), len(document.session.discarded_calls)) == (1, 2)
    assert shown(saved_and_reopened(document).context) == shown(document.context)


@pytest.mark.parametrize("keep_removed", [True, False])
def test_the_newest_context_edit_applies_and_is_saved_in_a_form_that_old_versions_follow(keep_removed, tmp_path):
    log = PiLog()
    request = log.user("Read it")
    reply, result = log.reply("Reading", calls=[("read", {"path": "a"}, "The file")])
    answer = log.reply("Done")[0]
    call = log.records[2]["message"]["content"][1]
    edits = [(result, None), (result, {"content": "[cleared]"}), (answer, None), (reply, {"content": [call]})]
    for target, replacement in [*edits, (request, {"content": "Read"}), ("unknown", None)]:
        log.add("context_edit", targetId=target, replacement=replacement)
    document = opened(log.write(tmp_path / "s"))
    assert texts(document) == ["Read", '{"path":"a"}', "[cleared]"]
    assert list(pi_would_send(saved_records(document, keep_removed))) == texts(document)


@pytest.mark.parametrize(("parent", "fault"), [("missing", "missing"), ("a0000004", "loop"), ("a0000003", "loop")])
def test_a_broken_link_gives_a_warning_and_a_mended_copy(parent, fault, tmp_path):
    turns(log := PiLog(), "One", "Two")
    log.records[3]["parentId"] = parent
    document = opened(log.write(tmp_path / "s"))
    (problem,) = document.session.problems
    assert problem.line == 4 and fault in problem.message
    assert list(pi_would_send(saved_records(document))) == texts(document) == ["One", "Answer One", "Two", "Answer Two"]


def test_a_last_line_without_an_id_is_kept_but_not_last(tmp_path):
    turns(log := PiLog(), "One")
    log.records.append({"type": "future", "message": 7})
    document = opened(log.write(tmp_path / "s"))
    assert "empty context" in document.session.problems[0].message
    assert log.records[-1] in saved_records(document)[:-1]


def test_a_result_without_its_call_is_sent_with_a_warning(tmp_path):
    turns(log := PiLog(), "One")
    log.message("toolResult", toolCallId="nobody", toolName="read", content=[{"type": "text", "text": "Stray"}])
    document = opened(log.write(tmp_path / "s"))
    assert texts(document)[-1] == "Stray" and document.session.problems[0].line == 4


def test_system_messages_patch_the_prompt_and_are_no_rows(tmp_path):
    log = PiLog()
    log.message("system", content="", sections={"a": "Old", "b": "Kept"}, toolsAdded=[{"name": "read"}])
    log.message("system", content="", sections={"a": "New"})
    log.user("One")
    document = opened(log.write(tmp_path / "s"))
    assert (document.session.overhead_text, texts(document)) == ('New\n\nKept\n\n{"name":"read"}', ["One"])


def test_openclaws_resets_and_bookkeeping_stay_out_of_a_copy_for_pi(tmp_path):
    log = PiLog()
    log.add("reset", firstKeptEntryId=turns(log, "One", "Two")[1][0])
    log.message("assistant", provider="openclaw", model="delivery-mirror", content=[{"type": "text", "text": "Sent"}])
    document = opened(log.write(tmp_path / "s"))
    assert (document.session.agent, document.session.model) == ("OpenClaw", log.model)
    saved = save(document.loaded, document.context)
    assert list(pi_would_send(records_of(saved.address.path))) == texts(document) == ["Two", "Answer Two"]
    assert "pi --session" in saved.resume and "OpenClaw itself no longer resumes" in saved.advice


def test_the_copy_restates_only_the_newest_total_and_leaves_other_lines_as_they_were(tmp_path):
    document = snipped(log := PiLog("gpt-5.6"), tmp_path)
    path = save(document.loaded, document.context).address.path
    usage = records_of(path)[-3]["message"]["usage"]
    assert usage == {**log.records[-1]["message"]["usage"], "totalTokens": document.context.total}
    changed = set((tmp_path / "original.jsonl").read_bytes().splitlines()) - set(path.read_bytes().splitlines())
    assert len(changed) == len(["the header", "the entry after the marker", "the newest reply"])


def test_leaving_out_takes_images_arguments_details_and_labels_too(tmp_path):
    log, bulky = PiLog(), words("Private", 200)
    request = log.user("Look", {"type": "image", "mimeType": "image/png", "data": "U0VDUkVU"})
    log.reply(calls=[("write", {"path": "a", "content": bulky}, bulky)])
    log.add("label", targetId=request, label=bulky)
    document = opened(log.write(tmp_path / "s"))
    document.apply(clear_rows(document.context, document.context.sent.tolist(), keep_names=False))
    kept = saved_and_reopened(document)
    assert bulky in json.dumps(records_of(kept.session.address.path))
    written = json.dumps([*saved_records(document, keep_removed=False), *saved_records(kept, keep_removed=False)])
    assert bulky not in written and "U0VDUkVU" not in written


def test_going_back_in_pi_to_a_removed_message_makes_it_live_again(tmp_path):
    path = saved_and_reopened(snipped(log := PiLog(), tmp_path)).session.address.path
    log.resume(path).leaf = next(record["id"] for record in log.records if "Request 1" in json.dumps(record))
    log.user("Again")
    document = opened(log.write(path))
    assert texts(document) == list(pi_would_send(log.records))
    assert texts(document)[-2:] == [words("Request 1", 20), "Again"]


def test_with_marks_from_a_newer_version_the_context_is_still_the_one_that_pi_sends(tmp_path):
    document = snipped(log := PiLog(), tmp_path)
    log.records = saved_records(document)
    log.records[-2]["data"]["version"] = 99
    reopened = opened(log.write(tmp_path / "newer"))
    assert sent(reopened.context) == sent(document.context)
    assert "newer Transcript Inspector" in reopened.session.problems[0].message


def test_the_usual_folders_honour_the_environment(tmp_path):
    names = [
        ".pi/agent/sessions/--a--/1.jsonl",
        ".openclaw/agents/main/sessions/2.jsonl",
        "x/sessions/--b--/3.jsonl",
        "y/4.jsonl",
    ]
    for path in (tmp_path / name for name in names):
        path.parent.mkdir(parents=True)
        path.touch()
    moved = {"PI_CODING_AGENT_DIR": "~/x", "PI_CODING_AGENT_SESSION_DIR": str(tmp_path / "y")}
    assert sorted(path.stem for path in FORMAT.files(Folders({}, tmp_path))) == ["1", "2"]
    assert sorted(path.stem for path in FORMAT.files(Folders(moved, tmp_path))) == ["2", "3", "4"]


def test_the_metadata_needs_only_the_ends_and_takes_any_shape():
    log = coding_session(PiLog())
    size = log.records[-1]["message"]["usage"]["totalTokens"]
    log.reply("Half a", stop="aborted")
    assert FORMAT.read_metadata(log.records[:4], log.records[-3:]) == Metadata(
        words("Request 0", 20), "/home/dev/shop", log.model, size, 1_000_000
    )
    log.compact("So far")
    assert FORMAT.read_metadata(log.records[:4], log.records[-3:]).tokens is None
    assert (
        FORMAT.read_metadata([{"message": 7}, {"message": {"role": "user", "content": 1}}], [{"modelId": []}])
        == Metadata()
    )
