import csv
import io

import pytest

from inspector import main
from inspector.replay.presets import preset_names
from tests.support.logs import ClaudeLog
from tests.support.opening import ask
from tests.support.replaying import long_log


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return long_log(60).write(tmp_path_factory.mktemp("long") / "session.jsonl")


def printed(capsys, *arguments):
    assert main(["replay", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_json_has_the_series_the_peak_and_the_events_beside_the_recorded_run(path, capsys):
    answer = ask(capsys, "replay", path, "--window", "50k", "--set", "compress.at=70%", "--compare", "pi")
    event = answer["events"][0]
    assert len(answer["series"]) == 60 and answer["peak_tokens"] == max(answer["series"]) < 35_000
    assert event["kind"] == "compress" and answer["series"][event["call"] - 1] == event["tokens_after"]
    assert answer["recorded"]["series"][event["call"] - 1] == event["tokens_before"] >= 35_000
    assert answer["recorded"]["overflows"] > 0 == answer["overflows"]
    assert answer["cost"]["low"] <= answer["cost"]["total"] <= answer["cost"]["high"]
    assert (answer["compared"]["policy"]["name"], answer["compared"]["window"]) == ("pi", 50_000)


def test_a_window_of_zero_turns_compaction_off(path, capsys):
    answer = ask(capsys, "replay", path, "--window", "0", "--preset", "minicode", "--set", "compress=1%")
    assert answer["events"] == [] and answer["series"] == answer["recorded"]["series"]


def test_text_gives_the_results_the_assumptions_and_the_agents_setting(path, capsys):
    text = printed(capsys, path, "--preset", "claude-code", "--set", "compress=45k")
    assert all(part in text for part in ("compact at 45k", "Recorded", "cache writes", "Assumed:", "autoCompactWindow"))


def test_a_printed_policy_can_be_used_as_a_preset(path, capsys, tmp_path):
    (tmp_path / "mine.toml").write_text(printed(capsys, path, "--set", "clear=30k", "--print-policy"))
    direct = ask(capsys, "replay", path, "--set", "clear=30k")
    assert direct["events"] and ask(capsys, "replay", path, "--preset", tmp_path / "mine.toml") == direct


def test_csv_has_a_line_for_each_call_and_no_formula(tmp_path, capsys):
    path = long_log(30, model='=HYPERLINK("x");@SUM(1)\n').write(tmp_path / "session.jsonl")
    lines = list(csv.DictReader(io.StringIO(printed(capsys, path, "--csv", "--set", "compress=30k"))))
    assert [line["call"] for line in lines] == [str(number) for number in range(1, 31)]
    assert {line["model"] for line in lines} == {'\'=HYPERLINK("x"),@SUM(1)'}
    event = next(line for line in lines if line["events"] == "compress")
    assert int(event["tokens"]) < 30_000 <= int(event["recorded_tokens"])


def test_a_sweep_takes_several_sessions(path, capsys):
    one, two = (ask(capsys, "replay", *[path] * count, "--sweep", "--window", "80k") for count in (1, 2))
    assert two["points"][3]["cost"] == pytest.approx(2 * one["points"][3]["cost"], abs=0.001)
    lines = list(csv.DictReader(io.StringIO(printed(capsys, path, "--sweep", "--window", "80k", "--csv"))))
    assert [float(line["at"]) for line in lines if line["recommended"] == "1"] == [one["recommended"]]
    assert one["message"] in printed(capsys, path, "--sweep", "--window", "80k")


@pytest.mark.parametrize("name", preset_names())
def test_a_session_with_no_call_yet_replays_to_nothing(tmp_path, capsys, name):
    log = ClaudeLog()
    log.user("Hello")
    answer = ask(capsys, "replay", log.write(tmp_path / "session.jsonl"), "--preset", name)
    assert (answer["series"], answer["peak_tokens"], answer["events"]) == ([], 0, [])


@pytest.mark.parametrize(
    "flags", [["--set", "nope=1"], ["--preset", "nope"], ["--csv", "--json"], ["--sweep", "--window", "0"]]
)
def test_a_mistake_is_one_line_on_standard_error(path, capsys, flags):
    assert main(["replay", str(path), *flags]) == 1
    output = capsys.readouterr()
    assert not output.out and len(output.err.splitlines()) == 1
