import zipfile

from PIL import Image

from inspector.cli.commands import COMMANDS


def test_what_is_imported_by_name_is_collected(script):
    modules = set(script("contents").own_modules())
    assert {f"inspector.cli.{module}" for module, _ in COMMANDS.values()} <= modules
    assert {"inspector", "inspector.formats.agents.codex", "inspector.ui.features.editing"} <= modules
    assert not [name for name in modules if "__" in name]


def test_a_library_stays_only_if_something_that_stays_needs_it(script):
    contents = script("contents")
    links = {
        "PySide6/QtGui.abi3.so": ["libQt6Gui.so.6", "libc.so.6"],
        "PySide6/Qt/lib/libQt6Gui.so.6": ["libfontconfig.so.1", "libglib.so"],
        "PySide6/Qt/plugins/platforms/libqxcb.so": ["libxcb-cursor.so.0"],
        "PySide6/Qt/plugins/platformthemes/libqgtk3.so": ["libgtk-3.so.0"],
        "libgtk-3.so.0": ["libglib.so"],
        "libfontconfig.so.1": ["libexpat.so.1"],
        **{name: [] for name in ("libglib.so", "libexpat.so.1", "libxcb-cursor.so.0", "libpython3.11.so")},
    }
    entries = [(name, name, "EXTENSION" if "abi3" in name else "BINARY") for name in links]
    kept = contents.linked(contents.wanted(entries), links.get)
    dropped = {name.rpartition("/")[2] for name, *_ in set(entries) - set(kept)}
    assert dropped == {"libqgtk3.so", "libgtk-3.so.0", "libfontconfig.so.1", "libexpat.so.1"}
    gui, quick = ((name, f"PySide6/Qt/lib/{name}", "SYMLINK") for name in ("libQt6Gui.so.6", "libQt6Quick.so.6"))
    assert contents.without_loose_links([gui, quick], kept) == [gui]


def test_icons_for_windows_and_macos(script, tmp_path):
    icons = script("icons")
    with Image.open(icons.ico(tmp_path)) as ico, Image.open(icons.icns(tmp_path)) as icns:
        assert {(16, 16), (256, 256)} <= ico.info["sizes"]
        for image, side in ((ico.convert("RGBA"), 256), (icns.convert("RGBA"), 1024)):
            assert image.size == (side, side)
            red, _, blue, alpha = image.getpixel((side // 2, side // 8))
            assert (blue > 2 * red, alpha, image.getpixel((0, 0))[3]) == (True, 255, 0)


def test_a_blank_picture_is_not_taken_for_a_session(script):
    shows_a_session = script("self_test").shows_a_session
    assert not any(shows_a_session(Image.new("RGB", (1280, 800), colour)) for colour in ("white", "black", "blue"))


def test_a_wheel_with_too_little_or_too_much_is_refused(script, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        for name in ("inspector/__init__.py", "tests/conftest.py", "a.dist-info/METADATA"):
            wheel.writestr(name, "")
    faults = script("check_wheel").wheel_faults(tmp_path / "a.whl")
    assert [fault for fault in faults if " holds " in fault] == ["the wheel holds tests/conftest.py"]
    assert "the wheel lacks inspector/resources/CREDITS.md" in faults
    assert "the wheel lacks inspector/__init__.py" not in faults
