"""What the window remembers between runs. Keys are only ever added, so every release reads every earlier file."""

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
        """The stored value, if it is of the default's type or, when that is given, converts to `kind`."""
        value = self._values.get(key)
        if kind is None:
            return value if isinstance(value, type(default)) else default
        return next(iter(_valid([value], kind)), default)

    def get_list(self, key: str, kind: type[T]) -> list[T]:
        """The entries of a stored list that are of `kind`, so that a bad one does not lose the others."""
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
    import msgspec  # Here, as it adds a twentieth to the time that an empty window takes.

    valid = []
    for value in values:
        with suppress(msgspec.ValidationError, UnicodeError):
            valid.append(msgspec.convert(value, kind))
    return valid
