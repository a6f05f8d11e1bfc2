"""This module defines `Format`, which each agent's package provides as `FORMAT`, and the values that it deals in."""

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
from inspector.formats.settings import SettingsScheme, UsersSetting
from inspector.formats.writing.output import Output
from inspector.formats.writing.resuming import Resume
from inspector.model.draft import Draft
from inspector.model.providers import GPT_INPUT_LIMIT, has_input_limit
from inspector.model.session import Address, Session
from inspector.text.numbers import format_tokens

SMALLEST_USUAL_WINDOW = 200_000


class Metadata(NamedTuple):
    """`Metadata` holds the facts about a session that the first and last few records of its file give."""

    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """This is the newest reported size of the context."""
    window: int | None = None


Records = list[dict[str, Any]]


class Listing(NamedTuple):
    """A `Listing` holds what a list of sessions shows of one session, found without reading the whole file."""

    address: Address
    agent: str
    modified: float
    size: int
    title: str = ""
    project: str = ""
    model: str = ""
    tokens: int | None = None
    """This is the newest reported size of the context."""
    window: int | None = None


class AgentSetting(NamedTuple):
    """An `AgentSetting` is a text for the user to put in an agent's configuration, with the place where it goes."""

    agent: str
    where: str
    text: str
    note: str = ""
    tokens: int = 0
    """The setting makes the agent compact at this size."""
    needs_window: int = 0
    """With a model whose window is smaller than this, the setting would make the agent compact again and again."""


Reach = Literal["size", "share", "model"]
"""A `Reach` says which models an agent's threshold setting applies to.

"size" gives all models one size, or their usual threshold if that comes first. "share" gives all models one share of
their windows. "model" applies to one model.
"""


class WantedThreshold(NamedTuple):
    """A `WantedThreshold` asks a format for the setting that makes a session's agent compact at a given size."""

    session: Session
    threshold: int
    """This is the wanted threshold in tokens. It is never below `lowest_safe`."""
    window: int
    keep_tokens: int
    lowest_safe: int
    """Below this threshold the agent would compact again and again."""
    usual_threshold: int
    """This is the threshold at which the agent's preset compacts."""
    is_window_stated: bool
    """This is true if the user or the file gave the window, and false if it is a guess from the model's name."""
    smallest_window: int
    """This is the smallest window among the models that the session has used."""
    present: UsersSetting
    """This is what the agent's settings say now."""

    @property
    def file(self) -> str:
        """Return the file that must take the setting because it overrides the user's own, or else an empty text."""
        return self.present.file

    @property
    def cautious_window(self) -> int:
        """Return the window to assume in a setting, as a provider may give the model less than its maker does."""
        usual = GPT_INPUT_LIMIT if has_input_limit(self.session.model) else SMALLEST_USUAL_WINDOW
        return self.window if self.is_window_stated else min(self.window, usual)

    def as_share(self, threshold: int, smallest_usual_window: int) -> "WindowShare":
        """Return a threshold as a share of the window.

        A share holds for every model, so it is raised until no model would compact again and again.
        """
        smallest = min(self.smallest_window, smallest_usual_window)
        asked, least = round(threshold / self.window, 3), math.ceil(1000 * self.lowest_safe / smallest) / 1000
        share = max(asked, least)
        tokens = threshold if share == asked else round(share * self.window)
        note = f"It compacts at {format_tokens(tokens)} here, and at {share:.0%} of the window with every model."
        if share > asked:
            note += f" Any lower, a model with a window of {format_tokens(smallest)} would compact again and again."
        return WindowShare(share, tokens, note, needs_window=math.floor(self.lowest_safe / share))


class WindowShare(NamedTuple):
    """A `WindowShare` is a threshold for an agent whose setting is a share of the window.

    `value` is the share, and the other fields mean what they do in `AgentSetting`.
    """

    value: float
    tokens: int
    note: str
    needs_window: int


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Source], bool]
    read: Callable[[Source, str | None], Session]
    """This parses a file into a `Session`. The second argument is the session's id, for a file that holds several."""
    write: Callable[[Draft], Output] | None = None
    """This turns an edited session into a new file. If it is None, the sessions' `Traits.cannot_save` says why."""
    sessions: Callable[[Source], list[Listing]] | None = None
    """This lists the sessions in a database, newest first."""
    subagent: Callable[[Session, int], Address | None] | None = None
    """This returns the address of the session of the subagent that the tool call in a given row started."""
    subagent_files: Callable[[Path, Folders], Iterable[Path]] | None = None
    """This finds the files of a session's subagents from its path. It may be given the path of any other file."""
    subagents_inside: Callable[[Session], Iterable[str]] | None = None
    """This lists the ids by which `read` gives the subagents that are stored in the session's own file."""
    output_folders: Callable[[Path, Folders], Iterable[Path]] | None = None
    """This finds the folders in which the agent saved a session's outputs that were too long to send.

    It may be given the path of any other file.
    """
    has_text_elsewhere: Callable[[Source], bool] | None = None
    """This says whether `read` may take some of a session's rows from another file. It may be given any other file."""
    files: Callable[[Folders], Iterable[Path]] | None = None
    """This lists the session files in the agent's usual folders, those of subagents included."""
    read_metadata: Callable[[Records, Records], Metadata] | None = None
    """This extracts `Metadata` from the first and last records, which may overlap, be few or have any shape."""
    metadata_beside: Callable[[Path, Metadata], Metadata] | None = None
    """This completes a session's `Metadata` with what the agent keeps beside its file rather than in it."""
    main_file: Callable[[Source], Path | None] | None = None
    """This returns the file to open in place of one that only accompanies a session. Such a companion is not listed."""
    recall_folder: Callable[[Session, Path], Path] | None = None
    """Given the path of a copy, this names a new folder for its cut text, which the agent may read without asking."""
    recall_obstacle: Callable[[Session, Path], str] | None = None
    """Given the path of a copy, this says why the agent cannot simply read its `recall_folder` outside the project.

    It returns an empty text if the agent can.
    """
    copy_is_context_only: bool = False
    """If true, a saved copy holds only what is sent: neither compacted history nor what the user cut."""
    drops_repeated_calls: bool = False
    """If true, the agent silently leaves out a tool call whose id an earlier one has."""
    run_by: Callable[[Session], str] | None = None
    """For a format that records other agents' sessions, this returns the preset name of the agent that ran one."""
    compacts_by: Callable[[Session], int | None] | None = None
    """This returns the size at which the agent compacts a session at the latest, however large the window."""
    setting: Callable[[WantedThreshold], AgentSetting | None] | None = None
    """This returns the text for the agent's configuration that makes it compact at a wanted threshold."""
    setting_reach: Reach = "size"
    settings: SettingsScheme | None = None
    """This reads the threshold that is set now, from the settings files that apply to a session."""
    long_cache: AgentSetting | None = None
    """This setting makes the agent ask for a one-hour prompt cache.

    Advice offers it only where `registry.can_set_long_cache` is true.
    """
    resume: Callable[[Session], Resume | None] | None = None
    """This says how to resume a session as it stands, if the agent can. It is only given sessions with a plain id."""
    remedies: Remedies | None = None
    """These are the agent's other settings that may be worth changing."""
    headless: Headless | None = None
    """This describes how to have the agent's own program write a summary, if it can be run without tools."""
    extension: Extension | None = None
    """`connect` installs this extension, so that our program can be used from inside the agent."""
    compaction_hook: CompactionHook | None = None
    """This lets a policy compact a running session, for an agent whose extension can do that."""
    session_variable: str = ""
    """In this environment variable, the agent gives its shell the id or the path of the running session."""
