"""This module caches figures that are slow to compute, in one file for each session and type of value.

A lost or damaged cache file costs only the time to compute the figures again.
"""

import hashlib
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

import inspector
from inspector.model.session import Address
from inspector.storage import cache_folder, write_whole

T = TypeVar("T")
EDITION_FILE = "edition.txt"
MOST_BYTES = 128 * 1024 * 1024
_BLOCK = 4096


class Cache(Generic[T]):
    """A `Cache` stores one value of a given type for each session, on disk.

    A value is returned only if it was stored with the same `stamp`, which is any value that changes when the session
    does.
    """

    def __init__(self, kind: type[T]) -> None:
        self._name, self._decoder = kind.__name__.lower(), msgspec.msgpack.Decoder(kind)
        self._folder = _folder()

    def get(self, address: Address, stamp: object) -> T | None:
        try:
            # zlib's own checksum detects a damaged file.
            data, heading = zlib.decompress(self._path(address).read_bytes()), _heading(stamp)
            return self._decoder.decode(data[len(heading) :]) if data.startswith(heading) else None
        except (OSError, zlib.error, msgspec.DecodeError):
            return None

    def put(self, address: Address, stamp: object, value: T) -> None:
        # A name with half a surrogate pair cannot be encoded, and is read from the session each time.
        with suppress(OSError, UnicodeError):
            write_whole(self._path(address), zlib.compress(_heading(stamp) + msgspec.msgpack.encode(value), 1))

    def _path(self, address: Address) -> Path:
        digest = hashlib.sha256(ascii((str(address.path), address.session)).encode()).hexdigest()[:32]
        return self._folder / f"{digest}.{self._name}"


def prune() -> None:
    """Delete the oldest cache files until the rest fit in `MOST_BYTES`."""
    with suppress(OSError), os.scandir(_folder()) as entries:
        room = MOST_BYTES
        for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime):
            room -= -(-entry.stat().st_size // _BLOCK) * _BLOCK
            if room < 0:
                Path(entry).unlink(missing_ok=True)


def _folder() -> Path:
    return cache_folder() / "library"


def _heading(stamp: object) -> bytes:
    return ascii((edition(), stamp)).encode() + b"\n"


@cache
def edition() -> str:
    """Return a digest of our code and of the price list, which every cache entry must match.

    A change to either can change a figure, so it makes all entries stale. A change is seen as Python sees it, by a
    file's size and time. The desktop bundle has no source files, so it carries the digest of those it was built from.
    """
    package, digest = Path(inspector.__file__).parent, hashlib.sha256()
    if getattr(sys, "frozen", False):
        return (package / EDITION_FILE).read_text("ascii")
    prices = find_spec("genai_prices")  # This does not import it, which is slow.
    assert prices and prices.origin
    for root in (package, Path(prices.origin).parent):
        for folder, inner, names in os.walk(root):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".toml", ".json")) and name[0] != "."):
                status = os.stat(path := f"{folder}/{name}")  # noqa: PTH116 - a `Path` costs more than the call
                digest.update(ascii((path, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:32]
