"""This module locates the application's bundled resources and per-user folders, and reads and writes stored files."""

import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_NAME = "transcript-inspector"


DEMO_FILES = ("demo.jsonl.gz", "stuck-demo.jsonl.gz")
"""These resources are the made-up sessions that come with the application."""


def resource(name: str) -> Path:
    """Return the path of a bundled resource, whether the application is installed or run from its source folder."""
    package = Path(__file__).parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name


def program_command() -> tuple[str, ...]:
    """Return the arguments that start this very copy of the program, with no shell, `PATH` or `PYTHONPATH`."""
    if getattr(sys, "frozen", False):
        return (sys.executable,)
    # The package's folder goes first on `sys.path`, so that this copy starts and not another that is installed.
    start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from inspector.__main__ import _run; _run()"
    return (sys.executable, "-P", "-c", start, str(Path(__file__).absolute().parents[1]))


def config_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path(_NAME, appauthor=False)


def state_folder() -> Path:
    import platformdirs

    return platformdirs.user_state_path(_NAME, appauthor=False)


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path(_NAME, appauthor=False)


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object stored in a file, or an empty dict if the file is absent or damaged."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: Path, value: dict[str, Any], indent: int | None = 1) -> None:
    write_whole(path, json.dumps(value, indent=indent).encode())


def write_whole(path: Path, data: bytes) -> None:
    """Write a file atomically, replacing any old one, so that only the user can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(temporary).replace(path)
    finally:
        # Failing to tidy up must not hide why the write failed.
        with suppress(OSError):
            Path(temporary).unlink()
