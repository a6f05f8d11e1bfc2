"""Keep a file's bytes at hand without getting in the way of the agent that owns the file."""

import os
import sys
import threading
import weakref
from pathlib import Path
from typing import IO

HOLDING_OBSTRUCTS = sys.platform == "win32"
"""This flag is true where holding a file open would obstruct its agent.

Windows lets nobody replace an open file or move its folder, however the file is shared.
"""
_CHUNK = 1024 * 1024

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _GENERIC_READ, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = 0x8000_0000, 0b111, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.argtypes = (
        *(wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID),
        *(wintypes.DWORD, wintypes.DWORD, wintypes.HANDLE),
    )
    _create_file.restype = wintypes.HANDLE

    def open_shared(path: Path) -> IO[bytes]:
        """Open the file for reading, but let other programs move or delete it, which Python's `open` forbids."""
        handle = _create_file(str(path), _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")

else:

    def open_shared(path: Path) -> IO[bytes]:
        """Open the file for reading. Outside Windows, an open file never obstructs another program."""
        return path.open("rb")


class OpenFile:
    """An `OpenFile` lets several threads read one file safely. The file is closed when nothing refers to the object."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()
        weakref.finalize(self, file.close)

    def size(self) -> int:
        with self._lock:
            return self._file.seek(0, os.SEEK_END)

    def read(self, offset: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length)

    def catch_up(self, original: IO[bytes]) -> bool:
        """Append to this private copy the bytes that `original` has gained since it was copied.

        Return False if `original` no longer starts with the contents of the copy.
        """
        original.seek(0)
        offset = 0
        while chunk := original.read(_CHUNK):
            with self._lock:
                self._file.seek(offset)
                held = self._file.read(len(chunk))
                if not chunk.startswith(held):
                    return False
                if len(held) < len(chunk):
                    self._file.seek(0, os.SEEK_END)
                    self._file.write(chunk[len(held) :])
            offset += len(chunk)
        return offset == self.size()
