"""Saving a rollout so that Codex resumes it."""

import json
import subprocess

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_range
from inspector.model.edits import Clear
from tests.support.codex_logs import THREAD, BareCodexLog, CodexLog, LegacyCodexLog, records_of, said
from tests.support.logs import coding_session, words
from tests.support.opening import opened, row_with, save, saved_and_reopened, sent


def snipped(log, folder):
    document = opened(coding_session(log).write(folder / "original.jsonl"))
    document.apply(
        snip_range(document.context, [row_with(document.context, text) for text in ("Request 1", "Answer 1")])
    )
    return document


def saved_records(document, keep_removed=True):
    return records_of(save(document.loaded, document.context, keep_removed=keep_removed).address.path)


def history(records):
    return [record for record in records if record["type"] == "compacted"][-1]["payload"]["replacement_history"]


def test_the_copy_has_a_new_id_the_original_lines_and_then_what_codex_needs(tmp_path):
    log = CodexLog()
    log.add("world_state", {"full": True, "state": {}})
    document = snipped(log, tmp_path)
    path = save(document.loaded, document.context).address.path
    lines, original = path.read_bytes().splitlines(), (tmp_path / "original.jsonl").read_bytes().splitlines()
    header, *records = records_of(path)
    assert lines[1 : len(original)] == original[1:]
    assert header["payload"]["id"] == header["payload"]["session_id"] != THREAD
    assert path.name.endswith(f"-{header['payload']['id']}.jsonl")
    added = ["compacted", "world_state", "turn_context", "transcript_inspector", "event_msg"]
    assert [record["type"] for record in records[len(original) - 1 :]] == added
    assert records[-1]["payload"]["info"]["last_token_usage"]["total_tokens"] == document.context.total


def test_the_oldest_layout_is_saved_in_one_that_resumes(tmp_path):
    records = saved_records(snipped(BareCodexLog(), tmp_path))
    assert records[0]["type"] == "session_meta"
    assert {"id", "timestamp", "cwd", "originator", "cli_version"} <= records[0]["payload"].keys()
    assert sum(record.get("type") == "response_item" for record in records) == 37


def test_the_checkpoint_holds_nothing_that_makes_codex_skip_it_or_send_too_much(tmp_path):
    log = CodexLog()
    log.item({"type": "message", "role": "user", "content": "half \ud83d"})
    log.reply(calls=[("shell", {}, "x " * 60_000), ("shell", {}, {"content": "old shape", "success": True})])
    request, _, _, long, old = history(saved_records(opened(log.write(tmp_path / "s"))))
    assert request["content"] == said("user", "half \ufffd")["content"]
    assert 48_000 < len(long["output"]) < 48_100
    assert old["output"] == "old shape"


def test_an_unknown_item_is_carried_along(tmp_path):
    log = CodexLog()
    plain, odd = log.item({"type": "future_item"}), log.item({"type": "future_item", "content": 7})
    records = saved_records(snipped(log, tmp_path))
    assert [record["payload"] for record in records[1:3]] == [plain, odd]
    assert plain in history(records)


@pytest.mark.parametrize("keep_removed", [True, False])
def test_images_outputs_and_bulky_calls_of_every_kind_can_be_cleared(keep_removed, tmp_path):
    log, picture = CodexLog(), {"type": "input_image", "image_url": "data:image/png;base64,U0VDUkVU"}
    log.user("Look", picture)
    log.records[-1]["payload"]["item"]["content"].append({"type": "image", "image_url": picture["image_url"]})
    bulky = words("Private", 200)
    log.reply(calls=[("write", {"text": bulky}, "ok"), ("apply_patch", bulky, "ok"), ("view_image", {}, [picture])])
    log.item({"type": "local_shell_call", "call_id": "l", "status": "completed", "action": {"command": [bulky]}})
    log.item({"type": "function_call_output", "call_id": "l", "output": "ok"})
    log.item({"type": "tool_search_call", "call_id": "t", "arguments": {"query": "git"}})
    log.item({"type": "tool_search_output", "call_id": "t", "tools": [{"description": bulky}]})
    # The provider ran this call, so it has no result to leave with, and keeps its arguments exactly.
    search = log.item({"type": "web_search_call", "action": {"query": words("Hosted", 200)}})
    document = opened(log.write(tmp_path / "s"))
    document.apply(clear_rows(document.context, document.context.sent.tolist(), keep_names=False))
    records = saved_records(document, keep_removed)
    items = history(records)
    for secret in (bulky, "U0VDUkVU"):
        assert secret not in json.dumps(items)
        assert (secret in json.dumps(records)) is keep_removed
    pairs = {(item["call_id"], item["type"].removesuffix("_output")) for item in items if "call_id" in item}
    assert len(pairs) == sum("output" in item for item in items) > 0 and search in items


