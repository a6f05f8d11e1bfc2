import json
import sqlite3
from contextlib import closing

import pytest

from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_range
from inspector.formats.agents.opencode import FORMAT, spread
from inspector.formats.folders import Folders
from inspector.formats.registry import sessions_in
from inspector.model.edits import Clear
from inspector.model.errors import ReadError, SaveError
from inspector.model.message import Kind, State
from tests.support.built import edit
from tests.support.opening import opened, row_with, save, saved_and_reopened, sent, shown
from tests.support.other_logs import PNG, OpenCodeLog, opencode_second, opencode_second_story, write_json
from tests.support.samples import sample


def read(tmp_path, log):
    return opened(write_json(tmp_path / "export.json", log.export))


def starts(context):
    return [text.split()[0] for _, text in sent(context)]


def snipped(document, first, last=None):
    document.apply(snip_range(document.context, [row_with(document.context, text) for text in (first, last or first)]))
    return document


def test_a_summary_is_sent_before_the_messages_that_it_kept(tmp_path):
    document = read(tmp_path, OpenCodeLog(2).talk().compact(2).talk())
    assert starts(document.context) == ["What", "Summary9", "Later6", "Reply7", "Later10", "Reply11"]
    (cut,) = document.session.cuts
    assert (cut.call, cut.automatic, len(document.session.calls)) == (5, True, 6)
    assert cut.tokens_before == document.session.calls[4].input + document.session.calls[4].output


def test_a_failed_compaction_or_reply_changes_nothing(tmp_path):
    log = OpenCodeLog(1).compact(0)
    log.messages[-1]["info"]["error"] = {"name": "APIError"}
    document = read(tmp_path, log)
    assert document.session.compactions == 0 and starts(document.context)[0] == "Request0"
    assert "Summary4" not in starts(document.context)


def test_a_missing_tail_is_a_warning(tmp_path):
    log = OpenCodeLog(2).compact()
    del log.messages[3]
    assert "sends the whole history" in read(tmp_path, log).session.problems[0].message


def test_a_pruned_output_is_cleared_from_the_next_call_on(tmp_path):
    log = OpenCodeLog(2)
    log.messages[1]["parts"][2]["state"]["time"]["compacted"] = log.messages[3]["info"]["time"]["created"]
    context = read(tmp_path, log).context
    assert context.content(row_with(context, "Output00")).text == "[Old tool result content cleared]"
    assert [cut.call for cut in context.cuts.values()] == [2]


def test_undone_messages_are_abandoned_and_not_saved(tmp_path):
    log = OpenCodeLog(3)
    log.info["revert"] = {"messageID": log.messages[6]["info"]["id"]}
    document = read(tmp_path, log)
    assert document.context.state(row_with(document.context, "Answer2")) is State.ABANDONED
    assert "Answer2" not in saved_and_reopened(snipped(document, "Answer0")).session.address.path.read_text("utf-8")


def test_attachments_and_unfinished_tools_are_read_and_can_be_cleared(tmp_path):
    log = OpenCodeLog(0)
    image = {"type": "file", "mime": "image/png", "url": f"data:image/png;base64,{PNG}"}
    looked, running = log.tool("a", {}, "Seen"), {**log.tool("b", {}, ""), "state": {"status": "running", "input": {}}}
    looked["state"]["attachments"] = [image]
    log.user(image, {"type": "file", "mime": "text/plain"}, {"type": "text", "text": "Hidden", "ignored": True})
    log.reply(looked, running)
    document = read(tmp_path, log)
    rows = document.context.sent.tolist()
    assert [len(document.context.content(row).images) for row in rows] == [1, 0, 0, 1, 0]
    assert sent(document.context)[-1] == ("tool_result", "[Tool execution was interrupted]")
    document.apply(Proposal(document.context, (Clear((rows[0], *rows[-2:]), ("[gone]",) * 3),), "", ""))
    reopened = saved_and_reopened(document, keep_removed=False)
    assert [text[:8] for _, text in sent(reopened.context)] == ["[Cleared", "{}", "{}", "[Cleared", "[Cleared"]
    assert PNG not in reopened.session.address.path.read_text("utf-8")


def test_repeated_messages_count_once(tmp_path):
    log = OpenCodeLog(2)
    clean = read(tmp_path, log)
    log.messages *= 2
    assert read(tmp_path, log).session.calls == clean.session.calls


