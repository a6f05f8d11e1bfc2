"""What is cut for space can be read back from plain files. What a person snips cannot."""

import json
import re
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from inspector.formats.registry import format_named
from inspector.model.errors import SaveError
from inspector.operations import requests
from inspector.operations.delivery import copying, deliver, prepare
from inspector.operations.plan import plan
from inspector.text.numbers import Size
from tests.support.built import BUILT
from tests.support.codex_logs import CodexLog
from tests.support.keys import everything_in
from tests.support.logs import SIGNING, ClaudeLog, words
from tests.support.opening import ask, opened, row_with, sent
from tests.support.other_logs import OpenCodeLog
from tests.support.pi_logs import PiLog

LOGS = [ClaudeLog, CodexLog, PiLog]


def worked(kind=ClaudeLog, *arguments):
    log = kind(*arguments)
    for turn in range(4):
        log.user(f"Request {turn}")
        log.reply(thinking="Hm", calls=[("Bash", {"command": f"make part{turn}"}, words(f"Printed{turn}", 300))])
        log.reply(calls=[("Read", {"file_path": f"part{turn}.py"}, words(f"Listing{turn}", 300))])
        log.reply(calls=[("Write", {"file_path": f"new{turn}.py", "content": words(f"Written{turn}", 300)}, "ok")])
        log.reply(f"Answer {turn}")
    return log


def apply(document, request):
    document.apply(plan(request, document.snapshot))


def saved(document, folder=None):
    delivered = deliver(prepare(requests.Copy(), document.snapshot), folder)
    return delivered, opened(*delivered.address)


def as_read(document):
    return "\n".join(document.context.content(row).text for row in document.context.sent.tolist())


def followed(document):
    """The text of every file that the context points to, found as a model would find it."""
    (folder,) = set(re.findall(r"<cut> is the folder (.*?), which", as_read(document)))
    return [Path(folder, name).read_text("utf-8") for name in re.findall(r"<cut>/(\d+\.txt)", as_read(document))]


def calls(document):
    return Counter(text for kind, text in sent(document.context) if kind == "tool_call")


CUTS = {
    "clear": requests.ClearOld(keep_results=0, arguments=True),
    "work": requests.DropOldWork(1),
    "summary": requests.CompressOld(summary="In short."),
    "fit": requests.Fit(Size(1), keep_messages=2),
}


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("cut", CUTS)
def test_the_model_can_follow_each_pointer_and_no_call_is_rewritten(kind, cut, tmp_path):
    document = opened(worked(kind).write(tmp_path / "session.jsonl"))
    before = calls(document)
    apply(document, CUTS[cut])
    delivered, copy = saved(document)
    assert words("Printed0", 300) in " ".join("".join(followed(copy)).split())
    assert words("Written0", 300)[-40:] in everything_in(delivered.recall) and not calls(copy) - before
    assert 0 <= document.context.total - copy.context.total < 60
    if sys.platform != "win32":
        assert not any(path.stat().st_mode & 0o077 for path in (delivered.recall, *delivered.recall.iterdir()))


@pytest.mark.parametrize("name", BUILT)
def test_every_format_either_offers_its_cut_text_or_never_mentions_it(name, tmp_path):
    BUILT[name](tmp_path / "session")
    document = opened(tmp_path / "session")
    apply(document, requests.CompressRows(document.context.sent, "In short."))
    if not document.session.traits.cannot_save:
        delivered, copy = saved(document, tmp_path / "out")
        is_offered = format_named(document.session.format).recall_folder is not None
        assert all(followed(copy)) if is_offered else "<cut>" not in as_read(copy) and delivered.recall is None


def test_for_a_read_of_a_file_the_stub_says_to_read_it_again(tmp_path):
    document = opened(worked().write(tmp_path / "session.jsonl"))
    apply(document, requests.ClearOld(keep_results=0))
    delivered, copy = saved(document)
    assert copy.context.stubs[row_with(copy.context, "Listing0")].endswith("[Read the file again if you need it.]")
    assert "Listing0" not in everything_in(delivered.recall)
    assert max(map(len, everything_in(delivered.recall).splitlines())) < 2000


