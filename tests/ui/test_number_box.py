import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest

from inspector.ui.kit.number_box import NumberBox


@pytest.mark.parametrize("tracking", [False, True])
@pytest.mark.parametrize(
    ("locale", "typed", "value"),
    [
        ("en_US", "128k", 128_000),
        ("en_US", "1.5M", 1_500_000),
        ("en_US", "128,000", 128_000),
        ("en_US", "1,500,000", 1_500_000),
        ("en_US", "3M", 2_000_000),
        ("en_US", "3000000", 2_000_000),
        ("de_DE", "1,5M", 1_500_000),
        ("de_DE", "1.5M", 1_500_000),
        ("de_DE", "128.000", 128_000),
        ("fr_FR", "1,5k", 1500),
    ],
)
def test_what_is_typed_is_what_is_taken(qtbot, locale, typed, value, tracking):
    assert entered(qtbot, locale, typed, tracking) == value


def test_an_unfinished_number_leaves_the_old_one(qtbot):
    assert entered(qtbot, "en_US", "1.5", tracking=False) == 7


def entered(qtbot, locale, typed, tracking, suffix=""):
    box = NumberBox("Tokens", 7, 2_000_000, suffix=suffix)
    qtbot.addWidget(box)
    box.setLocale(QLocale(locale))
    box.setKeyboardTracking(tracking)
    box.selectAll()
    QTest.keyClicks(box, typed)
    QTest.keyClick(box, Qt.Key.Key_Return)
    return box.value()


@pytest.mark.parametrize("suffix", ["", "%", " tokens"])
@pytest.mark.parametrize(("locale", "typed"), [("en_US", "0.5"), ("en_US", "0,5"), ("de_DE", "0,5"), ("de_DE", "1.5")])
def test_a_fraction_is_not_closed_up_into_another_number(qtbot, locale, typed, suffix):
    assert entered(qtbot, locale, typed, False, suffix) == 7


@pytest.mark.parametrize("typed", ["128k", "128,000", "128000"])
def test_a_field_with_a_unit_takes_the_same_spellings(qtbot, typed):
    assert entered(qtbot, "en_US", typed, False, " tokens") == 128_000
