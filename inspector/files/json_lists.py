"""Add an item to a list in someone else's JSON file, and take it out again, without changing the rest of the text."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from inspector.files.records import member_places


class Addition(NamedTuple):
    """An `Addition` records what `add_item` did, so that `remove_item` can undo it."""

    keys: tuple[str, ...]
    item: Any
    keys_found: int
    """How many of the keys the file had already. The others were added with the item."""
    text: str
    """The characters that were inserted."""


def add_item(text: str, keys: Sequence[str], item: Any) -> tuple[str, Addition]:
    """Return the text with the item at the end of the list under `keys`. Any other shape raises `ValueError`."""
    container, place, found = _parse(text), slice(text.find("{"), len(text.rstrip())), 0
    while found < len(keys) and isinstance(container, dict) and keys[found] in container:
        key, found = keys[found], found + 1
        container, place = container[key], dict(member_places(text, place.start))[key]
    if not isinstance(container, list if found == len(keys) else dict):
        raise ValueError(f"it has no place for a list under {'.'.join(keys)}")
    nested: Any = [item]
    for key in reversed(keys[found:]):
        nested = {key: nested}
    lines = json.dumps(nested, indent=2).split("\n")[1:-1]
    line_break = "\r\n" if "\r\n" in text else "\n"
    inserted = ("," if container else "") + "".join(line_break + "  " * found + line for line in lines)
    end = len(text[: place.stop - 1].rstrip())
    return text[:end] + inserted + text[end:], Addition(tuple(keys), item, found, inserted)


def has_item(text: str, addition: Addition) -> bool:
    return addition.item in _containers(_parse(text), addition.keys)[-1]


def remove_item(text: str, addition: Addition) -> str:
    """Return the text without the item. It is laid out afresh only if an edit since has touched what was inserted."""
    if not has_item(text, addition):
        return text
    wanted = _parse(text)
    containers = _containers(wanted, addition.keys)
    containers[-1].remove(addition.item)
    for depth in reversed(range(addition.keys_found, len(addition.keys))):
        if not containers[depth + 1]:
            del containers[depth][addition.keys[depth]]
    for inserted in (addition.text, addition.text + ","):
        with suppress(ValueError):
            if _parse(shorter := text.replace(inserted, "", 1)) == wanted:
                return shorter
    return json.dumps(wanted, indent=2, ensure_ascii=False) + "\n"


def _parse(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff"))


def _containers(value: Any, keys: Sequence[str]) -> list[Any]:
    """Return the value, then each value nested in it along `keys`. If they do not lead to a list, return `[[]]`."""
    found = [value]
    for key in keys:
        found.append(found[-1].get(key) if isinstance(found[-1], dict) else None)
    return found if isinstance(found[-1], list) else [[]]
