"""This module declares the flags that several commands share, and parses their values."""

import argparse
import re
from pathlib import Path

from inspector.model.errors import InspectorError
from inspector.text.numbers import parse_tokens

_CURRENT = Path("current")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a session, or `current` in an agent's own shell")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    parser.add_argument("--preset", metavar="NAME", help="an agent's policy, named as its format is, or a .toml file")
    add_session_options(parser)


def add_place_options(parser: argparse.ArgumentParser) -> None:
    where = "a folder, file or database, instead of the agents' usual folders"
    parser.add_argument("places", nargs="*", type=Path, metavar="PLACE", help=where)
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_session_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--window", type=token_count, metavar="N", help="the usable input window, such as 200k")
    parser.add_argument("--session", metavar="ID", help="which session of a database")


def add_save_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--save", action="store_true", help="write a new session beside the original")
    where.add_argument("-o", "--output", type=Path, metavar="DIR", help="write a new session into this folder")
    parser.add_argument(
        "--leave-out", action="store_true", help="keep nothing of what was cut in the new file or beside it"
    )


def add_safety_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that let a conversion or an export include cut text and secrets, which it otherwise withholds."""
    parser.add_argument("--include-cut", action="store_true", help="let it hold or quote the text that you cut")
    parser.add_argument("--keep-secrets", action="store_true", help="do not mask the keys and passwords that are found")


def add_range_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--range", type=row_range, metavar="A:B", help="rows A to B; it grows to whole responses with their results"
    )


def with_current(options: argparse.Namespace) -> argparse.Namespace:
    """Return the options with the running session in place of the word `current`, unless a file has that name."""
    given = {name: value for name in ("file", "files", "more", "places") if (value := getattr(options, name, None))}
    if not any(_CURRENT in (value if isinstance(value, list) else [value]) for value in given.values()):
        return options
    if _CURRENT.is_file() or ("places" in given and _CURRENT.is_dir()):
        return options
    from inspector.operations.current import current_session

    path, session = current_session()
    if session and "session" not in options:
        raise InspectorError(
            f"The current session is one of many in {path}, and this command cannot choose among them."
        )
    for name, value in given.items():
        if isinstance(value, list):
            setattr(options, name, [path if each == _CURRENT else each for each in value])
        elif value == _CURRENT:
            setattr(options, name, path)
    if session and not options.session:
        options.session = session
    return options


def token_count(text: str) -> int:
    if (count := parse_tokens(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 128000 or 200k")
    return count


def positive_count(text: str) -> int:
    """Parse a token count that must be at least 1, for a flag where 0 would be mistaken for no value."""
    if not (count := token_count(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is too small; it must be at least 1")
    return count


def row_range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,12}):(\d{1,12})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of rows counted from 1, such as 12:40")
    return int(match[1]), int(match[2])
