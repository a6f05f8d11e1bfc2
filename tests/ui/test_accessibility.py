"""Keys, names, size and contrast, with every feature installed."""

import re
from collections import Counter

import pytest
from PySide6.QtGui import QAction, QColor, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from inspector.ui.features.help import KeysDialog
from inspector.ui.features.space.panel import SpacePanel
from inspector.ui.kit.colours import DARK, LIGHT
from tests.support.opening import DEMO

_CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QTextEdit)


def each_panel(driver):
    view = driver.open(DEMO)
    for action in ("sessions", "find"):
        driver.window.run(action)
    for at in range(view.panels.count()):
        view.panels.setCurrentIndex(at)
        driver.settle()
        yield view.panels.tabText(at)
    methods = view.part(SpacePanel).choice
    for title in map(methods.itemText, range(methods.count())):
        driver.free_space(title)
        yield title


def luminance(colour):
    parts = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in QColor(colour).getRgbF()[:3]
    ]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]


def test_no_two_actions_share_a_shortcut_or_a_mnemonic(driver):
    driver.open(DEMO)
    keys = Counter(key.toString() for action in driver.window.findChildren(QAction) for key in action.shortcuts())
    assert len(keys) > 30 and [key for key, count in keys.items() if count > 1] == []
    for name, menu in driver.window.commands.menus.items():
        letters = Counter(
            match[1].lower() for action in menu.actions() if (match := re.search(r"&(\w)", action.text()))
        )
        assert (name, [letter for letter, count in letters.items() if count > 1]) == (name, [])


def test_the_menus_and_the_toolbar_stay_small(driver):
    driver.open(DEMO)
    commands = driver.window.commands
    entries = [action for name, menu in commands.menus.items() if name != "recent" for action in menu.actions()]
    items = {action for action in (*entries, *commands.for_rows()) if not action.isSeparator() and not action.menu()}
    assert 30 < len(items) <= 60
    assert 0 < sum(not action.isSeparator() for action in commands.toolbar.actions()) <= 8


def test_help_lists_every_shortcut_that_no_menu_shows(driver):
    driver.open(DEMO)
    window = driver.window
    in_menus = {action for menu in window.commands.menus.values() for action in menu.actions()}
    unlisted = [action.shortcut() for action in window.findChildren(QAction) if action not in in_menus]
    keys = {key.toString(QKeySequence.SequenceFormat.NativeText) for key in unlisted if not key.isEmpty()}
    window.run("gestures")
    table = driver.dialog(KeysDialog).table
    heading = table.topLevelItem(table.topLevelItemCount() - 1)
    assert len(keys) > 10 and {heading.child(at).text(0) for at in range(heading.childCount())} == keys


def test_every_control_has_a_name(driver):
    def is_part_of_another(widget):
        return isinstance(widget, QScrollBar | QHeaderView) or isinstance(widget.parent(), (*_CONTROLS, QTabBar))

    for panel in each_panel(driver):
        shown = [w for w in driver.window.findChildren(QWidget) if w.isVisible() and not is_part_of_another(w)]
        controls = [widget for widget in shown if isinstance(widget, (*_CONTROLS, QPlainTextEdit))]
        nameless = [w for w in controls if not (w.accessibleName() or (isinstance(w, QAbstractButton) and w.text()))]
        assert len(controls) > 15 and (panel, nameless) == (panel, [])


def test_it_fits_a_1280_by_720_screen(driver):
    for panel in each_panel(driver):
        size = driver.window.minimumSizeHint()
        assert size.width() <= 1280 and size.height() <= 660, panel


def contrast(text, background):
    darker, lighter = sorted(map(luminance, (text, background)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("c", [LIGHT, DARK], ids=["light", "dark"])
def test_text_keeps_its_contrast_on_every_background(c):
    backgrounds = (c.window, c.surface, c.raised, c.selection, c.spoken, c.preview, c.warning_surface)
    pairs = [(text, back) for text in (c.text, c.muted, c.accent, c.warning, c.danger, c.good) for back in backgrounds]
    pairs += [(c.quiet, back) for back in backgrounds] + [(c.dimmed, c.surface), (c.on_accent, c.accent)]
    pairs += [(text, c.dimmed_surface) for text in (c.dimmed, c.muted, c.accent, c.warning)]
    for pair in pairs:
        assert contrast(*pair) >= 4.5, pair


@pytest.mark.parametrize("c", [LIGHT, DARK], ids=["light", "dark"])
def test_the_faintest_live_text_has_twice_the_contrast_of_dimmed_text(c):
    assert contrast(c.quiet, c.surface) >= 2 * contrast(c.dimmed, c.dimmed_surface)
