"""Numbers that must not be guessed at, and streams that are not there."""

import os
import subprocess
import sys

import pytest

from inspector import main
from inspector.replay.policy_file import policy_text
from inspector.replay.presets import own_policy_folder, preset
from inspector.text.numbers import parse_tokens
from tests.support.opening import DEMO

PROGRAM = [sys.executable, "-m", "inspector"]


def test_numbers():
    right = {"0": 0, "1,500,000": 1_500_000, "1,28,000": 128_000, "1_000": 1000, "1.5M": 1_500_000, "2000.0": 2000}
    assert {text: parse_tokens(text) for text in right} == right
    assert not [
        text for text in ("0.5", "1.5", "0,5", "0,500", "1,5k", "128.000", "1.2345k") if parse_tokens(text) is not None
    ]


@pytest.mark.parametrize(
    ("command", "flag", "value"),
    [
        ("fit", "--target", "0.5"),
        ("fit", "--target", "1.0"),
        ("stats", "--window", "0.2"),
        ("clear", "--keep-tokens", "1,5k"),
        ("compress", "--budget", "0"),
    ],
)
def test_a_number_that_would_be_misread_is_refused(command, flag, value, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([command, str(DEMO), flag, value])
    assert f"{flag}: '{value}' is" in capsys.readouterr().err


def test_a_setting_with_a_decimal_comma_is_refused(capsys):
    assert main(["replay", str(DEMO), "--set", "compress.keep_tokens=1,5k"]) == 1
    assert "1,5k" in capsys.readouterr().err


def test_a_policy_file_may_shout_its_suffix():
    own_policy_folder().mkdir(parents=True)
    (path := own_policy_folder() / "mine.TOML").write_text(policy_text(preset("codex")), "utf-8")
    assert preset(str(path)) == preset("mine") == preset("codex")


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell to close a stream")
@pytest.mark.parametrize("arguments", [["stats"], ["export", "--as", "markdown"], ["replay", "--csv"]])
def test_a_closed_standard_output_is_no_fault(arguments):
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *PROGRAM, *arguments, DEMO], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr


@pytest.mark.parametrize("arguments", [["list", str(DEMO)], ["--help"]])
def test_a_reader_that_has_gone_is_no_fault(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
