"""The command that carries on from a saved rollout."""

from datetime import datetime
from pathlib import Path

from inspector.formats.agents.codex.folders import is_resumable_from
from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project


def resume_command(project: str, thread: str, started: datetime, path: Path) -> Resume:
    command = in_project(project, "codex", "resume", thread)
    folder = AgentFolder("CODEX_HOME", ".codex", f"sessions/{started:%Y/%m/%d}")
    return command if is_resumable_from(path.parent) else after_copying(path, folder, command)
