import csv
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit, QMessageBox, QWidget

from inspector.model.message import State
from inspector.replay.presets import own_policy_folder, preset
from inspector.text.numbers import format_tokens
from inspector.ui.features.policy.layer import ReplayLayer
from inspector.ui.features.policy.panel import PolicyPanel
from inspector.ui.features.policy.tags import TagPosition, clear_places
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.session.summary.dialog import SummaryDialog
from tests.support.driver import LEFT
from tests.support.logs import MiniCodeLog, coding_session
from tests.support.opening import DEMO
from tests.support.other_logs import OpenCodeLog, write_json
from tests.support.replaying import fired, long_log


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return long_log(120).write(tmp_path_factory.mktemp("long") / "session.jsonl")


@pytest.fixture
def tuning(driver, path):
    driver.open(path)
    driver.keys("Ctrl+4")
    return rested(driver)


def rested(driver):
    tuning = driver.view.part(Tuning)
    driver.qtbot.waitUntil(lambda: tuning.settled and tuning.results is not None, timeout=60_000)
    driver.settle()
    return tuning


def control(driver, name, within=None):
    return next(
        w for w in (within or driver.view.part(PolicyPanel)).findChildren(QWidget) if w.accessibleName() == name
    )


def type_into(driver, name, text, within=None):
    field = control(driver, name, within)
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    rested(driver)


def choose(driver, name, text):
    box = control(driver, name)
    QTest.keyClicks(box, text)
    rested(driver)


def cell(driver, name, column="This policy"):
    labels = driver.view.part(PolicyPanel).results.findChildren(QLabel)
    return next(label for label in labels if label.accessibleDescription() == f"{name}, {column.lower()}")


def name_the_file(driver, path):
    dialog = driver.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    driver.settle()


def test_dragging_a_threshold_line_moves_the_events(driver, tuning):
    chart, layer = driver.view.chart, driver.view.part(ReplayLayer)
    assert tuning.thresholds == {"compress": 167_000} and not len(layer.markers["compress"].get_xdata())
    seen = []
    QTest.mousePress(chart, LEFT, pos=chart.point_of(80, 167_000).toPoint())
    for tokens in (100_000, 60_000):
        picture = chart.grab().toImage()
        QTest.mouseMove(chart, chart.point_of(80, tokens).toPoint())
        rested(driver)
        line = tuning.thresholds["compress"]
        seen.append(list(layer.markers["compress"].get_xdata()))
        assert line == pytest.approx(tokens, abs=2000)
        assert seen[-1][0] == 1 + next(
            n for n, call in enumerate(driver.workspace.context.session.calls) if call.input >= line
        )
        assert chart.grab().toImage() != picture
    QTest.mouseRelease(chart, LEFT, pos=chart.point_of(80, 60_000).toPoint())
    assert seen[1][0] < seen[0][0] and len(seen[1]) > len(seen[0])
    assert control(driver, "Compact threshold").value() == control(driver, "Compact threshold in percent").value()
    assert control(driver, "Compact threshold").value() * 2000 == line == driver.workspace.thresholds[0].tokens
    assert cell(driver, "Compactions").text() == str(len(seen[1]))
    assert not len(driver.workspace.selection) and not driver.workspace.document.done


def test_away_from_a_line_a_drag_still_selects(driver, tuning):
    driver.drag_calls(10, 20)
    assert len(driver.workspace.selection) and tuning.policy == preset("claude-code")


def test_fields_sliders_and_presets_drive_the_replay(driver, tuning):
    type_into(driver, "Clear threshold in percent", "30")
    assert control(driver, "Clear").isChecked() and fired(tuning.run, "clear")
    QTest.keyClick(control(driver, "Clear threshold"), Qt.Key.Key_Left)
    assert rested(driver).thresholds["clear"] == 58_000
    type_into(driver, "Window in tokens", "0")
    assert not tuning.run.events and not tuning.thresholds
    type_into(driver, "Window in tokens", "60000")
    choose(driver, "Preset", "pi")
    assert tuning.thresholds == {"compress": 60_000 - 16_384}
    choose(driver, "Second policy", "Gemini")
    assert cell(driver, "Compactions", "Second policy").text() == str(len(fired(tuning.compared_run, "compress")))
    assert int(cell(driver, "Overflows", "Recorded").text()) > 0
    driver.press("Reset")
    assert rested(driver).policy == preset("pi")