@pytest.mark.parametrize("kind", [CodexLog, LegacyCodexLog])
def test_leaving_out_keeps_the_display_copies_of_only_what_is_still_sent(kind, tmp_path):
    records = saved_records(snipped(kind(), tmp_path), keep_removed=False)
    events = json.dumps([record for record in records if record["type"] == "event_msg"])
    assert "Request 2" in events and "Answer 2" in events
    assert not [text for text in ("Request 1", "Thought 1", "Source 1", "Answer 1") if text in json.dumps(records)]


@pytest.mark.parametrize("damage", [{"version": 99}, {"cuts": 7}])
def test_with_marks_that_cannot_be_used_the_context_is_still_the_one_that_codex_sends(damage, tmp_path):
    document = snipped(log := CodexLog(), tmp_path)
    document.apply(Proposal(document.context, (Clear((row_with(document.context, "Source 2"),), ("[gone]",)),), "", ""))
    log.records = saved_records(document)
    log.records[-2]["payload"].update(damage)
    reopened = opened(log.write(tmp_path / "damaged"))
    assert [text for _, text in sent(reopened.context)] == [text for _, text in sent(document.context)]
    assert "cannot be restored" in reopened.session.problems[0].message
    assert reopened.session.compactions == 0
    reopened.apply(snip_range(reopened.context, [row_with(reopened.context, "Request 2")]))
    assert not saved_and_reopened(reopened).session.problems


def test_a_line_lost_after_saving_does_not_move_the_cuts_to_other_rows(tmp_path):
    document = snipped(log := LegacyCodexLog(), tmp_path)
    document.apply(snip_range(document.context, [row_with(document.context, "Answer 3")]))
    log.records = [record for record in saved_records(document) if record["payload"].get("role") != "developer"]
    reopened = opened(log.write(tmp_path / "damaged"))
    assert [text for _, text in sent(reopened.context)] == [text for _, text in sent(document.context)]
    assert "cannot be restored" in reopened.session.problems[0].message


def test_a_rollback_after_saving_takes_the_turns_of_the_edited_history(tmp_path):
    path = saved_and_reopened(snipped(log := CodexLog(), tmp_path)).session.address.path
    log.resume(path).event("thread_rolled_back", num_turns=2)
    assert sent(opened(log.write(path)).context)[-1][0] == "snip_marker"


def test_the_resume_command_brings_the_copy_to_codexs_folder_once(tmp_path, home):
    document = snipped(CodexLog(cwd=str(tmp_path)), tmp_path)
    saved = save(document.loaded, document.context, tmp_path / "it's here")

    def run():
        script = f'codex() {{ echo "$@"; }}; {saved.resume}'
        return subprocess.run(["sh", "-c", script], check=True, capture_output=True, text=True).stdout.strip()

    assert run() == f"resume {opened(saved.address.path).session.id}"
    (copy,) = home.glob(f".codex/sessions/*/*/*/{saved.address.path.name}")
    copy.write_text("continued")
    run()
    assert copy.read_text() == "continued"
    assert "cp " not in save(document.loaded, document.context, copy.parent).resume


@pytest.mark.parametrize(
    ("folder", "copies"),
    [("sessions", True), (".codex/archived_sessions", True), (".codex/sessions/2026/01/02", False)],
)
def test_only_a_dated_folder_is_taken_for_codexs_own(folder, copies, tmp_path):
    document = snipped(CodexLog(), tmp_path)
    assert (" cp " in save(document.loaded, document.context, tmp_path / folder).resume) == copies


def test_what_current_models_send_besides_messages_stays_in_a_copy(tmp_path):
    log = CodexLog()
    tools = log.item({"type": "additional_tools", "role": "developer", "tools": [{"name": "exec"}]})
    delegated = log.item({"type": "function_call_output", "name": "send", "output": "A task from another thread"})
    assert all(item in history(saved_records(snipped(log, tmp_path))) for item in (tools, delegated))


def test_saving_again_and_again_does_not_add_the_context_each_time(tmp_path):
    document, sizes = opened(coding_session(CodexLog(), turns=8).write(tmp_path / "s")), []
    for turn in range(4):
        document.apply(snip_range(document.context, [row_with(document.context, f"Answer {turn}")]))
        document = saved_and_reopened(document)
        sizes.append(document.session.address.path.stat().st_size)
    assert sizes[-1] < 1.2 * sizes[0]


def test_a_rollover_is_not_called_a_summary(tmp_path):
    log = coding_session(CodexLog())
    log.add("compacted", {"message": "", "replacement_history": [log.records[1]["payload"]]})
    session = opened(log.write(tmp_path / "s")).session
    assert session.compactions == 0 and [cut.action for cut in session.cuts] == ["snip"]
