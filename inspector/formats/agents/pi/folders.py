"""This module finds where pi keeps its sessions, and where OpenClaw keeps those in pi's form."""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector.files.json_values import string
from inspector.formats.folders import Folders

# OpenClaw renames a session that it resets or deletes. Its checkpoints and traces only repeat a session.
_OPENCLAW_SESSION = re.compile(r"(?!.*\.(?:trajectory|checkpoint)\.).+\.jsonl(?:\.(?:reset|deleted)\..+)?")
_EARLIER_NAMES = (".clawdbot", ".moltbot")


def files(folders: Folders) -> Iterator[Path]:
    """Yield the session files of pi and OpenClaw.

    Sessions stay where they were made, so every folder that a setting could have chosen is searched.
    """
    chosen = (_configured(folders, project) for project in (None, *folders.projects))
    for sessions in dict.fromkeys((home_of(folders) / "sessions", _by_variable(folders), *chosen)):
        if sessions:
            yield from folders.glob(sessions, "*.jsonl")
            yield from folders.glob(sessions, "*/*.jsonl")
    for state in openclaw_folders(folders):
        yield from (
            path for path in folders.glob(state, "agents/*/sessions/*") if _OPENCLAW_SESSION.fullmatch(path.name)
        )


def folder_for(project: str, folders: Folders) -> Path:
    """Return the folder in which pi keeps the sessions that are started in this project."""
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", project))
    return _by_variable(folders) or _configured(folders, Path(project)) or home_of(folders) / "sessions" / f"--{name}--"


def openclaw_folders(folders: Folders) -> Iterator[Path]:
    """Yield the folders in which OpenClaw may keep its state, including one for each profile and each earlier name."""
    if chosen := folders.variable("OPENCLAW_STATE_DIR"):
        yield chosen
        return
    for home in [given] if (given := folders.variable("OPENCLAW_HOME")) else folders.homes:
        yield from (home / name for name in (".openclaw", *_EARLIER_NAMES))
        yield from folders.glob(home, ".openclaw-*")


def home_of(folders: Folders) -> Path:
    return folders.variable("PI_CODING_AGENT_DIR") or folders.home / ".pi/agent"


def _by_variable(folders: Folders) -> Path | None:
    return folders.variable("PI_CODING_AGENT_SESSION_DIR")


def _configured(folders: Folders, project: Path | None) -> Path | None:
    """Return the folder in pi's `sessionDir` setting, if any.

    A project's own setting comes first, and a relative path is inside the project.
    """
    places = [*([project / ".pi"] if project else []), home_of(folders)]
    given = (string(folders.settings(place / "settings.json").get("sessionDir")) for place in places)
    return folders.in_project(next(filter(None, given), ""), project)
