"""Release 0.1.0 (commit 864d395) stored the files in v0.1.0/, which are never made again, and they must open whole.

That release made them from the sessions of `tests.support.built`. Each folder in an archive is one case. Its
expected.json names the file to open, and holds the rows as that release itself read them.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from inspector.document.portable import Names, resolved
from inspector.document.recovery import kept_edits
from inspector.document.recovery_files import recovery_paths
from inspector.model.session import Address
from inspector.storage import cache_folder, config_folder, state_folder
from inspector.ui.shell.settings import Settings
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask, opened, restore_cut, saved_and_reopened, sent

FILES = Path(__file__).parent / "v0.1.0"
POLICIES = json.loads((FILES / "policies.json").read_bytes())


def cases(*archives):
    return [
        pytest.param(archive, case.name, id=f"{archive.stem}/{case.name}")
        for archive in sorted(archives)
        for case in zipfile.Path(archive).iterdir()
    ]


def unpacked(archive, case, folder):
    """Return the session of a case as a document, and what is expected of it."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder, [name for name in files.namelist() if name.startswith(f"{case}/")])
    expected = json.loads((folder / case / "expected.json").read_bytes())
    return opened(folder / case / expected["open"]), expected


def restorable(context):
    return [number for number in context.cuts if not context.why_not_restorable(number)]


def assert_reads_as_then(context, expected):
    rows = [
        [context.message(row).kind.key, context.state(row).key, context.original(row).text]
        for row in context.order.tolist()
    ]
    assert rows == expected["rows"]
    assert list(map(list, sent(context))) == expected["sent"]
    images = [image.digest for row in context.sent.tolist() for image in context.content(row).images]
    assert images == expected["images"]
    assert (len(context.pinned), len(restorable(context))) == (expected["pinned"], expected["restorable"])


@pytest.mark.parametrize(("archive", "case"), cases(*FILES.glob("sessions/*.zip")))
def test_a_saved_session_opens_whole_and_can_be_restored(archive, case, tmp_path):
    document, expected = unpacked(archive, case, tmp_path)
    assert_reads_as_then(document.context, expected)
    assert not document.session.problems
    while numbers := restorable(document.context):
        document.apply(restore_cut(document.context, numbers[-1]))
    assert sent(saved_and_reopened(document, tmp_path / "again").context) == sent(document.context)


@pytest.mark.skipif(Path("/").absolute() != Path("/"), reason="the files are named after a POSIX path")
@pytest.mark.parametrize(("archive", "case"), cases(FILES / "recovery.zip"))
def test_unsaved_edits_of_every_kind_are_recovered(archive, case, tmp_path):
    document, expected = unpacked(archive, case, tmp_path)
    (state_folder() / "recovery").mkdir(parents=True)
    shutil.copy(tmp_path / case / expected["recovery"], state_folder() / "recovery")
    steps = kept_edits(*recovery_paths(Address(Path("/home/dev/session.jsonl"))))
    document.replace_edits(resolved(steps, Names(document.session), document.loaded.ledger))
    assert_reads_as_then(document.context, expected)


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_keeps_its_values(name, tmp_path, capsys):
    session = coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")
    policy = ask(capsys, "replay", session, "--preset", FILES / f"policies/{name}.toml")["policy"]
    assert {key: policy[key] for key in POLICIES[name]} == POLICIES[name]


def test_the_windows_settings_are_read_and_outlast_a_change():
    config_folder().mkdir(parents=True)
    shutil.copy(FILES / "settings.json", config_folder())
    Settings().set("theme", "dark")
    stored = json.loads((FILES / "settings.json").read_bytes())
    assert {key: Settings().get(key, type(value)()) for key, value in stored.items()} == stored


def test_its_cached_figures_are_not_taken_for_those_of_a_session_with_the_same_name(home, capsys):
    (folder := home / ".claude/projects/-home-dev-shop").mkdir(parents=True)
    coding_session(ClaudeLog(), turns=2).write(folder / "11111111-1111-4111-8111-111111111111.jsonl")
    fresh = ask(capsys, "report")
    (entry,) = (cache_folder() / "library").glob("*.figures")
    with zipfile.ZipFile(FILES / "cache.zip") as old:
        entry.write_bytes(old.read(*old.namelist()))
    assert ask(capsys, "report") == fresh
