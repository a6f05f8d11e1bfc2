"""Files as a release stored them. They are never made again: a later release has to open these very bytes."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from inspector.document.portable import Names, resolved
from inspector.document.recovery import kept_edits
from inspector.document.recovery_files import recovery_paths
from inspector.findings.noise.feedback import load_lessons
from inspector.model.session import Address
from inspector.replay.policy_file import read_policy
from inspector.storage import config_folder, state_folder
from inspector.summaries.endpoints import remembered
from inspector.ui.shell.settings import Settings
from tests.support.opening import opened, restore_cut, saved_and_reopened, sent

FILES = Path(__file__).parent / "v1"
SESSIONS = json.loads((FILES / "sessions.json").read_text())


def session(name, folder):
    path = folder / name
    path.write_bytes(gzip.decompress((FILES / f"{name}.gz").read_bytes()))
    return opened(path)


def put(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(FILES / name, path)


@pytest.mark.parametrize("name", SESSIONS)
def test_a_saved_session_opens_whole_and_can_be_restored(name, tmp_path):
    document, expected = session(name, tmp_path), SESSIONS[name]
    context = document.context
    rows = " ".join(f"{context.message(row).kind.key}:{context.state(row).key}" for row in context.order.tolist())
    restorable = [number for number in context.cuts if not context.why_not_restorable(number)]
    assert (rows, len(context.pinned), len(restorable)) == (
        expected["rows"],
        expected["pinned"],
        expected["restorable"],
    )
    # That release left the unexplained tokens in place under a user's summary, which was wrong.
    ours = [number for number, cut in context.cuts.items() if cut.author == "user"]
    summarised = context.ledger.unexplained_at(context.call, ours).at(context.call) - context.gap.at(context.call)
    assert context.total + summarised == pytest.approx(expected["tokens"], rel=0.02) and not document.session.problems
    for number in reversed(restorable):
        document.apply(restore_cut(document.context, number))
    assert sent(saved_and_reopened(document).context) == sent(document.context)


@pytest.mark.skipif(Path("/").absolute() != Path("/"), reason="the file is named after a POSIX path")
def test_recovered_edits(tmp_path):
    put("recovery.json", state_folder() / "recovery/6ad5341928c60133671e974431fcf106.v1.json")
    document = session("claude-code", tmp_path)
    steps = kept_edits(*recovery_paths(Address(Path("/home/dev/session.jsonl"))))
    document.replace_edits(resolved(steps, Names(document.session), document.loaded.ledger))
    assert [kind for kind, _ in sent(document.context)] == ["summary", "assistant", "user", "snip_marker", "assistant"]


def test_settings_lessons_endpoint_and_policy():
    for name in ("settings.json", "noise.json", "summaries.json"):
        put(name, config_folder() / name)
    assert Settings().get("theme", "") == "dark" and Settings().get("recent", [])[0]["title"] == "Fix the cart"
    assert (load_lessons().noise, load_lessons().not_noise) == (("ping",), ("yes, do it",))
    assert (remembered().model, remembered().window) == ("small", 8192)
    policy = read_policy(FILES / "policy.toml")
    assert (policy.name, policy.snip.at, policy.snip.rules, policy.compress.keep_tokens) == (
        "MiniCode",
        0.7,
        "minicode",
        40_000,
    )
