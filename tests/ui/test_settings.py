"""What the window remembers between runs."""

import pytest

from inspector.storage import config_folder, read_json, write_json
from inspector.ui.app.application import make_window
from inspector.ui.features.browser.panel import Browser
from inspector.ui.kit.colours import DARK
from inspector.ui.kit.theme import colours, theme
from inspector.ui.shell.settings import Settings
from tests.support.opening import DEMO


def test_the_theme_and_layout_persist(driver):
    view = driver.open(DEMO)
    driver.window.run("theme-dark")
    view.splitters["panels"].moveSplitter(700, 1)
    sizes = view.splitters["panels"].sizes()
    driver.keys("Ctrl+W")
    theme().choose("light")
    make_window().deleteLater()
    assert colours() is DARK
    assert driver.open(DEMO).splitters["panels"].sizes() == pytest.approx(sizes, abs=3)


def test_a_bad_value_does_not_lose_the_others(home, request):
    recent = [
        {"path": 7},
        "text",
        {"path": "/work/a.jsonl", "title": "Half \ud83d", "newer": 1},
        {"path": "/b", "session": 2},
    ]
    stored = {"theme": "dark", "geometry": 5, "split-panels": [2**40, 1], "split-chart": [9], "browser-order": "Oldest"}
    write_json(config_folder() / "settings.json", {**stored, "recent": recent, "browser-folders": [None, str(home)]})
    driver = request.getfixturevalue("driver")
    assert colours() is DARK and [entry.path for entry in driver.window.opener.recent] == ["/work/a.jsonl"]
    assert min(driver.open(DEMO).splitters["panels"].sizes()) > 400
    browser = driver.window.findChild(Browser)
    assert browser.window().places.folders == [home] and browser.order.currentText() == "Newest"


def test_saving_a_setting_keeps_what_another_window_stored(home):
    one, other = Settings(), Settings()
    one.set("theme", "dark")
    other.set("browser-shown", True)
    assert read_json(config_folder() / "settings.json") == {"version": 1, "theme": "dark", "browser-shown": True}
