"""This module starts Qt, or else tells the user what this computer lacks and how to get it.

Nothing is examined until Qt has failed, so a normal start is no slower. Importing Qt can itself be the failure.
"""

import builtins
import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.model.errors import InspectorError
from inspector.text.wording import one_line

_WITHOUT_WINDOW = "The commands, such as `transcript-inspector stats FILE`, work without the window."
_WITHOUT_DISPLAY = (
    "Start it from a desktop or over `ssh -X`. With no display, `--screenshot OUT.png` draws the window to a file,\n"
    "and the commands work, such as `transcript-inspector stats FILE`."
)


class Library(NamedTuple):
    """A `Library` is a system library that Qt needs, with the name of its package in each Linux distribution."""

    file: str
    debian: str
    fedora: str
    arch: str


def _xcb(file: str, debian: str, elsewhere: str = "libxcb") -> Library:
    return Library(f"libxcb-{file}", f"libxcb-{debian}", elsewhere, elsewhere)


ALWAYS = (
    Library("libEGL.so.1", "libegl1", "libglvnd-egl", "libglvnd"),
    Library("libGL.so.1", "libgl1", "libglvnd-glx", "libglvnd"),
    Library("libX11.so.6", "libx11-6", "libX11", "libx11"),
    Library("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    Library("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    Library("libfreetype.so.6", "libfreetype6", "freetype", "freetype2"),
    Library("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    Library("libgthread-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    Library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon", "libxkbcommon"),
)
BY_PLATFORM = {
    "xcb": (
        Library("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb", "libx11"),
        Library("libxcb.so.1", "libxcb1", "libxcb", "libxcb"),
        _xcb("cursor.so.0", "cursor0", "xcb-util-cursor"),
        _xcb("icccm.so.4", "icccm4", "xcb-util-wm"),
        _xcb("image.so.0", "image0", "xcb-util-image"),
        _xcb("keysyms.so.1", "keysyms1", "xcb-util-keysyms"),
        _xcb("randr.so.0", "randr0"),
        _xcb("render.so.0", "render0"),
        _xcb("render-util.so.0", "render-util0", "xcb-util-renderutil"),
        _xcb("shape.so.0", "shape0"),
        _xcb("shm.so.0", "shm0"),
        _xcb("sync.so.1", "sync1"),
        _xcb("util.so.1", "util1", "xcb-util"),
        _xcb("xfixes.so.0", "xfixes0"),
        _xcb("xkb.so.1", "xkb1"),
        Library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    ),
    "wayland": (
        Library("libwayland-client.so.0", "libwayland-client0", "libwayland-client", "wayland"),
        Library("libwayland-cursor.so.0", "libwayland-cursor0", "libwayland-cursor", "wayland"),
    ),
}
_DISPLAYS = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}


def start_qt(needs_display: bool) -> None:
    """Create the `QApplication`. Unless `needs_display` is set, it draws offscreen if no display can be used."""
    chosen, platforms = os.environ.get("QT_QPA_PLATFORM"), _platforms()
    if _is_linux() and needs_display and not platforms:
        raise InspectorError(f"There is no display for the window: DISPLAY is not set.\n{_WITHOUT_DISPLAY}")
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise InspectorError(_why_no_import(error, platforms if needs_display else [])) from error
    drop_import_hook()
    if QApplication.instance():
        return
    if _is_linux() and not needs_display and not chosen:
        _make_application(["-platform", ";".join([*platforms, "offscreen"])], platforms, quiet=True)
    else:
        _make_application([], platforms, quiet=False)


def drop_import_hook() -> None:
    """Remove PySide's import hook, which checks every later import for a `__feature__` syntax that we do not use.

    The hook slows each import, and can raise `ImportError` when it probes a library that is only half imported.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def _make_application(options: Sequence[str], platforms: Sequence[str], quiet: bool) -> None:
    from PySide6.QtCore import QLoggingCategory, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from inspector.ui.app.application import Application

    said: list[str] = []

    def hold(kind: QtMsgType, _: object, text: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            said.append(text)
            return
        # Qt aborts as soon as this returns, and no exception can pass through it.
        try:
            details = said if os.environ.get("QT_DEBUG_PLUGINS") else []
            reason = _why_no_platform(platforms, said[-1] if said else text)
            print(*details, f"transcript-inspector: {reason}", sep="\n", file=sys.stderr, flush=True)
        finally:
            os._exit(1)

    # Off Linux, Qt needs no extra libraries, and its own error dialog reaches a user who has no terminal.
    if _is_linux():
        qInstallMessageHandler(hold)
    Application([*sys.argv[:1], *options])
    qInstallMessageHandler(None)
    if said and not quiet:
        print(*said, sep="\n", file=sys.stderr)
    if QApplication.platformName() == "offscreen":
        # The offscreen platform would warn of every request that only a window manager can meet.
        QLoggingCategory.setFilterRules("default.warning=false")


def _platforms() -> list[str]:
    """Return the names of Qt's platform plugins that might work on this computer, in the order that Qt tries them."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [name.partition(":")[0] for name in chosen.split(";")]
    # A Wayland desktop need not name its socket.
    implied = os.environ.get("XDG_SESSION_TYPE")
    return [name for name, variable in _DISPLAYS.items() if os.environ.get(variable) or name == implied]


def _why_no_import(error: ImportError, platforms: Sequence[str]) -> str:
    if not isinstance(error, ModuleNotFoundError) and (missing := _missing(platforms)):
        return _cure(missing)
    return f"Qt cannot be loaded ({one_line(str(error), 300)}).\nInstall Transcript Inspector again. {_WITHOUT_WINDOW}"


def _why_no_platform(platforms: Sequence[str], qt_said: str) -> str:
    if missing := _missing(platforms):
        return _cure(missing)
    chosen = os.environ.get("QT_QPA_PLATFORM")
    variables = [_DISPLAYS[name] for name in platforms if name in _DISPLAYS]
    if not variables:
        cure = f"Unset QT_QPA_PLATFORM, which is {chosen}." if chosen else "Install Transcript Inspector again."
        return f"Qt cannot start: {one_line(qt_said, 300)}\n{cure}"
    states = [f"{name} is {os.environ.get(name) or 'not set'}" for name in variables]
    states += [f"QT_QPA_PLATFORM is {chosen}"] if chosen else []
    return (
        f"No display accepts the window ({', '.join(states)}).\n{_WITHOUT_DISPLAY}\n"
        "If other programs do open there, QT_DEBUG_PLUGINS=1 shows what stops Qt."
    )


def _missing(platforms: Sequence[str]) -> list[Library]:
    """Return every system library that these platforms need and that cannot be loaded.

    The loader's own error names only the first, but the user should have to install packages only once.
    """
    wanted = [*ALWAYS, *(library for name in platforms for library in BY_PLATFORM.get(name, ()))]
    return [library for library in wanted if _is_linux() and not _loads(library.file)]


def _loads(file: str) -> bool:
    import ctypes

    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True


def _cure(missing: Sequence[Library]) -> str:
    files, debian, fedora, arch = zip(*missing, strict=True)
    named = ", ".join(files) if len(files) <= 4 else f"{', '.join(files[:3])} and {len(files) - 3} more"
    return (
        f"The window needs system libraries that cannot be loaded: {named}.\n"
        f"  Debian, Ubuntu:  sudo apt install {_once(debian)}\n"
        f"  Fedora:          sudo dnf install {_once(fedora)}\n"
        f"  Arch:            sudo pacman -S --needed {_once(arch)}\n"
        f"{_WITHOUT_WINDOW}"
    )


def _once(packages: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(packages))


def _is_linux() -> bool:
    return sys.platform == "linux"