@pytest.mark.parametrize("kind", LOGS)
def test_a_later_save_has_the_earlier_files_under_their_numbers_and_names_only_its_own_folder(kind, tmp_path):
    document = opened(worked(kind).write(tmp_path / "session.jsonl"))
    apply(document, requests.DropOldWork(3))
    first, document = saved(document)
    apply(document, requests.ClearOld(keep_results=0))
    second, copy = saved(document)
    assert all((second.recall / path.name).read_bytes() == path.read_bytes() for path in first.recall.glob("*.txt"))
    assert [f"Printed{turn}" in text for turn, text in enumerate(followed(copy))] == [True] * 4
    assert as_read(copy).count(str(second.recall)) == 1 and str(first.recall) not in as_read(copy)


def signed_over_the_notice(tmp_path):
    """A copy with a folder, in which the agent has since thought."""
    document = opened((log := worked(ClaudeLog, SIGNING)).write(tmp_path / "session.jsonl"))
    apply(document, requests.DropOldWork(3))
    first, _ = saved(document)
    log.leaf, known = json.loads(first.address.path.read_bytes().splitlines()[-1])["leafUuid"], len(log.records)
    log.user("Go on")
    log.reply("Yes", thinking="Signed over the notice")
    with first.address.path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in log.records[known:])
    return first


def test_a_later_save_costs_no_signed_thinking_that_the_preview_kept(tmp_path):
    document = opened(signed_over_the_notice(tmp_path).address.path)
    assert "Answer 0" in as_read(document) and "Signed over the notice" in as_read(document)
    assert sent(saved(document)[1].context) == sent(document.context)


def test_what_a_person_snips_is_never_offered_even_if_it_was_cleared_or_summarised_first(tmp_path):
    document = opened(worked().write(tmp_path / "session.jsonl"))
    apply(document, requests.ClearOld(keep_results=0))
    apply(document, requests.SnipRows([row_with(document.context, "Printed0")]))
    turn = range(row_with(document.context, "Request 1"), row_with(document.context, "Request 2"))
    apply(document, requests.CompressRows(turn, "The second turn."))
    apply(document, requests.SnipRows([row_with(document.context, "The second turn.")]))
    document = saved(document)[1]
    apply(document, requests.CompressRows(document.context.sent, "All of it."))
    offered = everything_in(saved(document)[0].recall)
    assert "Printed2" in offered and "Printed0" not in offered and "Printed1" not in offered


def test_the_folder_is_still_named_after_the_cut_that_named_it_is_restored(tmp_path):
    document = opened(worked().write(tmp_path / "session.jsonl"))
    for text in ("Printed0", "Printed1"):
        apply(document, requests.ClearRows([row_with(document.context, text)]))
    apply(document, requests.RestoreCuts([0]))
    assert ["Printed1" in text for text in followed(saved(document)[1])] == [True]


def test_leaving_out_writes_and_mentions_no_folder(tmp_path, capsys):
    path = worked().write(tmp_path / "session.jsonl")
    copy = ask(capsys, "snip", path, "--work-only", "--keep-turns", 3, "--save")["saved_to"]
    result = ask(capsys, "compress", copy, "--auto", "--leave-out", "-o", tmp_path / "out")
    assert result["recall"] is None and len(list((tmp_path / "out").iterdir())) == 1
    assert "<cut>" not in everything_in(tmp_path / "out")


def test_a_save_that_fails_leaves_no_folder(tmp_path, monkeypatch):
    document = opened(worked().write(tmp_path / "session.jsonl"))
    apply(document, requests.DropOldWork(1))
    monkeypatch.setattr(copying, "_sends_the_same", lambda previewed, reopened: False)
    with pytest.raises(SaveError):
        saved(document)
    assert [path.name for path in tmp_path.iterdir()] == ["session.jsonl"]


