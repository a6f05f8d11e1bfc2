"""The window shows what a session's own agent will do."""

from inspector.ui.features.policy.layer import ReplayLayer
from inspector.ui.features.policy.tuning import Tuning
from tests.support.logs import MiniCodeLog, words
from tests.support.other_logs import agentpal_at_work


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


def test_the_chart_draws_agentpals_running_sum_and_then_that_of_a_policy(driver, tmp_path):
    sums = agentpal_at_work(tmp_path / "agentpal.db", 40)
    chart = driver.open(tmp_path / "agentpal.db", "web:one").chart
    chart.draw()
    assert chart.agents_sum.curve.line.get_ydata()[2::2].tolist() == sums and chart.axes.get_ylim()[1] > max(sums)
    driver.keys("Ctrl+4")
    tuning = driver.view.part(Tuning)
    tuning.set_trigger("compress", 0.4)
    driver.qtbot.waitUntil(lambda: tuning.settled and tuning.results is not None, timeout=60_000)
    chart.draw()
    assert chart.agents_sum.readings(3) == []
    assert 51_200 <= driver.view.part(ReplayLayer).sum_curve.line.get_ydata().max() < 80_000