def test_reasoning_that_the_input_never_grew_by_is_not_counted(tmp_path):
    log = OpenCodeLog(1, model="gpt-5.4")
    log.messages[1]["info"]["tokens"]["reasoning"] = 3000
    log.messages[1]["parts"][1]["metadata"] = {"openai": {"reasoningEncryptedContent": "x" * 9000}}
    assert read(tmp_path, log).context.by_kind[Kind.THINKING] < 20
    log.messages[2]["info"]["tokens"]["input"] += 3100
    assert read(tmp_path, log).context.by_kind[Kind.THINKING] == pytest.approx(3000, rel=0.1)


def test_the_file_for_import_has_new_ids_true_usage_and_unknown_parts(tmp_path):
    log = OpenCodeLog(3)
    log.messages[-1]["parts"].append({"type": "hologram", "id": "prt_z"})
    log.add([], role="observer")
    document = snipped(read(tmp_path, log), "Request1", "Answer1")
    saved = save(document.loaded, document.context)
    text = saved.address.path.read_text("utf-8")
    export = json.loads(text)
    assert "aaaaaaaaaaaaaa" not in text and "ses_story" not in text
    assert (
        saved.resume
        == f"cd /home/dev/shop && opencode import {saved.address.path} && opencode --session {export['info']['id']}"
    )
    *_, reply, unknown = export["messages"]
    assert reply["info"]["tokens"]["total"] == document.context.total
    assert (reply["parts"][-1]["type"], unknown["info"]["role"]) == ("hologram", "observer")
    # Import keeps only these two keys.
    imported = opened(write_json(tmp_path / "again.json", {key: export[key] for key in ("info", "messages")}))
    assert sent(imported.context) == sent(document.context)
    assert imported.context.total == pytest.approx(document.context.total, rel=0.01)


def test_the_database_reads_like_the_export_and_only_its_session_tables_are_touched(tmp_path, monkeypatch):
    log = OpenCodeLog(2).compact().talk()
    path, touched, connect = log.database(tmp_path / "opencode.db"), set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and touched.add(table)) or 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    document = opened(path)
    assert shown(document.context) == shown(read(tmp_path, log).context)
    saved = saved_and_reopened(snipped(document, "Answer1"), tmp_path / "out").session.address.path
    assert saved.suffix == ".json" and b"not-a-real-key" not in saved.read_bytes()
    assert touched == {"sqlite_master", "session", "message", "part"}


def test_a_subagent_opens_from_its_call_and_is_not_listed(tmp_path):
    log, child = OpenCodeLog(1), OpenCodeLog(0).talk()
    log.messages[1]["parts"][2]["state"]["metadata"]["sessionId"] = child.info["id"] = "ses_child"
    child.messages = json.loads(json.dumps(child.messages).replace("ses_story", "ses_child"))
    (tmp_path / "opencode").mkdir()
    path = child.database(log.database(tmp_path / "opencode/opencode.db"), parent="ses_story")
    assert list(FORMAT.files(Folders({"XDG_DATA_HOME": str(tmp_path)}, tmp_path / "elsewhere"))) == [path]
    (listing,) = sessions_in(path)
    assert (listing.title, listing.project, listing.tokens) == (
        "Shop",
        "/home/dev/shop",
        opened(path).session.peak_tokens,
    )
    document = opened(path)
    address = FORMAT.subagent(document.session, row_with(document.context, "f00.py"))
    assert starts(opened(*address).context) == ["Later0", "Reply1"]
    assert FORMAT.subagent(document.session, row_with(document.context, "f01.py")) is None


def test_the_second_generation(tmp_path):
    document = opened(write_json(tmp_path / "export.json", opencode_second()))
    assert sent(document.context) == [("summary", "So far"), ("user", "Kept"), ("assistant", "Done")]
    assert [(call.input, call.output) for call in document.session.calls] == [(5500, 50)] * 2
    assert (document.session.compactions, document.session.project) == (1, "/home/dev/two")


