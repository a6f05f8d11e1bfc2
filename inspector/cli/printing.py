"""This module prints text and JSON so that no control character from a transcript can act on the terminal."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct, structs

from inspector.model.errors import Progress, no_progress
from inspector.model.session import Address
from inspector.text.wording import escape_controls


def print_json(value: Any) -> None:
    """Print a value as JSON in pure ASCII, which can carry lone surrogates and shows terminal escapes as text."""
    print(json.dumps(value, indent=1, default=structs.asdict))


def print_json_list(items: Iterable[Struct]) -> None:
    """Print a long list as `print_json` does, but item by item. No field of an item may be a list or an object."""
    # With `indent`, `json` would not use its fast encoder.
    encode, opening = json.JSONEncoder(separators=(",\n  ", ": ")).encode, "["
    for item in items:
        sys.stdout.write(f"{opening}\n {{\n  {encode(structs.asdict(item))[1:-1]}\n }}")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def print_together(*results: Struct) -> None:
    """Print the fields of several results as one JSON object. A later field replaces an earlier one of its name."""
    print_json({key: value for result in results for key, value in structs.asdict(result).items()})


def as_arguments(address: Address) -> str:
    """Return the arguments that name a session on the command line."""
    return str(address.path) + (f" --session {address.session}" if address.session else "")


def say(text: str = "") -> None:
    print(escape_controls(text))


@contextmanager
def progress_line(doing: str) -> Iterator[Progress]:
    """Yield a progress callback that shows a percentage if standard error is a terminal, and erase it at the end."""
    shown = ""

    def show(share: float) -> None:
        nonlocal shown
        if (text := f"{doing}… {share:4.0%}") != shown:
            shown = text
            print(text, end="\r", file=sys.stderr, flush=True)

    try:
        yield show if sys.stderr.isatty() else no_progress
    finally:
        if shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
