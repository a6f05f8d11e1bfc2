"""A preview warns when MiniCode would go on to clear outputs in the copy."""

import pytest

from inspector import main
from inspector.compaction.rules import agents_warning
from inspector.compaction.snip import snip_range
from tests.support import minicode_loader
from tests.support.logs import ClaudeLog, MiniCodeLog, words
from tests.support.opening import ask, opened, saved_and_reopened


def reading(log, folder, tool="read_file"):
    for turn in range(8):
        log.user(f"Request {turn}")
        log.reply(calls=[(tool, {"path": f"part{turn}.py"}, words(f"Source {turn}", 2000))])
        log.reply(f"Answer {turn}")
    return log.write(folder / "session.jsonl")


def warning(path, window):
    document = opened(path, window=window)
    return agents_warning(snip_range(document.context, [5, 6]), document.window)


def test_the_warning_starts_at_half_the_window_by_minicodes_estimate_of_the_copy(tmp_path):
    document = opened(path := reading(MiniCodeLog(), tmp_path))
    document.apply(snip_range(document.context, [5, 6]))
    copy = saved_and_reopened(document).session.address.path
    size = minicode_loader.estimate(minicode_loader.loaded(copy)) + document.context.overhead
    assert document.context.total < 0.9 * size
    assert "loses 4 outputs" in warning(path, round(1.98 * size))
    assert warning(path, round(2.02 * size)) == ""


@pytest.mark.parametrize(("log", "said"), [(MiniCodeLog, "new ones will not last"), (ClaudeLog, "")])
def test_no_loss_is_foretold_for_other_tools_and_nothing_for_other_agents(log, said, tmp_path):
    found = warning(reading(log(), tmp_path, tool="load_skill"), 20_000)
    assert said in found and bool(found) == bool(said)


def test_the_command_line_gives_the_warning(tmp_path, capsys):
    command = ["snip", str(reading(MiniCodeLog(), tmp_path)), "--range", "6:7", "--window"]
    assert "it clears old outputs" in ask(capsys, *command, "40k")["notes"][-1]
    assert "MiniCode" not in " ".join(ask(capsys, *command, "400k")["notes"])
    assert main([*command, "40k"]) == 0
    assert "Careful! By its own estimate MiniCode" in capsys.readouterr().out
