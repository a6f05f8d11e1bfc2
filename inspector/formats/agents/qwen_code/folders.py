"""This module finds where Qwen Code keeps its sessions, their subagents and their oversized outputs."""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector.files.json_values import mapping, string
from inspector.formats.folders import Folders
from inspector.model.session import Session

_VARIABLE = re.compile(r"\$(?:(\w+)|\{([^}]+)\})")


def files(folders: Folders) -> Iterator[Path]:
    """Yield the session files in every folder that Qwen Code's variables and settings could have chosen.

    All are searched, because a session stays where it was made when a setting changes.
    """
    chosen = (_configured(folders, project) for project in (None, *folders.projects))
    for root in filter(None, dict.fromkeys((home_folder(folders), folders.variable("QWEN_RUNTIME_DIR"), *chosen))):
        for pattern in ("chats/*.jsonl", "chats/archive/*.jsonl", "subagents/*/agent-*.jsonl"):
            yield from (path for path in folders.glob(root, f"projects/*/{pattern}") if "." not in path.stem)


def subagent_files(path: Path, folders: Folders) -> Iterator[Path]:
    if project := project_folder(path):
        yield from folders.glob(project / "subagents" / path.stem, "agent-*.jsonl")


def output_folders(path: Path, folders: Folders) -> Iterator[Path]:
    """Yield the folders of oversized tool outputs of all projects.

    Each is under a hash of its project's path, which the session's own path does not reveal.
    """
    if (project := project_folder(path)) and project.parent.name == "projects":
        yield from (each / "tool-results" for each in folders.glob(project.parent.parent, "tmp/*"))


def project_folder(path: Path) -> Path | None:
    """Return the folder above the `chats` or `subagents` folder that holds a file, or None if it is in neither."""
    return next((each.parent for each in path.absolute().parents[:2] if each.name in ("chats", "subagents")), None)


def recall_folder(session: Session, copy: Path) -> Path:
    """Return the folder in which to save the cut text, inside Qwen Code's own temporary folder.

    Qwen Code reads that folder without asking, whatever its approval mode.
    """
    folders, project = Folders.of_user(), Path(session.project) if session.project else None
    root = folders.variable("QWEN_RUNTIME_DIR") or _configured(folders, project) or home_folder(folders)
    return root / "tmp" / "cut" / copy.stem


def home_folder(folders: Folders) -> Path:
    return folders.variable("QWEN_HOME") or folders.home / ".qwen"


def _configured(folders: Folders, project: Path | None) -> Path | None:
    """Return the folder that the setting `advanced.runtimeOutputDir` names, or None.

    A project's setting overrides the user's, and a relative path is resolved inside the project.
    """
    places = [*([project / ".qwen"] if project else []), home_folder(folders)]
    sections = (mapping(folders.settings(place / "settings.json").get("advanced")) for place in places)
    given = next(filter(None, (string(section.get("runtimeOutputDir")) for section in sections)), "")
    given = _VARIABLE.sub(lambda match: folders.environment.get(match[1] or match[2], match[0]), given)
    return folders.in_project(given, project)
