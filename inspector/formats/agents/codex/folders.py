"""Where Codex keeps its rollouts, and how one finds another."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from inspector.files import records
from inspector.files.json_values import mapping, string
from inspector.files.records import DamagedRecordError
from inspector.formats.folders import Folders
from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project
from inspector.model.session import Address, Session

_FOLDERS = ("sessions", "archived_sessions")
_NAME = re.compile(r"rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([\w-]+?)(?:_[\w-]+)?\.jsonl(?:\.zst)?")


def home_folder(folders: Folders) -> Path:
    return folders.variable("CODEX_HOME") or folders.home / ".codex"


def files(folders: Folders) -> Iterator[Path]:
    """A revert leaves the thread's earlier file behind, so only the newest of each thread is given."""
    paths = sorted(_rollouts(folders, home_folder(folders), "rollout-*"), key=lambda path: path.name)
    return iter({match[1]: path for path in paths if (match := _NAME.fullmatch(path.name))}.values())


def _rollouts(folders: Folders, home: Path, pattern: str) -> Iterator[Path]:
    return (path for folder in _FOLDERS for path in folders.glob(home / folder, f"**/{pattern}"))


def home_of(path: Path) -> Path | None:
    """The Codex folder that a rollout is in, if it is in one."""
    parents = path.absolute().parents
    dated = len(parents) > 4 and all(folder.name.isdigit() for folder in parents[:3])
    folder = parents[3 if dated else 0]
    return folder.parent if folder.name in _FOLDERS else None


def is_resumable_from(folder: Path) -> bool:
    """Anybody may call a folder `sessions`, and Codex does not look among its archived ones."""
    return bool(re.search(r"/sessions/\d{4}/\d\d/\d\d$", folder.absolute().as_posix()))


def relatives(path: Path, identifier: str, ending: str = "") -> list[Path]:
    """The rollouts with this id in their names, beside `path` or in its Codex folder, oldest first."""
    if not re.fullmatch(r"[\w-]{1,64}", identifier):
        return []
    pattern, home = f"*{identifier}{ending}.jsonl*", home_of(path)
    found = list(path.parent.glob(pattern)) or list(_rollouts(Folders.of_user(), home, pattern) if home else ())
    return sorted(
        (other for other in found if other.suffix.lower() in (".jsonl", ".zst", ".gz")), key=lambda other: other.name
    )


def given_name(path: Path, thread: str) -> str:
    """What the user last called the thread."""
    try:
        with ((home_of(path) or path.parent) / "session_index.jsonl").open("rb") as index:
            mentions = [line for line in index if thread and records.dump(thread) in line]
        entry = records.parse(mentions[-1]) if mentions else None
    except (OSError, DamagedRecordError):
        return ""
    return string(mapping(entry).get("thread_name"))


def resume_command(project: str, thread: str, started: datetime, path: Path) -> Resume:
    """The command that carries on from a saved rollout."""
    command = in_project(project, "codex", "resume", thread)
    if is_resumable_from(path.parent):
        return command.switching_by(f"/resume {thread}").going_on_in(partial(_newer_rollout, path, thread))
    return after_copying(path, AgentFolder("CODEX_HOME", ".codex", f"sessions/{started:%Y/%m/%d}"), command)


def resume(session: Session) -> Resume | None:
    """Codex finds a rollout by the name of its file, so one that was renamed has no command."""
    path = session.address.path.absolute()
    if not (named := _NAME.fullmatch(path.name)) or named[1] != session.id:
        return None
    try:
        started = datetime.strptime(path.name[:18], "rollout-%Y-%m-%d")
    except ValueError:
        return None
    return resume_command(session.project, session.id, started, path)


def _newer_rollout(path: Path, thread: str) -> Address | None:
    """After a revert the thread goes on in a new file. Only the folders in which that can appear now are searched."""
    folders = {path.parent, path.parents[3] / f"{datetime.now():%Y/%m/%d}"}
    found = [other for folder in folders for other in folder.glob(f"rollout-*{thread}*.jsonl")]
    newest = max(found, key=lambda other: other.name, default=path)
    return Address(newest) if newest != path and newest.name >= path.name.removesuffix(".zst") else None
