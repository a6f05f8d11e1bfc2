"""This package is the format for OpenClaw's database.

OpenClaw is built on pi and stores pi's entries, so pi's reader does most of the work.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from inspector.files.source import Source
from inspector.formats.agents.openclaw import tables
from inspector.formats.agents.openclaw.pruning import pruned
from inspector.formats.agents.pi.folders import openclaw_folders
from inspector.formats.agents.pi.reader import read as read_entries
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, Format, WantedThreshold
from inspector.formats.reading.builder import settled
from inspector.model.session import Address, Problem, Session
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line

_CANNOT_SAVE = "OpenClaw's database also holds credentials, so it is never copied or changed."
_RESERVE, _USUAL_OVERHEAD = 20_000, 9000
# This matches the end of a warning from pi's reader, which speaks of resuming or saving and does not apply here.
_CONSEQUENCE = re.compile(r"(\. pi |, so pi |; a saved copy).*")


def _read(source: Source, wanted: str | None) -> Session:
    about, lines = tables.load(source, wanted)
    entries = source.with_lines(lines)
    session = read_entries(entries, None)
    # The window is the one that OpenClaw states, and not the one that pi would give the model.
    reserve = min(_RESERVE, about.window // 4) if about.window else _RESERVE
    traits = replace(
        session.traits, cannot_save=_CANNOT_SAVE, usual_overhead=_USUAL_OVERHEAD, window=None, reserve=reserve
    )
    problems = [_reworded(problem) for problem in (*entries.problems, *session.problems)]
    if about.harness not in ("", "openclaw", "pi"):
        mirror = f"The agent {one_line(about.harness, 40)} holds this session's real context; this is OpenClaw's copy."
        problems.append(Problem(None, mirror))
    return replace(
        session,
        address=Address(source.path, about.id),
        format="openclaw",
        agent="OpenClaw",
        id=about.id,
        title=about.name or session.title,
        window=about.window,
        cuts=settled([*session.cuts, *pruned(session)]),
        traits=traits,
        problems=tuple(problems),
    )


def _reworded(problem: Problem) -> Problem:
    """Return a warning from pi's reader reworded for a database, which has no lines and cannot be saved."""
    message = _CONSEQUENCE.sub(".", problem.message)
    return problem if problem.line is None else Problem(None, message.replace("Line", "Entry").replace("line", "entry"))


def _files(folders: Folders) -> Iterator[Path]:
    for state in openclaw_folders(folders):
        yield from folders.glob(state, "agents/*/agent/openclaw-agent.sqlite")


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    """Return the `contextTokens` setting that makes OpenClaw compact at the wanted threshold, or None.

    OpenClaw's reserve is built in, so the threshold is moved by giving the model a smaller window.
    """
    session, window = wanted.session, wanted.threshold + min(_RESERVE, wanted.threshold // 3)
    if not (session.provider and session.model) or window > wanted.window:
        return None
    entry = f"the entry for {one_line(session.model, 60)} in models.providers.{one_line(session.provider, 40)}.models"
    note = f"Put it in {entry}. It then compacts at {format_tokens(wanted.threshold)} with that model only."
    return AgentSetting("OpenClaw", "~/.openclaw/openclaw.json", f'"contextTokens": {window}', note)


FORMAT = Format(tables.recognises, _read, sessions=tables.sessions, files=_files, setting=_setting)
