"""The start page beside a running agent, on files that grow."""

import gzip

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from inspector.compaction.snip import snip_range
from inspector.library import overview
from inspector.storage import resource
from inspector.ui.features.all_sessions.page import AllSessions
from inspector.ui.features.browser.panel import Browser
from inspector.ui.features.search.bar import SearchBar
from tests.support.driver import LEFT
from tests.support.growing import aged, append
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened, save


@pytest.fixture
def log():
    return coding_session(ClaudeLog("claude-sonnet-4-5"))


@pytest.fixture
def path(home):
    return home / ".claude/projects/p/s.jsonl"


@pytest.fixture
def page(driver, log, path):
    """The window is open first, and nothing tells it of the session."""
    driver.settle()
    append(log, path)
    page = driver.window.findChild(AllSessions)
    until(driver, lambda: page.pictures.now.list.isVisible())
    return page


def until(driver, condition):
    driver.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)
    driver.settle()


def grow(log, path, tokens):
    while log.context < tokens:
        log.reply(calls=[("Read", {"file_path": "a.py"}, words("Line", 1200))])
    append(log, path)


def click(lines, at):
    QTest.mouseClick(lines.viewport(), LEFT, pos=lines.visualRect(lines.model().index(at)).center())


@pytest.mark.parametrize("keys", [(), ("Return",), ("Down", "Return")])
def test_a_growing_session_shows_the_gauges_figure_and_opens(driver, page, log, path, keys):
    lines = page.pictures.now.list
    grow(log, path, 140_000)
    log.reply(calls=[("Read", {"file_path": "huge.py"}, words("Line", 6000))])  # No call has reported this yet.
    append(log, path)
    until(driver, lambda: lines.running[0].standing.tokens == opened(path).context.total)
    shown = lines.lines[0].value
    assert "calls to compaction" in shown and not page.pictures.recent.isVisible()
    for key in keys:
        driver.keys(key)
    if not keys:
        click(lines, 0)
    driver.settle()
    assert shown.startswith(f"{driver.view.gauge.shares}, {driver.view.gauge.reading}")


def test_a_stuck_session_is_marked_and_no_line_moves_when_another_grows(driver, page, log, path):
    lines = page.pictures.now.list
    path.with_name("stuck.jsonl").write_bytes(gzip.decompress(resource("stuck-demo.jsonl.gz").read_bytes()))
    until(driver, lambda: len(lines.lines) == 2)
    grow(log, path, 60_000)
    until(driver, lambda: lines.running[1].standing.tokens > 55_000)
    assert [line.note.startswith("Stuck: ") for line in lines.lines] == [True, False]
    assert not lines.grab().isNull()


def test_the_alert_comes_once_for_each_compaction_also_behind_a_session(driver, page, log, path, monkeypatch):
    told, lines = [], page.pictures.now.list
    monkeypatch.setattr(QSystemTrayIcon, "showMessage", lambda _, title, text: told.append(text))
    grow(log, path, 160_000)
    until(driver, lambda: lines.running[0].standing.is_near_compaction)
    assert not told
    page.pictures.now.alert.click()
    until(driver, lambda: told)
    driver.open(resource("demo.jsonl.gz"))
    grow(log, path, 164_000)
    until(driver, lambda: lines.running[0].standing.tokens == opened(path).context.total)
    assert len(told) == 1 and "compaction" in told[0]
    log.compact("The work so far")
    grow(log, path, 160_000)
    until(driver, lambda: len(told) == 2)
    assert any(told[1] in text for text in driver.view.banners.texts.values())


def test_a_copy_waits_under_its_original_and_takes_its_place_when_resumed(driver, page, log, path):
    document, now, recent = opened(path), page.pictures.now, page.pictures.recent
    copy = save(document.loaded, snip_range(document.context, [3]).after).address
    aged(path)
    page.refresh()
    until(driver, lambda: len(recent.lines) == 2)
    assert [(line.tag, line.nested) for line in recent.lines] == [("", False), ("edited", True)]
    assert not now.list.isVisible() and now.note.text() == "No session is running."
    aged(path, 60)
    log.records.clear()
    log.user("Go on", uuid="new")
    with copy.path.open("ab") as file:
        file.write(log.write(path.with_suffix(".txt")).read_bytes())
    until(driver, lambda: now.addresses == {copy})
    document = opened(copy.path)
    second = save(document.loaded, snip_range(document.context, [document.context.sent[4]]).after).address
    aged(copy.path, 30)
    with second.path.open("ab") as file:
        file.write(path.with_suffix(".txt").read_bytes().replace(b'"new"', b'"newer"'))
    until(driver, lambda: now.addresses == {second})


def test_the_totals_take_in_what_a_running_session_adds(driver, page, log, path):
    before = page.totals.text()
    page.recount.setInterval(1)
    grow(log, path, 100_000)
    until(driver, lambda: page.totals.text() != before)


def test_words_in_any_order_are_marked_in_the_opened_session(driver, page, log, path):
    log.user("The zebra crossed the road")
    log.reply("A road, and then a zebra")
    append(log, path)
    QTest.keyClicks(page.search, "road zebra\r")
    driver.settle()
    assert len(page.results.list.lines) == 3
    page.results.only_user.click()
    driver.settle()
    _, hit = page.results.list.lines
    assert [hit.text[start:end] for start, end in hit.matches] == ["zebra", "road"]
    click(page.results.list, 1)
    driver.settle()
    detail = driver.view.detail
    marks = [*detail.text.extraSelections(), *detail.plain_text.extraSelections()]
    assert {mark.cursor.selectedText() for mark in marks} == {"zebra", "road"}
    assert driver.workspace.current == driver.view.part(SearchBar).hits.rows[0]


def test_a_card_that_would_explain_nothing_is_left_out(driver, page, monkeypatch):
    assert page.pictures.tools.isVisible()
    monkeypatch.setattr(overview.Overview, "weight", lambda *_: 0.01)
    page.refresh()
    driver.settle()
    assert not any(lines.isVisible() for lines in (page.pictures.tools, page.pictures.files, page.pictures.causes))


def test_the_toolbar_offers_only_what_the_start_page_can_do(driver, page, path):
    driver.window.features.install_now()
    toolbar = driver.window.commands.toolbar
    assert toolbar.actions() and all(action.isEnabled() for action in toolbar.actions())
    driver.open(path)
    assert driver.window.commands["find"] in toolbar.actions()


def test_the_page_and_the_browser_fit_a_narrow_window(driver, page):
    window = driver.window
    window.run("sessions")
    for width in (880, 560):
        window.resize(width, 700)
        driver.settle()
    assert window.width() == 560 and page.pictures.width() < page.width() and not window.findChild(Browser).isVisible()
    window.run("sessions")
    driver.settle()
    assert window.findChild(Browser).width() == window.width() == 560
    QTest.keyClicks(QApplication.focusWidget(), "shop\r")
    driver.settle()
    assert driver.view.isVisible()
