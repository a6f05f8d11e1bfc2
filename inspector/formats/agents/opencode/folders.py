"""This module finds OpenCode's databases."""

from collections.abc import Iterator
from pathlib import Path

from inspector.formats.folders import Folders


def data_folder(folders: Folders) -> Path:
    return (folders.variable("XDG_DATA_HOME") or folders.home / ".local/share") / "opencode"


def files(folders: Folders) -> Iterator[Path]:
    folder = data_folder(folders)
    yield from folders.glob(folder, "opencode*.db")
    # OpenCode resolves a relative `OPENCODE_DB` against its data folder.
    if (chosen := folders.environment.get("OPENCODE_DB")) and chosen != ":memory:":
        yield folder / chosen
