import pytest
from msgspec import structs

from inspector.model.errors import InspectorError
from inspector.model.message import Kind
from inspector.operations.policies import policy_edits
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy_file import policy_text, read_policy
from inspector.replay.presets import own_policy_folder, preset, preset_names
from inspector.replay.settings import with_assignments
from tests.support.opening import opened, saved_and_reopened, sent
from tests.support.replaying import long_log


def tuned(*assignments, name="default"):
    return with_assignments(preset(name), Assumptions(), assignments, 200_000)[0]


def test_the_presets_fire_where_their_agents_do():
    windows = {"codex": 258_400, "gemini-cli": 1_048_576, "default": 128_000}
    lines = {name: preset(name).thresholds(windows.get(name, 200_000))["compress"] for name in preset_names()}
    assert lines == {
        **{"default": 102_400, "agentpal": 160_000, "claude-code": 167_000, "codex": 244_800},
        **{"atif": 192_000, "openclaw": 180_000},
        **{"cline": 180_000, "copilot-cli": 160_000, "qwen-code": 167_000},
        **{"gemini-cli": 524_288, "minicode": 170_000, "opencode": 170_000, "pi": 183_616},
    }
    assert preset("default").compress.keep_messages == 6
    assert all(preset(name).notes for name in preset_names()[1:])


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InspectorError, match=r"no preset named 'nope'.*minicode"):
        preset("nope")


@pytest.mark.parametrize("name", ["Mine", 'a "b" \\ 日本語 🙂\nversion = 9'])
def test_a_policy_survives_its_file(name):
    policy = structs.replace(tuned("snip=40%", "window=90k", name="minicode"), name=name)
    own_policy_folder().mkdir(parents=True)
    (own_policy_folder() / "mine.toml").write_text(policy_text(policy), encoding="utf-8")
    assert preset("mine") == preset(str(own_policy_folder() / "mine.toml")) == policy


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (b"version = 2", "newer"),
        (b"[compress]\nat = 0.5", "lacks the line"),
        (b"version = 1\n[compress]\nat = 80", "<= 1.0 in compress.at"),
        (b"version = 1\n[compress]\nat = nan", "compress.at"),
        (b"version = 1\n[compress]\nkeep = 3", "unknown field keep"),
        (b"\xff\x00", "not a policy file"),
        (b"#" * 200_000, "too large"),
    ],
    ids=range(7),
)
def test_a_bad_policy_file_is_explained(tmp_path, data, says):
    (tmp_path / "bad.toml").write_bytes(data)
    with pytest.raises(InspectorError, match=rf"bad\.toml.*{says}"):
        read_policy(tmp_path / "bad.toml")


@pytest.mark.parametrize("text", ["compress.at=0.7", "compress.at=70%", "compress=140k", "Compress.At = 140,000"])
def test_a_trigger_is_a_share_or_a_size_and_replaces_the_reserve(text):
    assert tuned(text, name="claude-code").thresholds(200_000) == {"compress": 140_000}


def test_a_target_moves_with_its_trigger_unless_it_is_given():
    assert tuned("snip=40%").snip.target == 0.3
    assert tuned("snip.target=10%", "snip=40%").snip.target == 0.1


@pytest.mark.parametrize(
    "text", ["compress", "nope=1", "compress.at=70", "compress.at=120%", "compress.at=300k", "summary=0", "window=-5"]
)
def test_a_bad_setting_is_refused(text):
    with pytest.raises(InspectorError):
        tuned(text)


def test_the_edits_for_now_are_real_ones_that_can_be_saved(tmp_path):
    document = opened(long_log(60).write(tmp_path / "session.jsonl"))
    assert policy_edits(document.context, tuned(), 200_000).outcome == "below_threshold"
    assert policy_edits(document.context, tuned("window=0"), 200_000).outcome == "policy_off"
    cleared = policy_edits(document.context, tuned("clear=50k", "compress=50k"), 200_000)
    assert cleared.outcome == "cleared" and cleared.after.total < 50_000
    both = policy_edits(document.context, tuned("clear=50k", "compress=15k"), 200_000)
    assert both.notes[0].startswith("Clear") and ", then compress" in both.notes[0]
    document.apply(both)
    assert "Request 0" in next(text for kind, text in sent(document.context) if kind == Kind.SUMMARY.key)
    assert sent(saved_and_reopened(document).context) == sent(document.context)
