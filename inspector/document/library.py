"""This module finds the session files on this computer, and words their age, size and project for a list."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from inspector.formats.discovery import CandidateFile, candidates
from inspector.formats.folders import Folders
from inspector.formats.format import Listing
from inspector.formats.projects import project_on_disk, repository_of_worktree
from inspector.model.session import Address
from inspector.text.numbers import format_tokens
from inspector.text.wording import EDITED
from inspector.tokens.windows import window_for

_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "min"))
_WORKTREE_LAYOUTS = (
    # ~/.tool/worktrees/090e/shop, ~/.tool/worktrees/shop/branch and ~/.worktrees/shop/branch
    r"^(?:\w:)?/(?:(?:Users|home)/[^/]+|root)/(?:\.[^/]+/|\.)?worktrees/(?:[0-9a-f]{4,}/)?([^/]+)",
    # shop/.worktrees/branch and shop/.tool/worktrees/branch
    r"/([^/]+)/\.(?:[^/]+/)?worktrees/.",
    # shop.worktrees/branch and shop-worktrees/branch
    r"/([^/]+)[-_.]worktrees/.",
    # worktrees/shop/branch
    r"/worktrees/([^/]+)/.",
)


def session_files(places: Sequence[Path] = (), usual: bool = True) -> list[CandidateFile]:
    """Return the files that may be sessions, newest first.

    Each of `places` is a folder or a file to look in, and may be an agent's project. With `usual`, the agents' usual
    folders are searched too.
    """
    return candidates(users_folders(places), places, usual)


def users_folders(places: Sequence[Path]) -> Folders:
    projects = list(places)
    with suppress(OSError):  # The current folder may have been deleted.
        projects.append(Path.cwd())
    return Folders.of_user(projects)


def families(addresses: Iterable[Address], originals: Mapping[Address, Address]) -> list[list[Address]]:
    """Group sessions into families, each an original followed by its copies, in order of their first appearance."""
    grouped: dict[Address, list[Address]] = {}
    for address in addresses:
        family = grouped.setdefault(originals.get(address, address), [])
        family.insert(len(family) if address in originals else 0, address)
    return list(grouped.values())


def fullness(listing: Listing) -> float | None:
    """Return the size of a session's newest reported call as a share of its window, or None if none is reported."""
    return listing.tokens / window_for(listing.model, listing.window, listing.tokens).size if listing.tokens else None


def age(listing: Listing) -> str:
    seconds = time.time() - listing.modified
    return next((f"{seconds // length:.0f} {unit}" for length, unit in _AGES if seconds >= length), "now")


def file_size(size: int) -> str:
    """Format a number of bytes, such as "1.2 MB". Zero, the size of a session in a database, gives an empty text."""
    if size < 999_500:
        return f"{max(1, round(size / 1000))} kB" if size else ""
    value, unit = (size / 1e9, "GB") if size >= 999_500_000 else (size / 1e6, "MB")
    return f"{value:.{1 if value < 9.95 else 0}f} {unit}"


def last_call(listing: Listing) -> str:
    """Return a label such as "last call 90k" for the size of a session's newest reported call.

    It is no percentage, as the context may have grown a lot since. A copy is labelled "about 90k", because it
    holds our estimate of its size after the edit until its agent makes a call.
    """
    name = "about" if listing.title.endswith(EDITED) else "last call"
    return f"{name} {format_tokens(listing.tokens)}" if listing.tokens else ""


def last_name(path: str) -> str:
    """Return the last part of a path that was written on any operating system."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


@lru_cache(maxsize=4096)
def project_name(folder: str) -> str:
    """Return the name of the folder that an agent worked in. A git worktree has the name of its repository."""
    path = folder.replace("\\", "/").rstrip("/")
    repository = repository_of_worktree(found) if (found := project_on_disk(path)) else ""
    return last_name(repository) or _repository_by_layout(path) or last_name(path)


def _repository_by_layout(folder: str) -> str:
    """Guess a git worktree's repository from the shape of its path, or return an empty text.

    Most worktrees are deleted when their work is done, so only the path is left to go by.
    """
    return next((match[1] for layout in _WORKTREE_LAYOUTS if (match := re.search(layout, folder))), "")
