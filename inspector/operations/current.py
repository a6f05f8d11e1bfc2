"""Find the session that the word `current` stands for, which is the one that the agent running our program is in."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inspector.formats.folders import Folders
from inspector.formats.format import Format
from inspector.formats.registry import NAMES, format_named, sessions_in
from inspector.model.errors import ReadError
from inspector.model.session import Address


def current_session() -> Address:
    """Return the session that the environment names.

    An agent that another one started has the variables of both. Its own session is then the one written last.
    """
    folders = Folders.of_user([Path.cwd()])
    known = {each.session_variable: each for each in map(format_named, NAMES) if each.session_variable}
    given = {variable: value for variable in known if (value := folders.environment.get(variable, "").strip())}
    if not given:
        raise ReadError(f"`current` only works in an agent's own shell, which sets one of {', '.join(known)}.")
    found = [address for variable, value in given.items() for address in _named(known[variable], value, folders)]
    if not found:
        raise ReadError(f"No saved session was found for {' or '.join(f'{k}={v}' for k, v in given.items())}.")
    return max(found, key=lambda address: address.path.stat().st_mtime)


def _named(agent: Format, value: str, folders: Folders) -> Iterator[Address]:
    """Yield the agent's sessions that have `value` as their path or their id."""
    if Path(value).is_absolute():
        yield from [Address(Path(value))] if Path(value).is_file() else []
        return
    for path in filter(Path.is_file, agent.files(folders) if agent.files else ()):
        if agent.sessions:
            with suppress(ReadError):
                yield from (each.address for each in sessions_in(path) if each.address.session == value)
        elif f"-{value}-" in f"-{path.name.partition('.')[0].replace('_', '-')}-":
            yield Address(path)