def test_a_database_of_both_generations_reads_like_their_exports(tmp_path):
    old, new = OpenCodeLog(), opencode_second_story()
    new["info"]["id"] = "ses_second"
    path, session = old.database(tmp_path / "opencode.db"), new["info"]["id"]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(
            """CREATE TABLE session_v2 (id, parent_id, project_id, directory, title, time_updated);
            CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
            CREATE TABLE session_part (message_id, session_id, data);"""
        )
        connection.execute("INSERT INTO session_v2 VALUES (?, NULL, 'p', '/home/dev/two', 'Two', 1)", (session,))
        for number, message in reversed(list(enumerate(new["messages"]))):
            data = json.dumps({key: message[key] for key in message.keys() - {"id", "type"}})
            values = message["id"], session, message["type"], number, data
            connection.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, 1, ?)", values)
    for export in (old.export, new):
        stored, exported = opened(path, export["info"]["id"]), opened(write_json(tmp_path / "export.json", export))
        assert shown(stored.context) == shown(exported.context) and not stored.session.problems
        assert stored.session.calls == exported.session.calls
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO session_part VALUES ('m', ?, '{}')", (session,))
    assert "session_part" in opened(path, session).session.problems[0].message


def from_dump(tmp_path, name):
    with closing(sqlite3.connect(tmp_path / f"{name}.db")) as connection:
        connection.executescript(sample(f"scripted/opencode/{name}.sql").read_text("utf-8"))
    return tmp_path / f"{name}.db"


def test_the_sample_databases_read_like_their_exports(tmp_path):
    first = opened(from_dump(tmp_path, "db-1.19"))
    assert shown(first.context) == shown(opened(sample("scripted/opencode/export-1.19.json")).context)
    migrated = from_dump(tmp_path, "db-2.2-migrated")
    new, old = (opened(*listing.address) for listing in sessions_in(migrated))
    assert shown(new.context) == shown(opened(sample("scripted/opencode/export-2.2.json")).context)
    assert [call.input for call in old.session.calls] == [call.input for call in first.session.calls]
    with closing(sqlite3.connect(migrated)) as connection, connection:
        connection.execute("INSERT INTO session_part VALUES ('m', ?, 0, 'text', NULL, 0, 0, '{}')", (new.session.id,))
    assert "session_part" in opened(migrated, new.session.id).session.problems[0].message


@pytest.mark.parametrize("name", ["real/opencode/v1.4.3-short.json", "scripted/opencode/export-1.19-pruned-tail.json"])
def test_samples_reopen_as_previewed(tmp_path, name):
    document = opened(sample(name))
    document.apply(snip_range(document.context, document.context.sent[3:6].tolist()))
    reopened = saved_and_reopened(document, tmp_path)
    assert shown(reopened.context) == shown(document.context)
    assert reopened.context.total == pytest.approx(document.context.total, rel=0.005)


def test_our_estimate_does_not_reopen_as_reported_usage_when_the_cut_is_left_out(tmp_path):
    document = opened(write_json(tmp_path / "export.json", OpenCodeLog().export))
    document.apply(snip_range(document.context, [row_with(document.context, "Output10")]))
    reopened = saved_and_reopened(document, keep_removed=False)
    assert reopened.session.calls[-1].input == document.session.calls[-1].input
    assert reopened.context.total == document.context.total
    newest = json.loads(reopened.session.address.path.read_text("utf-8"))["messages"][-1]
    assert newest["info"]["tokens"]["total"] == document.context.total


def imported(document, tmp_path):
    """Import keeps only these two keys."""
    export = json.loads(save(document.loaded, document.context).address.path.read_text("utf-8"))
    return {key: export[key] for key in ("info", "messages")}


@pytest.mark.parametrize("noted", [True, False], ids=["noted", "saved without a note"])
def test_our_estimate_does_not_pass_for_reported_usage_after_import(tmp_path, noted):
    log = OpenCodeLog()
    log.messages[-1]["parts"].append({"type": "step-finish", "tokens": log.messages[-1]["info"]["tokens"]})
    document = snipped(read(tmp_path, log), "Request1", "Answer2")
    export = imported(document, tmp_path)
    for part in (part for message in export["messages"] for part in message["parts"] if not noted):
        part.get("metadata", {}).get("transcriptInspector", {}).pop("estimate", None)
    # A fork changes every id.
    again = opened(write_json(tmp_path / "again.json", json.loads(json.dumps(export).replace("msg_", "msg_f"))))
    reported = {call.input for call in document.session.calls}
    assert {call.input for call in again.session.calls} <= reported
    assert again.context.total == document.context.total
    twice = opened(write_json(tmp_path / "twice.json", imported(snipped(again, "Answer3"), tmp_path)))
    assert {call.input for call in twice.session.calls} <= reported and twice.context.total == again.context.total


