"""Where Qwen Code keeps its sessions, their subagents and their oversized outputs."""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector.files.json_values import mapping, string
from inspector.formats.folders import Folders
from inspector.model.session import Session

_VARIABLE = re.compile(r"\$(?:(\w+)|\{([^}]+)\})")


def files(folders: Folders) -> Iterator[Path]:
    """Sessions stay where they were made, so every folder that could have been chosen is looked into."""
    chosen = (_configured(folders, project) for project in (None, *folders.projects))
    for root in filter(None, dict.fromkeys((home_folder(folders), folders.variable("QWEN_RUNTIME_DIR"), *chosen))):
        for pattern in ("chats/*.jsonl", "chats/archive/*.jsonl", "subagents/*/agent-*.jsonl"):
            yield from (path for path in folders.glob(root, f"projects/*/{pattern}") if "." not in path.stem)


def subagent_files(path: Path, folders: Folders) -> Iterator[Path]:
    if project := project_folder(path):
        yield from folders.glob(project / "subagents" / path.stem, "agent-*.jsonl")


def output_folders(path: Path, folders: Folders) -> Iterator[Path]:
    """They are under a hash of the project's folder, which the session's own path does not give."""
    if (project := project_folder(path)) and project.parent.name == "projects":
        yield from (each / "tool-results" for each in folders.glob(project.parent.parent, "tmp/*"))


def project_folder(path: Path) -> Path | None:
    """The folder above `chats` or `subagents`, if the file is in one of them."""
    return next((each.parent for each in path.absolute().parents[:2] if each.name in ("chats", "subagents")), None)


def recall_folder(session: Session, copy: Path) -> Path:
    """Outside the project, Qwen Code reads its own temporary folder without asking, whatever its approval mode."""
    folders, project = Folders.of_user(), Path(session.project) if session.project else None
    root = folders.variable("QWEN_RUNTIME_DIR") or _configured(folders, project) or home_folder(folders)
    return root / "tmp" / "cut" / copy.stem


def home_folder(folders: Folders) -> Path:
    return folders.variable("QWEN_HOME") or folders.home / ".qwen"


def _configured(folders: Folders, project: Path | None) -> Path | None:
    """The setting `advanced.runtimeOutputDir`. A project's own comes first, and a relative one is inside it."""
    places = [*([project / ".qwen"] if project else []), home_folder(folders)]
    sections = (mapping(folders.settings(place / "settings.json").get("advanced")) for place in places)
    given = next(filter(None, (string(section.get("runtimeOutputDir")) for section in sections)), "")
    given = _VARIABLE.sub(lambda match: folders.environment.get(match[1] or match[2], match[0]), given)
    return folders.in_project(given, project)
