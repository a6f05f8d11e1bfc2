"""A save says when the agent will not simply read the folder of cut text."""

import pytest

from inspector import main
from tests.support.logs import ClaudeLog, coding_session


@pytest.mark.parametrize(
    ("folder", "asks"), [(".claude/projects/shop", False), ("shop/copies", False), ("shop/../x", True), ("shop2", True)]
)
def test_claude_code_asks_unless_the_copy_is_at_home_or_in_the_project(folder, asks, home, capsys):
    log = coding_session(ClaudeLog())
    log.records = [{**record, "cwd": str(home / "shop")} for record in log.records]
    (home / "shop").mkdir()
    assert main(["clear", str(log.write(home / "session.jsonl")), "--auto", "-o", str(home / folder)]) == 0
    printed = capsys.readouterr().out
    assert "can read back" in printed and ("will ask before it reads that folder" in printed) == asks
