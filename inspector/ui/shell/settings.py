"""This module stores the window's settings between runs, in a JSON file.

Keys are only ever added, so every release can read every earlier file.
"""

from contextlib import suppress
from typing import Any, TypeVar

from inspector.storage import config_folder, read_json, write_json

T = TypeVar("T")
VERSION = 1


class Settings:
    def __init__(self) -> None:
        self._path = config_folder() / "settings.json"
        self._values = read_json(self._path)

    def get(self, key: str, default: T, kind: Any = None) -> T:
        """Return the stored value for a key, or `default` if it is missing or has the wrong type.

        The value must have the default's type or, if `kind` is given, must convert to `kind`.
        """
        value = self._values.get(key)
        if kind is None:
            return value if isinstance(value, type(default)) else default
        return next(iter(_valid([value], kind)), default)

    def get_list(self, key: str, kind: type[T]) -> list[T]:
        """Return the entries of a stored list that convert to `kind`, so that a bad entry loses no others."""
        return _valid(self.get(key, list[object]()), kind)

    def set(self, key: str, value: object) -> None:
        self._values[key] = value
        # Read again, to keep what another window or a newer release has stored.
        stored = {"version": VERSION, **read_json(self._path), key: value}
        try:
            write_json(self._path, stored)
        except OSError:
            return  # A read-only home must not stop anyone from working; the value holds for this run.


def _valid(values: list[object], kind: Any) -> list[Any]:
    if not values:
        return []
    import msgspec  # Imported late, as it would add 5% to the time that an empty window takes to open.

    valid = []
    for value in values:
        with suppress(msgspec.ValidationError, UnicodeError):
            valid.append(msgspec.convert(value, kind))
    return valid
