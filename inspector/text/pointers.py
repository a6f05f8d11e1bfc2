"""Recognise the lines with which we tell a model where to read back what was cut. `for_models` has their wording."""

import re

from inspector.text import for_models

SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""This matches the UUID by which agents name a session's file and its folder."""


def _pattern(wording: str, **fields: str) -> re.Pattern[str]:
    pattern = re.escape(wording)
    for name, field in fields.items():
        pattern = pattern.replace(re.escape(f"{{{name}}}"), f"({field})")
    return re.compile(pattern)


_TO_FILES = [_pattern(wording, number=r"\d{1,12}") for wording in (for_models.SAVED_TO, for_models.WHOLE_SAVED_TO)]
_NOTICE = _pattern(for_models.FOLDER_NOTICE, folder=".{1,4096}?")
_ANY = re.compile("|".join(pattern.pattern for pattern in (*_TO_FILES, _NOTICE, _pattern(for_models.FOLDER_BELOW))))
_FOLDER = "<cut>"


def file_number(text: str) -> int | None:
    """Return the number of the file of cut text that a stub, marker or summary points to, or None if there is none."""
    numbers = file_numbers(text)
    return numbers[-1] if numbers else None


def file_numbers(text: str) -> list[int]:
    """Return the number of every file of cut text that a text points to."""
    return [int(number) for pattern in _TO_FILES for number in pattern.findall(text)] if _FOLDER in text else []


def notices_in(text: str) -> dict[str, str]:
    """Map each notice in the text that says where cut text is stored to the folder that it names."""
    return {match[0]: match[1] for match in _NOTICE.finditer(text)} if _FOLDER in text else {}


def pointers_in(text: str) -> list[str]:
    """Return each line of the text that points to a file of cut text, or names the folder of those files."""
    return [match[0] for match in _ANY.finditer(text)] if _FOLDER in text else []


def ends_with_pointer(text: str) -> bool:
    """Return whether a text ends as our stubs and markers do, unlike most texts that only quote one."""
    return any(map(text.endswith, pointers_in(text)))


def without_pointers(text: str) -> str:
    """Return the text without the lines that `pointers_in` finds, and without the advice to read a file again."""
    return (_ANY.sub("", text) if _FOLDER in text else text).removesuffix(for_models.READ_AGAIN)
