"""What each agent's module provides, as a value named `FORMAT`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from inspector.files.source import Source
from inspector.formats.compaction_hook import CompactionHook
from inspector.formats.extensions import Extension
from inspector.formats.folders import Folders
from inspector.formats.headless import Headless
from inspector.formats.remedies import Remedies
from inspector.formats.writing.output import Output
from inspector.formats.writing.resuming import Resume
from inspector.model.draft import Draft
from inspector.model.providers import GPT_INPUT_LIMIT, has_input_limit
from inspector.model.session import Address, Session
from inspector.text.numbers import format_tokens

SMALLEST_USUAL_WINDOW = 200_000


class Metadata(NamedTuple):
    """What the first and last few records of a file tell."""

    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """The newest reported context size."""
    window: int | None = None


Records = list[dict[str, Any]]


class Listing(NamedTuple):
    """What a session browser shows, found without reading the whole file."""

    address: Address
    agent: str
    modified: float
    size: int
    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """The newest reported context size."""
    window: int | None = None


class AgentSetting(NamedTuple):
    """What to put in an agent's configuration."""

    agent: str
    where: str
    text: str
    note: str = ""
    tokens: int = 0
    """The size at which it makes the agent compact."""
    needs_window: int = 0
    """With a model that has a smaller window than this, it would make the agent compact again and again."""


Reach = Literal["size", "share", "model"]
"""What a setting holds for: all models at one size, or at their usual line if that comes first; all models at one share
of their windows; or one model."""


class UsersSetting(NamedTuple):
    """Where the user's own settings have the agent compact. One of the fields is given."""

    tokens: int | None = None
    share: float | None = None

    @classmethod
    def of_share(cls, value: object) -> "UsersSetting | None":
        """The setting for a value in an agent's file, unless that is no share."""
        return cls(share=value) if isinstance(value, int | float) and value is not True and 0 < value <= 1 else None


class WantedThreshold(NamedTuple):
    """Where a session's agent should compact."""

    session: Session
    line: int
    """This is never below `lowest_safe`."""
    window: int
    keep_tokens: int
    lowest_safe: int
    """Below this line the agent would compact again and again."""
    usual_line: int
    """Where its preset has it compact."""
    is_window_stated: bool
    """The user or the file gave the window, so it is no guess from the model's name."""
    smallest_window: int
    """The smallest window among the models that the session has used."""

    @property
    def cautious_window(self) -> int:
        """The window to assume where a provider may give the model less than its maker does."""
        usual = GPT_INPUT_LIMIT if has_input_limit(self.session.model) else SMALLEST_USUAL_WINDOW
        return self.window if self.is_window_stated else min(self.window, usual)

    def as_share(self, line: int, smallest_usual_window: int) -> "WindowShare":
        """A line as a share of the window. A share holds for every model, so it is raised until none would thrash."""
        smallest = min(self.smallest_window, smallest_usual_window)
        asked, least = round(line / self.window, 3), math.ceil(1000 * self.lowest_safe / smallest) / 1000
        share = max(asked, least)
        tokens = line if share == asked else round(share * self.window)
        note = f"It compacts at {format_tokens(tokens)} here, and at {share:.0%} of the window with every model."
        if share > asked:
            note += f" Any lower, a model with a window of {format_tokens(smallest)} would compact again and again."
        return WindowShare(share, tokens, note, needs_window=math.floor(self.lowest_safe / share))


class WindowShare(NamedTuple):
    """A line for an agent whose setting is a share of the window. The fields after the first are `AgentSetting`'s."""

    value: float
    tokens: int
    note: str
    needs_window: int


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Source], bool]
    read: Callable[[Source, str | None], Session]
    """Takes the session's id, for a file that holds several."""
    write: Callable[[Draft], Output] | None = None
    """Without it, the sessions' `Traits.cannot_save` says why."""
    sessions: Callable[[Source], list[Listing]] | None = None
    """For a database: the sessions to choose from, newest first."""
    subagent: Callable[[Session, int], Address | None] | None = None
    """The session of the subagent that a tool call started."""
    subagent_files: Callable[[Path, Folders], Iterable[Path]] | None = None
    """The files of a session's subagents, found from its path. It may be given the path of any other file."""
    subagents_inside: Callable[[Session], Iterable[str]] | None = None
    """The ids by which `read` gives the subagents that are stored in the session's own file."""
    output_folders: Callable[[Path, Folders], Iterable[Path]] | None = None
    """Where the agent saves the outputs that were too long to send. It may be given the path of any other file."""
    has_text_elsewhere: Callable[[Source], bool] | None = None
    """Whether `read` may take some rows from another file. It may be given any other file."""
    files: Callable[[Folders], Iterable[Path]] | None = None
    """The files in the agent's usual folders, those of subagents included."""
    read_metadata: Callable[[Records, Records], Metadata] | None = None
    """Takes the first and the last records, which may overlap, be few or have any shape."""
    metadata_beside: Callable[[Path, Metadata], Metadata] | None = None
    """Adds what the agent keeps beside a session's file rather than in it."""
    main_file: Callable[[Source], Path | None] | None = None
    """For a file that only accompanies a session, the one to open instead. Such a file is not listed."""
    recall_folder: Callable[[Session, Path], Path] | None = None
    """Given the path of a copy, it names a new folder whose files the agent may read without asking."""
    recall_obstacle: Callable[[Session, Path], str] | None = None
    """Given the same, it says why the agent cannot simply read that folder if it is outside the project, or nothing."""
    copy_is_context_only: bool = False
    """A saved copy holds only what is sent: it has no place for compacted history, or for what the user cut."""
    drops_repeated_calls: bool = False
    """The agent silently leaves out a tool call whose id an earlier one has."""
    run_by: Callable[[Session], str] | None = None
    """For a format that records other agents' runs, it names the agent that ran, as that agent's preset is named."""
    compacts_by: Callable[[Session], int | None] | None = None
    """It gives the size at which the agent compacts this session at the latest, however large the window."""
    setting: Callable[[WantedThreshold], AgentSetting | None] | None = None
    """What makes the agent compact where a policy does."""
    setting_reach: Reach = "size"
    users_setting: Callable[[Folders], UsersSetting | None] | None = None
    """It reads back what `setting` has the user paste, and takes nothing else from that file."""
    long_cache: AgentSetting | None = None
    """What makes the agent ask for a cache that lasts an hour. Advice takes it from `registry.long_cache_to_set`."""
    resume: Callable[[Session], Resume | None] | None = None
    """It says how to carry on from a session as it stands, if the agent can. The session's id is a plain one."""
    remedies: Remedies | None = None
    """Its other settings that may be worth changing."""
    headless: Headless | None = None
    """How its program writes a summary, if it can be run without tools."""
    extension: Extension | None = None
    """What `connect` installs, so that our program can be used from inside the agent."""
    compaction_hook: CompactionHook | None = None
    """How a policy compacts a running session, for an agent whose extension can do that."""
    session_variable: str = ""
    """The environment variable in which the agent gives its shell the id or the path of the running session."""
