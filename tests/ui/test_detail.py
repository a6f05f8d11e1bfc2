import pytest
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QApplication

from inspector.ui.kit.colours import DARK, LIGHT
from tests.support.logs import ClaudeLog
from tests.support.opening import DEMO, row_with


def read(driver, row):
    driver.click_row(row)
    driver.settle()
    return driver.view.detail


@pytest.fixture
def hostile(tmp_path):
    picture = QImage(9, 9, QImage.Format.Format_RGB32)
    picture.save(str(tmp_path / "local.png"))
    url = (tmp_path / "local.png").as_uri()
    text = f'<img src="{url}"> ![x]({url}) [link](http://localhost/) <b>bold</b> \x1b[31m'
    log = ClaudeLog()
    log.user(text)
    log.reply(text, calls=[("<b>Tool</b>", {text: text}, text)])
    return log.write(tmp_path / "s.jsonl"), url


@pytest.mark.parametrize("row", range(4))
def test_html_links_images_and_escapes_stay_text(driver, hostile, row):
    path, url = hostile
    driver.open(path)
    view = read(driver, row).text
    assert all(
        piece in view.toPlainText() for piece in ("<img src=", "<b>bold</b>", "![x](", "(http://localhost/)", "␛[31m")
    )
    assert "<img" not in view.toHtml() and "href" not in view.toHtml()
    assert view.document().resource(QTextDocument.ResourceType.ImageResource, url).width() == 1


def test_markdown_code_and_the_raw_record(driver, tmp_path):
    log = ClaudeLog()
    log.user("Make it **so**:\n\n```python\nreturn 1\n```")
    log.reply(calls=[("Edit", {"file_path": "a.py", "old_string": "a\nb", "new_string": "a\nc"}, "ok")])
    driver.open(log.write(tmp_path / "s.jsonl"))
    detail = read(driver, 0)
    document = detail.text.document()
    assert "**" not in document.toPlainText() and document.find("so").charFormat().fontWeight() > 400
    assert document.find("return").charFormat().foreground() != document.find("Make").charFormat().foreground()
    assert "  a\n- b\n+ c" in read(driver, 1).text.toPlainText()
    driver.press("Raw record")
    driver.settle()
    assert '"parentUuid"' in detail.text.toPlainText()


def test_images_are_shown(driver):
    driver.open(DEMO)
    row = next(row for row, message in enumerate(driver.workspace.context.session.messages) if message.images)
    document = read(driver, row).text.document()
    assert document.resource(QTextDocument.ResourceType.ImageResource, "image:0").width() > 200


def test_a_long_output_can_be_read_and_copied_whole(driver, tmp_path):
    text = "line of output\n" * 5000 + "THE END"
    log = ClaudeLog()
    log.user("go")
    log.reply(calls=[("Bash", {}, text)])
    driver.open(log.write(tmp_path / "s.jsonl"))
    detail = read(driver, row_with(driver.workspace.context, "THE END"))
    driver.press(detail.more_button.text())
    assert detail.plain_text.toPlainText() == text
    driver.press("Copy")
    assert QApplication.clipboard().text() == text


def test_the_message_is_drawn_again_in_a_new_theme(driver, tmp_path):
    log = ClaudeLog()
    log.user("Call `total()` here")
    driver.open(log.write(tmp_path / "s.jsonl"))
    view = read(driver, 0).text
    for name, colours in (("dark", DARK), ("light", LIGHT)):
        driver.window.run(f"theme-{name}")
        driver.settle()
        assert colours.raised in view.toHtml()
