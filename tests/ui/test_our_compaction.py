"""Our own compaction is compared with the agent's summary, and put to use, on the threshold screen and in a panel."""

import threading

import pytest

from inspector.library import comparing
from inspector.operations.connecting import connection_of
from inspector.replay.assumptions import Assumptions
from inspector.replay.inside import fitting_at
from inspector.replay.ladder import replay
from inspector.replay.results import ReplayEvaluator
from inspector.text.numbers import format_money
from inspector.ui.features.policy.panel import PolicyPanel
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.session.use_in_agent import UseDialog
from tests.support.growing import aged
from tests.support.logs import MiniCodeLog, coding_session
from tests.support.opening import opened
from tests.support.replaying import long_log

USE = "Use in Claude Code…"


@pytest.fixture
def paths(home):
    """Two sessions that reach about 70k, newest first."""
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    logs = (long_log(55), long_log(60, model="claude-sonnet-4-5"))
    for at, log in enumerate(logs):
        for record in log.records:
            if record["type"] == "assistant":
                record["message"]["id"] += f"_{at}"
    return [aged(log.write(folder / f"{at}.jsonl"), 3600 + at) for at, log in enumerate(logs)]


def open_screen(driver):
    driver.settle()
    driver.window.run("thresholds")
    driver.settle()
    return driver.window.page


def move_to(page, threshold):
    page.plots.moved.emit(page.plots.picture.thresholds.index(threshold))


@pytest.fixture
def page(paths, driver):
    page = open_screen(driver)
    move_to(page, 60_000)
    driver.press("Our compaction")
    driver.settle()
    return page


def column(page, place):
    return [cells[place].text() for cells in page.ours.cells[1:]]


def agree(driver, answer):
    driver.press(answer, driver.dialog(UseDialog))
    driver.settle()


def test_the_figures_are_those_of_the_policy_that_is_then_installed(driver, page, paths, home):
    page.ours.target.setValue(40_000)
    driver.settle()
    driver.press(USE)
    dialog = driver.dialog(UseDialog)
    assert "policy.toml" in dialog.changes.toPlainText() and not connection_of("claude-code").is_connected
    assert "No real provider" in dialog.words[-1].text() and page.ours.verdict.text() in dialog.words[1].text()
    agree(driver, "Use it")
    installed = connection_of("claude-code").policy
    assert installed == fitting_at("claude-code", 60_000, 40_000)
    assert page.ours.use.status.text() == "In use in Claude Code: Fit to 40k at 60k." and page.ours.use.use.isHidden()

    results = []
    for document in map(opened, paths):
        evaluator = ReplayEvaluator(document.loaded.ledger)
        results.append(evaluator.result(replay(evaluator.timeline, installed, document.window.size, Assumptions())))
    cost, _, compactions, fallbacks = column(page, 3)
    assert cost == format_money(sum(each.cost for each in results))
    assert int(compactions) == sum(each.fits for each in results) >= 2 and fallbacks == "0"
    summary = page.advice.candidates[page.plots.chosen]
    assert column(page, 1)[0] == format_money(page.advice.present.cost.expected)
    assert column(page, 2)[0] == format_money(summary.cost.expected)

    driver.press("Stop using it…")
    agree(driver, "Stop using it")
    assert connection_of("claude-code").is_connected and connection_of("claude-code").policy is None
    assert page.ours.use.stop.isHidden() and not page.ours.use.use.isHidden()


def test_the_screen_opens_at_the_setting_that_is_in_use(driver, page):
    page.ours.target.setValue(45_000)
    driver.settle()
    driver.press(USE)
    agree(driver, "Use it")
    driver.window.close_page(page)
    again = open_screen(driver)
    assert again is not page and again.ours.use.status.text() == "In use in Claude Code: Fit to 45k at 60k."


