"""Find sessions in the agents' usual folders and in the user's own, reading only the two ends of each file."""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from inspector.files.records import DamagedRecordError, parse
from inspector.files.source import Source
from inspector.formats.folders import Folders
from inspector.formats.format import Listing, Metadata, Records
from inspector.formats.registry import NAMES, agent_named, format_named, name_of
from inspector.formats.writing.naming import as_edited, has_edited_name
from inspector.model.errors import InspectorError
from inspector.model.session import Address
from inspector.text.wording import one_line

_NAME = re.compile(r".*\.(?:jsonl?|zst|gz|db|sqlite|jsonl\.(?:reset|deleted)\..+)", re.IGNORECASE | re.DOTALL)
_SUBAGENTS_NAME = re.compile(r"agent-.*\.jsonl")
"""Only files with such a name are sessions in a folder of subagents. The others are notes on them."""
_SKIPPED_FOLDERS = ("node_modules", "tool-results", "__pycache__")
# Most files tell enough in their first few records; one with a long preamble or a huge last output gets a second look.
_REACHES = (24 * 1024, 512 * 1024)
_LARGEST_UNPACKED = 8 * 1024 * 1024
"""A compressed file or JSON document has to be read whole, so a larger one is listed by its name alone."""


class CandidateFile(NamedTuple):
    path: Path
    format: str | None
    """The format's name is known here when the file is in an agent's own folder, and is otherwise None."""
    modified: float
    size: int
    subagents: "tuple[CandidateFile, ...]" = ()
    """These are the files of the session's subagents, which are not listed on their own."""
    identity: object = None
    """This value is equal for every path that leads to the same file, so that a linked file is listed once."""
    fault: str = ""
    """For a folder or file that could not be read, this says why."""
    likely_format: str | None = None

    @property
    def possible_formats(self) -> Sequence[str]:
        return [name] if (name := self.format or self.likely_format) else [*NAMES]


def candidates(folders: Folders, places: Sequence[Path] = (), usual: bool = True) -> list[CandidateFile]:
    """Return the files that may be sessions, newest first, and then the folders and files that could not be read.

    A place is a folder or a file. With `usual`, the agents' own folders are searched too.
    """
    found: dict[Path, str | None] = {path: None for place in places for path in _files_at(place, folders)}
    for name in NAMES if usual else ():
        if files := format_named(name).files:
            found.update(dict.fromkeys(files(folders), name))
    distinct: dict[object, CandidateFile] = {}
    for path, format_name in found.items():
        # A folder that was moved often leaves a link behind.
        if (candidate := _candidate(path, format_name, folders)) and candidate.identity not in distinct:
            distinct[candidate.identity] = _with_subagents(candidate, folders)
    claimed = {subagent.identity for candidate in distinct.values() for subagent in candidate.subagents}
    listed = sorted(
        (each for each in distinct.values() if each.identity not in claimed), key=lambda each: -each.modified
    )
    faults = {path: f"{error.strerror or error}." for path, error in folders.unreadable.items()}
    return [*listed, *(CandidateFile(path, None, time.time(), 0, fault=fault) for path, fault in faults.items())]


def _candidate(path: Path, format_name: str | None, folders: Folders) -> CandidateFile | None:
    try:
        status = path.stat()
    except OSError as error:
        folders.note(path, error)
        return None
    if not (stat.S_ISREG(status.st_mode) and status.st_size):
        return None
    # Some file systems do not number their files.
    identity = (status.st_dev, status.st_ino, path.name) if status.st_ino else path
    return CandidateFile(path, format_name, status.st_mtime, status.st_size, identity=identity)


def _with_subagents(candidate: CandidateFile, folders: Folders) -> CandidateFile:
    candidate = candidate._replace(likely_format=candidate.format or _likely_format(candidate.path))
    found: dict[Path, CandidateFile | None] = {}
    for name in candidate.possible_formats:
        if subagent_files := format_named(name).subagent_files:
            found.update((path, _candidate(path, name, folders)) for path in subagent_files(candidate.path, folders))
    return candidate._replace(subagents=tuple(filter(None, found.values())))


def _likely_format(path: Path) -> str | None:
    """Guess a JSON Lines file's format from its records up to the first message, or return None.

    Without the guess, every format would have to be imported to look for the file's subagents.
    """
    with suppress(OSError, InspectorError), path.open("rb") as file:
        if file.peek(2).startswith(b'{"'):
            start = bytearray()
            while len(start) < _REACHES[-1] and (line := file.readline(_REACHES[-1])):
                start += line
                if b'"role"' in line:
                    break
            return name_of(_Ends(path, _records(bytes(start))))
    return None