def test_a_click_shows_what_the_model_would_have_had_and_leaving_ends_the_replay(driver, tuning):
    type_into(driver, "Compact threshold in percent", "40")
    chart, workspace, call = driver.view.chart, driver.workspace, tuning.run.events[0].call
    QTest.mouseClick(chart, LEFT, pos=chart.point_of(call + 3, 5000).toPoint())
    assert workspace.shown.total == tuning.run.sizes[call + 3] and f"call {call + 4}" in workspace.caption
    assert workspace.shown.state(5) is State.COMPRESSED and workspace.context.state(5) is State.LIVE
    driver.keys("Alt+[")
    assert workspace.call == call and workspace.current in workspace.shown.dividers
    type_into(driver, "Compact threshold in percent", "80")
    assert workspace.shown.call == call and not workspace.shown.dividers
    driver.keys("Ctrl+1")
    assert tuning.active
    driver.press("Back to the session")
    assert workspace.shown is workspace.context and not tuning.active and workspace.shows_agent_threshold


def test_applying_to_the_session_goes_through_the_preview_bar(driver, tuning):
    type_into(driver, "Compact threshold in percent", "40")
    driver.press("Apply to This Session…")
    driver.settle()
    before = driver.workspace.context.total
    assert driver.workspace.proposal.outcome == "compressed"
    driver.press("Apply")
    assert driver.workspace.context.total < before / 3
    assert "Request 0" in driver.workspace.context.added[0].ref


def test_the_agents_setting_can_be_copied(driver, tuning):
    type_into(driver, "Compact threshold in percent", "45")
    driver.press("Copy", driver.view.part(PolicyPanel))
    assert QApplication.clipboard().text() == '{"autoCompactWindow": 123000}'  # 90k, and the 33k that it holds back.


def test_a_policy_is_saved_listed_and_loaded_and_a_bad_file_changes_nothing(driver, tuning, tmp_path):
    type_into(driver, "Snip threshold in percent", "33")
    driver.press("Save…")
    name_the_file(driver, own_policy_folder() / "Early")
    saved = preset("Early")
    assert saved == tuning.policy and control(driver, "Preset").currentText() == "Early"
    choose(driver, "Preset", "Default")
    (tmp_path / "bad.toml").write_text("version = 7")
    for file, expected in ((tmp_path / "bad.toml", preset("default")), (own_policy_folder() / "Early.toml", saved)):
        driver.window.run("policy-load")
        name_the_file(driver, file)
        assert tuning.policy == expected
    assert "newer" in driver.dialog(QMessageBox).text()


def test_an_unknown_model_shows_tokens_only_until_prices_are_typed(driver, tmp_path):
    driver.open(coding_session(MiniCodeLog()).write(tmp_path / "session.jsonl"))
    driver.keys("Ctrl+4")
    rested(driver)
    assert cell(driver, "Tokens sent").isVisible() and not cell(driver, "Cost").isVisible()
    type_into(driver, "Input price", "300")
    type_into(driver, "Output price", "1500")
    assert cell(driver, "Cost").isVisible() and cell(driver, "Cost").text().startswith("~$")


def test_the_chart_and_the_replay_are_exported_but_never_over_a_session(driver, tuning, tmp_path):
    type_into(driver, "Compact threshold in percent", "40")
    for action, name in (("export-chart", "a.png"), ("export-chart", "a.svg"), ("export-replay", "a.csv")):
        driver.window.run(action)
        name_the_file(driver, tmp_path / name)
    assert QImage(str(tmp_path / "a.png")).width() > 1000
    assert "compact 40% · 80k" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    with (tmp_path / "a.csv").open() as file:
        assert [int(line["tokens"]) for line in csv.DictReader(file)] == tuning.run.series.tolist()
    driver.window.run("export-chart")
    name_the_file(driver, tmp_path / "session.jsonl")
    assert "must end in .png or .svg" in driver.dialog(QMessageBox).text()
    assert not (tmp_path / "session.jsonl").exists()


def test_a_session_can_be_closed_with_a_field_half_typed(driver, tuning):
    control(driver, "Window in tokens").selectAll()
    QTest.keyClicks(control(driver, "Window in tokens"), "90000")
    driver.window.close_page(driver.view)
    driver.settle()
    assert not driver.window.views