def test_no_figure_of_an_earlier_setting_stays_and_a_replay_can_be_cancelled(driver, page, monkeypatch):
    before, go_on, real = column(page, 3), threading.Event(), comparing._policy_trial_at
    assert page.plots.picture.series[0].ours and len(page.tiles.tiles) == 2
    monkeypatch.setattr(comparing, "_policy_trial_at", lambda *given: go_on.wait(30) and real(*given))
    move_to(page, 50_000)
    assert set(column(page, 3)) == {"…"} and page.plots.picture.series[0].ours is None and not page.tiles.tiles
    assert page.ours.target.value() == 30_000 and not page.ours.use.use.isEnabled()
    driver.press("Cancel", page.ours)
    go_on.set()
    driver.settle()
    assert set(column(page, 3)) == {"…"}
    driver.press("Replay the rest", page.ours)
    driver.settle()
    assert "…" not in column(page, 3) and column(page, 3) != before
    move_to(page, 60_000)
    assert column(page, 3) == before and not page.ours.replaying.job.busy


def test_a_session_that_has_grown_is_compared_at_its_new_length(driver, page, paths):
    before = page.ours.comparison.now.cost
    long_log(70).write(paths[0])
    page.ours.target.setValue(40_000)
    driver.settle()
    assert page.ours.comparison.now.cost > before


@pytest.mark.parametrize(
    ("ours", "words", "costs_more"),
    [
        (12.0, "20% more than Claude Code's summary, and 40% less than now", True),
        (9.0, "10% less than Claude Code's summary, and 55% less than now", False),
        (10.0, "the same as Claude Code's summary, and 50% less than now", False),
    ],
)
def test_the_sentence_says_which_is_cheaper(ours, words, costs_more):
    now, summary, ours = (comparing.Trial(0, (cost,), (0,), (0,), (1,), 0, False, ()) for cost in (20.0, 10.0, ours))
    session = comparing.ComparedSession(None, now, summary, ours, fits=0, used=1)
    comparison = comparing.Comparison("Claude Code", 100_000, True, 3, (session,))
    assert comparison.verdict == f"At 100k, our compaction costs {words}." and comparison.costs_more == costs_more
    assert comparison.fallbacks == 1 and "newest 1 of 3" in comparison.scope


def test_a_folder_that_is_in_the_way_is_named_and_nothing_is_written(driver, page):
    (folder := connection_of("claude-code").folder).mkdir(parents=True)
    (folder / "mine.txt").write_text("mine")
    driver.press(USE)
    dialog = driver.dialog(UseDialog)
    assert "not ours" in dialog.problem.text()
    with pytest.raises(AssertionError, match="no button"):
        driver.press("Use it", dialog)
    dialog.reject()


def test_a_setting_that_would_keep_the_policy_from_running_is_named_first(driver, page, home):
    (home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    driver.press(USE)
    dialog = driver.dialog(UseDialog)
    assert any("disableAllHooks" in each.text() for each in dialog.words)
    dialog.reject()


def test_another_agent_is_said_to_allow_no_such_thing(driver, tmp_path):
    driver.open(coding_session(MiniCodeLog()).write(tmp_path / "session.jsonl"))
    page = open_screen(driver)
    driver.press("Our compaction")
    assert page.effect.text() == "MiniCode allows no such thing: our compaction can run only inside Claude Code and pi."
    assert page.ours.bar.isHidden() and page.paste.isHidden() and not page.ours.replaying.job.busy


def test_the_policy_panel_offers_its_stages_with_the_figures_that_the_hook_would_give(driver, paths):
    view = driver.open(paths[0])
    driver.keys("Ctrl+4")
    driver.settle()
    tuning, card = view.part(Tuning), view.part(PolicyPanel).use_card
    assert card.isHidden()

    def figures():
        driver.settle()
        card.use.use.click()
        driver.settle()
        return (dialog := driver.dialog(UseDialog)), dialog.words[1].text()

    # This snip frees too little for the hook, although the panel's own replay makes it.
    tuning.set_trigger("snip", 60_000 / tuning.window)
    tuning.set("snip.target", 58_000 / tuning.window)
    tuning.set("budget.on", True)
    dialog, text = figures()
    assert any(event.stage == "snip" for event in tuning.run.events) and "It never runs" in text
    dialog.reject()
    tuning.set("snip.on", False)
    tuning.set_trigger("clear", 60_000 / tuning.window)
    assert "It runs 1 time" in figures()[1]
    agree(driver, "Use it")
    installed = connection_of("claude-code").policy
    assert installed.clear == tuning.policy.clear and not installed.budget.on
    assert card.use.status.text() == "In use in Claude Code: Clear at 60k."
