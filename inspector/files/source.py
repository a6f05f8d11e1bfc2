"""A `Source` is an open session file, seen as numbered JSON lines. The file is only ever read."""

import codecs
import copy
import io
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from inspector.files import limits, open_file, records
from inspector.files.open_file import OpenFile
from inspector.files.records import DamagedRecordError
from inspector.files.salvage import not_utf8, records_in, salvaged
from inspector.files.unpacking import Unpacked, private_copy, unpack
from inspector.model.errors import Progress, ReadError, SourceChangedError, no_progress
from inspector.model.session import Problem

T = TypeVar("T")
_CHUNK = 256 * 1024
"""Files are read in chunks of this size, which stay in the processor's cache while their lines are parsed."""
_HEAD_RECORDS, _SHORT_HEAD_RECORDS = 200, 20
_EDGE = 4096
_SQLITE = b"SQLite format 3\0"


class Place(Struct, frozen=True, gc=False):
    """A `Place` locates one line in a file, with a checksum that shows whether the line has changed
    since it was read.
    """

    line: int
    offset: int
    length: int
    checksum: int

    @classmethod
    def of(cls, data: bytes, line: int, offset: int) -> "Place":
        return cls(line, offset, len(data), zlib.crc32(data))


Parser = Callable[[bytes, int, int], T | None]
"""A `Parser` is a callback that takes a line's bytes, number and offset, and returns what to keep of it, or None.

The callback raises `DamagedRecordError` for a line that it cannot use.
"""


class FileChange(Enum):
    """A `FileChange` says what has happened to a file since it was read."""

    NONE = auto()
    GREW = auto()
    """The agent has appended to the file. Any change to a database, a JSON document or an unpacked file also counts."""
    REWRITTEN = auto()
    REMOVED = auto()


class _Scan(NamedTuple):
    """A `_Scan` caches a parser's results for the complete lines before `offset`, so a later scan can resume there."""

    entries: list[Any]
    problems: list[Problem]
    line: int
    offset: int
    all_utf8: bool = True


