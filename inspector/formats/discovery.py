"""Find sessions in the agents' usual folders and in the user's own, reading only the two ends of each file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from inspector.files.limits import NESTING
from inspector.files.records import is_too_deep
from inspector.files.source import Source
from inspector.formats.format import Listing, Metadata, Records
from inspector.formats.registry import NAMES, agent_named, format_named, name_of
from inspector.formats.writing.naming import as_edited, has_edited_name
from inspector.model.errors import InspectorError
from inspector.model.session import Address
from inspector.text.wording import one_line

_ENDINGS = (".jsonl", ".json", ".zst", ".gz", ".db", ".sqlite")
_SKIPPED_FOLDERS = ("node_modules", "subagents", "tool-results", "__pycache__")
# Most files tell enough in their first few records; one with a long preamble or a huge last output gets a second look.
_REACHES = (24 * 1024, 512 * 1024)
_LARGEST_UNPACKED = 8 * 1024 * 1024
"""A compressed file or JSON document has to be read whole, so a larger one is listed by its name alone."""


class Candidate(NamedTuple):
    path: Path
    format: str | None
    """Known when the file is in an agent's own folder."""
    modified: float
    size: int


def candidates(environment: Mapping[str, str], home: Path | None, folders: Sequence[Path] = ()) -> list[Candidate]:
    """The files that may be sessions, newest first and unopened. Without `home`, only `folders` are searched."""
    found: dict[Path, str | None] = {path: None for folder in folders for path in _files_below(folder)}
    for name in NAMES:
        if home and (files := format_named(name).files):
            found.update(dict.fromkeys(files(environment, home), name))
    listed = []
    for path, format_name in found.items():
        try:
            status = path.stat()
        except OSError:
            continue
        if status.st_size:
            listed.append(Candidate(path, format_name, status.st_mtime, status.st_size))
    return sorted(listed, key=lambda candidate: -candidate.modified)


def unread(candidate: Candidate, name: str) -> Listing:
    """What can be shown before the file has been looked at."""
    return Listing(Address(candidate.path), agent_named(name), candidate.modified, candidate.size, candidate.path.name)


def listings(candidate: Candidate) -> list[Listing]:
    """The sessions in a file: one, any number for a database, or none."""
    try:
        with candidate.path.open("rb") as file:
            start = file.read(64).removeprefix(b"\xef\xbb\xbf")
            if start.startswith(b'{"') and (found := _of_log(candidate, file)) is not None:
                return found
        return _of_other(candidate, is_database=start.startswith(b"SQLite"))
    except (OSError, InspectorError):
        return [unread(candidate, candidate.format)] if candidate.format else []


class _Ends(Source):
    """Enough of a `Source` for a format to recognise a log by its first records."""

    def __init__(self, path: Path, head: Records) -> None:
        self.path, self.head, self.is_database, self.was_array = path, head, False, False


def _of_log(candidate: Candidate, file: IO[bytes]) -> list[Listing] | None:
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


def _of_other(candidate: Candidate, is_database: bool) -> list[Listing]:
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


def _listing(candidate: Candidate, name: str, metadata: Metadata) -> Listing:
    if beside := format_named(name).metadata_beside:
        metadata = beside(candidate.path, metadata)
    # A list of messages has no room for a title of ours.
    title = as_edited(metadata.title) if has_edited_name(candidate.path) else one_line(metadata.title, 120)
    title = title or candidate.path.name
    return unread(candidate, name)._replace(**{**metadata._asdict(), "title": title})


def _records(data: bytes) -> Records:
    """The whole records in part of a file. Lines that were cut at either end do not parse."""
    found = []
    for line in data.removeprefix(b"\xef\xbb\xbf").split(b"\n"):
        try:
            record = msgspec.json.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            continue
        # Only a line with many brackets can be deep, and counting them is quicker than looking.
        if isinstance(record, dict) and not (line.count(b"[") + line.count(b"{") > NESTING and is_too_deep(record)):
            found.append(record)
    return found


def _files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS and not name.startswith(".")]
        yield from (Path(parent, name) for name in names if name.lower().endswith(_ENDINGS))
