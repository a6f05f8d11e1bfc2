"""Recognise a file by its content and hand it to the right reader."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from inspector.files import limits
from inspector.files.salvage import InvalidText
from inspector.files.source import Source
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Listing
from inspector.formats.settings import UsersSetting
from inspector.model.errors import EmptySessionError, Progress, ReadError, cause_of, no_progress
from inspector.model.session import Address, Problem, Session
from inspector.tokens.doubts import with_sound_usage

if TYPE_CHECKING:
    from inspector.formats.writing.target import Target

# This maps each format's name to its module and its agent. The formats are tried in this order, the looser shapes last,
# and each is imported only when its turn comes.
_FORMATS = {
    "minicode": ("agents.minicode", "MiniCode"),
    "qwen-code": ("agents.qwen_code", "Qwen Code"),
    "claude-code": ("agents.claude_code", "Claude Code"),
    "codex": ("agents.codex", "Codex"),
    "pi": ("agents.pi", "pi"),
    "gemini-cli": ("agents.gemini_cli", "Gemini CLI"),
    "opencode": ("agents.opencode", "OpenCode"),
    "copilot-cli": ("agents.copilot_cli", "Copilot CLI"),
    "cline": ("agents.cline", "Cline"),
    "agentpal": ("agents.agentpal", "AgentPal"),
    "openclaw": ("agents.openclaw", "OpenClaw"),
    "atif": ("agents.atif", "ATIF"),
    "anthropic": ("api_messages.anthropic", "Anthropic messages"),
    "openai": ("api_messages.openai", "OpenAI messages"),
}
NAMES = _FORMATS.keys()
_OF_AGENTS = tuple(name for name, (home, _) in _FORMATS.items() if home.startswith("agents."))
_WOULD_BE_GARBLED = "A copy would garble the bytes that are not UTF-8. Convert the file to UTF-8, and open it again."
UNFORESEEN: tuple[type[Exception], ...] = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
"""These exceptions mean a bug in a reader. They are turned into a `ReadError`, except while the readers are fuzzed."""


def format_named(name: str) -> Format:
    found: Format = importlib.import_module(f"inspector.formats.{_FORMATS[name][0]}").FORMAT
    return found


def users_setting(session: Session, window: int) -> UsersSetting | None:
    """Return the threshold that the settings of a session's agent give it, or None if they leave the default."""
    settings = format_named(session.format).settings
    return settings.threshold_of(session, window) if settings else None


def settings_stamp(agent: str, project: str) -> str:
    """Return a text that changes whenever the threshold that is set for the named agent in a project may have."""
    known = (format_named(name).settings for name in NAMES if agent_named(name) == agent)
    return "".join(settings.stamp(Folders.of_user(), project) for settings in known if settings)


def can_set_long_cache(name: str, project: str) -> bool:
    """Return whether this format's `long_cache` would take effect in a project, which it does not if it is set."""
    remedies = format_named(name).remedies
    return remedies is not None and remedies.can_set_long_cache(Folders.of_user(), project)


def agent_named(name: str) -> str:
    return _FORMATS[name][1]


@cache
def rules_module(name: str) -> ModuleType | None:
    """Import and return the `rules.py` in a format's folder, if it has one. Reading a session never needs it."""
    path = f"inspector.formats.{_FORMATS[name][0]}.rules" if name in _FORMATS else ""
    return importlib.import_module(path) if ".agents." in path and find_spec(path) else None


@cache
def targets() -> "dict[str, Target]":
    """Return the agents that a session can be continued in, by format name. They are those with a `create.py`."""
    paths = {name: f"inspector.formats.{_FORMATS[name][0]}.create" for name in _OF_AGENTS}
    return {name: importlib.import_module(path).TARGET for name, path in paths.items() if find_spec(path)}


def preset_files() -> dict[str, Path]:
    """Return the policy file of each agent that has one, by the name of its format."""
    files = {
        name: Path(__file__).parent.joinpath(*home.split("."), "preset.toml") for name, (home, _) in _FORMATS.items()
    }
    return {name: path for name, path in files.items() if path.is_file()}


def agents_with_folders() -> list[str]:
    """Return the display names of the agents whose usual folders are searched for sessions."""
    return sorted((agent_named(name) for name in NAMES if format_named(name).files), key=str.lower)


def name_of(source: Source, among: Sequence[str] = ()) -> str | None:
    """Return the name of a file's format, or None. With `among`, only those formats are tried."""
    return next((name for name in among or NAMES if format_named(name).recognises(source)), None)


def read_session(
    address: Address, progress: Progress = no_progress, earlier: Source | None = None
) -> tuple[Session, Source]:
    with _naming(address.path):
        source = Source(address.path, progress, earlier)
        reader = _recognised(source)
        if reader.main_file and (main := reader.main_file(source)):
            source = Source(main, progress)
        session = with_sound_usage(reader.read(source, address.session))
        source.progress = no_progress
        found = [*source.problems, *session.problems]
        if any(isinstance(problem, InvalidText) for problem in found):
            session = replace(session, traits=replace(session.traits, cannot_save=_WOULD_BE_GARBLED))
        problems = _sorted(found)
        if not session.messages:
            raise EmptySessionError(
                "it holds no messages" + (f" ({problems[0].message.rstrip('.')})" if problems else "")
            )
    return replace(session, problems=problems), source


def sessions_in(path: Path) -> list[Listing]:
    """List the sessions in a database. Any other file, which holds just one session, gives an empty list."""
    with _naming(path):
        if not path.is_file():
            return []
        with path.open("rb") as file:
            if not file.read(16).startswith(b"SQLite"):
                return []
        source = Source(path)
        sessions = _recognised(source).sessions
        return sessions(source) if sessions else []


def _recognised(source: Source) -> Format:
    if not source.size:
        raise EmptySessionError("it is empty")
    # An agent's first records give it away, while a list of API messages may show its kind only much later.
    found = name_of(source.with_short_head(), _OF_AGENTS) or name_of(source)
    if found is None:
        raise ReadError("it is not a session of any agent that Transcript Inspector knows")
    return format_named(found)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turn any failure to read a file in the block into a `ReadError` whose message names the file.

    Readers raise the cause alone, such as "it is empty".
    """
    try:
        yield
    except OSError as error:
        raise ReadError(f"Cannot open {path.name or path}: {cause_of(error)}.") from error
    except ReadError as error:
        kind = EmptySessionError if isinstance(error, EmptySessionError) else ReadError
        raise kind(f"Cannot open {path.name or path}: {str(error).rstrip('.')}.") from error
    except MemoryError:
        raise ReadError(f"Cannot open {path.name or path}: there is not enough memory for it.") from None
    except UNFORESEEN as error:
        # The exception's message may quote the session, so only its type is named.
        cause = f"it has a shape that Transcript Inspector did not foresee ({type(error).__name__})"
        raise ReadError(f"Cannot open {path.name or path}: {cause}.") from error


def _sorted(problems: list[Problem]) -> tuple[Problem, ...]:
    problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
    if len(problems) > limits.PROBLEMS:
        problems[limits.PROBLEMS :] = [
            Problem(None, f"{len(problems) - limits.PROBLEMS:,} more problems are not listed.")
        ]
    return tuple(problems)