def unread(candidate: CandidateFile, name: str) -> Listing:
    """Return a listing for a file that has not been read yet, with its file name as the title."""
    return Listing(Address(candidate.path), agent_named(name), candidate.modified, candidate.size, candidate.path.name)


def listings(candidate: CandidateFile) -> list[Listing]:
    """Return a listing for each session in a file: one, any number for a database, or none."""
    if candidate.fault:
        return []
    try:
        with candidate.path.open("rb") as file:
            start = file.read(64).removeprefix(b"\xef\xbb\xbf")
            if start.startswith(b'{"') and (found := _of_log(candidate, file)) is not None:
                return found
        return _of_other(candidate, is_database=start.startswith(b"SQLite"))
    except (OSError, InspectorError):
        return [unread(candidate, candidate.format)] if candidate.format else []


class _Ends(Source):
    """`_Ends` is a stand-in for a `Source`, with just the first records, by which a format can recognise a file."""

    def __init__(self, path: Path, head: Records) -> None:
        self.path, self.head, self.is_database, self.was_array = path, head, False, False


def _of_log(candidate: CandidateFile, file: IO[bytes]) -> list[Listing] | None:
    name, metadata = candidate.format, Metadata()
    for reach in _REACHES:
        file.seek(0)
        head = tail = _records(file.read(reach))
        if candidate.size > reach:
            file.seek(candidate.size - reach)
            tail = _records(file.read(reach))
        ends = _Ends(candidate.path, head)
        name = name or name_of(ends)
        if name and _only_accompanies(name, ends):
            return []
        look = format_named(name).read_metadata if name else None
        metadata = look(head, tail) if look else metadata
        if candidate.size <= reach or (name and (not look or (metadata.title and metadata.tokens))):
            break
    if name is None:
        return [] if head else None
    return [_listing(candidate, name, metadata)]


def _of_other(candidate: CandidateFile, is_database: bool) -> list[Listing]:
    if candidate.size > _LARGEST_UNPACKED and not is_database:
        return [unread(candidate, candidate.format)] if candidate.format else []
    source = Source(candidate.path)
    name = candidate.format or name_of(source)
    if name is None or _only_accompanies(name, source):
        return []
    found = format_named(name)
    if is_database:
        return [
            each._replace(title=one_line(each.title, 120))
            for each in (found.sessions(source) if found.sessions else ())
        ]
    tail = source.head if len(source.head) < 2 else _records(source.end(_REACHES[-1]))
    return [_listing(candidate, name, found.read_metadata(source.head, tail) if found.read_metadata else Metadata())]


def _only_accompanies(name: str, source: Source) -> bool:
    main_file = format_named(name).main_file
    return bool(main_file and main_file(source))


def _listing(candidate: CandidateFile, name: str, metadata: Metadata) -> Listing:
    if beside := format_named(name).metadata_beside:
        metadata = beside(candidate.path, metadata)
    # A copy that is a bare list of messages cannot store a title, so it is marked as edited by its file's name.
    title = as_edited(metadata.title) if has_edited_name(candidate.path) else one_line(metadata.title, 120)
    title = title or candidate.path.name
    return unread(candidate, name)._replace(**{**metadata._asdict(), "title": title})


def _records(data: bytes) -> Records:
    """Parse the complete JSON records in a piece of a file, skipping the lines that were cut off at either end."""
    found = []
    for line in data.removeprefix(b"\xef\xbb\xbf").split(b"\n"):
        with suppress(DamagedRecordError):
            if isinstance(record := parse(line), dict):
                found.append(record)
    return found


def _files_at(place: Path, folders: Folders) -> Iterator[Path]:
    waiting = [(place, _NAME)]
    if os.path.isfile(place):  # noqa: PTH113 - a Path raises for one in a folder that cannot be read
        yield place
    while waiting:
        folder, wanted = waiting.pop()
        yield from (folder / name for name in folders.entries(folder) if wanted.fullmatch(name))
        for name in folders.subfolders(folder):
            if name not in _SKIPPED_FOLDERS and not name.startswith("."):
                waiting.append((folder / name, _SUBAGENTS_NAME if name == "subagents" else wanted))
