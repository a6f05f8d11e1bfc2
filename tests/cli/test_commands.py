import subprocess
import sys
from pathlib import Path

import pytest

from inspector import main
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO, ask


@pytest.fixture
def path(tmp_path):
    return coding_session(ClaudeLog()).write(tmp_path / "s.jsonl")


def test_stats_parts_add_up(capsys):
    stats = ask(capsys, "stats", DEMO, "--window", "300k")
    assert (stats["format"], stats["compactions"], stats["warnings"]) == ("claude-code", 1, [])
    assert (stats["window"], stats["window_source"]) == (300_000, "user")
    assert sum(stats["parts"].values()) == stats["context_tokens"] > stats["last_call_tokens"]


def test_context_is_the_live_part_of_list(capsys):
    rows, context = ask(capsys, "list", DEMO), ask(capsys, "context", DEMO)
    assert [row["n"] for row in rows] == list(range(1, len(rows) + 1))
    assert {row["state"] for row in rows} == {"live", "compressed", "abandoned"}
    assert [(row["n"], row["text"]) for row in context] == [(r["n"], r["text"]) for r in rows if r["state"] == "live"]


def test_snip_only_previews_unless_asked_to_save(path, tmp_path, capsys):
    preview = ask(capsys, "snip", path, "--range", "11:19")
    assert (preview["outcome"], preview["saved_to"], len(preview["removed_ids"])) == ("snipped", None, 9)
    assert list(tmp_path.iterdir()) == [path]
    saved = ask(capsys, "snip", path, "--range", "11:19", "-o", tmp_path / "new")
    assert (
        ask(capsys, "stats", saved["saved_to"])["context_tokens"] == preview["tokens_after"] < preview["tokens_before"]
    )
    assert main(["snip", str(path), "--range", "11:19", "--save"]) == 0
    assert "claude --resume" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stats", "absent.jsonl"], "Cannot open absent.jsonl: " + ("" if sys.platform == "win32" else "no such file")),
        (["snip", DEMO, "--range", "5:9999"], "9,999"),
    ],
)
def test_an_error_is_one_line(capsys, arguments, message):
    assert main(list(map(str, arguments))) == 1
    out, error = capsys.readouterr()
    assert message in error and error.count("\n") == 1 and not out


@pytest.mark.parametrize("command", [["stats"], ["list"], ["context"], ["list", "--json"]])
def test_terminal_escapes_stay_text(tmp_path, capsys, command):
    log = ClaudeLog(model="claude\x1b[2J")
    log.user("\x1b]0;title\x07 \x9b31m red \ud83d")
    log.reply("ok")
    assert main([*command, str(log.write(tmp_path / "s.jsonl"))]) == 0
    out = capsys.readouterr().out
    assert "red" in out and not {"\x1b", "\x07", "\x9b"} & set(out)


def test_stats_imports_nothing_heavy():
    heavy = {"PySide6", "matplotlib", "genai_prices", "openai", "anthropic", "inspector.operations.queries"}
    code = (
        f"import sys, inspector\ninspector.main(['stats', {str(DEMO)!r}])\nsys.exit(len({heavy} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_preset_brings_its_own_estimate_and_keep_settings(path, capsys):
    stats = ask(capsys, "stats", path, "--preset", "minicode")
    assert stats["context_tokens"] == ask(capsys, "snip", path, "--auto", "--preset", "minicode")["tokens_before"]
    assert stats["context_tokens"] == sum(stats["parts"].values())
    kept = [
        ask(capsys, "compress", DEMO, "--auto", "--preset", name)["tokens_after"] for name in ("default", "minicode")
    ]
    assert kept[1] > kept[0] + 30_000
    assert main(["list", str(path), "--preset", "nonesuch"]) == 1


def test_compress_spares_a_pin(capsys):
    assert 200 in ask(capsys, "compress", DEMO, "--auto")["rows"]
    assert 200 not in ask(capsys, "compress", DEMO, "--auto", "--pin", "200:200")["rows"]


def test_a_presets_estimate_of_a_saved_copy_is_the_one_previewed(path, tmp_path, capsys):
    preview = ask(capsys, "snip", path, "--range", "11:19", "--preset", "minicode", "-o", tmp_path / "new")
    assert (
        ask(capsys, "stats", preview["saved_to"], "--preset", "minicode")["context_tokens"] == preview["tokens_after"]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_gives_one_line():
    command = [sys.executable, "-c", "import sys, inspector; sys.exit(inspector.main())", "stats", DEMO]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "no space left" in done.stderr
