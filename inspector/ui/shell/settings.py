"""What the window remembers between runs. Keys are only ever added, so every release reads every earlier file."""

from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from inspector.storage import config_folder, read_json, write_json

T = TypeVar("T")
VERSION = 1


class Settings:
    def __init__(self) -> None:
        self._path = config_folder() / "settings.json"
        self._values = read_json(self._path)

    def get(self, key: str, default: T, kind: Any = None) -> T:
        """The stored value, or the default if it is not of `kind`, which is the default's type unless given."""
        return next(iter(_valid([self._values.get(key)], kind or type(default))), default)

    def get_list(self, key: str, kind: type[T]) -> list[T]:
        """The entries of a stored list that are of `kind`, so that a bad one does not lose the others."""
        return _valid(self.get(key, list[object]()), kind)

    def set(self, key: str, value: object) -> None:
        self._values[key] = msgspec.to_builtins(value)
        # Read again, to keep what another window or a newer release has stored.
        stored = {"version": VERSION, **read_json(self._path), key: self._values[key]}
        try:
            write_json(self._path, stored)
        except OSError:
            return  # A read-only home must not stop anyone from working; the value holds for this run.


def _valid(values: list[object], kind: Any) -> list[Any]:
    valid = []
    for value in values:
        with suppress(msgspec.ValidationError, UnicodeError):
            valid.append(msgspec.convert(value, kind))
    return valid