class Source:
    def __init__(self, path: Path, progress: Progress = no_progress, earlier: "Source | None" = None) -> None:
        """Open the file at `path`, and unpack it if necessary.

        If `earlier` is a previous `Source` of the same file, `scan` parses only what has been appended since.
        """
        self.path, self.progress = path, progress
        self._found_rewritten = False
        if not stat.S_ISREG(path.stat().st_mode):
            raise ReadError("it is a folder" if path.is_dir() else "it is not a regular file")
        earlier = earlier if earlier and earlier._only_grew() else None
        with ExitStack() as closing:
            original = closing.enter_context(open_file.open_shared(path))
            self.status = os.fstat(original.fileno())
            self.is_database = original.read(len(_SQLITE)) == _SQLITE
            if self.status.st_size > limits.FILE_BYTES and not self.is_database:
                raise ReadError(f"it is larger than {limits.FILE_BYTES // limits.MIB // 1024} GiB")
            file, self.was_array, problems = (
                Unpacked(original, False) if self.is_database else unpack(original, progress)
            )
            is_log = file is original and not self.is_database
            # The file or a copy stays open, so its text can still be shown and saved after it is removed or replaced.
            self._file: OpenFile
            if not open_file.HOLDING_OBSTRUCTS or file is not original:
                self._file = OpenFile(file)
                if file is original:
                    closing.pop_all()
            elif self.is_database:
                self._file = OpenFile(io.BytesIO(_SQLITE))
            elif earlier and earlier._file.catch_up(original):
                self._file = earlier._file
            else:
                self._file, earlier = OpenFile(private_copy(original, progress)), None
        self._scans: dict[object, _Scan] = dict(earlier._scans) if earlier else {}
        self.problems = list(problems)
        self.size = self.status.st_size if file is original else self._file.size()
        self._stamp = _stamp(path if self.is_database else None, self.status)
        self._log_edges = self._edges(self.size) if is_log else None

    def with_lines(self, data: bytes) -> "Source":
        """Return a copy of this source that reads its lines from `data`, in memory.

        A reader uses this for a database whose rows hold the records of a log.
        """
        log = copy.copy(self)
        log._file, log.size, log._scans, log.problems = OpenFile(io.BytesIO(data)), len(data), {}, []
        return log

    def change(self) -> FileChange:
        """Return what has happened to the file since it was read. The check is cheap enough to run every second."""
        try:
            status = self.path.stat()
            if self._found_rewritten:
                return FileChange.REWRITTEN
            if _stamp(self.path if self.is_database else None, status) == self._stamp:
                return FileChange.NONE
            if self._log_edges is None:
                return FileChange.GREW
            with open_file.open_shared(self.path) as file:
                edges = file.read(min(self.size, _EDGE))
                file.seek(max(0, self.size - _EDGE))
                edges += file.read(min(self.size, _EDGE))
        except OSError:
            return FileChange.REMOVED
        return FileChange.GREW if edges == self._log_edges and status.st_size > self.size else FileChange.REWRITTEN

    def _only_grew(self) -> bool:
        return self._log_edges is not None and self.change() is FileChange.GREW

    @cached_property
    def head(self) -> list[dict[str, Any]]:
        """Return the first JSON objects in the file, from which its format is recognised. A JSON document is one
        object.
        """
        return self._first_records(_HEAD_RECORDS)

    def with_short_head(self) -> "Source":
        """Return this source with only a few records in its `head`, which are quicker to parse."""
        short = copy.copy(self)
        short.head = self._first_records(_SHORT_HEAD_RECORDS)
        if len(short.head) < _SHORT_HEAD_RECORDS:
            self.head = short.head
        return short

    def _first_records(self, count: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        too_long = 0
        for data, line, offset in () if self.is_database else self.lines(end=2 * limits.LINE_BYTES):
            too_long = too_long or (0 if data else line)
            with suppress(DamagedRecordError):
                found += _entries(_record, data, line, offset)
            if len(found) >= count or line >= 10 * _HEAD_RECORDS:
                break
        if too_long and not found:
            raise ReadError(f"line {too_long} is longer than {limits.LINE_BYTES // limits.MIB} MiB")
        return found

    def scan(self, parser: Parser[T]) -> list[T]:
        """Run `parser` on every line, and return the results that are not None.

        A damaged line is skipped and reported in `problems`, and the other lines are still read.
        """
        before = self._scans.get(parser) or _Scan([], [], 0, 0)
        entries, problems, all_utf8 = list(before.entries), list(before.problems), before.all_utf8
        whole, line, size = None, before.line, self.size
        offset, data = before.offset - 1, b""
        for data, line, offset in self.lines(before.line, before.offset):
            # A last line without its line feed may be half written, so it is parsed again next time.
            if whole is None and (not data or offset + len(data) >= size):
                whole = _Scan(entries[:], problems[:], line - 1, offset, all_utf8)
            try:
                try:
                    if (entry := parser(data, line, offset)) is not None:
                        entries.append(entry)
                except DamagedRecordError:
                    entries += _entries(parser, data, line, offset)
                    problems += [salvaged(line)] * (len(problems) < limits.DAMAGED_LINES // 2)
            except DamagedRecordError as error:
                why = error if data else f"it is longer than {limits.LINE_BYTES // limits.MIB} MiB"
                problems.append(Problem(line, f"Line {line} was skipped: {why}.", skipped=True))
                if len(problems) > limits.DAMAGED_LINES:
                    raise ReadError(f"more than {limits.DAMAGED_LINES:,} of its lines are damaged") from None
            else:
                if all_utf8 and not data.isascii() and records.stray_byte(data) is not None:
                    all_utf8 = False
                    problems.append(not_utf8(line))
        self._scans[parser] = whole or _Scan(entries[:], problems, line, offset + len(data) + 1, all_utf8)
        self.problems += problems
        return entries

    def lines(self, line: int = 0, offset: int = 0, end: int | None = None) -> Iterator[tuple[bytes, int, int]]:
        """Yield each non-blank line with its number and offset.

        A line over the size limit is yielded as empty bytes.
        """
        if offset == 0 and self._read(0, 3) == codecs.BOM_UTF8:
            offset = 3
        end = min(end or self.size, self.size)
        while offset < end:
            self.progress(offset / self.size)
            if line > limits.LINES_FREELY + offset // limits.BYTES_PER_LINE:
                raise ReadError("it has too many lines that are too short to be records")
            chunk = self._read(offset, min(_CHUNK, end - offset))
            start = 0
            while (stop := chunk.find(b"\n", start)) >= 0:
                line += 1
                if (data := chunk[start:stop]) and not data.isspace():
                    yield data, line, offset + start
                start = stop + 1
            if start:
                offset += start
                continue
            line, length = line + 1, self._line_length(offset, end)
            data = self._read(offset, length) if length <= limits.LINE_BYTES else b""
            if not data.isspace():
                yield data, line, offset
            offset += length + 1

    def blocks(self, overlap: int) -> Iterator[bytes]:
        """Yield the file's unparsed bytes in blocks. Each block shares its last `overlap` bytes with the next one."""
        for offset in range(0, self.size, _CHUNK):
            self.progress(offset / self.size)
            yield self._read(offset, _CHUNK + overlap)

    def line_at(self, place: Place) -> bytes:
        """Return the line at this place without its ending, or raise `SourceChangedError` if the line has changed."""
        try:
            data = self._read(place.offset, place.length)
        except OSError as error:
            raise SourceChangedError(f"{self.path.name} can no longer be read: {error.strerror}.") from error
        if zlib.crc32(data) != place.checksum:
            self._found_rewritten = True
            raise SourceChangedError(f"{self.path.name} was rewritten after it was opened; reload it.")
        return data.strip()

    def end(self, length: int) -> bytes:
        return self._read(max(0, self.size - length), length)

    def record_at(self, place: Place) -> Any:
        return records.parse_to_show(self.line_at(place))

    def _line_length(self, offset: int, end: int) -> int:
        at = offset
        while at < end and (chunk := self._read(at, min(_CHUNK, end - at))):
            self.progress(at / self.size)
            if (stop := chunk.find(b"\n")) >= 0:
                return at + stop - offset
            at += len(chunk)
        return end - offset

    def _edges(self, end: int) -> bytes:
        """Return the first and last few kilobytes before `end`, which tell an appended file from a rewritten one."""
        return self._read(0, min(end, _EDGE)) + self._read(max(0, end - _EDGE), min(end, _EDGE))

    def _read(self, offset: int, length: int) -> bytes:
        return self._file.read(offset, length)


def _record(data: bytes, line: int, offset: int) -> dict[str, Any] | None:
    record = records.parse(data)
    return record if isinstance(record, dict) else None


def _entries(parser: Parser[T], data: bytes, line: int, offset: int) -> list[T]:
    """Return the parser's result for a line, or, if the line is damaged, its results for each whole record on it."""
    try:
        found = [parser(data, line, offset)]
    except DamagedRecordError:
        records.check_size(data)
        if not (spans := records_in(data)):
            raise
        found = [parser(data[start:end], line, offset + start) for start, end in spans]
    return [entry for entry in found if entry is not None]


def _stamp(database: Path | None, status: os.stat_result) -> tuple[int, ...]:
    """Return sizes and modification times that change whenever the file does.

    A database's -wal file is included, because in WAL mode new data is written there first.
    """
    stamp: tuple[int, ...] = (status.st_size, status.st_mtime_ns)
    if database and (log := Path(f"{database.resolve()}-wal")).exists() and (size := log.stat().st_size):
        stamp += (size, log.stat().st_mtime_ns)
    return stamp