def test_usage_after_an_import_is_the_providers_again(tmp_path):
    log = OpenCodeLog(0)
    log.messages = imported(snipped(read(tmp_path, OpenCodeLog()), "Request1", "Answer2"), tmp_path)["messages"]
    log.tokens = 8500
    context = read(tmp_path, log.talk()).context
    assert 8500 < context.session.calls[-1].input < context.total < 8700


def test_failed_replies_are_shown_with_their_error_and_no_empty_text_is_saved(tmp_path):
    log, empty = OpenCodeLog(2), {"type": "text", "text": ""}
    log.reply(empty, log.tool("t", {}, "Listed"))
    log.reply(empty, error={"name": "MessageAbortedError", "data": {"message": "stopped"}})
    log.user({"type": "text", "text": "Again"}, empty)
    log.reply(error={"name": "APIError", "data": {"message": "a text block is empty"}})
    log.reply(empty)
    document = read(tmp_path, log)
    failures = [text for state, text in shown(document.context) if state == "abandoned" and text]
    assert failures == ["MessageAbortedError: stopped", "APIError: a text block is empty"]
    for keep_removed in (True, False):
        path = saved_and_reopened(document, keep_removed=keep_removed).session.address.path
        messages = json.loads(path.read_text("utf-8"))["messages"]
        assert all(part["text"] for message in messages for part in message["parts"] if part["type"] == "text")


def test_an_empty_text_between_signed_thoughts_stays(tmp_path):
    log, thought = OpenCodeLog(1), {"type": "reasoning", "text": "So", "metadata": {"anthropic": {"signature": "s"}}}
    log.reply(thought, {"type": "text", "text": ""}, thought, {"type": "text", "text": "Done"})
    assert len(imported(read(tmp_path, log), tmp_path)["messages"][-1]["parts"]) == 5


def test_a_child_session_without_its_parent_is_listed_and_opens(tmp_path):
    path = OpenCodeLog(1).database(tmp_path / "opencode.db", parent="ses_gone")
    assert [listing.title for listing in sessions_in(path)] == ["Shop"] == [opened(path).session.title]


def test_the_total_that_opencode_records_is_kept(tmp_path):
    log = OpenCodeLog(1)
    log.messages[-1]["info"]["tokens"]["total"] = 8765
    assert [call.total for call in read(tmp_path, log).session.calls] == [0, 8765]


def test_a_large_copy_is_one_json_document_that_reads_like_a_small_one(tmp_path, monkeypatch):
    document = opened(write_json(tmp_path / "export.json", OpenCodeLog().compact().talk().talk().export))
    edit(document)
    small = saved_and_reopened(document)
    monkeypatch.setattr(spread, "LARGE", 0)
    large = saved_and_reopened(document)
    assert shown(large.context) == shown(small.context) == shown(document.context)
    path, text = large.session.address.path, large.session.address.path.read_text("utf-8")
    assert text.startswith('{"info":\n') and json.loads(text).keys() == {"info", "messages", "transcriptInspector"}
    path.write_text(text[: len(text) // 2], "utf-8")
    with pytest.raises(ReadError, match="damaged or cut short"):
        opened(path)


def test_reading_a_large_copy_back_still_notices_a_wrong_text(tmp_path, monkeypatch):
    document = opened(write_json(tmp_path / "export.json", OpenCodeLog().export))
    monkeypatch.setattr(spread, "LARGE", 0)
    monkeypatch.setattr(spread.records, "dump", lambda value: json.dumps(value).replace("Answer3", "Wrong").encode())
    with pytest.raises(SaveError, match="not the one previewed"):
        saved_and_reopened(document)


@pytest.mark.parametrize(("name", "failures"), [("APIError", ["Too long"]), ("MessageAbortedError", [])])
def test_a_failed_request_is_reported_until_a_reply_follows(name, failures, tmp_path):
    log = OpenCodeLog(1)
    log.reply(error={"name": name, "data": {"message": "Too long"}})
    assert [each.message for each in opened(write_json(tmp_path / "a", log.export)).session.failures] == failures
    assert not opened(write_json(tmp_path / "b", log.talk().export)).session.failures
