"""The program as a process: what it imports, and what it says on a computer that lacks something."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest
from PIL import Image

from inspector.cli.commands import COMMANDS
from inspector.storage import resource
from inspector.ui.app import preflight

ROOT = Path(__file__).parent.parent
QT = Path(PySide6.__file__).parent / "Qt"
DEAD_DISPLAY = "unix/:31999"
"""With the protocol named, no TCP port is tried."""
linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt needs nothing from the system")
own_qt = pytest.mark.skipif(not (QT / "lib").is_dir(), reason="this PySide6 uses the system's Qt")


def python(*arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if not re.search("^QT_|DISPLAY", name)}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)


def complaint(*arguments, **variables):
    done = python("-m", "inspector", *arguments, **variables)
    assert done.returncode == 1, done.stderr
    assert done.stderr.startswith("transcript-inspector: ")
    assert len(done.stderr.splitlines()) <= 5
    return done.stderr


def spoiling(folder, *libraries):
    """The loader finds these before the system's, and cannot load them."""
    for library in libraries:
        (folder / library).touch()
    return folder


def test_no_command_imports_qt_or_matplotlib():
    code = f"""
import contextlib, sys, inspector
for arguments in [["--help"], *([name, "--help"] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        inspector.main(arguments)
assert inspector.main(["stats", sys.argv[1]]) == 0
sys.exit(", ".join(name for name in ("PySide6", "matplotlib", "inspector.ui") if name in sys.modules) or 0)
"""
    done = python("-c", code, resource("demo.jsonl.gz"))
    assert done.returncode == 0, done.stderr


def test_a_normal_start_examines_nothing():
    code = """
from inspector.ui.app import preflight
preflight._missing = None
preflight.start_qt(needs_display=True)
from PySide6.QtWidgets import QApplication
print(QApplication.instance().platformName())
"""
    done = python("-c", code, QT_QPA_PLATFORM="offscreen")
    assert (done.stdout, done.stderr) == ("offscreen\n", "")


@linux
def test_no_display():
    said = complaint("--demo")
    assert "DISPLAY is not set" in said
    assert "--screenshot" in said


@linux
@pytest.mark.parametrize(("variable", "platform"), [("DISPLAY", "xcb"), ("WAYLAND_DISPLAY", "wayland")])
def test_a_display_that_nothing_answers_on(tmp_path, variable, platform):
    if preflight._missing([platform]):
        pytest.skip(f"the libraries for {platform} are not installed")
    value = DEAD_DISPLAY if platform == "xcb" else "nobody"
    said = complaint(XDG_RUNTIME_DIR=tmp_path, **{variable: value})
    assert f"{variable} is {value}" in said
    assert "apt install" not in said


@linux
@own_qt
@pytest.mark.parametrize(
    ("library", "variables", "packages"),
    [
        ("libEGL.so.1", {"QT_QPA_PLATFORM": "offscreen"}, ("libegl1", "libglvnd-egl", "libglvnd")),
        ("libxcb-icccm.so.4", {"DISPLAY": DEAD_DISPLAY}, ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm")),
        (
            "libwayland-cursor.so.0",
            {"WAYLAND_DISPLAY": "nobody"},
            ("libwayland-cursor0", "libwayland-cursor", "wayland"),
        ),
    ],
)
def test_a_missing_library_is_named_with_its_packages(tmp_path, library, variables, packages):
    said = complaint(LD_LIBRARY_PATH=spoiling(tmp_path, library), XDG_RUNTIME_DIR=tmp_path, **variables)
    for line, package in zip(said.splitlines()[1:4], packages, strict=True):
        assert package in line.split()


@linux
@own_qt
def test_everything_missing_is_named_at_once(tmp_path):
    said = complaint(LD_LIBRARY_PATH=spoiling(tmp_path, "libEGL.so.1", "libxcb-cursor.so.0"), DISPLAY=DEAD_DISPLAY)
    assert {"libegl1", "libxcb-cursor0"} <= set(said.split())


@linux
def test_an_unknown_platform():
    assert "Unset QT_QPA_PLATFORM, which is nonsense" in complaint(QT_QPA_PLATFORM="nonsense")


def test_a_damaged_qt(tmp_path):
    (tmp_path / "PySide6.py").touch()
    assert "Install Transcript Inspector again" in complaint(PYTHONPATH=tmp_path, QT_QPA_PLATFORM="offscreen")


@linux
@pytest.mark.parametrize("variables", [{}, {"DISPLAY": DEAD_DISPLAY}])
def test_a_screenshot_needs_no_display(tmp_path, variables):
    done = python("-m", "inspector", "--screenshot", tmp_path / "window.png", **variables)
    assert (done.returncode, done.stderr) == (0, "")
    with Image.open(tmp_path / "window.png") as picture:
        assert picture.convert("RGB").getcolors(50) is None


@linux
@own_qt
@pytest.mark.skipif(not shutil.which("objdump"), reason="needs binutils")
@pytest.mark.parametrize("platform", preflight.BY_PLATFORM)
def test_we_know_every_system_library_that_qt_links_to(platform):
    def needs(file):
        for name in re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", file], text=True)):
            yield from needs(QT / "lib" / name) if (QT / "lib" / name).exists() else [name]

    plugin = sorted((QT / "plugins" / "platforms").glob(f"libq{platform}*.so"))[-1]
    everywhere = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|z|zstd|gcc_s|stdc\+\+)\.so")
    needed = {name for name in needs(plugin) if not everywhere.match(name)}
    assert "libEGL.so.1" in needed
    assert needed <= {library.file for library in (*preflight.ALWAYS, *preflight.BY_PLATFORM[platform])}