def test_the_preview_is_withdrawn_when_the_policy_changes(driver):
    tuning = driver.open(DEMO).part(Tuning)
    tuning.set_trigger("compress", 0.5)
    driver.window.run("policy-preview")
    driver.settle()
    assert driver.workspace.proposal.edits
    tuning.set_trigger("compress", 0.9)
    assert driver.workspace.proposal is None


def test_the_tags_of_close_thresholds_keep_off_each_other(driver, tuning):
    for stage, share in (("compress", 0.14), ("collapse", 0.15), ("snip", 0.16)):
        tuning.set_trigger(stage, share)
    rested(driver)
    driver.view.chart.draw()
    boxes = [text.get_window_extent() for text in driver.view.chart.axes.texts if "↕" in text.get_text()]
    assert len(boxes) == 3 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_tag_moves_only_to_uncover_a_curve():
    rising = np.arange(600.0)
    tags = {"on it": TagPosition(80, 100, 120), "clear of it": TagPosition(333, 100, 40)}
    places = clear_places(tags, [(rising, 4)], 600)
    assert not 10 < places["on it"] < 130 and places["clear of it"] == 333


def test_a_session_far_from_full_is_offered_a_window_in_which_the_policy_acts(driver, tuning):
    panel = driver.view.part(PolicyPanel)
    type_into(driver, "Window in tokens", "2000000")
    assert not tuning.run.events
    QTest.mouseClick(control(driver, "Try a smaller window"), LEFT)
    rested(driver)
    assert tuning.run.events and not control(driver, "Try a smaller window", panel).isVisible()


def test_the_summary_of_the_preview_can_be_read_and_edited(driver, tuning):
    type_into(driver, "Compact threshold in percent", "40")
    driver.press("Apply to This Session…")
    driver.settle()
    driver.press("Edit the summary…")
    dialog = driver.dialog(SummaryDialog)
    assert "Request 0" in dialog.editor.toPlainText()
    dialog.editor.setPlainText("In my own words.")
    driver.press("Keep", dialog)
    driver.keys("F5")
    driver.settle()
    assert driver.workspace.proposal.edits[0].summary.startswith("In my own words.\n[Saved to <cut>/")
    driver.pick_row(3)
    assert any(loss() for loss in driver.view.losses)
    driver.press("Apply to This Session…")
    driver.settle()
    driver.press("Apply")
    assert driver.workspace.context.added[0].ref.startswith("In my own words.\n[Saved to")
    assert control(driver, "Apply to This Session").isVisible()


def test_a_tuned_policy_stays_in_the_list_when_another_is_chosen(driver, tuning):
    type_into(driver, "Compact threshold in percent", "40")
    choose(driver, "Preset", "Codex")
    assert tuning.chosen.name == "Codex"
    box = control(driver, "Preset")
    box.activated.emit(box.findText("Claude Code, as you tuned it"))
    assert tuning.thresholds == {"compress": 80_000}


@pytest.mark.parametrize("agent", ["OpenCode", "Claude Code"])
def test_the_gauge_the_chart_and_the_panel_show_one_threshold(driver, tmp_path, agent):
    if agent == "OpenCode":
        view = driver.open(write_json(tmp_path / "session.json", OpenCodeLog(200, model="claude-sonnet-4-5").export))
    else:
        view = driver.open(long_log(70, compacts_at=60_000).write(tmp_path / "session.jsonl"))
    ((name, line, _),), window = view.workspace.thresholds, view.workspace.window
    assert name == f"{agent} compacts" and line == pytest.approx(168_000 if agent == "OpenCode" else 61_000, abs=2000)
    size, percent = format_tokens(line), round(100 * line / window)
    assert f"{name} at {size}" in view.gauge.toolTip()
    assert f"{name} at {size}" in [mark.name for mark in view.chart.key.places]

    driver.keys("Ctrl+4")
    for _ in ("as it opens", "after choosing the agent's preset again"):
        assert rested(driver).thresholds["compress"] == line and f"Compact at {size}" in view.gauge.toolTip()
        assert control(driver, "Compact threshold in percent").value() == percent
        assert any(f"compact {percent}% · {size}" in text.get_text() for text in view.chart.axes.texts)
        box = control(driver, "Preset")
        for text in ("Codex", agent):
            box.activated.emit(box.findText(text))


def test_rows_of_a_replay_can_be_selected_but_not_edited(driver, tuning):
    driver.window.run("policy-end")
    driver.select_rows(10, 18)
    assert len(driver.workspace.selection) == 9 and driver.workspace.proposal is None
    assert not driver.window.commands["snip"].isEnabled()
