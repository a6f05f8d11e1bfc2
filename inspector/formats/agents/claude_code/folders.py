"""This module finds where Claude Code keeps its sessions, their subagents and their oversized outputs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inspector.formats.folders import Folders

_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]+)"')
_REACH = 64 * 1024


def projects_folder(folders: Folders) -> Path:
    return (folders.variable("CLAUDE_CONFIG_DIR") or folders.home / ".claude") / "projects"


def is_at_home(path: Path) -> bool:
    """Return whether a session's file is in one of Claude Code's own project folders."""
    return path.parent.parent.resolve() == projects_folder(Folders.of_user()).resolve()


def files(folders: Folders) -> Iterator[Path]:
    for project in folders.glob(projects_folder(folders), "*"):
        yield from folders.glob(project, "*.jsonl")
        for session in folders.subfolders(project):
            yield from _subagents_in(project / session, folders)


def subagent_files(path: Path, folders: Folders) -> Iterator[Path]:
    yield from _subagents_in(_own_folder(path), folders)
    yield from (other for other in folders.once(_older_subagents, path.parent).get(path.stem, ()) if other != path)


def file_of_subagent(path: Path, agent: str) -> Path | None:
    """Return the file of the subagent with this id that the session at `path` started, or None if it is missing.

    A saved copy's subagents are still in the folder of the session that ran them. The other sessions' folders are tried
    last, as looking into them all is slow in a large project.
    """
    name = f"agent-{agent}.jsonl"
    usual = filter(Path.is_file, (_own_folder(path) / "subagents" / name, path.parent / name))
    return next(usual, None) or next(path.parent.glob(f"*/subagents/{name}"), None)


def output_folders(path: Path, _: Folders) -> list[Path]:
    """Return the folder of a session's oversized outputs.

    A subagent's are with those of the session that started it.
    """
    session = next((folder.parent for folder in path.parents[:3] if folder.name == "subagents"), _own_folder(path))
    return [session / "tool-results"]


def _own_folder(path: Path) -> Path:
    return path.parent / (path.name.partition(".")[0] or path.name)


def _subagents_in(session: Path, folders: Folders) -> Iterator[Path]:
    """Yield the subagents' files under a session's folder, without a workflow's journal, which is no conversation."""
    return (path for path in folders.glob(session, "subagents/**/*.jsonl") if path.name != "journal.jsonl")


def _older_subagents(folders: Folders, project: Path) -> dict[str, list[Path]]:
    """Return the subagent files that version 2.0 stored among the sessions, by the id of their parent session."""
    found = defaultdict(list)
    for path in folders.glob(project, "agent-*.jsonl"):
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    if match := _SESSION_ID.search(file.read(_REACH)):
                        found[match[1].decode()].append(path)
    return found
