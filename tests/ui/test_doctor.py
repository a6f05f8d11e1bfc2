"""From the banner to a mended copy."""

from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.doctor import Doctor
from inspector.ui.session.preview_bar import PreviewBar
from inspector.ui.shell.opener import DEMO, STUCK_DEMO
from tests.support.opening import opened
from tests.support.stuck import Claude, pdf, picture


def save(driver):
    dialog = driver.dialog(SaveDialog)
    driver.press("Save", dialog)
    driver.settle()
    return dialog


def test_the_demo_is_healthy_and_leads_to_one_that_is_mended(driver):
    view = driver.open(DEMO.path)
    assert not view.banners.texts
    driver.window.commands["doctor"].trigger()
    driver.settle()
    assert view.part(Doctor).diagnosis.verdict == "healthy"
    driver.press("See it mend a stuck session")
    driver.settle()
    view = driver.view
    assert view.address == STUCK_DEMO and "3 requests failed: “API Error: 400 Image" in view.banners.texts["failures"]
    driver.press("Find the cause")
    driver.settle()
    assert driver.workspace.context.message(driver.workspace.current).images and not driver.workspace.document.done
    driver.press("Apply")
    driver.settle()
    assert not view.part(Doctor).isVisible() and "Save a new session" in view.banners.texts["failures"]
    assert view.findChild(PreviewBar).summary.text() == "1 edit applied"
    driver.keys("Ctrl+Z")
    driver.settle()
    assert "3 requests failed" in view.banners.texts["failures"]
    driver.keys("Ctrl+Shift+Z")
    driver.settle()
    driver.press("Save a mended copy…")
    dialog = save(driver)
    assert not dialog.refused.isVisible() and "failures" not in view.banners.texts
    assert not opened(dialog.result_of_save.address.path).session.failures


def test_a_repair_can_be_left_out_and_the_save_then_says_so(driver, tmp_path):
    driver.open(Claude().ask("Look", picture(label="image/gif"), pdf(b"text")).fail("400 Bad PDF").write(tmp_path))
    driver.press("Find the cause")
    driver.settle()
    assert driver.workspace.proposal.title == "Mend 2 problems"
    driver.press("Correct the label.")
    driver.settle()
    assert driver.workspace.proposal.title == "Mend 1 problem"
    driver.press("Apply")
    driver.settle()
    assert "request failed" in driver.view.banners.texts["failures"]
    driver.keys("Ctrl+S")
    assert "wrong format, such as JPEG for a PNG: 1 image" in save(driver).refused.text()


def test_a_copy_is_mended_with_no_edit(driver, tmp_path):
    log = Claude().ask("Go").call({}, "One", "same").call({}, "Two", "same").fail("400 tool_use ids must be unique")
    driver.open(log.write(tmp_path))
    driver.press("Find the cause")
    driver.settle()
    driver.press("Save a mended copy…")
    assert save(driver).result_of_save.address.path.read_text().count('"same"') == 2
