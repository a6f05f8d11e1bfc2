"""The window shows what a session's own agent will do."""

from tests.support.logs import MiniCodeLog, words


def test_the_preview_warns_while_minicode_would_still_clear_outputs(driver, tmp_path):
    log = MiniCodeLog()
    for turn in range(8):
        log.user(f"Request {turn}")
        log.reply(calls=[("read_file", {"path": f"part{turn}.py"}, words(f"Source {turn}", 5000))])
        log.reply(f"Answer {turn}")
    caution = driver.open(log.write(tmp_path / "session.jsonl")).bar.caution
    driver.select_rows(5, 6)
    assert caution.isVisible() and "the next request loses 4 outputs" in caution.text()
    driver.select_rows(5, 26)
    assert "MiniCode" not in caution.text()
