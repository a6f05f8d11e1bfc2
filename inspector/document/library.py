"""The sessions on this computer."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from inspector.formats.discovery import Candidate, candidates
from inspector.formats.folders import Folders
from inspector.formats.format import Listing
from inspector.tokens.windows import window_for

_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "min"))


def session_files(places: Sequence[Path] = (), usual: bool = True) -> list[Candidate]:
    """The files that may be sessions, newest first. A place is a folder or a file, and may be an agent's project."""
    projects = list(places)
    with suppress(OSError):  # The current folder may have been deleted.
        projects.append(Path.cwd())
    return candidates(Folders.of_user(projects), places, usual)


def fullness(listing: Listing) -> float | None:
    """The newest reported call as a share of the window."""
    return listing.tokens / window_for(listing.model, listing.window, listing.tokens).size if listing.tokens else None


def age(listing: Listing) -> str:
    seconds = time.time() - listing.modified
    return next((f"{seconds // length:.0f} {unit}" for length, unit in _AGES if seconds >= length), "now")


def file_size(size: int) -> str:
    """Empty for a session in a database, whose size is not known."""
    if size < 999_500:
        return f"{max(1, round(size / 1000))} kB" if size else ""
    value, unit = (size / 1e9, "GB") if size >= 999_500_000 else (size / 1e6, "MB")
    return f"{value:.{1 if value < 9.95 else 0}f} {unit}"


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2]
