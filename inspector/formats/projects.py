"""This module finds a session's project folder on disk, and the git repository that it belongs to.

The folder's name comes from a session file, so it may be any text at all.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_LONGEST_PATH, _MOST_PARTS = 4096, 64
_GIT_POINTER = re.compile(r"gitdir: (.+?)(?:/\.git|/\.bare|\.git)?/worktrees/[^/]+")


def project_on_disk(folder: str) -> Path | None:
    """Return the folder that a session names, or None if that is no folder of this computer.

    A network path is never opened, as a path taken from a session must not make us contact a server.
    """
    if len(folder) > _LONGEST_PATH or re.match(r"[/\\][/\\?]", folder):
        return None
    path = Path(os.path.normpath(folder))
    with suppress(OSError, ValueError):
        return path if path.is_absolute() and len(path.parts) <= _MOST_PARTS and path.is_dir() else None
    return None


def checkout_of(folder: Path) -> Path | None:
    """Return the top folder of the git checkout that holds this folder, or None if there is none."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def down_to(folder: Path, top: Path | None) -> list[Path]:
    """Return the folders from `top`, or else from the root, down to `folder`."""
    return [each for each in (*reversed(folder.parents), folder) if top is None or each.is_relative_to(top)]


def repository_of_worktree(folder: Path) -> str:
    """Return the path of the repository that a git worktree's `.git` file points into, or else an empty text."""
    with suppress(OSError, ValueError):
        if (link := folder / ".git").is_file() and link.stat().st_size:
            with link.open(encoding="utf-8", errors="replace") as file:
                pointer = _GIT_POINTER.fullmatch(file.readline(_LONGEST_PATH).strip().replace("\\", "/"))
            return os.path.normpath(folder / pointer[1]) if pointer else ""
    return ""
