import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from inspector import main
from tests.support.logs import MiniCodeLog
from tests.support.opening import DEMO, ask, opened
from tests.support.work import begun, finish, reads, run, source, work


@pytest.fixture
def path(tmp_path):
    calls = [run("env", f"private_setting\n{source('env')}"), *reads("a", 12), run("make", source("log"), True)]
    return finish(work(begun(MiniCodeLog), *calls)).write(tmp_path / "session.jsonl")


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        (["snip", "--auto"], "snipped"),
        (["clear", "--auto"], "cleared"),
        (["clear", "--range", "2:9"], "cleared"),
        (["clear", "--budget", "1000", "--preview", "200"], "cleared"),
        (["fit", "--target", "25%", "--window", "20k"], "fitted"),
    ],
)
def test_the_saved_session_is_the_previewed_one(capsys, path, arguments, outcome):
    original = path.read_bytes()

    result = ask(capsys, arguments[0], path, *arguments[1:], "--save")

    assert (result["outcome"], path.read_bytes()) == (outcome, original)
    assert result["tokens_after"] < result["tokens_before"]
    assert ask(capsys, "stats", result["saved_to"])["context_tokens"] == pytest.approx(result["tokens_after"], 0.02)


def test_the_minicode_preset_brings_its_threshold_and_estimate(capsys, path):
    ours = ask(capsys, "snip", path, "--auto")
    theirs = ask(capsys, "snip", path, "--auto", "--preset", "minicode")
    fitted = ask(capsys, "fit", path, "--target", theirs["tokens_before"] // 2, "--preset", "minicode")

    assert theirs["outcome"] == "below_threshold"
    assert fitted["tokens_before"] == theirs["tokens_before"] != ours["tokens_before"]
    assert fitted["tokens_after"] <= fitted["target"]
    assert sum(step["tokens"] for step in fitted["steps"]) == fitted["tokens_before"] - fitted["tokens_after"]


def test_why_lists_the_protected_rows(capsys, path):
    result = ask(capsys, "snip", path, "--auto", "--why")

    assert result["protected"][0] == {"rows": [1], "reason": "first_request"}
    assert not {row for span in result["protected"] for row in span["rows"]} & set(result["rows"])


def test_a_pin_is_saved_and_holds_until_it_is_taken_off(capsys, path):
    first = ask(capsys, "clear", path, "--auto", "--pin", "3:3", "--save")
    saved = Path(first["saved_to"])

    assert 3 not in first["rows"] and opened(saved).context.pinned == {2}
    assert ask(capsys, "clear", saved, "--auto")["outcome"] == "nothing_to_clear"
    assert ask(capsys, "clear", saved, "--auto", "--unpin", "1:9")["rows"] == [3]


def test_errors_are_cleared_only_on_request(capsys, path):
    assert len(ask(capsys, "clear", path, "--auto", "--tool", "Bash")["rows"]) == 1
    assert len(ask(capsys, "clear", path, "--auto", "--tool", "Bash", "--errors")["rows"]) == 2


def test_what_is_left_out_is_not_quoted_by_its_stub(capsys, path):
    saved = ask(capsys, "clear", path, "--range", "3:3", "--save", "--leave-out")["saved_to"]

    assert "private_setting" not in Path(saved).read_text()


def test_a_skipped_step_is_not_taken(capsys, path):
    whole = ask(capsys, "fit", path, "--target", "5k")
    result = ask(capsys, "fit", path, "--target", "5k", "--skip", "1")

    assert whole["reached"] and not result["reached"]
    assert result["tokens_after"] == whole["tokens_after"] + whole["steps"][0]["tokens"]


def test_a_target_out_of_reach_saves_nothing_unless_the_closest_will_do(capsys, path):
    refused = ask(capsys, "fit", path, "--target", "10", "--save")
    closest = ask(capsys, "fit", path, "--target", "10", "--closest")

    assert (refused["outcome"], refused["saved_to"], refused["steps"]) == ("target_out_of_reach", None, [])
    assert (closest["outcome"], closest["reached"]) == ("fitted", False)
    assert sum(obstacle["tokens"] for obstacle in refused["obstacles"]) == closest["tokens_after"]


def test_the_plan_is_readable(capsys, path):
    assert main(["fit", str(path), "--target", "5k"]) == 0

    text = capsys.readouterr().out
    assert "Clear stale output: ~" in text and "Files that were read" in text and "calls old." in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["snip", "--auto", "--preset", "nobody"], "no preset named 'nobody'"),
        (["snip", "--range", "1:9", "--keep-messages", "40"], "--keep-messages only goes with --auto"),
        (["clear", "--range", "1:9", "--tool", "Read"], "--tool only goes with --auto"),
        (["fit", "--target", "5k", "--skip", "99"], "cannot name step 99"),
    ],
)
def test_bad_input_gets_one_line(capsys, path, arguments, message):
    assert main([arguments[0], str(path), *arguments[1:]]) == 1
    assert message in capsys.readouterr().err


def test_the_plan_does_not_depend_on_the_process():
    def plan(seed):
        command = [sys.executable, "-m", "inspector", "fit", str(DEMO), "--target", "20%", "--closest", "--json"]
        return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}))

    first = plan("1")
    assert first["steps"] and first == plan("2")
