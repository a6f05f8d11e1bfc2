"""Undo what editors, shells and archivers do to a file, so that readers only ever see UTF-8 JSON lines."""

import codecs
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, NamedTuple, cast

from inspector.files import limits, records
from inspector.files.documents import document_in
from inspector.model.errors import Progress, ReadError
from inspector.model.session import Problem

_CHUNK = limits.MIB
_SNIFF = 64 * 1024
_ARCHIVES = {b"PK\3\4": "zip", b"\xfd7zXZ": "xz", b"BZh9": "bzip2", b"7z\xbc\xaf": "7z", b"Rar!": "RAR"}


class Unpacked(NamedTuple):
    file: IO[bytes]
    """This is the file to read: either the original, or an anonymous temporary file with the unpacked lines."""
    was_array: bool
    """This is true if the original was a JSON array, whose elements are now the lines of `file`."""
    problems: tuple[Problem, ...] = ()


def unpack(file: IO[bytes], progress: Progress) -> Unpacked:
    plain = _transcoded(_decompressed(file, progress), progress)
    head = _head(plain)
    if b"\r" in head and b"\n" not in head:
        plain = _copy((chunk.replace(b"\r", b"\n") for chunk in _chunks(plain)), progress)
    document = document_in(plain, _head(plain))
    if document is None:
        return Unpacked(plain, False)
    values, problems = document
    if was_array := all(isinstance(value, list) for value in values):
        problems += [Problem(None, f"The file holds {len(values):,} lists, which are read as one.")] * (len(values) > 1)
        values = [element for value in values for element in value]
    if len(values) > limits.LINES_FREELY + plain.tell() // limits.BYTES_PER_LINE:
        raise ReadError("it has too many values that are too short to be records")
    return Unpacked(_copy((records.dump(value) + b"\n" for value in values), progress), was_array, tuple(problems))


def private_copy(file: IO[bytes], progress: Progress) -> IO[bytes]:
    """Copy the file to an anonymous temporary file, which is deleted when it is closed."""
    file.seek(0)
    return _copy(_chunks(file), progress)


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(_SNIFF)
    file.seek(0)
    return head


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _CHUNK), b"")


def _copy(chunks: Iterable[bytes], progress: Progress) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - the Source that gets it closes it
    size = 0
    try:
        for chunk in chunks:
            before, size = size, size + copy.write(chunk)
            if size // _CHUNK > before // _CHUNK:
                progress(0.0)
                _check_room(size)
        copy.seek(0)
    except BaseException:
        copy.close()
        raise
    return copy


def _check_room(size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise ReadError(f"it unpacks to more than {limits.UNPACKED_BYTES // limits.MIB:,} MiB")
    if shutil.disk_usage(tempfile.gettempdir()).free < limits.SPARE_DISK_BYTES:
        raise ReadError(f"there is no room to unpack it in {tempfile.gettempdir()}")


def _in_proportion(stream: IO[bytes], packed: IO[bytes]) -> Iterator[bytes]:
    for chunk in _chunks(stream):
        if stream.tell() > limits.UNPACKED_FREELY + limits.UNPACKED_RATIO * packed.tell():
            raise ReadError(f"it unpacks to more than {limits.UNPACKED_RATIO} times its size; unpack it yourself first")
        yield chunk


def _decompressed(file: IO[bytes], progress: Progress) -> IO[bytes]:
    head = _head(file)
    faults: tuple[type[Exception], ...]
    if head.startswith(b"\x1f\x8b"):
        import gzip
        import zlib

        stream, faults = cast(IO[bytes], gzip.GzipFile(fileobj=file)), (EOFError, zlib.error, gzip.BadGzipFile)
    elif head.startswith(b"\x28\xb5\x2f\xfd"):
        import zstandard

        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
        faults = (zstandard.ZstdError,)
    elif archive := next((name for mark, name in _ARCHIVES.items() if head.startswith(mark)), None):
        raise ReadError(f"it is packed with {archive}; unpack it first")
    else:
        return file
    try:
        return _copy(_in_proportion(stream, file), progress)
    except faults:
        raise ReadError("its compressed data is damaged or cut short") from None


def _transcoded(file: IO[bytes], progress: Progress) -> IO[bytes]:
    """Return the file converted from UTF-16 or UTF-32 to UTF-8, or the file itself if it is UTF-8 already.

    A lone surrogate becomes invalid UTF-8, so it gets the usual warning about such bytes.
    """
    encoding = json.detect_encoding(_head(file))
    if encoding.startswith("utf-8"):
        return file
    # The decoder is never given `final=True`, because an agent may have written only half of the last character.
    decode = codecs.getincrementaldecoder(encoding)("surrogatepass").decode
    try:
        return _copy((decode(chunk).encode("utf-8", "surrogatepass") for chunk in _chunks(file)), progress)
    except UnicodeDecodeError:
        raise ReadError(f"it starts like {encoding.upper()} text, but is not") from None
