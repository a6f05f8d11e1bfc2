"""Qwen Code, Copilot CLI and Cline. What the agents themselves do is in test_agents_resuming.py."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from inspector import tools
from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_range
from inspector.doctor.diagnosis import diagnose
from inspector.formats.discovery import candidates, listings
from inspector.formats.folders import Folders
from inspector.formats.originals import NOTES_FILE
from inspector.formats.registry import format_named
from inspector.model.edits import Clear
from inspector.model.errors import ReadError, SaveError
from inspector.model.message import Kind
from inspector.operations.delivery import disk
from tests.formats.test_json_documents import propose, restorable
from tests.support.built import edit
from tests.support.opening import opened, row_with, save, saved_and_reopened, sent, shown
from tests.support.other_logs import PNG, anthropic_messages, write_json
from tests.support.part_logs import ODD, PROJECT, SESSION, TIME, ClineLog, CopilotLog, QwenLog
from tests.support.returning import WAYS

LOGS = {"Qwen Code": QwenLog, "Copilot CLI": CopilotLog, "Cline": ClineLog}
IN_FOLDERS = ["Copilot CLI", "Cline"]


def at_home(log, home):
    """Written where its agent keeps it."""
    if isinstance(log, ClineLog):
        path = home / ".cline/data/sessions" / log.id / f"{log.id}.messages.json"
    elif isinstance(log, CopilotLog):
        path = home / ".copilot/session-state" / SESSION / "events.jsonl"
    else:
        path = home / ".qwen/projects/-home-dev-shop/chats" / f"{SESSION}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return log.write(path)


def listed(home, folders=()):
    return {
        each.address.path: each
        for file in candidates(Folders({}, home), folders, usual=not folders)
        for each in listings(file)
    }


def subagent_of(session, call):
    row = next(at for at, row in enumerate(session.messages) if row.tool_id == call)
    return opened(*format_named(session.format).subagent(session, row))


@pytest.mark.parametrize("name", LOGS)
def test_the_browser_finds_a_session_and_its_copy_once_each(name, home):
    document = opened(path := at_home(LOGS[name]().compact().talk().talk(), home))
    edit(document)
    saved = save(document.loaded, document.context)
    assert not saved.copies_first
    for found in (listed(home), listed(home, list(home.glob(".*")))):
        assert found.keys() == {path, saved.address.path}
        original, copy = found[path], found[saved.address.path]
        assert (original.agent, original.project, original.model) == (name, PROJECT, "mock-1")
        assert (original.tokens, copy.tokens) == (document.session.calls[-1].input, document.context.total)
        assert original.title.startswith(("Request0", "Shop")) and copy.title.endswith("(edited)")


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a POSIX shell")
@pytest.mark.parametrize("name", LOGS)
def test_a_copy_saved_elsewhere_is_brought_to_its_agent(name, home, tmp_path):
    document = opened(LOGS[name]().write(tmp_path / "session"))
    saved = save(document.loaded, document.context, tmp_path / "out")
    subprocess.run(saved.resume.partition(" && cd ")[0], shell=True, check=True, env={**os.environ, "HOME": str(home)})
    (found,) = listed(home)
    assert opened(found).session.saved


@pytest.mark.parametrize("name", ODD)
@settings(max_examples=max(10, settings().max_examples // 20), phases=[Phase.generate])
@given(data=st.data())
def test_any_edits_are_saved_as_previewed(name, data):
    with tempfile.TemporaryDirectory() as folder:
        document = opened(at_home(ODD[name](), Path(folder)))
        for _generation in range(3):
            for _ in range(data.draw(st.integers(1, 3))):
                if (proposal := propose(document.context, data)).edits:
                    document.apply(proposal)
            keep = data.draw(st.sampled_from([True, True, False]))
            reopened = saved_and_reopened(document, keep_removed=keep)
            assert reopened.context.total == pytest.approx(document.context.total, rel=0.02, abs=5)
            assert not reopened.session.problems
            if keep:
                assert shown(reopened.context) == shown(document.context)
                assert restorable(reopened.context) == restorable(document.context)
            document = reopened


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ODD)
def test_what_the_agent_compacted_can_be_put_back_and_saved(name, way, home):
    document = opened(at_home(ODD[name](), home))
    document.apply(WAYS[way](document.context))
    assert shown(saved_and_reopened(document).context) == shown(document.context)


@pytest.mark.parametrize("name", LOGS)
def test_what_is_left_out_is_in_none_of_the_files(name, home, tmp_path):
    document = opened(at_home(LOGS[name]().compact().talk(), home) if name == "Cline" else at_home(LOGS[name](), home))
    document.apply(Proposal(document.context, (Clear((row_with(document.context, "Output30"),), ("[gone]",)),), "", ""))
    document.apply(snip_range(document.context, [row_with(document.context, "Answer3")]))
    if name != "Cline":
        document.apply(snip_range(document.context, [row_with(document.context, "Request0")]))
    save(document.loaded, document.context, tmp_path, keep_removed=False)
    text = "".join(path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file())
    assert "Output31" in text and not [word for word in ("Output30", "Answer3", "Request0") if word in text]


@pytest.mark.parametrize("name", IN_FOLDERS)
def test_a_folder_appears_whole_or_not_at_all(name, home, tmp_path, monkeypatch):
    document, fill = opened(at_home(LOGS[name](), home)), disk._fill

    def fill_up(path, write):
        assert [each.name[0] for each in tmp_path.iterdir()] == ["."]
        if path.name == NOTES_FILE:
            raise OSError(28, "No space left on device")
        fill(path, write)

    def garble(path, write):
        fill(path, write)
        path.write_bytes(path.read_bytes().replace(b"Answer2", b"Another"))

    for fault, message in ((fill_up, "the disk is full"), (garble, "not the one previewed")):
        monkeypatch.setattr(disk, "_fill", fault)
        with pytest.raises(SaveError, match=message):
            save(document.loaded, document.context, tmp_path)
        assert not list(tmp_path.iterdir())


def test_a_folder_never_replaces_another(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(SaveError, match="exists already"):
        disk.write_new_folder(tmp_path / "taken/a", {"a": Path.touch}, {}, tmp_path.stat(), lambda path: None)
    assert list(tmp_path.rglob("*")) == [tmp_path / "taken"]


@pytest.mark.parametrize("name", IN_FOLDERS)
def test_a_copy_whose_notes_are_damaged_or_gone_reads_as_its_agent_sends_it(name, home):
    edit(document := opened(at_home(LOGS[name](), home)))
    path = save(document.loaded, document.context).address.path
    notes = path.with_name(NOTES_FILE)
    for damaged in (notes.read_bytes().partition(b"\n")[0], notes.read_bytes()[:-20], b""):
        notes.write_bytes(damaged)
        assert sent(opened(path).context) == sent(document.context)
        assert "cannot be restored" in opened(path).session.problems[0].message
    notes.unlink()
    assert sent(opened(path).context) == sent(document.context) and not opened(path).session.problems


def test_qwen_codes_compression_shows_the_waiting_prompt_once(tmp_path):
    document = opened(QwenLog(1).compact().write(tmp_path / "session"))
    kinds = [kind for kind, _ in sent(document.context)]
    assert kinds == ["summary", "assistant", "system", "user", "assistant"]
    assert [text for _, text in shown(document.context)].count("Pending") == 1
    assert len(document.session.calls) == 3 and document.session.cuts[0].automatic


def test_qwen_codes_fast_compression_clears_outputs_and_drops_thinking(tmp_path):
    log = QwenLog(2)
    history = json.loads(json.dumps([record["message"] for record in log.records if "message" in record]))
    for message in history:
        message["parts"] = [part for part in message["parts"] if not part.get("thought")]
    history[2]["parts"][0]["functionResponse"]["response"]["output"] = "[Old tool result content cleared]"
    document = opened(log.system("chat_compression", compressedHistory=history).talk().write(tmp_path / "session"))
    states = {text.split()[0]: state for state, text in shown(document.context)}
    assert (states["Output00"], states["Output01"], states["Thinking1"]) == ("cleared", "live", "snipped")
    assert not document.session.compactions
    assert shown(saved_and_reopened(document).context) == shown(document.context)


def test_qwen_codes_fragments_are_joined_and_a_broken_link_is_mended(tmp_path):
    log = QwenLog(2)
    log.records.append({**log.records[-1], "message": {"role": "model", "parts": [{"text": "The rest"}]}})
    log.records[4]["parentUuid"] = "lost"
    document = opened(log.write(tmp_path / "session"))
    assert "Request0" in sent(document.context)[0][1] and sent(document.context)[-1][1].endswith("The rest")
    assert [fault.kind for fault in diagnose(document.context).faults] == ["broken_chain"]
    assert not saved_and_reopened(document).session.problems


def test_qwen_codes_subagent_opens_from_its_call(home):
    path = at_home(QwenLog(1), home)
    (folder := path.parents[1] / "subagents" / SESSION).mkdir(parents=True)
    QwenLog(0).user("Explore", isSidechain=True).write(folder / "agent-a.jsonl")
    write_json(folder / "agent-a.meta.json", {"toolUseId": "call_0_1"})
    subagent = subagent_of(opened(path).session, "call_0_1")
    assert sent(subagent.context) == [("user", "Explore")] and subagent.session.traits.cannot_save


def test_copilots_subagent_is_a_context_of_its_own(tmp_path):
    log = CopilotLog(1).add("subagent.started", "helper", toolCallId="call_0_1")
    document = opened(log.add("user.message", "helper", content="Explore").write(tmp_path / "session"))
    assert "Explore" not in str(shown(document.context))
    assert sent(subagent_of(document.session, "call_0_1").context) == [("user", "Explore")]
    assert document.session.typed(0).startswith("Request0")


def test_copilots_older_logs_get_their_usage_from_its_index(home):
    log = CopilotLog(0).talk().talk()
    log.records = [event for event in log.records if event["type"] != "session.usage_record"]
    log.records[-1]["timestamp"] = "2026-12-01T10:05:00.000Z"
    path = at_home(log, home)
    assert [call.input for call in opened(path).session.calls] == [None, None]
    figures = ", ".join(f"{name}_tokens" for name in ("input", "output", "cache_read", "cache_write", "reasoning"))
    with closing(sqlite3.connect(home / ".copilot/session-store.db")) as index, index:
        index.execute(
            f"CREATE TABLE assistant_usage_events (session_id, agent_id, parent_tool_call_id, {figures}, created_at)"
        )
        rows = [(SESSION, "helper", 1, TIME), ("other", None, 2, TIME), (SESSION, None, 8000, TIME)]
        rows.append((SESSION, None, 8200, "2026-12-01 10:05:01"))
        index.executemany("INSERT INTO assistant_usage_events VALUES (?, ?, NULL, ?, 40, 0, 0, 0, ?)", rows)
    assert [call.input for call in opened(path).session.calls] == [8000, 8200]


def test_copilots_images_are_kept_only_with_their_message(tmp_path):
    log = CopilotLog(1).add("session.binary_asset", assetId="sha256:1", type="image", mimeType="image/png", data=PNG)
    log.user("Look", attachments=[{"type": "blob", "mimeType": "image/png", "assetId": "sha256:1"}]).reply(
        "A dot"
    ).talk()
    document = opened(log.write(tmp_path / "session"))
    row = row_with(document.context, "Look")
    assert document.context.content(row).images[0].base64 == PNG
    assert PNG in saved_and_reopened(document, keep_removed=False).session.address.path.read_text("utf-8")
    document.apply(snip_range(document.context, [row]))
    assert PNG not in saved_and_reopened(document, keep_removed=False).session.address.path.read_text("utf-8")


def test_copilots_copy_has_nothing_that_older_releases_refuse(tmp_path):
    edit(document := opened(ODD["Copilot CLI"]().write(tmp_path / "session")))
    text = saved_and_reopened(document).session.address.path.read_text("utf-8")
    assert '"transcriptInspector"' not in text and "\u2028" not in text


def test_any_of_clines_three_files_opens_the_session(home):
    path = at_home(ClineLog().compact().talk(), home)
    others = sorted(set(path.parent.iterdir()) - {path})
    assert [opened(other).session.address.path for other in others] == [path] * 2
    assert opened(path).session.compactions == 1
    path.unlink()
    with pytest.raises(ReadError, match="only accompanies a Cline session"):
        opened(others[0])


def test_clines_compaction_is_ignored_once_the_history_has_changed(home):
    log = ClineLog().compact().talk()
    log.records[0]["content"][0]["text"] = "Reworded"
    session = opened(at_home(log, home)).session
    assert not session.compactions and "does not match" in session.problems[0].message


def test_clines_compaction_without_a_summary_sends_its_own_messages(home):
    log = ClineLog().compact(kept=1).talk()
    log.state["messages"][0] = {**log.records[0], "content": "All requests", "metadata": {"kind": "compaction"}}
    document = opened(at_home(log, home))
    assert [text.split()[0] for _, text in sent(document.context)] == ["All", "Answer3", "Later16", "Reply17"]
    assert shown(saved_and_reopened(document).context) == shown(document.context)


def test_clines_copy_leads_to_none_of_the_originals_files(home):
    log = ClineLog().compact().talk()
    document = opened(at_home(log, home))
    path = save(document.loaded, document.context).address.path
    manifest = path.with_name(f"{path.parent.name}.json").read_text("utf-8")
    assert json.loads(manifest)["messages_path"] == str(path) and log.id not in manifest + path.read_text("utf-8")


def test_clines_images_and_subagents(home):
    image, task = {"type": "image", "data": PNG, "mediaType": "image/png"}, [("spawn", {"task": "Explore"}, "Found")]
    path = at_home(ClineLog(0).user("Look", image).reply("", calls=task).results(task), home)
    helper = {**json.loads(path.read_text("utf-8")), "agent": "subagent", "sessionId": "helper"}
    write_json(path.with_name("helper.messages.json"), {**helper, "messages": ClineLog(0).user("Explore").records})
    session = opened(path).session
    assert (session.messages[0].kind, session.messages[0].images) == (Kind.USER, 1)
    assert subagent_of(session, "spawn").session.traits.cannot_save and list(listed(home)) == [path]


def test_clines_tools_are_understood():
    assert (tools.purpose("run_commands"), tools.purpose("editor")) == (tools.Purpose.COMMAND, tools.Purpose.EDIT)
    assert tools.command('{"commands": ["cd a", "ls"]}') == "cd a\nls"


def test_a_log_that_merely_names_its_session_is_not_clines(tmp_path):
    log = {"sessionId": "s", "agent": "mine", "messages": anthropic_messages()}
    assert opened(write_json(tmp_path / "log.json", log)).session.format == "anthropic"