def test_tidy_removes_only_our_files_and_only_once_their_session_is_gone(tmp_path, home, capsys):
    path = worked(CodexLog).write(tmp_path / "session.jsonl")
    kept, archived, deleted, shared = (ask(capsys, "clear", path, "--auto", "--save") for _ in range(4))
    (archive := home / ".codex" / "archived_sessions").mkdir(parents=True)
    Path(archived["saved_to"]).rename(archive / Path(archived["saved_to"]).name)
    for result in (deleted, shared):
        Path(result["saved_to"]).unlink()
    (own := Path(shared["recall"], "my notes.txt")).write_text("Mine")

    assert {folder["path"] for folder in ask(capsys, "tidy")} == {deleted["recall"], shared["recall"]}
    assert Path(deleted["recall"]).exists()
    ask(capsys, "tidy", "--remove")

    assert not Path(deleted["recall"]).exists() and list(own.parent.iterdir()) == [own] and not ask(capsys, "tidy")
    assert all(list(Path(result["recall"]).glob("*.txt")) for result in (kept, archived))


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        (CodexLog, ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-fork.jsonl"),
        (PiLog, ".pi/agent/sessions/--shop--/fork.jsonl"),
    ],
)
def test_tidy_keeps_the_folder_of_a_deleted_session_while_a_fork_names_it(kind, place, tmp_path, home, capsys):
    result = ask(capsys, "clear", worked(kind).write(tmp_path / "session.jsonl"), "--auto", "--save")
    (fork := home / place).parent.mkdir(parents=True)
    Path(result["saved_to"]).rename(fork)
    assert not ask(capsys, "tidy", "--remove") and list(Path(result["recall"]).glob("*.txt"))
    fork.unlink()
    assert [folder["path"] for folder in ask(capsys, "tidy")] == [result["recall"]]


def test_tidy_keeps_a_folder_that_a_session_in_a_database_names(tmp_path, home, capsys):
    result = ask(capsys, "clear", worked(PiLog).write(tmp_path / "session.jsonl"), "--auto", "--save")
    (path := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    OpenCodeLog().database(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE part SET data = ?", [Path(result["saved_to"]).read_text("utf-8")])
        Path(result["saved_to"]).unlink()
        assert not ask(capsys, "tidy")
        connection.execute("DELETE FROM part")
        assert len(ask(capsys, "tidy")) == 1


def test_tidy_keeps_the_folder_of_a_deleted_session_while_a_later_copy_names_it(tmp_path, capsys):
    first = signed_over_the_notice(tmp_path)
    second, copy = saved(opened(first.address.path))
    first.address.path.unlink()
    assert not ask(capsys, "tidy", "--remove") and all(followed(copy))
    second.address.path.unlink()
    assert len(ask(capsys, "tidy")) == 2


def forked(path):
    """Fork a copy as Claude Code does, without our notes and the records that we wrapped."""
    lines = path.read_text("utf-8").splitlines(keepends=True)
    fork = path.with_name("fork.jsonl")
    fork.write_text("".join(line for line in lines if not json.loads(line)["type"].startswith("transcript-")), "utf-8")
    return opened(fork)


@pytest.mark.parametrize("second", [requests.ClearOld(keep_results=0), CUTS["fit"]])
def test_a_cut_in_a_fork_of_a_copy_leaves_each_inherited_pointer_its_text(second, tmp_path):
    # The first cut takes a turn's worth of rows, so in the fork the last turn has the numbers of the one before.
    document = opened(worked().write(tmp_path / "session.jsonl"))
    apply(document, requests.SnipRows(tuple(range(10))))
    apply(document, requests.ClearOld(keep_results=3))
    first, _ = saved(document)
    inherited = {path.name: path.read_text("utf-8") for path in first.recall.glob("*.txt")}
    fork = forked(first.address.path)
    apply(fork, second)
    delivered, copy = saved(fork)
    files = {path.name: path.read_text("utf-8") for path in delivered.recall.glob("*.txt")}
    assert len(files) > len(files.keys() & inherited.keys()) > 0
    assert all(files[name] == inherited[name] for name in files.keys() & inherited.keys())
    assert any("Printed3" in text for text in followed(copy))


@pytest.mark.parametrize("kind", LOGS)
def test_the_first_pointer_says_what_the_folder_is(kind, tmp_path):
    document = opened(worked(kind).write(tmp_path / "session.jsonl"))
    apply(document, requests.ClearOld(keep_results=0))
    pointing = [text for _, text in sent(saved(document)[1].context) if "<cut>" in text]
    assert ["[<cut> is " in text for text in pointing] == [True, False, False, True]
    assert "<cut>" not in as_read(opened(*deliver(prepare(requests.Copy(True), document.snapshot), None).address))


@pytest.mark.parametrize("kind", LOGS)
def test_a_save_says_that_a_damaged_line_is_not_in_the_copy(kind, tmp_path):
    path = worked(kind).write(tmp_path / "session.jsonl")
    assert not prepare(requests.Copy(), opened(path).snapshot).losses
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:3], b'{"type": "user", "te\n', *lines[3:]]))
    (loss,) = prepare(requests.Copy(), opened(path).snapshot).losses
    assert "could not be read" in loss and "Line 4 " in loss
