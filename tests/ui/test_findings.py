import threading

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QProgressDialog

from inspector.findings.finding import FindingKind
from inspector.findings.noise import model
from inspector.findings.noise.feedback import Lessons, lessons_path, load_lessons
from inspector.model.message import State
from tests.support.driver import LEFT
from tests.support.embedders import Filled
from tests.support.logs import ClaudeLog, words
from tests.support.opening import DEMO

HELLO, HOWDY, COFFEE, FIRST_COPY = 0, 2, 4, 6


@pytest.fixture
def panel(driver, tmp_path):
    log = ClaudeLog()
    for request in ("Hello!", "Howdy partner"):
        log.user(request)
        log.reply(words("Ready", 100))
    log.user("Brewing some coffee")
    for _ in range(2):
        log.reply(calls=[("Bash", {"command": "git log"}, words("Commits", 300))])
    driver.open(log.write(tmp_path / "session.jsonl"))
    return driver.free_space("Findings, one by one")


def flagged(panel):
    group = panel.listing.groups.get(FindingKind.NOISE)
    return [finding.rows[0] for finding in group.findings] if group else []


def click(driver, panel, kind, at=0):
    entry = panel.listing.groups[kind].child(at)
    QTest.mouseClick(panel.listing.viewport(), LEFT, pos=panel.listing.visualItemRect(entry).center())
    driver.settle()


def press(driver, text):
    driver.press(text)
    driver.settle()


def test_one_click_previews_a_finding_and_applying_it_takes_it_off_the_list(driver, panel):
    click(driver, panel, FindingKind.REPEATED)
    assert driver.workspace.proposal.rows == (FIRST_COPY,) and not driver.workspace.document.done
    press(driver, "Apply")
    assert driver.workspace.context.state(FIRST_COPY) is State.CLEARED
    assert list(panel.listing.groups) == [FindingKind.NOISE]


def test_a_choice_outlasts_a_late_scan_and_goes_with_its_finding(driver, panel):
    click(driver, panel, FindingKind.NOISE)
    panel.noise.histogram.setValue(45)
    driver.settle()
    assert flagged(panel) == [HELLO, HOWDY] and [finding.rows[0] for finding in panel.listing.chosen] == [HELLO]

    click(driver, panel, FindingKind.NOISE, at=1)
    assert HOWDY in driver.workspace.proposal.rows
    panel.noise.histogram.setValue(85)
    driver.settle()
    assert driver.workspace.proposal is None and panel.offer.proposal.rows == (FIRST_COPY,)


def test_a_previewed_choice_does_not_turn_into_all_the_waste_on_a_reload(driver, panel):
    click(driver, panel, FindingKind.NOISE)
    driver.keys("F5")
    driver.settle()
    assert driver.workspace.proposal is None and not panel.listing.chosen


def test_a_long_group_shows_the_rest_when_asked(driver):
    driver.open(DEMO)
    panel = driver.free_space("Findings, one by one")
    assert panel.listing.groups[FindingKind.OVERSIZED].childCount() == 4
    click(driver, panel, FindingKind.OVERSIZED, at=3)
    group = panel.listing.groups[FindingKind.OVERSIZED]
    assert group.childCount() == len(group.findings) > 4


def test_noise_is_left_out_of_take_all(driver, panel):
    click(driver, panel, FindingKind.NOISE)
    press(driver, "Take all")
    assert driver.workspace.proposal.rows == (FIRST_COPY,)
    assert "against “Hello”" in panel.listing.groups[FindingKind.NOISE].child(0).text(0)


def test_dragging_the_threshold_flags_more_and_is_remembered(driver, panel):
    histogram = panel.noise.histogram
    start, end = (QPoint(round(histogram.x_of(value)), 20) for value in (85, 45))
    driver.drag(histogram, start, end, release=False)
    assert flagged(panel) == [HELLO, HOWDY] and not lessons_path().exists()
    QTest.mouseRelease(histogram, LEFT, pos=end)
    driver.keys("Right")
    assert load_lessons().thresholds == {"built-in": 0.46}


def test_verdicts_are_learned_remembered_and_forgotten(driver, panel):
    driver.click_row(COFFEE)
    press(driver, "This is noise")
    assert flagged(panel) == [HELLO, COFFEE]
    click(driver, panel, FindingKind.NOISE)
    press(driver, "Not noise")
    assert flagged(panel) == [COFFEE]
    assert driver.workspace.proposal is None
    assert load_lessons() == Lessons(("Brewing some coffee",), ("Hello!",))
    driver.window.run("noise-forget")
    press(driver, "Forget")
    assert flagged(panel) == [HELLO] and load_lessons() == Lessons()


@pytest.fixture
def hub(monkeypatch):
    """Its model is a constant embedder, and its download waits to be let through."""

    class Hub:
        asked, finish = False, threading.Event()

    def download(name, progress):
        Hub.asked = True
        while not Hub.finish.wait(0.01):
            progress(0.5)

    monkeypatch.setattr(model, "is_installed", lambda: True)
    monkeypatch.setattr(model, "downloaded", lambda name: None)
    monkeypatch.setattr(model, "download", download)
    monkeypatch.setattr(model, "SentenceModel", lambda name: Filled(1.0))
    return Hub


def test_nothing_is_downloaded_without_consent_and_a_download_can_be_stopped(driver, panel, hub):
    driver.window.run("embedder-hub")
    driver.press("Cancel", driver.dialog(QMessageBox))
    driver.settle()
    assert not hub.asked
    driver.window.run("embedder-hub")
    driver.press("Download")
    dialog = driver.dialog(QProgressDialog)
    driver.qtbot.waitUntil(lambda: dialog.value() == dialog.maximum() // 2)
    driver.press("Cancel", dialog)
    driver.settle()
    assert load_lessons().model == "" and flagged(panel) == [HELLO]


def test_a_constant_embedder_turns_the_bank_off_and_the_pane_says_why(driver, panel, hub):
    hub.finish.set()
    driver.click_row(COFFEE)
    driver.window.run("embedder-hub")
    press(driver, "Download")
    assert list(panel.listing.groups) == [FindingKind.REPEATED]
    assert panel.noise.warning.isVisible() and "cannot tell unrelated" in panel.noise.warning.text()
    assert not panel.noise.teach.isEnabled()
    driver.window.run("embedder-built-in")
    driver.settle()
    assert flagged(panel) == [HELLO] and panel.noise.teach.isEnabled()


def test_without_the_extra_it_says_what_to_install(driver, panel, monkeypatch):
    monkeypatch.setattr(model, "is_installed", lambda: False)
    driver.window.run("embedder-folder")
    assert "[noise-model]" in driver.dialog(QMessageBox).text()
