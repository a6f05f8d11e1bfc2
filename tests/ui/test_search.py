import pytest
from PySide6.QtTest import QTest

from inspector.ui.features.search.bar import SearchBar
from inspector.ui.kit.theme import colours
from tests.support.logs import ClaudeLog, coding_session


@pytest.fixture
def bar(driver, tmp_path):
    log = coding_session(ClaudeLog())
    log.user("😀😀 a needle, a NEEDLE " + "x" * 5000)
    driver.open(log.write(tmp_path / "session.jsonl"))
    driver.keys("Ctrl+F")
    return driver.view.part(SearchBar)


def look_for(driver, bar, text):
    bar.field.clear()
    QTest.keyClicks(bar.field, text)
    driver.settle()


def choose(driver, bar, field, text):
    bar.filters.choices.aboutToShow.emit()
    next(action for action in bar.filters.menus[field].actions() if action.text() == text).trigger()
    driver.settle()


def test_hits_are_counted_marked_and_visited_in_turn(driver, bar):
    look_for(driver, bar, "pytest -k")
    rows = bar.hits.rows
    assert driver.view.overview.hits.tolist() == list(rows)
    assert bar.status.text() == "1 of 4 hits (4 matches)"
    visited = []
    for keys in ("Return", "F3", "Shift+Return", "Shift+F3", "Shift+F3"):
        driver.keys(keys)
        visited.append(rows.index(driver.workspace.current))
    assert visited == [1, 2, 1, 0, 3]


def test_matches_are_marked_in_the_message(driver, bar):
    look_for(driver, bar, "needle")
    assert [mark.cursor.selectedText() for mark in driver.view.detail.text.extraSelections()] == ["needle", "NEEDLE"]
    driver.press("Aa")
    driver.settle()
    assert len(driver.view.detail.text.extraSelections()) == 1


def test_quotes_and_backslashes_in_a_call_are_found_and_marked(driver, tmp_path):
    log = ClaudeLog()
    log.user("Commit it")
    log.reply(calls=[("Bash", {"command": 'cd C:\\work && git commit -m "fix"'}, '{"folder": "C:\\\\work"}')])
    driver.open(log.write(tmp_path / "quotes.jsonl"))
    driver.keys("Ctrl+F")
    bar, marked = driver.view.part(SearchBar), []
    for wanted, row in (('"fix"', 1), ("C:\\work", 1), ("C:\\work", 2)):
        look_for(driver, bar, wanted)
        assert row in bar.hits.rows
        driver.workspace.look_at(row)
        driver.settle()
        marked += [mark.cursor.selectedText() for mark in driver.view.detail.text.extraSelections()]
    assert marked == ['"fix"', "C:\\work", "C:\\\\work"]


def test_a_match_is_painted_in_its_row_until_the_bar_is_closed(driver, bar):
    def marked_pixels():
        line = driver.view.transcript.viewport().grab(driver.box_of(row).adjusted(6, 4, -120, -4)).toImage()
        return sum(line.pixelColor(x, 0).name() == colours().accent for x in range(line.width()))

    look_for(driver, bar, "pytest -k")
    row = bar.hits.rows[1]
    assert marked_pixels() > 20
    driver.keys("Escape")
    assert marked_pixels() == 0


def test_filters_narrow_the_list_until_the_bar_is_closed(driver, bar):
    everything = len(driver.view.transcript.rows.rows)
    choose(driver, bar, "tool", "Grep")
    choose(driver, bar, "kinds", "Tool results")
    bar.only_hits.click()
    assert driver.view.transcript.rows.rows.tolist() == list(bar.hits.rows) and len(bar.hits.rows) == 4
    driver.keys("Esc")
    assert bar.isHidden() and not len(driver.view.overview.hits)
    assert len(driver.view.transcript.rows.rows) == everything


def test_hits_can_be_snipped_and_the_search_follows(driver, bar):
    choose(driver, bar, "state", "Live")
    look_for(driver, bar, "Answer 2")
    driver.window.run("select-hits")
    driver.press("Apply")
    driver.settle()
    assert bar.status.text() == "No hits"
    choose(driver, bar, "state", "Snipped")
    assert len(bar.hits.rows) == 1


def test_the_window_answers_while_a_slow_pattern_runs(driver, bar):
    driver.press(".*")
    look_for(driver, bar, "(")
    assert bar.status.text().startswith("This is not a pattern")
    bar.field.setText(r"(x|xx)+\d")
    driver.qtbot.wait(100)
    driver.click_row(1)
    assert driver.workspace.current == 1 and "too slow" not in bar.status.text()
    driver.settle()
    assert "too slow" in bar.status.text()
