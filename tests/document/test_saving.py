import dataclasses
import errno
import os
import shlex
import signal
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from inspector.compaction.snip import snip_range
from inspector.files.open_file import HOLDING_OBSTRUCTS
from inspector.model.errors import SaveError
from inspector.operations.delivery import copying, disk
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, save, sent

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, signals or shells")


@pytest.fixture
def document(tmp_path):
    document = opened(coding_session(ClaudeLog(), turns=12).write(tmp_path / "original.jsonl"))
    document.apply(snip_range(document.context, [10, 18]))
    return document


def visible(folder):
    return [path.name for path in folder.iterdir() if not path.name.startswith(".")]


def save_in_a_process(folder, before):
    code = f"{before}\nimport sys, inspector\nsys.exit(inspector.main())"
    command = [sys.executable, "-B", "-c", code, "snip", folder / "original.jsonl", "--range", "11:19", "--save"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@posix
@pytest.mark.parametrize(("original", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o400, 0o600)])
def test_the_copy_is_as_private_as_the_original(document, original, expected):
    document.session.address.path.chmod(original)
    again = opened(document.session.address.path)
    assert stat.S_IMODE(save(again.loaded, again.context).address.path.stat().st_mode) == expected


@posix
def test_the_resume_command_keeps_text_as_text(tmp_path, home):
    log = coding_session(ClaudeLog())
    for record in log.records:
        record["cwd"] = "/work/it's $(here); x"
    folder = home / ".claude/projects/slug"
    folder.mkdir(parents=True)
    document = opened(log.write(folder / "s.jsonl"))
    saved = save(document.loaded, document.context)
    assert shlex.split(saved.resume) == [
        "cd",
        "/work/it's $(here); x",
        "&&",
        "claude",
        "--resume",
        saved.address.path.stem,
    ]
    elsewhere = save(document.loaded, document.context, tmp_path / "projects/other")
    assert shlex.split(elsewhere.resume)[-1] == str(elsewhere.address.path)


@posix
def test_a_full_disk_leaves_nothing_behind(document, tmp_path):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    done = save_in_a_process(tmp_path, limit)
    assert done.returncode == 1
    assert done.stderr.startswith("transcript-inspector: Nothing was saved") and done.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["original.jsonl"]


@posix
def test_a_kill_in_mid_save_leaves_no_session_for_an_agent_to_find(document, tmp_path):
    original = (tmp_path / "original.jsonl").read_bytes()
    done = save_in_a_process(tmp_path, "import os\nos.fsync = lambda _: os.kill(os.getpid(), 9)")
    assert done.returncode == -signal.SIGKILL
    assert visible(tmp_path) == ["original.jsonl"]
    assert [path.suffix for path in tmp_path.glob(".*")] == [".tmp"]
    assert (tmp_path / "original.jsonl").read_bytes() == original


def test_a_file_that_reads_back_wrong_is_not_kept(document, tmp_path, monkeypatch):
    real = copying.format_named("claude-code")
    forgetful = dataclasses.replace(real, write=lambda _: real.write(document.unedited.draft(document.unedited)))
    monkeypatch.setattr(copying, "format_named", lambda _: forgetful)
    with pytest.raises(SaveError, match="read back"):
        save(document.loaded, document.context)
    assert [path.name for path in tmp_path.iterdir()] == ["original.jsonl"]


@pytest.mark.skipif(HOLDING_OBSTRUCTS, reason="a private copy keeps the text as it was read")
def test_a_rewritten_source_saves_nothing(document, tmp_path):
    path = document.session.address.path
    path.write_bytes(path.read_bytes().replace(b"Answer 7", b"Answer X"))
    with pytest.raises(SaveError, match="rewritten"):
        save(document.loaded, document.context)
    assert visible(tmp_path) == ["original.jsonl"]


def test_a_removed_source_can_still_be_saved(document):
    document.session.address.path.unlink()
    assert sent(opened(*save(document.loaded, document.context).address).context) == sent(document.context)


@posix
@pytest.mark.parametrize("has_links", [True, False])
def test_not_even_a_dangling_link_is_replaced(document, tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    (link := tmp_path / "Notes.md").symlink_to(tmp_path / "unmounted/notes.md")
    with pytest.raises(SaveError, match=r"Notes\.md exists already"):
        disk.write_new_file(link, lambda path: path.write_text("new"), document.loaded.source.status)
    assert link.is_symlink() and not list(tmp_path.glob(".*"))


def refuse(*_, **__):
    raise PermissionError


def test_it_saves_where_there_are_neither_links_nor_permissions(document, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(Path, "chmod", refuse)
    assert sent(opened(*save(document.loaded, document.context).address).context) == sent(document.context)


@posix
def test_the_rights_of_one_group_do_not_pass_to_another(tmp_path):
    status = SimpleNamespace(st_mode=0o640, st_gid=tmp_path.stat().st_gid + os.getegid() + 1)
    disk.write_new_file(path := tmp_path / "copy", lambda path: path.write_text("new"), status)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_file_that_cannot_be_read_back_is_refused_without_naming_the_temporary_one(document, monkeypatch):
    real = copying.format_named("claude-code")
    idle = dataclasses.replace(real, write=lambda draft: real.write(draft)._replace(write=lambda path: None))
    monkeypatch.setattr(copying, "format_named", lambda _: idle)
    with pytest.raises(SaveError, match=r"could not be read back: it is empty\.$"):
        save(document.loaded, document.context)


def test_a_failure_to_tidy_up_hides_neither_the_cause_nor_a_success(document, tmp_path, monkeypatch):
    def fill_the_disk(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.raises(SaveError, match="the disk is full"):
        disk.write_new_file(tmp_path / "copy", fill_the_disk, document.loaded.source.status)
    assert save(document.loaded, document.context).address.path.exists()
