"""This module finds Codex's session files (rollouts) and their relatives, and builds the command to resume one."""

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
    """Return the newest rollout of each thread in Codex's folders. Reverting a thread leaves its older file behind."""
    paths = sorted(_rollouts(folders, home_folder(folders), "rollout-*"), key=lambda path: path.name)
    return iter({match[1]: path for path in paths if (match := _NAME.fullmatch(path.name))}.values())


def _rollouts(folders: Folders, home: Path, pattern: str) -> Iterator[Path]:
    return (path for folder in _FOLDERS for path in folders.glob(home / folder, f"**/{pattern}"))


def home_of(path: Path) -> Path | None:
    """Return the Codex home folder that a rollout is stored under, or None if it is somewhere else."""
    parents = path.absolute().parents
    dated = len(parents) > 4 and all(folder.name.isdigit() for folder in parents[:3])
    folder = parents[3 if dated else 0]
    return folder.parent if folder.name in _FOLDERS else None


def is_resumable_from(folder: Path) -> bool:
    """Return whether Codex would find a rollout in this folder, which must end in `sessions/YYYY/MM/DD`.

    The name `sessions` alone is too common to go by, and Codex does not resume archived sessions.
    """
    return bool(re.search(r"/sessions/\d{4}/\d\d/\d\d$", folder.absolute().as_posix()))


def relatives(path: Path, identifier: str, ending: str = "") -> list[Path]:
    """Return the rollouts with this id in their names, beside `path` or else in its Codex home, oldest first."""
    if not re.fullmatch(r"[\w-]{1,64}", identifier):
        return []
    pattern, home = f"*{identifier}{ending}.jsonl*", home_of(path)
    found = list(path.parent.glob(pattern)) or list(_rollouts(Folders.of_user(), home, pattern) if home else ())
    return sorted(
        (other for other in found if other.suffix.lower() in (".jsonl", ".zst", ".gz")), key=lambda other: other.name
    )


def given_name(path: Path, thread: str) -> str:
    """Return the name that the user last gave the thread, from Codex's session index, or an empty string."""
    try:
        with ((home_of(path) or path.parent) / "session_index.jsonl").open("rb") as index:
            mentions = [line for line in index if thread and records.dump(thread) in line]
        entry = records.parse(mentions[-1]) if mentions else None
    except (OSError, DamagedRecordError):
        return ""
    return string(mapping(entry).get("thread_name"))


def resume_command(project: str, thread: str, started: datetime, path: Path) -> Resume:
    """Return the command that resumes a rollout, copying it to Codex's folder first if it is saved elsewhere."""
    command = in_project(project, "codex", "resume", thread)
    if is_resumable_from(path.parent):
        return command.switching_by(f"/resume {thread}").going_on_in(partial(_newer_rollout, path, thread))
    return after_copying(path, AgentFolder("CODEX_HOME", ".codex", f"sessions/{started:%Y/%m/%d}"), command)


def resume(session: Session) -> Resume | None:
    """Return the command that resumes the session, or None if its file was renamed.

    Codex finds a rollout by its file name.
    """
    path = session.address.path.absolute()
    if not (named := _NAME.fullmatch(path.name)) or named[1] != session.id:
        return None
    try:
        started = datetime.strptime(path.name[:18], "rollout-%Y-%m-%d")
    except ValueError:
        return None
    return resume_command(session.project, session.id, started, path)


def _newer_rollout(path: Path, thread: str) -> Address | None:
    """Return the address of a newer rollout of the same thread, or None. Codex starts one after a revert.

    Only the rollout's own folder and today's folder are searched, as a new file can appear nowhere else.
    """
    folders = {path.parent, path.parents[3] / f"{datetime.now():%Y/%m/%d}"}
    found = [other for folder in folders for other in folder.glob(f"rollout-*{thread}*.jsonl")]
    newest = max(found, key=lambda other: other.name, default=path)
    return Address(newest) if newest != path and newest.name >= path.name.removesuffix(".zst") else None
